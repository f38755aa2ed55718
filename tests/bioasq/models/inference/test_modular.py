"""Rerankers and embedders, with sentence-transformers as the oracle."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from bioasq import InputError
from bioasq.models.batching import batch_by_length
from bioasq.models.hub import PretrainedModel
from bioasq.models.inference.embedder import Embedder
from bioasq.models.inference.scorer import PairScorer, ScoringNetwork
from tests.tiny_models import LAYER_SIZES, PAD_TOKEN_ID, build_tokenizer, save_random_model

QUESTION = "Which gene is mutated in ember gout?"
TEXTS = [
    "Ember gout is caused by mutations in the IGNIS4 gene.",
    "Carriers of the gene stay well for many years.",
    "Gout is a disease of the joints.",
    "Gout",
]
TOLERANCE = 1e-4
RERANKERS = ["bert-one-label", "bert-two-labels", "qwen3-classifier", "modular-head"]
EMBEDDER_POOLINGS = {
    "bert": "mean",
    "cls": "first",
    "max": "max",
    "dense": "mean+Dense",
    "qwen3-last-token": "lasttoken",
    "qwen3-causal": "lasttoken",
}


@pytest.fixture(scope="module")
def model_root(tmp_path_factory):
    """Has a subdirectory for each model. Their weights are large, so outputs depend on inputs."""
    root = tmp_path_factory.mktemp("modular")
    text = " ".join([QUESTION, *TEXTS, "yes no"])
    input_names = ["input_ids", "attention_mask"]
    tokenizer = build_tokenizer(text)
    left_tokenizer = build_tokenizer(text, padding_side="left", model_input_names=input_names)
    options = {"vocab_size": len(tokenizer), "pad_token_id": PAD_TOKEN_ID, **LAYER_SIZES}
    options |= {"initializer_range": 0.2}
    qwen3_options = {"num_key_value_heads": 1, "head_dim": 16, "num_labels": 1}
    for name, model_class, extra_options in [
        ("bert", transformers.BertModel, {}),
        ("bert-one-label", transformers.BertForSequenceClassification, {"num_labels": 1}),
        ("bert-two-labels", transformers.BertForSequenceClassification, {}),
        ("bert-three-labels", transformers.BertForSequenceClassification, {"num_labels": 3}),
        ("qwen3", transformers.Qwen3Model, qwen3_options),
        ("qwen3-causal", transformers.Qwen3ForCausalLM, qwen3_options),
        ("qwen3-classifier", transformers.Qwen3ForSequenceClassification, qwen3_options),
    ]:
        config = model_class.config_class(**options, **extra_options)
        model_tokenizer = left_tokenizer if "qwen3" in name else tokenizer
        save_random_model(model_class, config, model_tokenizer, root / name)
    score_layer = modules.Dense(16, 1, activation_function=None, module_output_name="scores")
    score_head = [modules.Dense(32, 16), modules.LayerNorm(16), score_layer]
    for name, model_class, base_name, pooling_mode, head in [
        ("cls", SentenceTransformer, "bert", "cls", [modules.Normalize()]),
        ("max", SentenceTransformer, "bert", "max", []),
        ("dense", SentenceTransformer, "bert", "mean", [modules.Dense(32, 8), modules.Normalize()]),
        ("qwen3-last-token", SentenceTransformer, "qwen3", "lasttoken", []),
        ("modular-head", CrossEncoder, "bert", "cls", score_head),
    ]:
        body = [modules.Transformer(str(root / base_name)), modules.Pooling(32, pooling_mode)]
        network = model_class(modules=[*body, *head], device="cpu")
        network.save(str(root / name), create_model_card=False)
    return root


def get_model(directory):
    return PretrainedModel(directory.name, directory.name, str(directory))


def load_scorer(model, runtime):
    return PairScorer(model, None, lambda: ScoringNetwork(model), runtime)


def predict_reference_scores(directory):
    pairs = [(QUESTION, text) for text in TEXTS]
    reference = CrossEncoder(str(directory), device="cpu", activation_fn=torch.nn.Identity())
    logits = reference.predict(pairs, batch_size=1)
    return logits[:, 1] - logits[:, 0] if logits.ndim == 2 else logits


def normalize_rows(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def update_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_texts_of_different_lengths_share_a_batch():
    lengths = list(map(len, build_tokenizer("")(TEXTS)["input_ids"]))
    first_batch = next(batch_by_length(lengths, 2048))
    assert len({lengths[index] for index in first_batch}) == 3


@pytest.mark.parametrize("name", RERANKERS)
def test_scores_equal_the_reference_alone_and_in_a_batch(model_root, runtime_factory, name):
    expected = predict_reference_scores(model_root / name)
    assert np.diff(np.sort(expected)).min() > 10 * TOLERANCE
    scorer = load_scorer(get_model(model_root / name), runtime_factory("fp32"))
    assert scorer.backend.network.supports_padding
    assert scorer.score(QUESTION, TEXTS, 64) == pytest.approx(expected, abs=TOLERANCE)
    single_scores = [scorer.score(QUESTION, [text], 64)[0] for text in TEXTS]
    assert single_scores == pytest.approx(expected, abs=TOLERANCE)


@pytest.mark.parametrize(("name", "pooling"), EMBEDDER_POOLINGS.items())
def test_vectors_equal_the_reference_alone_and_in_a_batch(
    model_root, runtime_factory, name, pooling
):
    reference = SentenceTransformer(str(model_root / name), device="cpu")
    expected = reference.encode(TEXTS, batch_size=1, normalize_embeddings=True)
    model = get_model(model_root / name)
    assert model.get_pooling() == pooling
    embedder = Embedder(model, None, runtime_factory("fp32"))
    single_vectors = np.concatenate([embedder.compute_vectors([text], 64) for text in TEXTS])
    for vectors in (embedder.compute_vectors(TEXTS, 64), single_vectors):
        assert normalize_rows(vectors) == pytest.approx(expected, abs=TOLERANCE)


def test_pooling_setting_replaces_the_models_modules(model_root, runtime_factory):
    runtime = runtime_factory("fp32")
    overridden = Embedder(get_model(model_root / "dense"), "first", runtime).embed(TEXTS, 64)
    expected = Embedder(get_model(model_root / "cls"), None, runtime).embed(TEXTS, 64)
    assert np.array_equal(overridden, expected)


# The measured errors are 0.13, 0.018, 0.014 and 0.006.
@pytest.mark.parametrize(
    ("name", "precision", "tolerance"),
    [
        ("qwen3-classifier", "int8", 0.2),
        ("qwen3-classifier", "bf16", 0.05),
        ("modular-head", "int8", 0.03),
        ("modular-head", "bf16", 0.015),
    ],
)
def test_scores_in_lower_precision(model_root, runtime_factory, name, precision, tolerance):
    expected = predict_reference_scores(model_root / name)
    scorer = load_scorer(get_model(model_root / name), runtime_factory(precision))
    scores = scorer.score(QUESTION, TEXTS, 64)
    assert scores == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("name", ["dense", "max", "qwen3-last-token"])
def test_vectors_in_int8(model_root, runtime_factory, name):
    reference = SentenceTransformer(str(model_root / name), device="cpu")
    vectors = Embedder(get_model(model_root / name), None, runtime_factory("int8")).embed(TEXTS, 64)
    cosines = (normalize_rows(vectors) * normalize_rows(reference.encode(TEXTS))).sum(axis=1)
    assert cosines.min() > 0.995


def test_default_reranker_in_each_precision(runtime_factory):
    model = runtime_factory("fp32").locate_model("cross_encoder")
    expected = predict_reference_scores(model.get_directory())
    # The measured errors are 1e-6, 0.025 and 0.16, on logits from -10.5 to 8.2.
    for precision, tolerance in {"fp32": TOLERANCE, "bf16": 0.06, "int8": 0.25}.items():
        scores = load_scorer(model, runtime_factory(precision)).score(QUESTION, TEXTS, 64)
        assert scores == pytest.approx(expected, abs=tolerance)


def test_bf16_keeps_rotary_tables_and_scores_in_fp32(model_root, runtime_factory):
    scorer = load_scorer(get_model(model_root / "qwen3-classifier"), runtime_factory("bf16"))
    network = scorer.backend.network
    assert {parameter.dtype for parameter in network.parameters()} == {torch.bfloat16}
    assert {buffer.dtype for buffer in network.buffers()} == {torch.float32}
    scores = torch.tensor(scorer.score(QUESTION, TEXTS, 64))
    assert not torch.equal(scores, scores.bfloat16().float())


def test_plain_encoder_gets_the_seeded_head_that_stored_weights_expect(model_root):
    torch.manual_seed(7)
    expected = transformers.BertForSequenceClassification.from_pretrained(model_root / "bert")
    parameters = dict(ScoringNetwork(get_model(model_root / "bert"), 7).named_parameters())
    for name, parameter in expected.named_parameters():
        assert torch.equal(parameters.pop(f"transformer.{name}"), parameter)
    assert not parameters


@pytest.mark.parametrize("name", ["bert-one-label", "modular-head"])
def test_network_can_be_serialized_for_a_cluster(model_root, name):
    from ray import cloudpickle

    network = ScoringNetwork(get_model(model_root / name))
    weight_bytes = sum(parameter.nbytes for parameter in network.parameters())
    assert len(cloudpickle.dumps(network)) > weight_bytes


def test_cached_int8_model_does_not_import_sentence_transformers(model_root, runtime_factory):
    runtime, model = runtime_factory("int8"), get_model(model_root / "bert-one-label")
    expected = load_scorer(model, runtime).score(QUESTION, TEXTS, 64)
    script = f"""
import pathlib, sys
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.models.hub import PretrainedModel
from bioasq.models.inference.scorer import PairScorer
from bioasq.models.runtime import ModelRuntime
runtime = ModelRuntime(WorkspaceDirectory(pathlib.Path(sys.argv[1])))
print(PairScorer({model!r}, None, None, runtime).score({QUESTION!r}, {TEXTS!r}, 64))
assert "sentence_transformers" not in sys.modules
"""
    output = subprocess.check_output([sys.executable, "-c", script, runtime.workspace.root])
    assert json.loads(output) == expected


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("bert", "plain encoder"),
        ("bert-three-labels", "3 classes"),
        ("qwen3-causal", "its task is text-generation"),
    ],
)
def test_model_that_does_not_score_relevance_is_refused(model_root, name, message):
    with pytest.raises(InputError, match=message):
        ScoringNetwork(get_model(model_root / name))


def pickle_dense_weights(directory):
    path = directory / "2_Dense/model.safetensors"
    torch.save(load_file(path), path.with_name("pytorch_model.bin"))
    path.unlink()


def name_custom_module(directory):
    entries = json.loads((directory / "modules.json").read_text())
    entries[2]["type"] = "custom.Dense"
    (directory / "modules.json").write_text(json.dumps(entries))


def name_custom_activation(directory):
    update_json(directory / "2_Dense/config.json", activation_function="custom.Swish")


def set_default_prompt(directory):
    path = directory / "config_sentence_transformers.json"
    update_json(path, prompts={"query": "gene "}, default_prompt_name="query")


def exclude_prompt_from_pooling(directory):
    update_json(directory / "1_Pooling/config.json", include_prompt=False)


def remove_layer_weights(directory):
    tensors = load_file(directory / "model.safetensors")
    del tensors["encoder.layer.1.output.dense.weight"]
    save_file(tensors, directory / "partial.safetensors")
    (directory / "partial.safetensors").replace(directory / "model.safetensors")


@pytest.mark.parametrize(
    ("modify_model", "message"),
    [
        (pickle_dense_weights, "pickled weights are never loaded"),
        (name_custom_module, "custom.Dense, and remote code is never run"),
        (name_custom_activation, "custom.Swish, and remote code is never run"),
        (remove_layer_weights, "no weights for encoder.layer.1.output.dense.weight"),
    ],
)
def test_unsupported_model_is_refused(model_root, runtime_factory, tmp_path, modify_model, message):
    for name in ("dense", "modular-head"):
        modify_model(shutil.copytree(model_root / name, tmp_path / name))
    with pytest.raises(InputError, match=message):
        Embedder(get_model(tmp_path / "dense"), None, runtime_factory("fp32"))
    with pytest.raises(InputError, match=message):
        ScoringNetwork(get_model(tmp_path / "modular-head"))


@pytest.mark.parametrize("modify_model", [set_default_prompt, exclude_prompt_from_pooling])
def test_prompt_options_do_not_change_an_embedder(
    model_root, runtime_factory, tmp_path, modify_model
):
    modify_model(directory := shutil.copytree(model_root / "dense", tmp_path / "modified"))
    vectors, expected = (
        Embedder(get_model(path), None, runtime_factory("fp32")).embed(TEXTS, 64)
        for path in (directory, model_root / "dense")
    )
    assert np.array_equal(vectors, expected)


@pytest.mark.parametrize("modify_model", [pickle_dense_weights, name_custom_module])
def test_pooling_setting_loads_no_other_module(model_root, runtime_factory, tmp_path, modify_model):
    modify_model(directory := shutil.copytree(model_root / "dense", tmp_path / "modified"))
    embedder = Embedder(get_model(directory), "mean", runtime_factory("fp32"))
    expected = SentenceTransformer(str(model_root / "bert"), device="cpu").encode(TEXTS)
    assert embedder.compute_vectors(TEXTS, 64) == pytest.approx(expected, abs=TOLERANCE)


def test_reranker_gets_its_default_prompt(model_root, runtime_factory, tmp_path):
    set_default_prompt(directory := shutil.copytree(model_root / "modular-head", tmp_path / "copy"))
    scores = load_scorer(get_model(directory), runtime_factory("fp32")).score(QUESTION, TEXTS, 64)
    assert scores == pytest.approx(predict_reference_scores(directory), abs=TOLERANCE)
    without_prompt = predict_reference_scores(model_root / "modular-head")
    assert scores != pytest.approx(without_prompt, abs=TOLERANCE)


def test_embedder_can_be_fine_tuned_as_a_reranker(model_root, tmp_path):
    set_default_prompt(directory := shutil.copytree(model_root / "cls", tmp_path / "copy"))
    network = ScoringNetwork(get_model(directory), seed=1)
    assert network.missing_head_keys == ["classifier.bias", "classifier.weight"]


def test_reranker_with_a_chat_template_is_refused(model_root, tmp_path):
    directory = shutil.copytree(model_root / "qwen3-classifier", tmp_path / "chat")
    template = "{% for message in messages %}{{ message.content }} gene {% endfor %}"
    (directory / "chat_template.jinja").write_text(template)
    with pytest.raises(InputError, match="a chat template or tokenizer options"):
        ScoringNetwork(get_model(directory))


def test_reranker_that_needs_left_padding_runs_unpadded(runtime_factory, tmp_path):
    tokenizer = build_tokenizer(" ".join([QUESTION, *TEXTS]), padding_side="left")
    sizes = {"d_model": 32, "n_layer": 1, "n_head": 2, "d_inner": 32, "initializer_range": 0.2}
    config = transformers.XLNetConfig(vocab_size=len(tokenizer), pad_token_id=PAD_TOKEN_ID, **sizes)
    save_random_model(transformers.XLNetForSequenceClassification, config, tokenizer, tmp_path)
    scores = load_scorer(get_model(tmp_path), runtime_factory("fp32")).score(QUESTION, TEXTS, 64)
    assert scores == pytest.approx(predict_reference_scores(tmp_path), abs=TOLERANCE)


def test_decoder_without_a_pad_token_runs_unpadded(model_root, runtime_factory, tmp_path):
    directory = shutil.copytree(model_root / "qwen3-classifier", tmp_path / "no-pad-token")
    expected = predict_reference_scores(directory)
    update_json(directory / "config.json", pad_token_id=None)
    update_json(directory / "tokenizer_config.json", pad_token=None)
    scores = load_scorer(get_model(directory), runtime_factory("fp32")).score(QUESTION, TEXTS, 64)
    assert scores == pytest.approx(expected, abs=TOLERANCE)


def test_decoder_is_padded_with_the_id_in_its_config(model_root, runtime_factory, tmp_path):
    directory = shutil.copytree(model_root / "qwen3-classifier", tmp_path / "other-pad-id")
    update_json(directory / "config.json", pad_token_id=4)
    scores = load_scorer(get_model(directory), runtime_factory("fp32")).score(QUESTION, TEXTS, 64)
    assert scores == pytest.approx(predict_reference_scores(directory), abs=TOLERANCE)
