import click

from bioasq.api.storage import measure_storage, prune_cache
from bioasq.cli.common import require_workspace


@click.command("cache")
@click.argument("kinds", metavar="[KIND]...", nargs=-1)
@click.option("--prune", is_flag=True, help="Delete these kinds, or else all that can be redone.")
def command(kinds: tuple[str, ...], prune: bool) -> None:
    """Show the disk space that each kind of stored work takes, or prune it.

    Corpora, models, studies and submissions are shown, and never deleted.
    """
    if prune:
        click.echo(f"Freed {prune_cache(require_workspace(), kinds) / 1e6:,.1f} MB.")
        return
    for name, size in measure_storage(require_workspace(), kinds).items():
        click.echo(f"{size / 1e6:12,.1f} MB  {name}")
