"""Ideal answers made of sentences extracted from the snippets."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta, Struct

from bioasq.core.measures.rouge import RougeReferences, tokenize
from bioasq.core.progress import track_progress
from bioasq.core.records import GoldQuestion, Question, Reply
from bioasq.core.text.evidence import sort_oldest_first
from bioasq.models.training.trees import Predictor, load_tree_predictor, train_trees
from bioasq.stages.context import Context
from bioasq.stages.trainable import OptionallyTrainedStage, TrainingResult
from summarizer.features import compute_bigram_features, compute_sentence_features
from summarizer.selection import select_sentences
from summarizer.sentences import Bigram, CandidateSentence, extract_sentences

WordCount = Annotated[float, Meta(gt=0)]

# Of the first three sentence features: question coverage, exact-answer coverage and position.
_UNTRAINED_WEIGHTS = (0.2, 0.1, 0.4)
_MAX_BIGRAM_QUESTIONS = 2000


class ReferenceLengths(Struct, frozen=True):
    """The expected word count of a reference, by question type. Higher gives longer answers."""

    yesno: WordCount = 20
    factoid: WordCount = 25
    list: WordCount = 30
    summary: WordCount = 40


class ExtractiveSummarizer(OptionallyTrainedStage, frozen=True, kw_only=True):
    """Boosted trees score each sentence, then each bigram's probability of being in a reference."""

    name: ClassVar[str] = "extractive"
    recipe: ClassVar[int] = 2
    slots: ClassVar[tuple[str, ...]] = ("ideal",)
    inference_settings: ClassVar[tuple[str, ...]] = ("reference_words",)

    reference_words: ReferenceLengths = ReferenceLengths()

    def answer(self, questions: Sequence[Question], context: Context) -> list[Reply]:
        tensors = self.load_tensors(context)
        predictors = {name: load_tree_predictor(tensor) for name, tensor in tensors.items()}
        replies = []
        for question in questions:
            selected = []
            if sentences := extract_sentences(question):
                probabilities = _predict_bigrams(question, sentences, predictors)
                reference_words = getattr(self.reference_words, question.type)
                selected = select_sentences(question, sentences, probabilities, reference_words)
            sources = dict.fromkeys(sentence.source for sentence in selected if sentence.source)
            text = " ".join(sentence.text for sentence in selected)
            replies.append(Reply(ideal=(text,), sources=tuple(sources)))
        return replies

    def build_examples(self, context: Context) -> list[GoldQuestion]:
        with_references = filter(_get_references, context.training)
        return sort_oldest_first(question for question in with_references if question.snippets)

    def estimate_training_seconds(
        self, examples: Sequence[GoldQuestion], context: Context
    ) -> float:
        return 0.006 * len(examples)

    def train_model(self, examples: Sequence[GoldQuestion], context: Context) -> TrainingResult:
        candidates, features, labels = [], [], []
        with track_progress("Training extractive", len(examples)) as advance:
            for question in examples:
                if sentences := extract_sentences(question):
                    references = RougeReferences(_get_references(question))
                    scores = (references.score_rouge2(sentence.text) for sentence in sentences)
                    candidates.append((question, sentences))
                    features.append(compute_sentence_features(question, sentences))
                    labels.append(np.array([score.precision for score in scores]))
                advance(1)
        if not candidates:
            return TrainingResult({}, {})
        sentence_trees = train_trees(features, labels, 250, num_leaves=15, min_data_in_leaf=50)
        score_sentences = load_tree_predictor(sentence_trees)
        bigram_features, bigram_labels = [], []
        newest = slice(-_MAX_BIGRAM_QUESTIONS, None)
        for (question, sentences), rows in zip(candidates[newest], features[newest], strict=True):
            bigrams, matrix = compute_bigram_features(question, sentences, score_sentences(rows))
            targets = [set(pairwise(tokenize(text))) for text in _get_references(question)]
            matches = [[bigram in target for target in targets] for bigram in bigrams]
            bigram_features.append(matrix)
            bigram_labels.append(np.mean(matches, axis=1))
        parameters = {"num_leaves": 31, "min_data_in_leaf": 300, "learning_rate": 0.1}
        bigram_trees = train_trees(bigram_features, bigram_labels, 120, **parameters)
        counts = {"sentences": sum(map(len, labels)), "bigrams": sum(map(len, bigram_labels))}
        return TrainingResult({"sentences": sentence_trees, "bigrams": bigram_trees}, counts)


def _get_references(question: GoldQuestion) -> list[str]:
    return [text for text in question.answer.ideal if text.strip()]


def _predict_bigrams(
    question: Question, sentences: list[CandidateSentence], predictors: Mapping[str, Predictor]
) -> dict[Bigram, float]:
    """Return each bigram's probability. Untrained, that is the score of its best sentence."""
    features = compute_sentence_features(question, sentences)
    if predictors:
        scores = predictors["sentences"](features)
        bigrams, bigram_features = compute_bigram_features(question, sentences, scores)
        return dict(zip(bigrams, predictors["bigrams"](bigram_features).tolist(), strict=True))
    scores = features[:, : len(_UNTRAINED_WEIGHTS)] @ _UNTRAINED_WEIGHTS
    ascending = np.argsort(scores, kind="stable")
    return {
        bigram: float(scores[index]) for index in ascending for bigram in sentences[index].bigrams
    }
