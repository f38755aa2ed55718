"""Running commands as subprocesses, on a workspace that is small enough for many repetitions."""

import gzip
import json
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from hashlib import sha256

from bioasq import Context
from bioasq.corpus.corpus import Corpus
from bioasq.search.bm25 import Bm25
from tests import planted
from tests.bioasq.corpus.samples import make_article, make_deletion, make_full_article, make_xml

# With small chunks and frequent checkpoints, a short command reaches every state of a long one.
# Unlike an assignment, `patch` raises if a constant has been renamed.
LAUNCH_CODE = """
import sys
from unittest.mock import patch
patch("bioasq.corpus.chunking.CHUNK_BYTES", 2**14).start()
patch("bioasq.corpus.reading._MIN_PARALLEL_BYTES", 0).start()
patch("bioasq.corpus.shards._SHARD_BYTES", 2**17).start()
patch("bioasq.corpus.shards._MIN_PARALLEL_BYTES", 0).start()
patch("bioasq.corpus.texts._DICTIONARY_TRAINING_BYTES", 2**18).start()
if "train" in sys.argv:
    patch("bioasq.models.training.loop.CHECKPOINT_SECONDS", 0.2).start()
from bioasq.cli import main
main()
"""
# Exits before a connection is made, in a way that no library can catch.
NO_NETWORK_CODE = """
import os, sys
def exit_on_network_access(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print(event, arguments, file=sys.stderr)
        os._exit(3)
sys.addaudithook(exit_on_network_access)
"""
SYSTEM_CONFIG = """
[systems.mixed]
extends = "best"
rerank.cross-encoder.epochs = 6
rerank.upwm = { seeds = [1, 2], epochs = 3 }
"""
COMMANDS = {
    "index": ["index", "updates"],
    "dense": ["index", "--dense"],
    "train": ["train", "--system=mixed", "--phase=A"],
    "tune": ["tune", "--trials=60", "--edition=14"],
    "run": ["run", "--system=mixed", "--system=rm3", "--batch=1", "--phase=A"],
}


def start_command(root, arguments, setup_code="", **options):
    command = [sys.executable, "-c", setup_code + LAUNCH_CODE, *arguments]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=root, **streams, **options)


def wait_for_success(process):
    stdout, stderr = process.communicate()
    assert process.returncode == 0, stderr
    return stdout


def run_command(root, arguments, setup_code="", **options):
    return wait_for_success(start_command(root, arguments, setup_code, **options))


def write_input_files(root):
    """A baseline, updates that add, replace and delete, and questions with one document each."""
    training_questions = planted.generate_questions(64)
    test_questions = planted.generate_questions(40, "test")
    articles = []
    for pmid, question in enumerate(training_questions + test_questions, 1):
        for snippet in question["snippets"]:
            snippet["document"] = str(pmid)
        question["documents"] = [str(pmid)]
        text = " ".join(snippet["text"] for snippet in question["snippets"])
        abstract = f"<AbstractText>{text}</AbstractText>"
        articles.append(make_article(pmid, "A study.", abstract=abstract))
    (root / "data/training14b.json").write_text(json.dumps({"questions": training_questions}))
    (root / "data/14B1_golden.json").write_text(json.dumps({"questions": test_questions}))
    (root / "pubmed27n0001.xml").write_bytes(make_xml(*articles))
    (root / "updates").mkdir()
    for file_number in range(2, 10):
        rng = random.Random(file_number)
        articles = [
            make_full_article(pmid, f"{planted.NAMES[pmid % 19]} {rng.randbytes(100).hex()}")
            for pmid in range(500 * file_number, 500 * file_number + 600)
        ]
        content = gzip.compress(make_xml(*articles, make_deletion(file_number)))
        (root / f"updates/pubmed27n{file_number:04}.xml.gz").write_bytes(content)


def read_state(workspace):
    """The persistent results in `workspace`, except the run records, which contain times."""
    corpus = Corpus.open(workspace, "pubmed")
    questions = [question for file in workspace.catalog.files for question in file.read_questions()]
    queries = [question.to_question() for question in questions[:10]]
    return {
        "version": corpus.version,
        "documents": [document for batch in corpus.iter_batches("Reading") for document in batch],
        "hits": Bm25().retrieve(queries, Context(workspace)),
        "vectors": list(map(_read_checksums, corpus.directory.glob("vectors/*.sqlite"))),
        **{
            path.name: sha256(path.read_bytes()).hexdigest()
            for pattern in ("models/*.safetensors", "studies/*/*.json", "submissions/*/*.json")
            for path in workspace.root.glob(pattern)
            if not path.name.endswith(".record.json")
        },
    }


def _read_checksums(database_path):
    with closing(sqlite3.connect(database_path)) as database:
        return sorted(database.execute("SELECT key, checksum FROM entries"))
