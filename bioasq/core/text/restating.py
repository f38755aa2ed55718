"""Rule-based rewriting of a question and its exact answer as a declarative sentence."""

import re
from collections.abc import Sequence

from bioasq.core.records import BaseQuestion

_BE = r"(?:is|are|was|were)"
_AUXILIARY = rf"(?:{_BE}|be|been|do|does|did|can|cannot|could|may|has|have|not|never|that|which)"
_NOUNS = rf"(?:(?!{_AUXILIARY} )[\w/-]+ ){{1,4}}?"
_PARTICIPLE = r"(?:[a-z]+ed|known|found|seen|taken|given|made|effective|responsible|available)\b"
_PREPOSITION = r"(?:by|for|with|to|towards|in|of|from|on|as|at|about|into|against|during|between)"
_ADJECTIVE = (
    rf"(?:{_PARTICIPLE}|safe|useful|present|essential|common|necessary|active|able|similar|"
    r"higher|lower|important|beneficial|helpful|suitable|specific)"
)
_VERBS = (
    "act|activate|affect|alleviate|belong|bind|block|cause|code|contain|contribute|cross|decrease|"
    "detect|encode|enhance|exist|express|have|help|hold|improve|increase|induce|influence|inhibit|"
    "interact|involve|lead|localize|measure|mediate|modulate|occur|perform|play|predict|prevent|"
    "produce|prolong|promote|protect|reduce|regulate|require|secrete|stimulate|suppress|target|"
    "treat|undergo|use"
)
_VERB = rf"((?!have|use)(?:{_VERBS}))(?:e?s)?"
_WHICH = r"(?:what|which)"

# Pairs of a question pattern and a statement template. {be}, {have} and {s} agree in number with
# the entries. The character \1 marks the preceding verb for third-person inflection.
_REWRITE_RULES = [
    (rf"{_WHICH} (?:{_NOUNS})?(?:is|are) ({_PARTICIPLE} .+)", "{answer} {be} {0}"),
    (rf"{_WHICH} (?:{_NOUNS})?ha(?:s|ve) been ({_PARTICIPLE} .+)", "{answer} {have} been {0}"),
    (rf"{_WHICH} (?:{_NOUNS})?(can be {_PARTICIPLE} .+)", "{answer} {0}"),
    (rf"{_WHICH} ({_BE}) (.+?) (used (?:for|to treat))", "{1} {0} {2} {answer}"),
    (r"what (?:does|do) (.+) stand for", "{0} stands for {answer}"),
    (rf"{_WHICH} {_NOUNS}({_BE}) (.+?) (used (?:for|to treat))", "{1} {0} {2} {answer}"),
    (
        rf"{_WHICH} (?:{_NOUNS})?({_BE}) (.+?) ({_PARTICIPLE} {_PREPOSITION})",
        "{1} {0} {2} {answer}",
    ),
    (
        rf"{_WHICH} (?:{_NOUNS})?does (.+)(?<! to) ({_VERBS})( {_PREPOSITION}|)",
        "{0} {1}\1{2} {answer}",
    ),
    (rf"{_WHICH} (?:{_NOUNS})?do (.+)(?<! to) ({_VERBS})( {_PREPOSITION}|)", "{0} {1}{2} {answer}"),
    (
        rf"where ({_BE}) (.+) (located|found|expressed|localized|produced)",
        "{1} {0} {2} in {answer}",
    ),
    (rf"{_WHICH} {_NOUNS}({_BE} (?:the|an?) .+)(?<!ed)(?<!ing)", "{answer} {0}"),
    (rf"{_WHICH} {_NOUNS}((?:was|were) {_PARTICIPLE} .+|can (?:{_VERBS}) .+)", "{answer} {0}"),
    (
        rf"(?:{_WHICH}|who) ({_BE}) ((?!{_PARTICIPLE} {_PREPOSITION} ).+)(?<!ed)(?<!ing)",
        "{1} {0} {answer}",
    ),
    (rf"{_WHICH} (?:{_NOUNS})?{_VERB} ((?!{_AUXILIARY} |of ).+)", "{answer} {0}{s} {1}"),
    (rf"(.+ (?:{_PREPOSITION}|causes?|targets?)) {_WHICH}(?: [\w-]+){{0,3}}", "{0} {answer}"),
    (r"(?:please )?(?:list|name) (?:\d+ )?(.+)", "{0} include {answer}"),
]
# The groups are the auxiliary, the subject and the predicate.
_YES_NO_PATTERNS = [
    re.compile(rf"((?i:{auxiliary})) (.+?) ({predicate})")
    for auxiliary, predicate in {
        _BE: rf"(?:(?:a|an|the)\b|{_ADJECTIVE} {_PREPOSITION}\b).+",
        "does|do": rf"(?:{_VERBS}) .+",
        "can|could|should": rf"(?:be|{_VERBS}) .+",
        "has|have": "been .+",
    }.items()
]
_EXISTENTIAL = re.compile(r"(is|are) there (?:(an? )|any )?(.+)", re.IGNORECASE)
# Matches a subject that was split at the wrong word, or that would change the scope of "not".
_UNSAFE_SUBJECT = re.compile(
    rf"\b(?:{_AUXILIARY}|there|it|all|every|only|any|some)\b|(?:\b(?:{_PREPOSITION}|(?-i:an?|the))|ly|ed|ing)$",
    re.I,
)
_MALFORMED = re.compile(rf"\b(?:{_PREPOSITION}|what|which|how)$|[.?;:] ", re.IGNORECASE)
_MAX_QUESTION_CHARACTERS = 300


def join_entries(entries: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(entries[:-1]), entries[-1]]))


def restate_question(question: BaseQuestion, entries: Sequence[str]) -> str:
    """The statement, without a final period; empty if no rule applies to `question.body`."""
    body = " ".join(question.body.split()).rstrip("?. ")
    if len(body) > _MAX_QUESTION_CHARACTERS:
        return ""
    if question.type == "yesno":
        return _restate_yes_no(body, " not" if question.answer.exact == "no" else "")
    verb_forms = ("are", "have", "") if entries[1:] else ("is", "has", "\1")
    agreement = dict(zip(("be", "have", "s"), verb_forms, strict=True))
    for pattern, template in _REWRITE_RULES if entries else ():
        if match := re.fullmatch(pattern, body, re.IGNORECASE):
            statement = template.format(*match.groups(), answer="\0", **agreement)
            if _is_malformed(statement):
                return ""
            statement = re.sub(r"(\w+)\x01", lambda verb: _inflect_third_person(verb[1]), statement)
            return statement.replace("\0", join_entries(entries))
    return ""


def _restate_yes_no(body: str, negation: str) -> str:
    if re.search(r"[,.?;:] |\b(?:not|or)\b", body):
        return ""
    if match := _EXISTENTIAL.fullmatch(body):
        return f"There {match[1].lower()} {'no ' if negation else match[2] or ''}{match[3]}"
    match = next(filter(None, (pattern.fullmatch(body) for pattern in _YES_NO_PATTERNS)), None)
    # Negation does not distribute over "and".
    if not match or re.search(r"\b(?:any|and)\b" if negation else r"\bany\b", body):
        return ""
    auxiliary, subject, predicate = match[1].lower(), match[2], match[3]
    is_verb_ambiguous = re.match(rf"(?:{_VERBS}) (?:of|be|{_VERBS})\b", predicate)
    if is_verb_ambiguous or _UNSAFE_SUBJECT.search(subject):
        return ""
    if auxiliary in ("does", "do") and not negation:
        verb, space, complement = predicate.partition(" ")
        verb = _inflect_third_person(verb) if auxiliary == "does" else verb
        return f"{subject} {verb}{space}{complement}"
    return f"{subject} {f'{auxiliary}{negation}'.replace('can not', 'cannot')} {predicate}"


def _inflect_third_person(verb: str) -> str:
    return "has" if verb == "have" else f"{verb}es" if verb[-1] in "so" else f"{verb}s"


def _is_malformed(statement: str) -> bool:
    """True for "X associated with is Y", or for the rewrite of a two-sentence question."""
    return bool(_MALFORMED.search(re.sub(rf" (?:{_BE}|include) \0$", "", statement)))
