from textwrap import shorten

import click

from bioasq.api.corpora import MAX_EDITION, MAX_HITS, search_corpus
from bioasq.cli.common import corpus_option, require_workspace
from bioasq.core.log import logger


@click.command("search")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@corpus_option
@click.option(
    "--edition", type=click.IntRange(1, MAX_EDITION), help="Search this edition's documents."
)
@click.option("-n", "--hits", type=click.IntRange(1, MAX_HITS), default=10, show_default=True)
def command(words: tuple[str, ...], corpus: str | None, edition: int | None, hits: int) -> None:
    """Search the corpus with BM25, and print each hit's id, score and title."""
    results = search_corpus(require_workspace(), " ".join(words), hits, edition, corpus)
    for document, score in results:
        title = " ".join(document.title.split()) or shorten(document.abstract, 100)
        click.echo(f"{document.id}\t{score:.4f}\t{title}")
    if not results:
        logger.info("No document matches.")
