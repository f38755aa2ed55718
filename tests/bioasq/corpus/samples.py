"""Small model-written source files, and functions that index them."""

import csv
import io
import json
from xml.sax.saxutils import escape

from bioasq.corpus.build import add_to_corpus
from bioasq.corpus.corpus import Corpus
from bioasq.corpus.reading import read_sources


def make_date(tag, iso_date, attributes=""):
    year, month, day = iso_date.split("-")
    return f"<{tag}{attributes}><Year>{year}</Year><Month>{month}</Month><Day>{day}</Day></{tag}>"


def make_article(
    pmid, title="Glimmer fever.", *, abstract="", version=1, revised=None, entered=None
):
    """`abstract` is the XML inside <Abstract>."""
    revision_date = make_date("DateRevised", revised) if revised else ""
    entry_date = make_date("PubMedPubDate", entered, ' PubStatus="entrez"') if entered else ""
    return (
        f'<PubmedArticle><MedlineCitation><PMID Version="{version}">{pmid}</PMID>{revision_date}'
        f"<Article><ArticleTitle>{escape(title)}</ArticleTitle><Abstract>{abstract}</Abstract>"
        "</Article><CommentsCorrectionsList><CommentsCorrections><PMID>999</PMID>"
        "</CommentsCorrections></CommentsCorrectionsList></MedlineCitation>"
        f"<PubmedData><History>{entry_date}</History></PubmedData></PubmedArticle>"
    )


def make_full_article(pmid, title="Glimmer fever."):
    """An article with the elements that trimming removes."""
    return (
        make_article(
            pmid, title, abstract="<AbstractText>Kept.</AbstractText>", entered="2020-01-02"
        )
        .replace("<ArticleTitle>", "<Journal><Title>J</Title></Journal><ArticleTitle>")
        .replace("</Article>", "<AuthorList><Author/></AuthorList><Language>x</Language></Article>")
    )


def make_deletion(pmid, version=1):
    return f'<DeleteCitation><PMID Version="{version}">{pmid}</PMID></DeleteCitation>'


def make_xml(*elements):
    body = "\n".join(elements)
    return f'<?xml version="1.0"?>\n<PubmedArticleSet>\n{body}\n</PubmedArticleSet>\n'.encode()


def make_jsonl(titles):
    lines = (json.dumps({"id": doc_id, "title": title}) + "\n" for doc_id, title in titles.items())
    return "".join(lines).encode()


ABSTRACT = "Patients with glimmer fever recovered after treatment with zorbin."


def make_paper(doc_id, title="Glimmer fever.", abstract=ABSTRACT, **fields):
    """A row of CORD-19."""
    defaults = {"pmcid": "", "pubmed_id": "1", "arxiv_id": "", "authors": ""}
    return {"cord_uid": doc_id, "title": title, "abstract": abstract} | defaults | fields


def make_metadata_csv(*papers, columns=None, **dialect):
    output = io.StringIO()
    writer = csv.DictWriter(
        output, columns or list(make_paper("")), **{"lineterminator": "\n"} | dialect
    )
    writer.writeheader()
    writer.writerows(papers)
    return output.getvalue().encode()


def read_entries(path):
    return [entry for batch in read_sources([path]) for entry in batch][:-1]


def index_files(workspace, content, snapshot=None):
    """Index `content` as an additional source file."""
    path = workspace.data / f"source{len(list(workspace.data.iterdir()))}"
    path.write_bytes(content)
    return add_to_corpus(workspace, "pubmed", [path], snapshot)


def open_corpus(workspace):
    return Corpus.open(workspace, "pubmed")


def read_titles(workspace, ids="123456789"):
    return {
        doc_id: document.title for doc_id, document in open_corpus(workspace).documents(ids).items()
    }
