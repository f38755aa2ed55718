import click
import msgspec

from bioasq.api.corpora import read_document
from bioasq.cli.common import corpus_option, require_workspace


@click.command("show")
@click.argument("id_or_url", metavar="ID")
@corpus_option
@click.option("--json", "as_json", is_flag=True, help="Print id, title and abstract as JSON.")
def command(id_or_url: str, corpus: str | None, as_json: bool) -> None:
    """Print one document, in the text that snippet offsets count in. ID may be a PubMed URL."""
    document = read_document(require_workspace(), id_or_url, corpus)
    if as_json:
        click.echo(msgspec.json.encode(document))
    else:
        click.echo(f"{document.id}\n{document.title}\n\n{document.abstract}")
