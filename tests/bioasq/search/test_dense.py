import shutil
import sqlite3
from contextlib import closing
from typing import Any

import pytest

from bioasq import Context, InputError, Question
from bioasq.core.cache import Cache, compute_digest
from bioasq.core.files import write_json
from bioasq.core.records import Feedback
from bioasq.corpus import texts
from bioasq.models.hub import PretrainedModel
from bioasq.models.inference.embedder import Embedder
from bioasq.search.dense import Dense
from tests.bioasq.corpus.samples import (
    index_files,
    make_article,
    make_deletion,
    make_jsonl,
    make_xml,
)
from tests.planted import NAMES

TEXTS = {str(index): f"{NAMES[index % 20]} binds {NAMES[index // 20]}" for index in range(100)}


@pytest.fixture
def embedded_texts(workspace, tiny_settings, monkeypatch):
    """Records the inputs of a tiny embedder. Each shard holds one block."""
    workspace.config_path.write_text(tiny_settings)
    monkeypatch.setattr(texts, "_BATCH_SIZE", 1)
    recorded, embed = [], Embedder.embed

    def record_and_embed(self, batch, max_tokens):
        recorded.extend(batch)
        return embed(self, batch, max_tokens)

    monkeypatch.setattr(Embedder, "embed", record_and_embed)
    return recorded


def train_and_retrieve(workspace, body, depth=3, **fields):
    stage, context = Dense(depth=depth), Context(workspace)
    stage.train(context)
    assert stage.is_trained(context)
    return stage.retrieve([Question("q", body, **fields)], context)[0]


def test_pretrained_model_retrieves_without_lexical_overlap(workspace):
    index_files(
        workspace,
        make_jsonl({"1": "Kidney failure.", "2": "Myocardial infarction.", "3": "A wasp."}),
    )
    assert train_and_retrieve(workspace, "heart attack").ids[0] == "2"


def test_each_shard_is_searched(workspace, embedded_texts):
    index_files(workspace, make_jsonl(TEXTS))
    for doc_id in ("0", "50", "99"):
        ranking = train_and_retrieve(workspace, TEXTS[doc_id])
        assert (ranking.ids[0], ranking.scores[0]) == (doc_id, pytest.approx(1, abs=1e-3))
    assert len(train_and_retrieve(workspace, "binds", depth=500).ids) == len(TEXTS)


def test_update_encodes_only_new_texts_and_hides_outdated_vectors(workspace, embedded_texts):
    index_files(workspace, make_jsonl(TEXTS))
    train_and_retrieve(workspace, "binds")
    embedded_texts.clear()
    index_files(workspace, make_xml(make_article(5, "A treatment."), make_deletion(6)))
    assert train_and_retrieve(workspace, "A treatment.").ids[0] == "5"
    assert embedded_texts == ["A treatment."] * 2
    assert train_and_retrieve(workspace, TEXTS["5"]).scores[0] < 0.999
    assert "6" not in train_and_retrieve(workspace, TEXTS["6"], depth=500).ids


def test_filtering_still_returns_depth_results(workspace, embedded_texts):
    index_files(workspace, make_jsonl(TEXTS))
    index_files(workspace, make_jsonl(dict.fromkeys("abcd", "A treatment.")), "round1")
    feedback = Feedback(irrelevant_documents=("a",))
    assert sorted(
        train_and_retrieve(workspace, TEXTS["0"], round=1, feedback=feedback).ids
    ) == list("bcd")


def test_encoding_resumes_and_a_corrupt_shard_is_encoded_again(
    workspace, embedded_texts, monkeypatch
):
    index_files(workspace, make_jsonl(TEXTS))
    embed = Embedder.embed

    def embed_until_interrupted(self, batch, max_tokens):
        if len(embedded_texts) >= 2 * texts.DOCUMENTS_PER_BLOCK:
            raise KeyboardInterrupt
        return embed(self, batch, max_tokens)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Embedder, "embed", embed_until_interrupted)
        train_and_retrieve(workspace, "binds")
    assert not Dense().is_trained(Context(workspace))
    before = train_and_retrieve(workspace, TEXTS["0"])
    assert embedded_texts == [*TEXTS.values(), TEXTS["0"]]
    (store_path,) = workspace.corpora.glob("pubmed/vectors/*")
    with closing(sqlite3.connect(store_path)) as database, database:
        database.execute("UPDATE entries SET value = zeroblob(9) WHERE key = '0'")
    assert train_and_retrieve(workspace, TEXTS["0"]) == before


def test_stored_vector_format_is_stable(workspace, embedded_texts):
    index_files(workspace, make_jsonl({"1": "A treatment."}))
    train_and_retrieve(workspace, "binds")
    revision = Context(workspace).runtime.locate_model("dense").revision
    key = compute_digest(revision, "mean", "", 256)[:16]
    entries = Cache(workspace.corpora / "pubmed/vectors").get(key, ["0", "reached"], Any)
    assert list(entries["0"]) == ["end", "places", "vectors"]
    assert entries["reached"] == entries["0"]["end"]


def test_default_prompt_without_a_prefix_causes_a_warning(
    workspace, tiny_encoder, tmp_path, caplog
):
    directory = shutil.copytree(tiny_encoder, tmp_path / "embedder")
    config = {"prompts": {"query": "gene "}, "default_prompt_name": "query"}
    write_json(directory / "config_sentence_transformers.json", config)
    Dense(embedder=str(directory), question_prefix="gene ").prepare(Context(workspace))
    assert "default prompt" not in caplog.text
    Dense(embedder=str(directory)).prepare(Context(workspace))
    assert "has the default prompt 'gene '" in caplog.text


def test_prefix_that_pooling_must_exclude_is_refused(workspace, tiny_encoder, tmp_path):
    name = str(directory := shutil.copytree(tiny_encoder, tmp_path / "embedder"))
    write_json(directory / "1_Pooling/config.json", {"include_prompt": False})
    with pytest.raises(InputError, match="include_prompt"):
        Dense(embedder=name, question_prefix="gene ").prepare(Context(workspace))
    for settings in ({}, {"question_prefix": "gene ", "pooling": "mean"}):
        assert Dense(embedder=name, **settings).prepare(Context(workspace)) == name


@pytest.mark.parametrize(
    ("modes", "pooling"),
    [
        ({"pooling_mode_cls_token": True}, "first"),
        ({"pooling_mode": "cls"}, "first"),
        ({"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}, "mean"),
    ],
)
def test_pooling_is_read_from_the_model_config(tmp_path, modes, pooling):
    model = PretrainedModel("local", "1", str(tmp_path))
    assert model.get_pooling() == "mean"
    write_json(tmp_path / "1_Pooling/config.json", modes)
    assert model.get_pooling() == pooling
