from typing import Any

import click

from bioasq.api.corpora import index_sources
from bioasq.cli.common import ANY_PATH, cluster_option, corpus_option, require_workspace


@click.command("index")
@click.argument("sources", metavar="SOURCE...", nargs=-1, type=ANY_PATH)
@corpus_option
@click.option("--snapshot", metavar="LABEL", help="A baseline's year (2025), or a round (round2).")
@click.option("--dense", is_flag=True, help="Also compute the vectors that `best` can search.")
@cluster_option
def command(**options: Any) -> None:
    """Read abstracts into the corpus and its index.

    A SOURCE is PubMed XML, JSON Lines or CORD-19's metadata.csv, plain or compressed, or a
    directory, zip or tar archive of them. A later call adds to the corpus, and skips known files.
    """
    for line in index_sources(require_workspace(), **options):
        click.echo(line)
