"""Paraphrases of questions and snippets from a local model, for data augmentation."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import batched

from bioasq.core.cache import compute_digest
from bioasq.core.progress import track_progress
from bioasq.models.hub import PretrainedModel
from bioasq.stages.context import Context
from yesno.cues import has_negation

_PROMPT = "Paraphrase this sentence using different words: {}"
# Greedy decoding copies the input, and blocking copied n-grams causes misspellings.
_SAMPLING = {"do_sample": True, "top_k": 8, "temperature": 1.0}
_CHUNK_SIZE = 128


def generate_paraphrases(
    texts: Iterable[str], model: PretrainedModel, context: Context
) -> dict[str, str]:
    """Map each of `texts` to a paraphrase, omitting those that could change the label."""
    import torch

    from bioasq.models.inference.seq2seq import load_seq2seq

    def generate_uncached(chunk: Sequence[str], indices: list[int]) -> list[str]:
        paraphraser = load_seq2seq(model, context.runtime)
        prompts = [_PROMPT.format(chunk[index]) for index in indices]
        torch.manual_seed(0)
        return paraphraser.generate(prompts, 1.0, **_SAMPLING)

    originals = sorted(set(texts), key=lambda text: (len(text), text))
    key_prefix = model.revision, context.runtime.precision, _PROMPT, _SAMPLING
    paraphrases: list[str] = []
    with track_progress("Paraphrasing", sum(map(len, originals))) as advance:
        for chunk in batched(originals, _CHUNK_SIZE, strict=False):
            keys = [compute_digest(*key_prefix, text) for text in chunk]
            compute = partial(generate_uncached, chunk)
            paraphrases += context.workspace.cache.get_or_compute("paraphrases", keys, str, compute)
            advance(sum(map(len, chunk)))
    return dict(pair for pair in zip(originals, paraphrases, strict=True) if is_paraphrase(*pair))


def is_paraphrase(original: str, candidate: str) -> bool:
    """A heuristic: `candidate` differs, is not much shorter, and preserves mood and negation."""
    return (
        original.endswith("?") == candidate.endswith("?")
        and has_negation(original) == has_negation(candidate)
        and 2 * len(candidate) >= len(original)
        and candidate.casefold() != original.casefold()
    )
