"""A chat model's prompt: instructions, similar training questions, then the question.

Cached replies are keyed on the messages, so a change of wording makes users pay for them again.
"""

import json
from collections.abc import Sequence
from string import Template

from bioasq.core.records import BaseQuestion, GoldQuestion, Question
from bioasq.core.text.evidence import extract_passages
from bioasq.models.chat.protocol import Message

SYSTEM_PROMPT = (
    "You are a biomedical expert. You answer from the numbered snippets, and from what you know "
    'only if they are silent. You reply with one JSON object: {"answer": ...}.'
)
_EVIDENCE = "Snippets:\n$snippets\n\nQuestion: $question\n\n"
PROMPTS = {
    "yesno": _EVIDENCE + 'Reply {"answer": "yes"} or {"answer": "no"}.',
    "factoid": _EVIDENCE + "Give up to five short candidate answers, the likeliest first, spelt as "
    'in the snippets. Reply {"answer": ["...", "..."]}.',
    "list": _EVIDENCE + "List every entity that answers the question, once each, spelt as in the "
    'snippets. Reply {"answer": ["...", "..."]}.',
    "ideal": _EVIDENCE + "Answer in one to three whole sentences, close to the snippets' wording. "
    '$exact Reply {"answer": "..."}.',
}
RETRY_PROMPT = "That cannot be read. Reply with the JSON object alone."
PLACEHOLDERS = ("question", "snippets", "exact")


def build_user_message(template: str, question: BaseQuestion, max_snippets: int) -> Message:
    """Text from `question` is substituted once, and never parsed as a template."""
    passages = extract_passages(question, max_snippets)
    lines = (f"[{number}] {text}" for number, text in enumerate(passages, 1))
    exact_answer = _format_exact_answer(question)
    content = Template(template).substitute(
        question=question.body,
        snippets="\n".join(lines) or "None were found.",
        exact=f"Agree with this short answer: {exact_answer}." if exact_answer else "",
    )
    return {"role": "user", "content": content}


def build_gold_message(question: GoldQuestion, answer_type: str) -> Message:
    exact = question.answer.exact
    exact_value = exact if isinstance(exact, str) else question.answer.entries
    answer = question.answer.ideal[0] if answer_type == "ideal" else exact_value
    return {"role": "assistant", "content": json.dumps({"answer": answer}, ensure_ascii=False)}


def _format_exact_answer(question: BaseQuestion) -> str:
    exact, entries = question.answer.exact, question.answer.entries
    if isinstance(exact, str):
        return exact
    return ", ".join(entries if question.type == "list" else entries[:1])


class FewShotIndex:
    """Finds the training questions whose character n-grams are closest to a question's."""

    def __init__(self, examples: Sequence[GoldQuestion]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self._examples = [example for example in examples if example.body.strip()]
        self._tfidf = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True)
        if self._examples:
            self._vectors = self._tfidf.fit_transform([example.body for example in self._examples])

    def find_similar(self, question: Question, count: int) -> list[GoldQuestion]:
        """The most similar example comes last, where it influences a model most."""
        if not self._examples:
            return []
        cosines = (self._vectors @ self._tfidf.transform([question.body]).T).toarray()[:, 0]
        return [self._examples[index] for index in (-cosines).argsort(kind="stable")[:count][::-1]]
