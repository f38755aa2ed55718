"""Fusing the replies of several answerers into one."""

from collections.abc import Sequence
from statistics import fmean

from bioasq.core.measures.rouge import RougeReferences
from bioasq.core.records import MAX_ENTRIES, Ranking, Reply
from bioasq.pipeline.tables import AnswerSlot, SystemSettings
from bioasq.search.rrf import fuse_by_rrf

type WeightedReplies = Sequence[tuple[Reply, float]]


def fuse_replies(slot: AnswerSlot, replies: WeightedReplies, settings: SystemSettings) -> Reply:
    """No reply may be empty. Ties go to the more confident stage, and then to the first."""
    if len(replies) == 1:
        return replies[0][0]
    if slot == "ideal":
        return _select_medoid(replies)
    if slot == "yesno":
        return _vote_yesno(replies)
    return _fuse_entries(slot, replies, settings)


def _vote_yesno(replies: WeightedReplies) -> Reply:
    total_weight = sum(weight for _, weight in replies)

    def compute_support(label: object) -> tuple[float, float]:
        votes = [(reply, weight) for reply, weight in replies if reply.exact == label]
        max_confidence = max(reply.confidence or 0.0 for reply, _ in votes)
        return round(sum(weight for _, weight in votes) / total_weight, 9), max_confidence

    label = max(dict.fromkeys(reply.exact for reply, _ in replies), key=compute_support)
    sources = (source for reply, _ in replies if reply.exact == label for source in reply.sources)
    confidence = round(compute_support(label)[0], 4)
    return Reply(label, sources=tuple(dict.fromkeys(sources)), confidence=confidence)


def _fuse_entries(slot: AnswerSlot, replies: WeightedReplies, settings: SystemSettings) -> Reply:
    """A list keeps the entries with half of the votes or, under RRF, the mean number of entries."""
    runs = [{text.lower(): text for text in reply.entries} for reply, _ in replies]
    weights = [weight for _, weight in replies]
    keys = list(fuse_by_rrf([Ranking(tuple(run)) for run in runs], settings.rrf_k, weights).ids)
    list_length = round(fmean(list(map(len, runs)), weights))
    if settings.combine == "vote":
        votes = {key: fmean([key in run for run in runs], weights) for key in keys}
        keys.sort(key=lambda key: -votes[key])
        list_length = max(1, sum(fraction >= 0.5 for fraction in votes.values()))
    texts = {key: text for run in reversed(runs) for key, text in run.items()}
    selected_keys = keys[: list_length if slot == "list" else MAX_ENTRIES[slot]]
    sources = dict.fromkeys(source for reply, _ in replies for source in reply.sources)
    return Reply(tuple((texts[key],) for key in selected_keys), sources=tuple(sources))


def _select_medoid(replies: WeightedReplies) -> Reply:
    """Texts cannot be averaged, so take the one with the highest mean ROUGE-2 against all."""
    references = [RougeReferences(reply.ideal) for reply, _ in replies]
    weights = [weight for _, weight in replies]

    def compute_agreement(reply: Reply) -> float:
        scores = [reference.score_rouge2(reply.ideal[0]).f1 for reference in references]
        return round(fmean(scores, weights), 9)

    return max((reply for reply, _ in replies), key=compute_agreement)
