import shutil

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer, DistilBertConfig, DistilBertModel

from bioasq import InputError
from bioasq.models.inference.encoder import PairEncoder
from tests.tiny_models import PAD_TOKEN_ID

QUESTION = "Which gene is mutated in ember gout?"
TEXTS = ["Ember gout is caused by mutations in the IGNIS4 gene.", "Carriers stay well.", "Gout"]


def load_encoder(directory, runtime):
    return PairEncoder(runtime.locate_model("encoder", directory and str(directory)), runtime)


def compute_cosine(first, second):
    return float(first @ second / np.linalg.norm(first) / np.linalg.norm(second))


def test_padded_batches_equal_transformers_on_each_pair(runtime_factory, tiny_encoder):
    pairs = load_encoder(tiny_encoder, runtime_factory("fp32")).encode(QUESTION, TEXTS, 128)
    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder)
    network = AutoModel.from_pretrained(tiny_encoder)
    for text, pair in zip(TEXTS, pairs, strict=True):
        with torch.no_grad():
            expected = network(**tokenizer(QUESTION, text, return_tensors="pt"))
        assert pair.pooled == pytest.approx(expected.pooler_output[0].numpy(), abs=1e-5)
        assert pair.question_vectors == pytest.approx(
            expected.last_hidden_state[0, 1:9].numpy(), abs=1e-5
        )
        assert list(pair.text_ids) == tokenizer.encode(text, add_special_tokens=False)


def test_default_model_is_accurate_in_lower_precision(runtime_factory):
    expected_pairs = load_encoder(None, runtime_factory("fp32")).encode(QUESTION, TEXTS, 128)
    for precision in ("bf16", "int8"):
        encoder = load_encoder(None, runtime_factory(precision))
        pairs = encoder.encode(QUESTION, TEXTS, 128)
        for expected, pair in zip(expected_pairs, pairs, strict=True):
            assert compute_cosine(expected.first, pair.first) > 0.97
    assert np.array_equal(encoder.encode(QUESTION, TEXTS[1:2], 128)[0].first, pairs[1].first)


def test_long_question_gets_half_of_max_tokens(runtime_factory, tiny_encoder):
    encoder = load_encoder(tiny_encoder, runtime_factory("fp32"))
    (pair,) = encoder.encode("gene " * 2000, ["gout " * 99], 32)
    assert (len(pair.question_ids), len(pair.text_ids)) == (16, 13)


def test_excessive_max_tokens_is_reported_with_its_value(runtime_factory, tiny_encoder):
    with pytest.raises(InputError, match=r"max_tokens is 2000, but .* reads 512"):
        load_encoder(tiny_encoder, runtime_factory("fp32")).encode(QUESTION, TEXTS, 2000)


def test_model_without_pooler_returns_first_token(runtime_factory, tiny_encoder, tmp_path):
    directory = shutil.copytree(tiny_encoder, tmp_path / "distilled")
    vocab_size = len(AutoTokenizer.from_pretrained(directory))
    sizes = {"dim": 32, "n_layers": 1, "n_heads": 2, "hidden_dim": 32}
    config = DistilBertConfig(vocab_size=vocab_size, pad_token_id=PAD_TOKEN_ID, **sizes)
    DistilBertModel(config).save_pretrained(directory)
    (pair,) = load_encoder(directory, runtime_factory("int8")).encode(QUESTION, TEXTS[:1], 128)
    assert np.array_equal(pair.pooled, pair.first)


def test_pickled_weights_are_refused(runtime_factory, tiny_encoder, tmp_path):
    directory = shutil.copytree(tiny_encoder, tmp_path / "pickled")
    (directory / "model.safetensors").unlink()
    state_dict = AutoModel.from_pretrained(tiny_encoder).state_dict()
    torch.save(state_dict, directory / "pytorch_model.bin")
    with pytest.raises(InputError, match="cannot be loaded"):
        load_encoder(directory, runtime_factory("fp32"))


def test_directory_without_tokenizer_files_is_refused(runtime_factory, tiny_encoder, tmp_path):
    AutoModel.from_pretrained(tiny_encoder).save_pretrained(tmp_path / "model")
    with pytest.raises(InputError, match="no tokenizer files"):
        load_encoder(tmp_path / "model", runtime_factory("fp32"))
