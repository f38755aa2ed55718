import csv
import gzip
import io
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bioasq.core.errors import InputError
from bioasq.corpus import chunking, reading, sources
from bioasq.corpus.cord19 import Cord19Header, classify_row
from bioasq.corpus.entries import Cord19Row
from tests.bioasq.corpus.samples import ABSTRACT, make_metadata_csv, make_paper, read_entries

MULTILINE_ABSTRACT = ' A "quoted" word, a semicolon; a\ttab,\nand then a line of its own.\n'
ROWS = [make_paper(f"uid{number}", abstract=MULTILINE_ABSTRACT) for number in range(20)]
CSV_CONTENT = make_metadata_csv(*ROWS)
EXPECTED_ROWS = [
    Cord19Row(row["cord_uid"], row["title"], MULTILINE_ABSTRACT, True, "") for row in ROWS
]
SPANISH_TEXT = "Este estudio describe los síntomas de los pacientes con neumonía en el hospital."


def read_rows(*files):
    return [entry for file in files for entry in read_entries(file) if isinstance(entry, Cord19Row)]


@pytest.fixture
def csv_parser(tmp_path):
    def parse_content(content):
        (tmp_path / "source").write_bytes(content)
        return read_rows(tmp_path / "source")

    return parse_content


def make_tar(files):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return output.getvalue()


SAVED_VARIANTS = {
    "gzip": gzip.compress(CSV_CONTENT),
    "tar of gzip": make_tar({"./release/metadata.csv.gz": gzip.compress(CSV_CONTENT)}),
    "BOM and CRLF": b"\xef\xbb\xbf" + CSV_CONTENT.replace(b"\n", b"\r\n"),
    "CR": CSV_CONTENT.replace(b"\n", b"\r"),
    "no last newline": CSV_CONTENT.rstrip(),
    "semicolons": make_metadata_csv(*ROWS, delimiter=";"),
    "tabs, unnamed index": make_metadata_csv(*ROWS, delimiter="\t", columns=["", *ROWS[0]]),
    "all quoted": make_metadata_csv(*ROWS, quoting=csv.QUOTE_ALL),
    "reordered": make_metadata_csv(*ROWS, columns=sorted(ROWS[0])),
    "header case": CSV_CONTENT.replace(b"cord_uid,title", b"CORD UID, Title"),
    "title above": b'"My export, 2022"\n\n' + CSV_CONTENT,
    "empty rows": CSV_CONTENT.replace(b"\nuid", b"\n\n,,,,,,\nuid"),
    "joined by cat": make_metadata_csv(*ROWS[:5]) + b"\xef\xbb\xbf" + make_metadata_csv(*ROWS[5:]),
    "a bare quote": CSV_CONTENT.replace(b",\n" + b"uid1,", b',O"Neil\nuid1,'),
}


@pytest.mark.parametrize("content", SAVED_VARIANTS.values(), ids=SAVED_VARIANTS)
def test_saved_variants_parse_equally_at_any_chunk_size(csv_parser, content, monkeypatch):
    for size in (*range(100, 400, 23), 2**20):
        monkeypatch.setattr(chunking, "CHUNK_BYTES", size)
        assert csv_parser(content) == EXPECTED_ROWS


def test_parallel_parsing(csv_parser, monkeypatch):
    monkeypatch.setattr(chunking, "CHUNK_BYTES", 300)
    monkeypatch.setattr(reading, "_MIN_PARALLEL_BYTES", 0)
    monkeypatch.setattr(reading, "count_cores", lambda: 2)
    assert csv_parser(CSV_CONTENT) == EXPECTED_ROWS


TEXT_STRATEGY = st.text(
    st.sampled_from('",;\n a\x00β') | st.characters(codec="utf-8", min_codepoint=14)
)


@given(
    st.lists(st.tuples(TEXT_STRATEGY, TEXT_STRATEGY), max_size=4),
    st.sampled_from(",;\t"),
    st.integers(0, 300),
)
def test_any_text_round_trips_at_any_chunk_boundary(texts, delimiter, length):
    texts = [(f"{title}.", f".{abstract}") for title, abstract in texts]
    content = make_metadata_csv(*(make_paper("uid", *text) for text in texts), delimiter=delimiter)
    header = Cord19Header.detect(content)
    rows = content[header.end_offset :]
    boundary = header.find_last_row_end(rows[:length])
    parsed_rows = header.parse_rows(rows[:boundary]) + header.parse_rows(rows[boundary:])
    assert [(row.title, row.abstract) for row in parsed_rows] == texts
    assert header.find_last_row_end(rows) == len(rows)


def test_field_over_the_default_csv_limit(csv_parser):
    assert (
        len(csv_parser(make_metadata_csv(make_paper("uid", authors="Doe, Jane; " * 200_000)))) == 1
    )


@pytest.mark.parametrize(
    ("fields", "drop_reason"),
    [
        ({"title": " "}, "no title"),
        ({"title": "NA"}, "no title"),
        ({"abstract": "."}, "no abstract"),
        ({"pubmed_id": "nan"}, "no PubMed, PMC or arXiv identifier"),
        ({"pubmed_id": "", "pmcid": "PMC1"}, ""),
        ({"pubmed_id": "", "arxiv_id": "2004.10706"}, ""),
        ({"abstract": "Five words are too few."}, "abstract under six words"),
        ({"abstract": "Six words are just about enough."}, ""),
        ({"abstract": SPANISH_TEXT}, "not English"),
        ({"abstract": f"{SPANISH_TEXT}\x81\x00\ufffe"}, "not English"),
        ({"abstract": "Пациенты с пневмонией получали лечение в больнице."}, "not English"),
    ],
)
def test_filters(csv_parser, fields, drop_reason):
    assert csv_parser(make_metadata_csv(make_paper("uid", **fields)))[0].drop_reason == drop_reason


@pytest.mark.parametrize(
    "abstract",
    [
        "IL-1β TNF-α IFN-γ NF-κB TGF-β IL-6 upregulated",
        "Amyloid-β (Aβ) plaques, a hallmark of dementia",
        "SARS-CoV-2 RdRp nsp12 remdesivir EC50 0.77 μM Vero E6",
        ABSTRACT.upper(),
        f"{SPANISH_TEXT * 3} "
        + "This study describes the symptoms of the patients in hospital. " * 3,
        f"{SPANISH_TEXT[:-1]} " * 6 + "Older patients usually reported worsening night sweats " * 6,
    ],
)
def test_jargon_and_translations_are_english(abstract):
    assert classify_row("uid", "Title", abstract, True).drop_reason == ""


INVALID_FILES = {
    "line 59 is truncated": CSV_CONTENT[:-30],
    "line 59 is truncated .*2 fields": CSV_CONTENT[: CSV_CONTENT.rindex(b"fever")],
    "line 5 .*8 fields": CSV_CONTENT.replace(b"uid1,", b"uid1,x,").replace(
        b",\nuid2", b",Doe\nuid2"
    ),
    "line 11 is not UTF-8": CSV_CONTENT.replace(b"uid3", b"uid\xe9"),
    "line 1 .*no abstract": CSV_CONTENT.replace(b"abstract", b"summary"),
    "line 1 .*no pubmed_id or": b"cord_uid,title,abstract\n",
    "a space after each separator": CSV_CONTENT.replace(b",", b", "),
    "more than one title": CSV_CONTENT.replace(b"authors", b"title"),
    "unsupported format": b"ug7v899j,-2.93,-6.31\n",
    "truncated or corrupt": make_tar({"metadata.csv": CSV_CONTENT})[:-5],
    "nothing to index": make_tar({"changelog": b"New papers"}),
    "out of order": make_tar({"2021/metadata.csv": CSV_CONTENT, "2020/metadata.csv": CSV_CONTENT}),
}


@pytest.mark.parametrize("cause", INVALID_FILES)
def test_invalid_files_are_reported(csv_parser, cause, monkeypatch):
    monkeypatch.setattr(chunking, "CHUNK_BYTES", 300)
    with pytest.raises(InputError, match=f"source: .*{cause}"):
        csv_parser(INVALID_FILES[cause])


def test_release_as_directory_zip_or_tar(tmp_path):
    release = {
        "2022-01-03/changelog": b"New papers",
        "2022-01-03/document_parses.tar.gz": make_tar({"a.json": b"{}"}),
        "2022-01-03/document_parses/pdf_json/a.json": b'{\n"paper_id": "a"}',
        "2022-01-03/metadata.csv": CSV_CONTENT,
        "2022-01-03/cord_19_embeddings_2022-01-03.csv": b"uid1,0.5\n",
    }
    (tmp_path / "release.tar.gz").write_bytes(make_tar(release))
    with zipfile.ZipFile(tmp_path / "release.zip", "w") as archive:
        for name, content in release.items():
            archive.writestr(name, content)
        archive.extractall(tmp_path / "release")
    for name in ("release", "release.zip", "release.tar.gz"):
        assert read_rows(*sources.find_sources([tmp_path / name])[0]) == EXPECTED_ROWS
