"""Compares RAMSES with direct implementations of its equations."""

import json
import math
import random
from itertools import batched

import pytest
import torch
import transformers
from msgspec.structs import replace

from bioasq.core.errors import InputError
from bioasq.models.hub import PretrainedModel
from bioasq.models.training.loop import TrainingRun, fit_network
from bioasq.stages.context import Context
from summarizer.clusters import DocumentCluster
from summarizer.design import RamsesDesign
from summarizer.network import SEPARATOR, RamsesNetwork
from summarizer.ramses import Ramses
from tests.planted import NAMES

CLUSTER = DocumentCluster(
    "c",
    "Which gene causes zora?",
    (
        "zora is caused by bima.",
        "We review kevi with care.",
        "tala binds zoro in cells",
        "a remedy",
    ),
    "zora is caused by bima alone.",
)
OPTIONS = {"num_beams": 3, "min_length": 8, "max_length": 14, "no_repeat_ngram_size": 2}
START_ID, END_ID = 2, 3


@pytest.fixture
def context(workspace, tiny_settings):
    workspace.config_path.write_text(f"precision = 'fp32'\n{tiny_settings}")
    return Context(workspace)


@pytest.fixture
def network_factory(tiny_models, context):
    def build_network(generator="generator", max_tokens=64, **design):
        roles = "embedder", generator
        models = [PretrainedModel(role, "", str(tiny_models[role])) for role in roles]
        return RamsesNetwork(*models, RamsesDesign(**design), max_tokens, context.runtime)

    return build_network


def compute_expected_weights(network, cluster, k):
    retriever = network.retriever

    def embed_text(encoder, text):
        input_ids = retriever.tokenizer(text, return_tensors="pt")["input_ids"]
        return encoder.transformer(input_ids).last_hidden_state[0].mean(0)

    context_vector = embed_text(retriever.context_encoder, cluster.context)
    scores = {
        text: math.exp(float(embed_text(retriever.document_encoder, text) @ context_vector) / 4)
        for text in cluster.documents
    }
    top_k = sorted(scores, key=scores.get)[-k:]
    return {text: scores[text] / sum(map(scores.get, top_k)) for text in top_k}


def compute_expected_marginal(network, cluster, weights, prefix):
    def predict_next_token(document):
        input_ids = torch.tensor([network.encode_input(cluster.context, document)])
        output = network.generator(input_ids=input_ids, decoder_input_ids=torch.tensor([prefix]))
        return output.logits[0, -1].softmax(0)

    return sum(weight * predict_next_token(document) for document, weight in weights.items())


@torch.no_grad()
@pytest.mark.parametrize("generator", ["generator", "judge"])
@pytest.mark.parametrize("k", [1, 3, 9])
def test_loss_marginalizes_over_documents_at_each_token(network_factory, generator, k):
    network = network_factory(generator)
    shorter = DocumentCluster("d", "Describe tala.", ("tala is a remedy.", "kevo"), "a remedy")
    expected = 0
    for cluster in (CLUSTER, shorter):
        weights, prefix = compute_expected_weights(network, cluster, k), [START_ID]
        for token in network.tokenizer(cluster.target)["input_ids"]:
            marginal = compute_expected_marginal(network, cluster, weights, prefix)
            expected -= math.log(marginal[token]) / 2
            prefix.append(token)
    loss = network.compute_loss([CLUSTER, shorter], k, 32)
    assert loss.item() == pytest.approx(expected, rel=1e-4)


@torch.no_grad()
@pytest.mark.parametrize("generator", ["generator", "judge"])
@pytest.mark.parametrize("beam_count", [1, 4])
def test_decoding_is_beam_search_over_the_marginal(network_factory, generator, beam_count):
    network = network_factory(generator)
    network.generator.generation_config.forced_eos_token_id = None
    weights, beams = compute_expected_weights(network, CLUSTER, 3), [(0.0, [START_ID])]
    for _ in range(7):
        extensions = []
        for score, prefix in beams:
            marginal = compute_expected_marginal(network, CLUSTER, weights, prefix)
            marginal[END_ID] = 0
            for probability, token in zip(*marginal.topk(beam_count), strict=True):
                extensions.append((score + math.log(probability), [*prefix, int(token)]))
        beams = sorted(extensions, reverse=True)[:beam_count]
    summary = network.summarize(CLUSTER, 3, num_beams=beam_count, min_length=8, max_length=8)
    assert summary.text == network.tokenizer.decode(beams[0][1], skip_special_tokens=True)
    assert summary.weights == pytest.approx(sorted(weights.values(), reverse=True), abs=1e-5)


@pytest.mark.parametrize("beam_count", [1, 3])
def test_single_document_decodes_as_plain_bart(network_factory, beam_count):
    network, options = network_factory(), OPTIONS | {"num_beams": beam_count}
    summary = network.summarize(CLUSTER, 1, **options)
    input_ids = network.encode_input(CLUSTER.context, CLUSTER.documents[summary.documents[0]])
    expected = network.generator.generate(torch.tensor([input_ids]), **options)[0]
    assert summary.text == network.tokenizer.decode(expected, skip_special_tokens=True)
    assert 8 <= len(expected) <= 14


@pytest.mark.parametrize("k", [2, 9])
def test_output_is_invariant_to_document_order(network_factory, k):
    network = network_factory()
    clusters = CLUSTER, replace(CLUSTER, documents=CLUSTER.documents[::-1])
    forward, backward = (network.summarize(cluster, k, **OPTIONS) for cluster in clusters)
    assert (forward.text, forward.weights) == (backward.text, backward.weights)
    assert [3 - index for index in backward.documents] == list(forward.documents)
    assert len(forward.documents) == min(k, 4)
    assert network.compute_loss(clusters[:1], k, 32) == network.compute_loss(clusters[1:], k, 32)


@pytest.mark.parametrize("use_bf16", [False, True])
def test_gradients_reach_every_layer_of_both_encoders(network_factory, use_bf16):
    network = network_factory()
    with torch.autocast("cpu", torch.bfloat16, enabled=use_bf16):
        loss = network.compute_loss([CLUSTER], 2, 32)
    loss.backward()
    encoders = network.retriever.context_encoder, network.retriever.document_encoder
    assert encoders[0] is not encoders[1]
    for encoder in encoders:
        for layer in encoder.transformer.encoder.layer:
            assert layer.output.dense.weight.grad.abs().sum() > 0


def test_retriever_learns_without_relevance_labels(network_factory, context, tmp_path):
    rng, network = random.Random(0), network_factory()

    def generate_cluster():
        names = rng.sample(NAMES[:8], 3)
        cues = rng.sample(["cured", "failed", "review"], 3)
        documents = tuple(f"{cue} {name}" for cue, name in zip(cues, names, strict=True))
        return DocumentCluster("", "which", documents, names[cues.index("cured")])

    def count_top_1_hits():
        clusters = [generate_cluster() for _ in range(60)]
        results = zip(clusters, network.retriever(clusters, 1), strict=True)
        return sum(
            cluster.documents[index].startswith("cured") for cluster, ([index], _) in results
        )

    def compute_loss(batch, _):
        return network.compute_loss(batch, 3, 8)

    assert count_top_1_hits() < 35
    # Single documents teach the generator to copy, as a pretrained one can, but not the retriever.
    copy_examples = [
        DocumentCluster("", "which", (text,), text[-4:])
        for _ in range(640)
        for text in generate_cluster().documents
    ]
    steps = [[batch] for batch in batched(copy_examples, 16, strict=True)]
    steps += [[[generate_cluster() for _ in range(16)]] for _ in range(80)]
    run = TrainingRun("synthetic", tmp_path / "checkpoint", 1, context.runtime)
    fit_network(network, [(network.parameters(), 0.004)], steps, compute_loss, run)
    assert count_top_1_hits() == 60


@pytest.mark.parametrize(
    ("design", "expected"),
    [
        ({}, f"[CLS] zora {SEPARATOR} bima [SEP]"),
        ({"context_first": False}, f"[CLS] bima {SEPARATOR} zora [SEP]"),
        ({"separator": False}, "[CLS] zora bima [SEP]"),
        ({"with_context": False}, "[CLS] bima [SEP]"),
    ],
)
def test_input_ablations(network_factory, design, expected):
    network = network_factory(**design)
    assert network.tokenizer.decode(network.encode_input("zora", "bima")) == expected


def test_retriever_ablations(network_factory):
    frozen = network_factory(train_retriever=False)
    frozen.compute_loss([CLUSTER], 2, 32).backward()
    assert all(parameter.grad is None for parameter in frozen.retriever.parameters())
    is_trainable = [
        any(parameter.requires_grad for parameter in encoder.parameters())
        for encoder in network_factory(train_retriever="context").retriever.children()
    ]
    assert is_trainable == [True, False]
    shared = network_factory(shared_encoder=True).retriever
    assert shared.context_encoder is shared.document_encoder
    for similarity, is_scale_invariant in (("cosine", True), ("inner-product", False)):
        retriever = network_factory(similarity=similarity).retriever.requires_grad_(False)
        before = retriever([CLUSTER], 4)[0][1]
        retriever.context_encoder.transformer.encoder.layer[-1].output.LayerNorm.weight *= 3
        after = retriever([CLUSTER], 4)[0][1]
        assert torch.allclose(after, before, atol=1e-5) == is_scale_invariant


def test_long_input_is_truncated_and_literal_special_tokens_stay_text(network_factory):
    network = network_factory(max_tokens=16)
    input_ids = network.encode_input(f"zora {SEPARATOR} [SEP] " * 50, "bima " * 500)
    assert len(input_ids) == 16
    assert (input_ids.count(network.separator_ids[0]), input_ids.count(END_ID)) == (1, 1)


def test_joined_baseline_reports_only_documents_within_max_tokens(network_factory):
    network = network_factory(max_tokens=18, joined=True)
    assert network.summarize(CLUSTER, 1, **OPTIONS).documents == (0, 1)


def test_decoding_settings_share_one_loaded_network(context):
    record = {"context": "zora", "documents": ["bima"], "target": "kevo"}
    (context.workspace.root / "train.jsonl").write_text(json.dumps(record))
    stage = Ramses(trained_on="train.jsonl")
    retrained = replace(stage, learning_rate=0.01)
    stage.train(context)
    retrained.train(context)
    network = stage.get_network(context)
    assert replace(stage, k=1, beams=2, max_length=20).get_network(context) is network
    assert retrained.get_network(context) is not network
    with pytest.raises(InputError, match="Lower max_length from 2000"):
        replace(stage, max_length=2000).get_network(context)
    context.runtime.release_models()
    assert stage.get_network(context) is not network


@pytest.mark.parametrize("architecture", ["Pegasus", "M2M100", "LED"])
def test_other_architectures_with_a_python_tokenizer(tiny_models, context, tmp_path, architecture):
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    sizes = {f"{stack}_{name}": sizes[name] for stack in ("encoder", "decoder") for name in sizes}
    token_ids = {"pad_token_id": 0, "eos_token_id": 1, "decoder_start_token_id": 0}
    config_class = getattr(transformers, f"{architecture}Config")
    config = config_class(vocab_size=384, d_model=16, **sizes, **token_ids)
    generator = transformers.AutoModelForSeq2SeqLM.from_config(config)
    generator.generation_config.max_new_tokens = 60
    state_dict = {
        name: tensor
        for name, tensor in generator.state_dict().items()
        if architecture != "Pegasus" or "embed_positions" not in name
    }
    directory = tmp_path / "generator"
    generator.save_pretrained(directory, state_dict=state_dict)
    transformers.ByT5Tokenizer().save_pretrained(directory)
    models = [PretrainedModel("m", "", str(path)) for path in (tiny_models["embedder"], directory)]
    network = RamsesNetwork(*models, RamsesDesign(), 64, context.runtime)
    network.compute_loss([CLUSTER], 2, 32).backward()
    assert network.generator.get_encoder().get_input_embeddings().shift.grad.abs().sum() > 0
    options = Ramses(min_length=0, max_length=8).generation_options
    assert len(network.summarize(CLUSTER, 2, **options).text) < 8
