from pathlib import Path

import click

from bioasq.cli.common import DIRECTORY_PATH, find_workspace, require_workspace
from bioasq.core.log import logger
from bioasq.core.workspace import format_command
from bioasq.corpus.download import NLM_URL, PARTS, download_pubmed


@click.command("fetch")
@click.argument("collection", type=click.Choice(["pubmed"], case_sensitive=False))
@click.option("--only", type=click.Choice(list(PARTS)), help="[default: both]")
@click.option("--to", "root", type=DIRECTORY_PATH, help="[default: pubmed/ in the workspace]")
@click.option("--url", default=NLM_URL, show_default=True, help="NLM's server, or a mirror of it.")
def command(collection: str, only: str | None, root: Path | None, url: str) -> None:
    """Download PubMed's baseline and update files, and print their directories.

    Repeat the command to resume it, or to get the newest updates.
    """
    root = root or require_workspace().root / collection
    for part in [only] if only else PARTS:
        directory, new_count, existing_count = download_pubmed(url, part, root)
        logger.info(f"The {part}: {new_count:,} files fetched, {existing_count:,} here already.")
        if new_count or existing_count:
            click.echo(directory)
        if part == "baseline":
            arguments = ["index", directory, "--snapshot", directory.parent.name]
            logger.info(f"Index it with `{format_command(find_workspace(), *arguments)}`.")
