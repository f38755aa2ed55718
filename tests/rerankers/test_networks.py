"""The heads, against their equations computed one document at a time, and their training."""

import math

import numpy as np
import pytest
import torch
from torch import nn

from bioasq import Context
from bioasq.core.records import GoldQuestion
from bioasq.core.workspace import WorkspaceDirectory
from rerankers.encodings import concatenate_encodings
from rerankers.head_dataset import HeadExample
from rerankers.losses import compute_head_loss
from rerankers.networks import ParadeNetwork, UpwmNetwork
from rerankers.parade import Parade

DIMENSIONS = 6


def make_sentence_encoding(rng, sentence_count, tokens_per_sentence):
    token_count = sentence_count * tokens_per_sentence
    return {
        "counts": np.array([sentence_count]),
        "pooled": rng.normal(size=(sentence_count, DIMENSIONS)).astype(np.float16),
        "tokens": rng.integers(-127, 127, (token_count, DIMENSIONS), np.int8),
        "scales": rng.uniform(0.01, 0.03, token_count).astype(np.float32),
        "matches": rng.random(token_count) < 0.4,
        "token_counts": np.full(sentence_count, tokens_per_sentence),
    }


def make_passage_encoding(rng, passage_count, mean=0.0):
    vectors = rng.normal(size=(passage_count, DIMENSIONS)) + mean
    return {"counts": np.array([passage_count]), "first": vectors.astype(np.float16)}


def make_examples(positive_mean, example_count=60):
    """Each has one positive, whose vectors are centered on `positive_mean`, and two negatives."""
    rng, examples = np.random.default_rng(1), []
    for index in range(example_count):
        encodings = [make_passage_encoding(rng, 2, mean) for mean in (positive_mean, 0, 0)]
        examples.append(
            HeadExample(GoldQuestion(str(index), "?"), 1, concatenate_encodings(encodings))
        )
    return examples


@torch.no_grad()
def test_upwm_matches_its_equations():
    rng, network = np.random.default_rng(0), UpwmNetwork(DIMENSIONS, 20, 20)
    encodings = [make_sentence_encoding(rng, *shape) for shape in [(1, 3), (20, 5), (7, 1)]]
    expected = []
    for encoding in encodings:
        count = encoding["counts"][0]
        vectors = torch.tensor(encoding["tokens"] * encoding["scales"][:, None])
        importance = network.token_importance(vectors).view(count, -1).softmax(1)
        prior = (importance * torch.tensor(encoding["matches"]).view(count, -1)).sum(1)
        relevance = network.relevance(torch.tensor(encoding["pooled"]).float()).sigmoid()[:, 0]
        scores = sorted((prior * relevance).tolist() + [0] * (20 - count), reverse=True)
        features = [scores[0], sum(scores), sum(scores) / 20]
        features += [sum(scores[:size]) / size for size in (3, 5, 10, 15)]
        expected.append(network.document(torch.tensor(features)).item())
    document_scores, sentence_logits = network(concatenate_encodings(encodings))
    assert document_scores.tolist() == pytest.approx(expected, abs=1e-5)
    assert len(sentence_logits) == 28


@torch.no_grad()
def test_parade_equals_four_convolutions_over_sixteen_padded_passages():
    rng, network = np.random.default_rng(0), ParadeNetwork(DIMENSIONS, 16, 0.1).eval()
    encodings = [make_passage_encoding(rng, count) for count in (1, 16, 5, 2, 9)]
    hidden = torch.zeros(len(encodings), DIMENSIONS, 16)
    for row, encoding in enumerate(encodings):
        hidden[row, :, : encoding["counts"][0]] = torch.tensor(encoding["first"]).T
    assert len(network.halvings) == 4
    for layer in network.halvings:
        kernel = layer.weight.view(DIMENSIONS, 2, DIMENSIONS).transpose(1, 2)
        hidden = nn.functional.selu(nn.functional.conv1d(hidden, kernel, layer.bias, stride=2))
    expected = network.score(hidden[:, :, 0])[:, 0].tolist()
    scores, _ = network(concatenate_encodings(encodings))
    assert scores.tolist() == pytest.approx(expected, abs=1e-5)


@torch.no_grad()
def test_head_loss_is_pairwise_cross_entropy():
    network, (example,) = ParadeNetwork(DIMENSIONS, 16, 0).eval(), make_examples(0.0, 1)
    positive, *negatives = network(example.encoding)[0].exp().tolist()
    expected = sum(-math.log(positive / (positive + negative)) for negative in negatives) / 2
    assert compute_head_loss(network, [example], 0).item() == pytest.approx(expected)


def test_training_learns_a_synthetic_signal_and_depends_only_on_the_seed(workspace):
    def compute_held_out_losses(seed, precision):
        workspace.config_path.write_text(f"precision = '{precision}'")
        context = Context(WorkspaceDirectory(workspace.root))
        stage = Parade(seed=seed, learning_rate=0.02, epochs=6)
        return stage.fit_head(make_examples(3.0), context)[1]["held_out_losses"]

    losses = compute_held_out_losses(1, "fp32")
    assert min(losses) < 0.05
    assert losses == compute_held_out_losses(1, "bf16") != compute_held_out_losses(2, "fp32")


def test_training_on_noise_stops_early_and_restores_the_best_epoch(workspace):
    examples, stage = make_examples(0.0), Parade(learning_rate=0.02, epochs=99, held_out=0.3)
    head, log = stage.fit_head(examples, Context(workspace))
    held_out = [example for example in examples if example.question.id in log["held_out_questions"]]
    assert len(held_out) == 18
    assert len(log["held_out_losses"]) < 20
    assert compute_head_loss(head, held_out, 0).item() == pytest.approx(min(log["held_out_losses"]))
