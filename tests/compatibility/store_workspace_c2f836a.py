"""Store workspace_c2f836a.tar.xz with release c2f836a. All data is fictional and model-written.

    CHECKOUT/.venv/bin/python store_workspace_c2f836a.py CHECKOUT/.venv/bin/bioasq CHECKOUT

CHECKOUT is a checkout of that commit, installed with Python 3.11 and pyserini 1.6. The archive
stands for users' files: never store it again with a later release to make a test pass.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

# The corpus manifest stores the absolute paths of its sources, so this one is neutral.
ROOT = Path("/tmp/workspace")
ARCHIVE = Path(__file__).resolve().with_name("workspace_c2f836a.tar.xz")
# A local model's revision includes mtime_ns. Whole, even seconds survive tar and any file system.
MODEL_MTIME = 1_700_000_000
HUB_MODEL = "hub/models--fictional--encoder"
PINNED_REVISION, NEWER_REVISION = "1" * 40, "2" * 40

CONFIG = """\
precision = "fp32"

[models]
encoder = "fictional/encoder"
classifier = "pretrained/bert"
embedder = "pretrained/bert"
dense = "pretrained/bert"
cross_encoder = "pretrained/ranker"
quoter = "pretrained/ranker"
reader = "pretrained/reader"
generator = "pretrained/bart"
judge = "pretrained/t5"
paraphraser = "pretrained/t5"

[systems.rm3]
retrieve.bm25.depth = 15

# Random models need far higher learning rates than pretrained ones.
[systems.0]
shared.reader.spans.learning_rate = 0.01
ideal.ramses = { learning_rate = 0.01, epochs = 8, min_length = 4, max_length = 16, beams = 2 }

[systems.2]
rerank.upwm = { seeds = [1, 2], epochs = 3 }
rerank.parade = { seeds = [1], epochs = 3 }
yesno.classifier = { dense = [16], learning_rate = 0.003, voting = "confidence" }

[systems.best]
retrieve.dense.depth = 5
rerank.cross-encoder.learning_rate = 0.003
shared.reader.spans.learning_rate = 0.01
yesno.judge.learning_rate = 0.01

[systems.cutoff]
extends = "best"
tune.list.reader.cut_off = { low = 0.001, high = 0.01 }

[systems.upwm]
extends = "rm3"
rerank.upwm = { seeds = [1], epochs = 3 }

[systems.short]
extends = "rm3"
rerank.short = { stage = "shortest:ShortestFirst", section = "title" }

[systems.custom]
retrieve.training = { stage = "custom_stages:TrainingDocuments", depth = 12 }
snippets.titles.stage = "custom_stages:Titles"
yesno.majority.stage = "custom_stages:MajorityAnswer"
factoid.fixed.stage = "custom_stages:FixedEntries"
ideal.quotation.stage = "custom_stages:Quotation"

[synergy.best]
retrieve.both.depth = 15
rerank.upwm.epochs = 3
rerank.parade.epochs = 3
"""

# Verbatim from the release's docs/stages.md.
SHORTEST = """\
from bioasq import Ranking


class ShortestFirst:
    def __init__(self, section="abstract"):
        self.section = section

    def rerank(self, questions, candidates, context):
        return [self.order(context.corpus.documents(ranking.ids)) for ranking in candidates]

    def order(self, documents):
        lengths = {id: len(document.section(self.section)) for id, document in documents.items()}
        return Ranking.from_scores({id: -length for id, length in lengths.items()})
"""

CUSTOM_STAGES = """\
from collections import Counter

from bioasq import Answer, Ranking, Reply, Snippet


class TrainingDocuments:
    def __init__(self, depth=10):
        self.depth = depth

    def dependencies(self, context):
        return {"training": context.training_digest}

    def retrieve(self, questions, context):
        return [self.rank_documents(question, context.training) for question in questions]

    def rank_documents(self, question, training):
        scores = Counter()
        for example in training:
            overlap = len(set(question.body.split()) & set(example.body.split()))
            scores.update(dict.fromkeys(example.documents, overlap))
        ranking = Ranking.from_scores(scores)
        return Ranking(ranking.ids[: self.depth], ranking.scores[: self.depth])


class Titles:
    def select(self, questions, rankings, context):
        return [self.quote_titles(ranking.ids[:3], context) for ranking in rankings]

    def quote_titles(self, ids, context):
        documents = context.corpus.documents(ids)
        titles = {id: documents[id].section("title") for id in ids}
        return [Snippet(id, "title", 0, len(title), title) for id, title in titles.items()]


class MajorityAnswer:
    def dependencies(self, context):
        return {"training": context.training_digest}

    def answer(self, questions, context):
        counts = Counter(example.answer.exact for example in context.training)
        majority = max(["no", "yes"], key=counts.get)
        confidence = counts[majority] / (counts["yes"] + counts["no"])
        return [
            Reply(majority, sources=question.snippets[:1], confidence=confidence)
            for question in questions
        ]


class FixedEntries:
    def answer(self, questions, context):
        return [Answer((("p53",), ("MDM2",))) for _ in questions]


class Quotation:
    def answer(self, questions, context):
        return [self.quote_snippet(question) for question in questions]

    def quote_snippet(self, question):
        if question.answer.exact is None:
            return Answer()
        text = f"The exact answer is {question.answer.exact}. {question.snippets[-1].text}"
        return Answer(ideal=(text,))
"""

TUNING_QUESTIONS = "--questions data/14B1_golden.json"
COMMANDS = [
    "index pubmed/sample.xml --snapshot 2026",
    "index pubmed/filler.jsonl",
    "index pubmed/planted.xml --snapshot 2026",
    "index pubmed/update.xml",
    "index pubmed/metadata.csv --corpus cord19 --snapshot round1",
    "index --dense",
    f"tune --system rm3 --trials 4 {TUNING_QUESTIONS}",
    # A study's name includes its weights' checksums, so the release resumes only those studies
    # whose weights existed before the first trial.
    "train --system cutoff --batch 2 --phase B",
    f"tune --system cutoff --trials 2 {TUNING_QUESTIONS}",
    f"tune --system best --fusion {TUNING_QUESTIONS}",
    "tune --task synergy --system 0 --round 1 --trials 3",
    "run --train --batch 3 --phase A --system rm3 --system 2 --system best --system pretrained",
    "run --batch 3 --phase A --system rm3-tuned --system best-tuned --system short --system custom",
    "run --train --batch 3 --phase A+ --system rm3 --system best --system custom",
    "run --train --batch 2 --phase B --system 2 --system best --system pretrained",
    "run --train --batch 2 --phase B --system cutoff-tuned --system custom",
    "run --round 1 --system 4 --system 0-tuned",
    "run --train --round 1 --phase A --system best",
]


def write_models():
    from tests import tiny_models

    # With the default initializer_range of 0.02, scores differ by little more than rounding error.
    tiny_models._BERT.update(hidden_size=16, intermediate_size=32, initializer_range=0.2)
    tiny_models.build(ROOT / "pretrained")
    for path in ROOT.glob("pretrained/*/*"):
        os.utime(path, (MODEL_MTIME, MODEL_MTIME))
    write_hub_revision(PINNED_REVISION)


def write_hub_revision(revision):
    """Make `revision` the encoder's main branch, in the layout of a Hugging Face cache."""
    shutil.copytree(ROOT / "pretrained/bert", ROOT / HUB_MODEL / "snapshots" / revision)
    (ROOT / HUB_MODEL / "refs").mkdir(exist_ok=True)
    (ROOT / HUB_MODEL / "refs/main").write_text(revision)


def write_data():
    from tests import planted
    from tests.bioasq.corpus.samples import article, deletion, metadata, paper, xml

    generator = random.Random(0)
    training = planted.questions(260)
    tuning, test = planted.questions(32, "tuning"), planted.questions(8, "test")
    articles = []
    for pmid, question in enumerate(training + tuning + test, 1):
        abstract = " ".join(snippet["text"] for snippet in question["snippets"])
        question["documents"] = [str(pmid)]
        for snippet in question["snippets"]:
            begin = abstract.index(snippet["text"])
            snippet.update(document=str(pmid), beginSection="abstract", endSection="abstract")
            snippet.update(offsetInBeginSection=begin)
            snippet.update(offsetInEndSection=begin + len(snippet["text"]))
        # Distinct titles prevent ties between documents.
        title = f"A study of {' '.join(generator.sample(planted.NAMES, 4))}."
        abstract = f"<AbstractText>{abstract}</AbstractText>"
        articles.append(article(pmid, title, abstract=abstract, entered="2020-01-02"))
    training += json.loads((ROOT / "data/training14b.json").read_text())["questions"]
    test_set = [{key: entry[key] for key in entry if "_answer" not in key} for entry in test]
    for name, questions in {
        "training14b.json": training,
        "14B1_golden.json": tuning,
        "14B2_golden.json": test,
        "BioASQ-task14bPhaseB-testset2.json": test_set,
    }.items():
        (ROOT / "data" / name).write_text(json.dumps({"questions": questions}))

    # texts.dictionary is used after 2 MiB of blocks. Two alternating revisions of 32 documents
    # fill them with identical blocks, which xz stores once. The update deletes those documents.
    filler_ids = range(5000, 5032)
    filler = [
        json.dumps({"id": str(id), "title": " ".join(generator.choices(planted.NAMES, k=400))})
        for id in [*filler_ids, *filler_ids]
    ]
    (ROOT / "pubmed/filler.jsonl").write_text("\n".join(filler * 110))
    (ROOT / "pubmed/planted.xml").write_bytes(xml(*articles))
    abstract = '<AbstractText Label="RESULTS">IL-1β rose in upside-down dropsy.</AbstractText>'
    update = xml(
        article(1, "A corrected study.", abstract=abstract, version=2),
        article(4000, "Which gene is mutated in upside-down dropsy?", abstract=abstract),
        *map(deletion, filler_ids),
    )
    (ROOT / "pubmed/update.xml").write_bytes(update)
    papers = paper("cord0001"), paper("cord0002", "Zorbin, at https://example.org/zorbin.")
    (ROOT / "pubmed/metadata.csv").write_bytes(metadata(*papers))


def write_expected_documents():
    """Write each corpus's documents to expected_documents.json, as the release reads them."""
    from bioasq import Context
    from bioasq.workspace import Workspace

    corpora = {}
    for name in ("pubmed", "cord19"):
        batches = Context(Workspace(ROOT), name).corpus.batches("Reading")
        corpora[name] = [
            {"id": document.id, "title": document.title, "abstract": document.abstract}
            for batch in batches
            for document in batch
        ]
    (ROOT / "expected_documents.json").write_text(json.dumps(corpora))


def anonymize_member(member):
    if Path(member.name).name == "__pycache__":
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=int(member.mtime), deep=False)


def write_archive():
    excluded = {ROOT / "cache", ROOT / "pubmed"}
    with tarfile.open(ARCHIVE, "w:xz", preset=9) as archive:
        for path in sorted({*ROOT.iterdir(), *ROOT.glob("cache/revisions.*")} - excluded):
            archive.add(path, path.relative_to(ROOT), filter=anonymize_member)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("executable", type=Path)
    parser.add_argument("checkout", type=Path)
    arguments = parser.parse_args()
    sys.path.insert(0, str(arguments.checkout))
    environment = os.environ | {"HF_HUB_CACHE": str(ROOT / "hub"), "HF_HUB_OFFLINE": "1"}

    def run_command(command):
        print(f"bioasq {command}", flush=True)
        command_line = [arguments.executable.absolute(), *command.split()]
        subprocess.run(command_line, cwd=ROOT, env=environment, check=True)

    ROOT.mkdir()
    run_command("init . --demo")
    write_models()
    write_data()
    (ROOT / "shortest.py").write_text(SHORTEST)
    (ROOT / "custom_stages.py").write_text(CUSTOM_STAGES)
    (ROOT / "bioasq.toml").write_text(CONFIG)
    for command in COMMANDS:
        run_command(command)
    leaderboard = subprocess.check_output(
        [arguments.executable, "-C", ROOT, "leaderboard", "--json"]
    )
    (ROOT / "expected_leaderboard.json").write_bytes(leaderboard)

    # The key of a reranker head includes `precision`, whose default is "auto".
    (ROOT / "bioasq.toml").write_text(CONFIG.removeprefix('precision = "fp32"\n'))
    run_command("train --system upwm --batch 3 --phase A")
    (ROOT / "bioasq.toml").rename(ROOT / "default_precision.toml")
    (ROOT / "bioasq.toml").write_text(CONFIG)

    # From here on, only cache/revisions.* selects the revision that the heads were trained on.
    write_hub_revision(NEWER_REVISION)
    write_expected_documents()
    write_archive()
    shutil.rmtree(ROOT)


if __name__ == "__main__":
    main()
