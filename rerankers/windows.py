"""Snippets for `best`: runs of adjacent sentences, weighted by their document's relevance."""

import random
from collections.abc import Sequence
from itertools import chain, islice
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from bioasq.core.progress import track_progress
from bioasq.core.records import (
    Answer,
    BaseQuestion,
    Document,
    GoldQuestion,
    Question,
    Ranking,
    Snippet,
)
from bioasq.core.settings import PositiveFraction, PositiveInt
from bioasq.core.text.evidence import sort_oldest_first
from bioasq.core.text.sentences import count_overlap, split_sentences
from bioasq.models.training.trees import Predictor, load_tree_predictor, train_trees
from bioasq.stages.context import Context, keep_loaded
from bioasq.stages.protocols import for_each_question
from bioasq.stages.trainable import OptionallyTrainedStage, TrainingResult
from rerankers.cross_encoder import CrossEncoder
from rerankers.lexical import compute_term_weights
from rerankers.mining import label_sentences
from rerankers.sentence_features import compute_sentence_features
from rerankers.snippet_selection import select_snippets

_DOCUMENTS_PER_QUESTION = 3
_TOKENS_PER_DOCUMENT = 600
# Untrained, the log-odds of a sentence are this linear function of the cross-encoder's.
_UNTRAINED_SLOPE, _UNTRAINED_INTERCEPT = 0.25, -1.0


class Windows(OptionallyTrainedStage, frozen=True, kw_only=True):
    """P(gold sentence) = P(relevant document) P(gold sentence | relevant document).

    The first factor comes from the ranking's scores, read as log-odds. Trees learn the second.
    """

    name: ClassVar[str] = "windows"
    roles: ClassVar[tuple[str, ...]] = ("quoter",)
    inference_settings: ClassVar[tuple[str, ...]] = ("top_log_odds", "gold_share")
    is_quantizable: ClassVar[bool] = True

    quoter: str | None = None
    max_questions: PositiveInt = 600
    top_log_odds: Annotated[float, Meta(ge=-10, le=10)] = 2.0
    gold_share: PositiveFraction = 0.7

    @for_each_question
    def select(self, question: Question, ranking: Ranking, context: Context) -> list[Snippet]:
        if not (documents := context.corpus.documents(ranking.ids)):
            return []
        sentence_lists, features = self._compute_features(
            question, list(documents.values()), context, context
        )
        sentences = list(chain.from_iterable(sentence_lists))
        scores = dict(zip(ranking.ids, ranking.scores, strict=True))
        gaps = np.array([scores[sentence.document] for sentence in sentences]) - max(ranking.scores)
        probabilities = self._load_predictor(context)(features) * _sigmoid(self.top_log_odds + gaps)
        for index, sentence in enumerate(sentences):
            if any(count_overlap(sentence, judged) for judged in question.feedback.judged_snippets):
                probabilities[index] = 0
        return select_snippets(sentences, probabilities.tolist(), documents, self.gold_share)

    def build_examples(self, context: Context) -> list[GoldQuestion]:
        """The newest questions, each with a few documents that contain a gold snippet's text."""
        questions = sort_oldest_first(
            question for question in context.training if question.snippets
        )
        examples: list[GoldQuestion] = []
        while questions and len(examples) < self.max_questions:
            question = questions.pop()
            cited_ids = sorted({snippet.document for snippet in question.snippets})
            random.Random(question.id).shuffle(cited_ids)
            corpus = context.training_context.corpus
            documents = corpus.documents(cited_ids[: 2 * _DOCUMENTS_PER_QUESTION])
            matched_ids = {
                snippet.document
                for snippet in question.snippets
                if (document := documents.get(snippet.document))
                and snippet.text.strip() in document.text
            }
            if doc_ids := tuple(filter(matched_ids.__contains__, documents)):
                doc_ids = doc_ids[:_DOCUMENTS_PER_QUESTION]
                examples.append(replace(question, documents=doc_ids, answer=Answer()))
        return examples

    def load_base_model(self, context: Context) -> object:
        return self._get_cross_encoder(context).load_scorer(context)

    def estimate_training_seconds(
        self, examples: Sequence[GoldQuestion], context: Context
    ) -> float:
        token_count = _TOKENS_PER_DOCUMENT * sum(len(question.documents) for question in examples)
        return self.estimate_inference_seconds("quoter", token_count, context)

    def train_model(self, examples: Sequence[GoldQuestion], context: Context) -> TrainingResult:
        corpus_context, matrices, labels = context.training_context, [], []
        with track_progress("Training windows", len(examples)) as advance:
            for question in examples:
                documents = list(corpus_context.corpus.documents(question.documents).values())
                sentence_lists, features = self._compute_features(
                    question, documents, corpus_context, context
                )
                matrices.append(features)
                pairs = zip(sentence_lists, documents, strict=True)
                labels.append(np.concatenate([label_sentences(*pair, question) for pair in pairs]))
                advance(1)
        trees = train_trees(matrices, labels, 150, num_leaves=12, min_data_in_leaf=40)
        return TrainingResult({"trees": trees}, {"sentences": sum(map(len, matrices))})

    @keep_loaded
    def _load_predictor(self, context: Context) -> Predictor:
        """From feature rows to P(gold sentence | relevant document)."""
        if self.needs_training(context):
            return load_tree_predictor(self.load_tensors(context)["trees"])
        return lambda features: _sigmoid(_UNTRAINED_SLOPE * features[:, 0] + _UNTRAINED_INTERCEPT)

    def _compute_features(
        self,
        question: BaseQuestion,
        documents: list[Document],
        corpus_context: Context,
        context: Context,
    ) -> tuple[list[list[Snippet]], np.ndarray]:
        """Each document's sentences, and a row per sentence. IDF comes from `corpus_context`."""
        sentence_lists = list(map(split_sentences, documents))
        texts = [" ".join(sentence.text.split()) for sentence in chain(*sentence_lists)]
        scores = iter(self._get_cross_encoder(context).score_texts(question.body, texts, context))
        weights, matrices = compute_term_weights(question, corpus_context), []
        for sentences in sentence_lists:
            log_odds = list(islice(scores, len(sentences)))
            matrices.append(compute_sentence_features(question, sentences, log_odds, weights))
        return sentence_lists, np.vstack(matrices)

    def _get_cross_encoder(self, context: Context) -> CrossEncoder:
        """Not fine-tuned, so that its scores mean the same on training questions as on new ones."""
        model_name = self.locate_model("quoter", context).name
        return CrossEncoder(cross_encoder=model_name, fine_tune=False, max_tokens=128)


def _sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))
