"""Corrupted copies of valid synthetic files are read or rejected, and never crash a reader.

BIOASQ_FUZZ_EXAMPLES=2000 tries more examples.
"""

import bz2
import gzip
import io
import json
import lzma
import os
import zipfile
from compression import zstd
from contextlib import suppress
from copy import deepcopy
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bioasq import InputError, Question
from bioasq.api.scaffold import SAMPLE_DIRECTORY
from bioasq.core.questions import read_questions
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.corpus.chunking import split_source
from bioasq.corpus.editions import resolve_scope
from bioasq.corpus.sources import find_sources
from bioasq.pipeline.systems import load_systems
from bioasq.pipeline.tables import resolve_system_table
from bioasq.tuning.ranges import create_tunable_system
from submissions.scoring.gold import read_evaluation_set
from summarizer.files import read_clusters
from synergy.feedback import attach_feedback, read_feedback
from tests.bioasq.corpus import samples

fuzz_settings = settings(max_examples=int(os.environ.get("BIOASQ_FUZZ_EXAMPLES", 25)))


def read_sample(name):
    return {
        "questions": json.loads((SAMPLE_DIRECTORY / "data" / name).read_bytes())["questions"][:3]
    }


GOLD = read_sample("14B3_golden.json")
ROUND = read_sample("golden_round_1.json")
FEEDBACK = read_sample("feedback_accompanying_round_1.json")
SUBMISSION = {
    "questions": [entry | {"ideal_answer": entry["ideal_answer"][0]} for entry in GOLD["questions"]]
}
DOCUMENT = {"pmid": 1, "title": "T", "abstract": "A", "entrez_date": "2021-03-04"}
CLUSTER = {"id": 1, "context": "Why?", "documents": ["A", {"title": "T"}], "target": "So."}
REVIEW = {
    "docid": 1,
    "structured_abstract": [["GOAL", "Why?"], ["EFFECT", "So."]],
    "included_studies": [{"references": [{"title": "T", "abstract": "A"}]}],
}
CONFIG = {
    "profile": "compact",
    "train_editions": [1],
    "models": {"encoder": "a/b"},
    "snapshots": {"11": "2022"},
    "systems": {
        "base": {"extends": "bm25", "tuned_on": {"questions": ["q"]}, "rerank": {"upwm": {}}},
        "mine": {
            "extends": ["base"],
            "answers": "base",
            "depth": 10,
            "shared": {"bm25": {"weight": 2}},
            "retrieve": {"bm25": {"k1": 1.0, "variants": [{"b": 0.5}]}},
            "rerank": {"upwm": False, "parade": {"seeds": [1], "mined_from": {"b": 0.5}}},
            "tune": {
                "depth": {"choices": [5, 10]},
                "retrieve": {"bm25": {"k1": {"low": 0.1, "high": 2, "log": True}}},
            },
        },
    },
    "synergy": {"mine": {"extends": "mine2", "answers": "mine"}, "mine2": {"extends": "bm25"}},
}
TREC_RUN = b"sample-09-1 Q0 990000050 1 2.5 t\nsample-09-1 Q0 7 2 1 t\nsample-09-2 Q0 8 1 1 t\n"
XML = samples.make_xml(
    samples.make_article(
        1, abstract='<AbstractText Label="A">B</AbstractText>', entered="2020-1-2"
    ),
    samples.make_deletion(2),
)
CSV = samples.make_metadata_csv(samples.make_paper("a", 'A "b",\nc'), samples.make_paper("b"))

SCALARS = [True, False, 0, -1, 1.5, 2**31, 10**400, 1e308, float("inf"), float("nan")]
TEXTS = ["", " ", "1", "²", "yes", "list", "mine", "bm25", "a:b", ".:x", "\0", "\x1b[2J", "é" * 300]
CONTAINERS = [[], {}, [[]], [{}], [""], [[1]], {"id": 1}, {"low": 1}, {"a": {"b": False}}]
JSON_VALUES = [None, "\ud800", [None], *SCALARS, *TEXTS, *CONTAINERS]
TOML_VALUES = [date(2020, 1, 2), *SCALARS, *TEXTS, *CONTAINERS]
BYTE_FRAGMENTS = [b"", b"\0", b"\xff", b"\r", b"\n", b"\xef\xbb\xbf", b"9" * 5000, b"&x;", b"\\u"]
BYTE_FRAGMENTS += [bytes([byte]) for byte in b"\"',.-<>[]{}= "]


def iter_locations(value):
    """Yield (container, key) for every value nested in `value`."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from iter_locations(value[key])


@st.composite
def mutate_structure(draw, sample, values):
    mutant = deepcopy(sample)
    for _ in range(draw(st.integers(1, 3))):
        locations = list(iter_locations(mutant))
        parent, key = locations[draw(st.integers(0, len(locations) - 1))]
        mutation = draw(st.sampled_from(["replace", "replace", "wrap", "move", "rename", "drop"]))
        if mutation == "wrap":
            parent[key] = [parent[key]]
        elif mutation == "move":
            source, source_key = locations[draw(st.integers(0, len(locations) - 1))]
            parent[key] = deepcopy(source[source_key])
        elif mutation == "rename" and isinstance(key, str):
            parent[draw(st.sampled_from([key.upper(), f"{key}s", *TEXTS]))] = parent.pop(key)
        elif mutation == "drop" and len(locations) > 1 and parent is not mutant:
            del parent[key]
        else:
            parent[key] = deepcopy(draw(st.sampled_from(values)))
    return mutant


@st.composite
def mutate_bytes(draw, content):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(content)))
        end = start + draw(st.sampled_from([0, 1, 1, 1, 8, len(content)]))
        fragment = draw(st.sampled_from(BYTE_FRAGMENTS) | st.binary(min_size=1, max_size=1))
        content = content[:start] + fragment + content[end:]
    return content


def encode_json(value):
    return json.dumps(value).encode()


def format_toml_pairs(table):
    return [f"{json.dumps(key)} = {format_toml_value(value)}" for key, value in table.items()]


def format_toml_value(value):
    if isinstance(value, dict):
        return "{" + ", ".join(format_toml_pairs(value)) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(format_toml_value, value))}]"
    return str(value) if isinstance(value, float | date) else json.dumps(value)


def encode_toml(table):
    return "".join(f"{pair}\n" for pair in format_toml_pairs(table)).encode()


def mutate_json(sample):
    structural_mutants = mutate_structure(sample, JSON_VALUES).map(encode_json)
    return mutate_bytes(encode_json(sample)) | structural_mutants


def compress_zip(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("é.json"), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def read_source(path):
    files, _ = find_sources([path])
    return [chunk.parse() for file in files for chunk, _ in split_source(file)]


def read_config(path):
    workspace = WorkspaceDirectory(path.parent)
    resolve_scope(Question("q", "", edition=11), ["2022"], workspace)
    load_systems(workspace, ["mine"], "synergy")
    create_tunable_system(
        "mine", "systems", resolve_system_table(workspace, "systems", "mine"), workspace
    )


def read_merged_feedback(path):
    feedback = read_feedback(path)
    attach_feedback(feedback, [feedback])


@pytest.fixture(scope="module")
def fuzz_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("fuzz")
    for name, content in [("gold", GOLD), ("round", ROUND), ("submission", SUBMISSION)]:
        (directory / name).write_bytes(encode_json(content))
    return directory


READERS = {
    "questions": (read_questions, encode_json(GOLD), mutate_json(GOLD)),
    "gold": (read_evaluation_set, encode_json(GOLD), mutate_json(GOLD)),
    "feedback": (read_merged_feedback, encode_json(FEEDBACK), mutate_json(FEEDBACK)),
    "clusters": (read_clusters, encode_json(CLUSTER), mutate_json(CLUSTER) | mutate_json(REVIEW)),
    "jsonl": (read_source, encode_json(DOCUMENT), mutate_json(DOCUMENT)),
    "xml": (read_source, XML, mutate_bytes(XML)),
    "cord19": (read_source, CSV, mutate_bytes(CSV)),
    "toml-bytes": (read_config, encode_toml(CONFIG), mutate_bytes(encode_toml(CONFIG))),
    "toml-shapes": (
        read_config,
        encode_toml(CONFIG),
        mutate_structure(CONFIG, TOML_VALUES).map(encode_toml),
    ),
}


@pytest.mark.parametrize("kind", READERS)
def test_a_reader_succeeds_or_raises_input_error(tmp_path, kind):
    read_file, valid_content, corruptions = READERS[kind]
    path = tmp_path / ("bioasq.toml" if read_file is read_config else "file")
    path.write_bytes(valid_content)
    read_file(path)

    @fuzz_settings
    @given(corruptions)
    def check_content(content):
        path.write_bytes(content)
        with suppress(InputError):
            read_file(path)

    check_content()


COMPRESSORS = {
    "file.gz": lambda content: gzip.compress(content, mtime=0),
    "file.bz2": bz2.compress,
    "file.xz": lambda content: lzma.compress(content, preset=0),
    "file.zst": zstd.compress,
    "file.zip": compress_zip,
}


@pytest.mark.parametrize("name", COMPRESSORS)
@fuzz_settings
@given(kind=st.sampled_from(["questions", "clusters", "jsonl"]), data=st.data())
def test_a_corrupt_archive_is_read_or_rejected(fuzz_directory, name, kind, data):
    read_file, valid_content, _ = READERS[kind]
    (fuzz_directory / name).write_bytes(data.draw(mutate_bytes(COMPRESSORS[name](valid_content))))
    with suppress(InputError):
        read_file(fuzz_directory / name)


COMMANDS = {
    "validate corrupt": mutate_json(SUBMISSION),
    "validate corrupt --questions gold --phase B": mutate_json(SUBMISSION),
    "validate corrupt --questions gold --fix --out out": mutate_json(SUBMISSION),
    "validate corrupt --questions round --fix --out out": mutate_json(ROUND),
    "score corrupt --gold gold --phase A": mutate_json(SUBMISSION),
    "score submission --gold corrupt --phase A": mutate_json(GOLD),
    "score submission --gold corrupt --phase B": mutate_json(GOLD),
    "trec qrels round --feedback corrupt": mutate_json(FEEDBACK),
    "trec import corrupt --questions gold --out out": mutate_bytes(TREC_RUN),
    "fuse corrupt submission --questions gold --out out": mutate_bytes(TREC_RUN)
    | mutate_json(SUBMISSION),
}


@pytest.mark.parametrize("command", COMMANDS)
@fuzz_settings
@given(data=st.data())
def test_a_command_ends_without_a_traceback(cli, fuzz_directory, command, data):
    (fuzz_directory / "corrupt").write_bytes(data.draw(COMMANDS[command]))
    (fuzz_directory / "out").unlink(missing_ok=True)
    file_names = ("corrupt", "out", "gold", "round", "submission")
    arguments = [
        fuzz_directory / argument if argument in file_names else argument
        for argument in command.split()
    ]
    assert cli("-C", fuzz_directory, *arguments).exit_code in (0, 1)


def test_gold_in_utf_16_is_found_by_its_ids(cli, fuzz_directory, workspace):
    (workspace.data / "14B3_golden.json").write_text(json.dumps(GOLD), "utf-16")
    assert cli("-C", workspace.root, "score", fuzz_directory / "submission").exit_code == 0


def test_gold_is_rejected_as_feedback(cli, fuzz_directory):
    gold_path = fuzz_directory / "round"
    result = cli("-C", fuzz_directory, "trec", "qrels", gold_path, "--feedback", gold_path)
    assert "is not Synergy feedback" in result.stderr


BASE_CONFIG = "[synergy.mine]\nextends = 'bm25'\n[systems.mine]\nextends = '2'\n"


@pytest.mark.parametrize(
    ("text", "suggestion"),
    [
        ("Corpus = 'a'", "corpus"),
        ("profile = 'Compact'", "compact"),
        ("[model]", "models"),
        ("[system.other]", "systems"),
        ("[models]\ncross-encoder = 'a'", "cross_encoder"),
        ("[systems.unused]\nextend = '2'", "extends"),
        ("[synergy.unused]\nanswer = '2'", "answers"),
        (BASE_CONFIG + "dept = 5", "depth"),
        (BASE_CONFIG + "fusion = 'score'", "scores"),
        (BASE_CONFIG + "tuned_on.question = []", "questions"),
        (BASE_CONFIG + "shared.upwn.epochs = 1", "upwm"),
        (BASE_CONFIG + "shared.upwm.epoch = 1", "epochs"),
        (BASE_CONFIG + "retrieve.bm25.fb_doc = 1", "fb_docs"),
        (BASE_CONFIG + "retrieve.bm25.weigth = 1", "weight"),
        (BASE_CONFIG + "retrieve.bm25.variant = [{}]", "variants"),
        (BASE_CONFIG + "retrieve.bm25.variants = [{ fb_doc = 1 }]", "fb_docs"),
        (BASE_CONFIG + "rerank.upwm.mined_from.fb_doc = 1", "fb_docs"),
        (BASE_CONFIG + "factoid.reader.spans.max_token = 64", "max_tokens"),
        (BASE_CONFIG + "tune.dept = { low = 1, high = 2 }", "depth"),
        (BASE_CONFIG + "tune.depth = { low = 1, hihg = 2 }", "high"),
        (BASE_CONFIG + "tune.depth = { choice = [1, 2] }", "choices"),
        (BASE_CONFIG + "tune.retrieve.bm52.b = { low = 0, high = 1 }", "bm25"),
        (BASE_CONFIG + "tune.retrieve.bm25.fb_doc = { low = 0, high = 1 }", "fb_docs"),
    ],
    ids=lambda text: text.removeprefix(BASE_CONFIG),
)
def test_an_unknown_setting_suggests_the_closest_name(workspace, text, suggestion):
    workspace.config_path.write_text(text)
    with pytest.raises(InputError, match=f"Did you mean '{suggestion}'"):
        read_config(workspace.config_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[snapshots]\nruond2 = 'a'", "Keys are editions or Synergy rounds"),
        ("[snapshots]\ncorpus = 'a'", r"corpus is under \[snapshots\]"),
        ("[models]\ntrain_editions = [1]", r"train_editions is under \[models\]"),
        ("[systems.unused]\nprofile = 'compact'", r"profile is under \[systems.unused\]"),
        (BASE_CONFIG + "retrieve.bm25.weight = inf", "finite"),
        (BASE_CONFIG + f"tune.depth = {{ low = 0.5, high = {10**400} }}", "finite"),
        (BASE_CONFIG + "answers = '0'\ntuned_on = 1", "tuned_on"),
        (BASE_CONFIG + f"rerank.upwm.seeds = {list(range(1001))}", "over 1000 stages"),
    ],
    ids=range(8),
)
def test_the_error_names_a_misplaced_or_invalid_setting(workspace, text, message):
    workspace.config_path.write_text(text)
    with pytest.raises(InputError, match=message):
        read_config(workspace.config_path)
