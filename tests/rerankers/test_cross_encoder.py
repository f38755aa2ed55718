import json
import random

import numpy as np
import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from bioasq import Context, Document, InputError, Question, Ranking
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.models.inference.scorer import PairScorer
from rerankers.cross_encoder import CrossEncoder
from rerankers.excerpts import extract_excerpts
from rerankers.losses import compute_generalized_cross_entropy
from rerankers.windows import Windows
from tests.bioasq.corpus.samples import index_files, make_jsonl
from tests.planted import NAMES

FILLER = "We review it with care."
TEST_DRUG = NAMES[0]
TEST_QUESTION = Question("q", f"Describe {TEST_DRUG}.")
CANDIDATES = Ranking(tuple(f"{TEST_DRUG}{index}" for index in range(8)), (0.0,) * 8)


@pytest.fixture
def context(workspace, tiny_settings):
    """Each drug has eight documents. The last two, and their sentence with "cured", are gold."""
    rng, documents, questions = random.Random(0), [], []
    offsets = {"offsetInBeginSection": 0, "offsetInEndSection": 1, "beginSection": "abstract"}
    for drug in NAMES:
        snippets = []
        for index, verb in enumerate(["failed against"] * 6 + ["cured"] * 2):
            fact = f"The {drug} {verb} {rng.choice(['cells', 'patients'])}."
            sentences = rng.sample([fact, FILLER, FILLER], 3)
            documents.append({"id": f"{drug}{index}", "abstract": " ".join(sentences)})
            if verb == "cured":
                snippets.append({"document": f"{drug}{index}", "text": fact} | offsets)
        gold_ids = [snippet["document"] for snippet in snippets]
        question = {"body": f"Describe {drug}.", "documents": gold_ids, "snippets": snippets}
        if drug != TEST_DRUG:
            questions += [question | {"id": f"{drug}-{index}"} for index in range(3)]
    index_files(workspace, "\n".join(map(json.dumps, documents)).encode())
    (workspace.data / "training2b.json").write_text(json.dumps({"questions": questions}))
    workspace.config_path.write_text(tiny_settings)
    return Context(WorkspaceDirectory(workspace.root))


@pytest.fixture
def scored_texts(monkeypatch):
    """Every text that reaches the model."""
    recorded_texts, score = [], PairScorer.score

    def record_and_score(self, question, texts, max_tokens):
        recorded_texts.extend(texts)
        return score(self, question, texts, max_tokens)

    monkeypatch.setattr(PairScorer, "score", record_and_score)
    return recorded_texts


def create_context(workspace, precision, other_settings=""):
    workspace.config_path.write_text(f"precision = '{precision}'\n{other_settings}")
    return Context(WorkspaceDirectory(workspace.root))


@pytest.mark.parametrize("role", ["cross_encoder", "encoder"])
def test_fine_tuning_learns_relevance_even_from_a_plain_encoder(context, tiny_models, role):
    stage = CrossEncoder(cross_encoder=str(tiny_models[role]), learning_rate=0.003, epochs=4)
    assert not stage.is_trained(context)
    stage.train(context)
    (ranking,) = stage.rerank([TEST_QUESTION], [CANDIDATES], context)
    assert set(ranking.ids[:2]) == set(CANDIDATES.ids[6:])
    assert ranking.scores[1] > ranking.scores[2] + 1


def test_retrained_weights_with_the_same_name_do_not_reuse_cached_scores(context):
    workspace, stage, scores = context.workspace, CrossEncoder(learning_rate=0.003), []
    for update in range(2):
        index_files(
            workspace, make_jsonl({f"{update}{drug}": f"Describe {drug}." for drug in NAMES})
        )
        updated_context = Context(workspace)
        stage.get_weights(updated_context).path.unlink(missing_ok=True)
        stage.train(updated_context)
        scores.append(stage.score_texts(TEST_QUESTION.body, [FILLER], updated_context))
    assert scores[0] != scores[1]


def test_missing_weights_do_not_fall_back_to_the_pretrained_scores(context):
    CrossEncoder(fine_tune=False).score_texts("Why?", [FILLER], context)
    with pytest.raises(InputError, match="is not trained"):
        CrossEncoder().score_texts("Why?", [FILLER], context)


def test_scores_are_keyed_on_the_resolved_precision(context, tiny_settings, scored_texts):
    resolved, call_counts = context.runtime.encoder_precision, []
    for precision in ("auto", resolved, "bf16" if resolved == "fp32" else "fp32"):
        new_context = create_context(context.workspace, precision, tiny_settings)
        CrossEncoder(fine_tune=False).score_texts("Why?", [FILLER], new_context)
        call_counts.append(len(scored_texts))
    assert call_counts == [1, 1, 2]


def test_a_plain_encoder_is_rejected_without_fine_tuning(context, tiny_encoder):
    stage = CrossEncoder(cross_encoder=str(tiny_encoder), fine_tune=False)
    with pytest.raises(InputError, match="plain encoder"):
        stage.rerank([TEST_QUESTION], [CANDIDATES], context)


def test_a_corpus_update_without_gold_documents_keeps_the_weights_names(context):
    stages = [CrossEncoder(), Windows()]
    expected = [stage.get_weights(context).path for stage in stages]
    index_files(context.workspace, b'{"id": "new", "title": "Another paper."}')
    assert [stage.get_weights(Context(context.workspace)).path for stage in stages] == expected


# The largest int8 error on these pairs was measured as 0.16.
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("int8", 0.25)])
def test_the_default_model_scores_as_in_transformers(workspace, precision, tolerance):
    stage, context = CrossEncoder(fine_tune=False), create_context(workspace, precision)
    question = "Which protein carries oxygen?"
    texts = ["Haemoglobin carries oxygen in the blood.", "Insulin lowers glucose.", "Oxygen."]
    directory = stage.locate_model("cross_encoder", context).get_directory()
    tokenizer = AutoTokenizer.from_pretrained(directory)
    inputs = tokenizer([question] * 3, texts, padding=True, return_tensors="pt")
    network = AutoModelForSequenceClassification.from_pretrained(directory, dtype=torch.float32)
    expected = network(**inputs).logits[:, 0].tolist()
    scores = stage.score_texts(question, texts, context)
    assert scores == pytest.approx(expected, abs=tolerance)
    assert np.argsort(scores).tolist() == np.argsort(expected).tolist()


def test_only_finalists_are_scored_in_full_and_no_pair_twice(context, scored_texts):
    stage = CrossEncoder(fine_tune=False, finalists=1, excerpt_words=6)
    for _ in range(2):
        (ranking,) = stage.rerank([TEST_QUESTION], [CANDIDATES], context)
        assert sorted(ranking.ids) == sorted(CANDIDATES.ids)
    assert len(scored_texts) == len(set(scored_texts))
    *excerpt_lengths, full_length = (len(text.split()) for text in scored_texts)
    assert max(excerpt_lengths) <= 6 < full_length


def test_an_excerpt_is_the_first_sentence_and_the_matching_sentences(context):
    document = Document("1", "A  title.", f"{FILLER} Some {TEST_DRUG} works. {FILLER}")
    expected = f"A title. Some {TEST_DRUG} works."
    assert extract_excerpts(TEST_QUESTION, [document], 5, context) == [expected]
    assert extract_excerpts(TEST_QUESTION, [document], 50, context) == [document.prose]


def test_the_gradient_vanishes_for_a_negative_far_above_a_positive():
    def compute_gradient(negative_score, q):
        negative = torch.tensor([negative_score], requires_grad=True)
        compute_generalized_cross_entropy(torch.zeros(1), negative, q).backward()
        return negative.grad.item()

    assert compute_gradient(0.0, 0.5) == pytest.approx(0.5**0.5 * 0.5)
    assert compute_gradient(10.0, 0.5) < 0.01 < 0.99 < compute_gradient(10.0, 0)


def test_windows_learns_the_gold_sentence_and_uses_the_document_scores(context):
    stage = Windows()
    stage.train(context)
    ranking = Ranking(CANDIDATES.ids[:4:-1], (0.0, 0.0, -9.0))
    (snippets,) = stage.select([TEST_QUESTION], [ranking], context)
    assert sorted(snippet.document for snippet in snippets) == list(CANDIDATES.ids[6:])
    assert all(snippet.text.startswith(f"The {TEST_DRUG} cured") for snippet in snippets)
    assert not any(FILLER in snippet.text for snippet in snippets)
