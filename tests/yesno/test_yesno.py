import random

import numpy as np
import pytest
import torch

from bioasq.core.records import Answer, GoldQuestion, Snippet
from bioasq.models.hub import PretrainedModel
from bioasq.models.inference.seq2seq import Seq2Seq
from bioasq.stages.context import Context
from yesno.calibration import fit_calibration, select_threshold
from yesno.network import PairNetwork
from yesno.pairs import SnippetPair, augment_pairs, build_balanced_pairs, split_held_out
from yesno.paraphrasing import generate_paraphrases, is_paraphrase
from yesno.voting import aggregate_votes, score_predictions


@pytest.fixture
def runtime(workspace):
    workspace.config_path.write_text("precision = 'fp32'")
    return Context(workspace).runtime


@pytest.fixture
def models(tiny_models):
    return {role: PretrainedModel(role, "", str(path)) for role, path in tiny_models.items()}


def make_question(body, answer, snippet_count):
    snippets = tuple(Snippet("1", "title", 0, 1, f"text {index}") for index in range(snippet_count))
    return GoldQuestion(body, body, "yesno", snippets=snippets, answer=Answer(answer))


def test_balancing_counts_pairs_not_questions():
    questions = [make_question(f"y{index}", "yes", 6) for index in range(5)]
    questions += [make_question(f"n{index}", "no", 2) for index in range(3)]
    pairs = build_balanced_pairs(questions, 10)
    assert sorted(pair.question for pair in pairs if pair.is_yes) == ["y4"] * 6
    assert len(pairs) == 12


def test_duplicate_questions_are_in_the_same_split():
    bodies = [template.format(index) for index in range(20) for template in ("q{}?", "Q{} ")]
    training, held_out = split_held_out([make_question(body, "no", 1) for body in bodies], 0.25)
    assert len(held_out) == 10
    training_bodies = {question.normalized_body for question in training}
    assert training_bodies.isdisjoint(question.normalized_body for question in held_out)


def test_augmentation_mixes_paraphrases_with_originals():
    originals = [SnippetPair("q", "s", True)] * 40
    pairs = augment_pairs(originals, {"q": "Q", "s": "S"}, random.Random(0))
    assert set(pairs) == {(question, snippet, True) for question in "qQ" for snippet in "sS"}


def test_paraphrase_must_preserve_negation_and_mood():
    assert is_paraphrase("It did not work.", "It failed to work.")
    assert not is_paraphrase("It did not work.", "It did the work.")
    assert not is_paraphrase("Does it work?", "It does work.")


def test_paraphrases_are_cached(workspace, models, monkeypatch):
    received_prompts = []

    def generate_stub(_, prompts, *_args, **_options):
        received_prompts.extend(prompts)
        return ["other"] * len(prompts)

    monkeypatch.setattr(Seq2Seq, "generate", generate_stub)
    for texts in (["zora", "bima"], ["bima", "kevo"]):
        paraphrases = generate_paraphrases(texts, models["paraphraser"], Context(workspace))
    assert (paraphrases, len(received_prompts)) == ({"bima": "other", "kevo": "other"}, 3)


def test_majority_and_confidence_voting():
    assert aggregate_votes([0.6, 0.7, 0.01], "majority") == pytest.approx(2 / 3)
    assert aggregate_votes([0.6, 0.7, 0.01], "confidence") == 0.01
    assert aggregate_votes([0.6, 0.2], "majority") == 0.2


@pytest.mark.parametrize("trained_layers", [0, 1, 5])
def test_only_top_layers_and_head_get_gradients(models, runtime, trained_layers):
    network = PairNetwork(models["classifier"], (8, 4), 0.3, trained_layers, 32, runtime)
    network([("zora", "bima")]).sum().backward()
    encoder = network.encoder.transformer
    has_gradient = [layer.output.dense.weight.grad is not None for layer in encoder.encoder.layer]
    assert has_gradient == [trained_layers > 1, trained_layers > 0]
    assert encoder.embeddings.word_embeddings.weight.grad is None
    assert [len(layer.weight) for layer in network.head if hasattr(layer, "weight")] == [8, 4, 1]


def test_calibration_removes_bias_towards_yes():
    rng = np.random.default_rng(0)
    labels = (rng.random(600) < 0.7).tolist()
    log_odds = [(3 + rng.normal(2 * is_yes - 1, 0.8, 2)).tolist() for is_yes in labels]
    calibration, predictions = fit_calibration(log_odds, labels)
    assert score_predictions(predictions, labels) > 0.93
    probabilities = list(map(calibration.predict_probability, log_odds))
    assert np.mean(probabilities) == pytest.approx(np.mean(labels), abs=0.01)


def test_threshold_favors_minority_class():
    assert select_threshold(np.random.default_rng(0).beta(3, 0.6, 2000)) > 0.6


@torch.no_grad()
def test_option_scores_equal_negative_loss(models, runtime):
    model, options = Seq2Seq(models["judge"], runtime), ["zora", "bima binds kevo"]
    expected = [-model.compute_loss(["which gene"], [option]).item() for option in options]
    assert model.score_options("which gene", options) == pytest.approx(expected, rel=1e-4)
