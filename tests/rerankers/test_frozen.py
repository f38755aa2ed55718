import json

import pytest

from bioasq import Context, Document, InputError
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.models.inference.encoder import PairEncoder
from bioasq.search.bm25 import Bm25
from rerankers.encodings import HeadInputs
from rerankers.parade import Parade
from rerankers.upwm import Upwm


def record_calls(monkeypatch, owner, method_name):
    """Returns the list to which the positional arguments of each call are appended."""
    calls, method = [], getattr(owner, method_name)

    def record_call(*arguments, **options):
        calls.append(arguments)
        return method(*arguments, **options)

    monkeypatch.setattr(owner, method_name, record_call)
    return calls


def test_stored_weights_are_found_without_mining_or_encoding(sample, monkeypatch):
    monkeypatch.delattr(Bm25, "retrieve")
    monkeypatch.delattr(HeadInputs, "encode")
    context = Context(sample, edition=14)
    assert Upwm().is_trained(context)
    assert Upwm().estimate(context) == {}
    assert not Upwm(seed=99).is_trained(context)
    dependencies = Upwm().dependencies(context)
    assert dependencies["weights"].startswith("upwm-seed1-")
    assert dependencies["precision"] == context.runtime.encoder_precision != "auto"
    assert dependencies["sha256"] == Upwm().get_weights(context).read_checksum() is not None


def test_the_card_describes_the_training(sample):
    context = Context(sample, edition=14)
    card = json.loads(Parade().get_weights(context).card_path.read_text())
    assert card["corpus_version"] == context.corpus.version
    assert card["models"]["encoder"]["revision"] == context.runtime.locate_model("encoder").revision
    assert set() < set(card["held_out_questions"]) < set(card["seen_questions"])
    assert len(card["seen_questions"]) <= card["pairs"] <= 32 * len(card["seen_questions"])
    assert 3 <= len(card["held_out_losses"]) <= card["settings"]["epochs"]
    assert card["editions"] == sorted({question.edition or 0 for question in context.training})


def test_seeds_share_one_mining_and_one_encoding_pass(sample, monkeypatch):
    context = Context(sample, edition=14)
    stages = [Upwm(seed=seed, epochs=1) for seed in (98, 99)]
    first_tasks, second_tasks = (stage.estimate(context).keys() for stage in stages)
    assert sorted(task.split()[0] for task in first_tasks & second_tasks) == ["encode", "search"]
    stages[0].train(context)
    monkeypatch.delattr(Bm25, "retrieve")
    monkeypatch.delattr(HeadInputs, "encode")
    stages[1].train(context)
    assert len({stage.get_weights(context).read_checksum() for stage in stages}) == 2


def test_encodings_are_keyed_on_the_resolved_precision(sample, tiny_settings, monkeypatch):
    calls = record_calls(monkeypatch, PairEncoder, "encode")
    resolved = Context(sample).runtime.encoder_precision
    call_counts = []
    for precision in ("auto", resolved, "bf16" if resolved == "fp32" else "fp32"):
        sample.config_path.write_text(f"precision = '{precision}'\n{tiny_settings}")
        context = Context(WorkspaceDirectory(sample.root))
        Upwm().get_inputs(context).encode("Why?", [Document("1", "A title.", "")], context)
        call_counts.append(len(calls))
    assert call_counts == [1, 1, 2]


def test_training_without_negatives_is_an_error(sample):
    with pytest.raises(InputError, match=r"upwm cannot be trained.* is 0; expected at least 2"):
        Upwm(mined_from=Bm25(depth=1)).train(Context(sample, edition=14))
