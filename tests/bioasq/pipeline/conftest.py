import json
import sys

import pytest

from bioasq import read_questions

STAGES = """
import random, time
from bioasq import Answer, Ranking
from bioasq.core.splits import load_gold_questions

class Slow:
    def __init__(self, seconds):
        self.seconds = seconds

    def rerank(self, questions, candidates, context):
        time.sleep(self.seconds * sum(len(ranking.ids) for ranking in candidates))
        return [Ranking(ranking.ids[::-1], ranking.scores) for ranking in candidates]

    def answer(self, questions, context):
        time.sleep(self.seconds)
        return [Answer(ideal=("Slowly.",))] * len(questions)

class HangingRetriever:
    def dependencies(self, context):
        return {}

    def retrieve(self, questions, context):
        time.sleep(600)

class SlowDownload(Slow):
    def dependencies(self, context):
        seconds, self.seconds = self.seconds, 0
        time.sleep(seconds)
        assert not seconds, 'the download was not interrupted'
        return {}

class Failing:
    def rerank(self, questions, candidates, context):
        raise AssertionError("a reranker of weight 0 was run")

class NoisyOracle:
    def __init__(self, signal):
        self.signal = signal

    def rerank(self, questions, candidates, context):
        gold = {item.id: item.documents for item in load_gold_questions(context.workspace)}
        return [
            Ranking.from_scores({
                doc_id: self.signal * (doc_id in gold[question.id])
                + random.Random(f"{self.signal}{question.id}{doc_id}").random()
                for doc_id in ranking.ids
            })
            for question, ranking in zip(questions, candidates)
        ]
"""


@pytest.fixture
def runner(cli, sample, monkeypatch):
    """Runs a command on the sample, with `STAGES` importable, and validates its submission."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "stages", raising=False)
    (sample.root / "stages.py").write_text(STAGES)

    def run_command(*arguments, tables="", command=("run", "--batch=3")):
        with sample.config_path.open("a") as config:
            config.write(tables + "\n")
        result = cli("-C", sample.root, *command, *arguments)
        assert result.exit_code == 0, result.output
        if command[0] == "run":
            path = sample.root / result.stdout.split()[-1]
            assert cli("-C", sample.root, "validate", path).exit_code == 0
            result.questions = read_questions(path)
            result.record = json.loads(path.with_suffix(".record.json").read_text())
        return result

    return run_command
