"""A per-question relevance classifier, trained on both positive and negative judgments."""

from msgspec import Struct

from bioasq.core.lucene import count_terms
from bioasq.core.records import Question, Ranking
from bioasq.core.settings import NonNegativeInt
from bioasq.stages.context import Context
from bioasq.stages.protocols import for_each_question
from synergy.expansion import FeedbackSource, get_judged_texts


class FeedbackClassifier(Struct, frozen=True):
    """Logistic regression on tf-idf. Without a positive text, the ranking is unchanged."""

    source: FeedbackSource = "both"
    # Judged negatives are all hard, so this many of the last candidates are added as easy ones.
    background: NonNegativeInt = 50

    @for_each_question
    def rerank(self, question: Question, ranking: Ranking, context: Context) -> Ranking:
        from sklearn.feature_extraction import DictVectorizer
        from sklearn.feature_extraction.text import TfidfTransformer
        from sklearn.linear_model import LogisticRegression

        corpus = context.corpus
        positives = get_judged_texts(question, corpus, self.source, True)
        documents = corpus.documents(ranking.ids)
        texts = [document.text for document in documents.values()]
        negatives = get_judged_texts(question, corpus, self.source, False)
        negatives += texts[len(texts) - min(self.background, len(texts) // 2) :]
        if not (positives and negatives and texts):
            return ranking
        labels = [True] * (1 + len(positives)) + [False] * len(negatives)
        counts = map(count_terms, [question.body, *positives, *negatives, *texts])
        vectors = TfidfTransformer(sublinear_tf=True).fit_transform(
            DictVectorizer().fit_transform(counts)
        )
        model = LogisticRegression(class_weight="balanced")
        model.fit(vectors[: len(labels)], labels)
        scores = model.decision_function(vectors[len(labels) :])
        return Ranking.from_scores(dict(zip(documents, scores.tolist(), strict=True)))
