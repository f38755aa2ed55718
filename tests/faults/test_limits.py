"""The limits of docs/limits.md, tested in subprocesses with a memory limit."""

import gzip
import io
import json
import os
import subprocess
import sys
import zipfile

import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="RLIMIT_DATA is enforced only on Linux"
)

MB = 2**20
MAX_MEMORY_BYTES = 400 * MB
LIMIT_CODE = (
    f"import resource; resource.setrlimit(resource.RLIMIT_DATA, ({MAX_MEMORY_BYTES},) * 2)\n"
)
CLI_CODE = "from bioasq.cli import main; main()"
# `index` and `summarize` would load Java and torch, which reserve more than MAX_MEMORY_BYTES.
READER_CODE = """
import sys
from pathlib import Path
from bioasq import InputError
from bioasq.corpus.chunking import split_source
from summarizer.files import read_clusters
path = Path(sys.argv[2])
try:
    if sys.argv[1] == "clusters":
        read_clusters(path)
    else:
        [chunk.parse() for chunk, _ in split_source(path)]
except InputError as error:
    sys.exit(f"Error: {error}")
"""


def run_with_memory_limit(directory, command_line):
    code = READER_CODE if command_line.startswith(("clusters", "source")) else CLI_CODE
    return subprocess.run(
        [sys.executable, "-c", LIMIT_CODE + code, *command_line.split()],
        cwd=directory,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=120,
    )


def make_gzip_bomb(prefix, filler, megabytes=1024):
    """Concatenated gzip members are read as one file."""
    return gzip.compress(prefix) + gzip.compress(filler * (MB // len(filler))) * megabytes


def make_zip_bomb(method, megabytes):
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(buffer, "w", method, compresslevel=1) as archive,
        archive.open("file.json", "w") as member,
    ):
        for _ in range(megabytes):
            member.write(bytes(MB))
    return buffer.getvalue()


def make_nested_array(depth):
    return b"[" * depth + b"]" * depth


def make_extends_chain(length, parent_count):
    lines = ["[systems]", "s0.extends = 'bm25'"]
    lines += [f"s{i + 1}.extends = {[f's{i}'] * parent_count}" for i in range(length)]
    return "\n".join(lines).encode()


XML_START = b"<PubmedArticleSet><PubmedArticle>"
XML_END = b"</PubmedArticle></PubmedArticleSet>"
ENTITIES = b"".join(b'<!ENTITY e%d "%b">' % (i + 1, b"&e%d;" % i * 10) for i in range(10))
CSV_HEADER = b"cord_uid,title,abstract,pmcid\n"
NESTING_ERROR = "nested too deeply: over 32 levels"
VALUE_COUNT_ERROR = "over 5,000,000 values"
CONFIG_NAME = "bioasq.toml"

# The command line, a function that generates its input file, and part of the error message.
OVER_LIMIT_CASES = {
    "gzip": ("validate f", lambda: make_gzip_bomb(b"[", b" "), "over 256 MB"),
    "zip": ("score f.zip", lambda: make_zip_bomb(zipfile.ZIP_DEFLATED, 257), "over 256 MB"),
    "bzip2-zip": ("score f.zip", lambda: make_zip_bomb(zipfile.ZIP_BZIP2, 1), "Unpack it"),
    "json-values": ("validate f", lambda: make_gzip_bomb(b"[", b"[],", 64), VALUE_COUNT_ERROR),
    "entries": ("validate f", lambda: b"[%b0]" % (b"0," * 4 * MB), "100,000 questions"),
    "json-deep": ("trec qrels f", lambda: make_nested_array(10**6), NESTING_ERROR),
    "json-just-over": ("validate f", lambda: make_nested_array(34), NESTING_ERROR),
    "trec-lines": (
        "trec import f --out o",
        lambda: make_gzip_bomb(b"", b"\n", 64),
        "2,000,000 lines",
    ),
    "toml-size": ("systems", lambda: b"#" * MB, "over 256 KB"),
    "toml-key": ("systems", lambda: b"a . 'b'.\"c\"." * 20_000 + b"d = 1", NESTING_ERROR),
    "toml-header": ("systems", lambda: b"[" + b"a." * 100_000 + b"a]", NESTING_ERROR),
    "toml-deep": ("systems", lambda: b"a = " + make_nested_array(100_000), NESTING_ERROR),
    "toml-chain": ("systems s2000", lambda: make_extends_chain(2000, 1), "over 32 systems"),
    "jsonl-record": ("source f", lambda: make_gzip_bomb(b'{"id": "', b"a"), "over 16 MB"),
    "jsonl-values": ("source f", lambda: make_gzip_bomb(b'{"a": [', b"[],", 15), VALUE_COUNT_ERROR),
    "jsonl-deep": ("source f", lambda: b'{"a": %b}' % make_nested_array(10**6), NESTING_ERROR),
    "xml-record": ("source f", lambda: make_gzip_bomb(XML_START, b"<a/>"), "over 16 MB"),
    "xml-deep": ("source f", lambda: XML_START + b"<a>" * 300 + b"</a>" * 300 + XML_END, "depth"),
    "xml-entities": (
        "source f",
        lambda: b'<!DOCTYPE a [<!ENTITY e0 "a">%b]>%b&e10;%b' % (ENTITIES, XML_START, XML_END),
        "entit",
    ),
    "csv-record": ("source f", lambda: make_gzip_bomb(CSV_HEADER + b'a,"', b"a"), "over 16 MB"),
    "csv-quotes": ("source f", lambda: make_gzip_bomb(CSV_HEADER + b'a,"', b'a""a'), "over 16 MB"),
    "csv-fields": ("source f", lambda: make_gzip_bomb(CSV_HEADER, b'"a",'), "over 16 MB"),
    "clusters-line": ("clusters f", lambda: make_gzip_bomb(b'{"a": "', b"a"), "over 64 MB"),
    "clusters-values": (
        "clusters f",
        lambda: make_gzip_bomb(b'{"a": [', b"[],", 60),
        VALUE_COUNT_ERROR,
    ),
    "clusters-deep": ("clusters f", lambda: b'{"a": %b}' % make_nested_array(10**6), NESTING_ERROR),
}


@pytest.mark.parametrize("case", OVER_LIMIT_CASES)
def test_input_over_a_limit_gets_one_message(tmp_path, case):
    command_line, generate_content, expected = OVER_LIMIT_CASES[case]
    file_name = CONFIG_NAME if "toml" in case else "f.zip" if ".zip" in command_line else "f"
    (tmp_path / file_name).write_bytes(generate_content())
    result = run_with_memory_limit(tmp_path, command_line)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert line.startswith("Error: ") and expected in line


def test_a_file_the_size_of_a_training_set_is_accepted(tmp_path):
    snippets = [{"document": "1", "text": "word " * 40, "offsetInEndSection": 200}] * 20
    entries = [{"id": i, "body": "?", "documents": [1], "snippets": snippets} for i in range(6000)]
    (tmp_path / "f").write_text(json.dumps({"questions": entries}))
    assert len(run_with_memory_limit(tmp_path, "trec qrels f").stdout.splitlines()) == 6000


def test_systems_that_share_parents_are_resolved_once(tmp_path):
    (tmp_path / CONFIG_NAME).write_bytes(make_extends_chain(30, 4))
    assert "bm25-sentences" in run_with_memory_limit(tmp_path, "systems s30").stdout
