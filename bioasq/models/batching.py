"""Grouping token sequences into padded batches."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

import torch
from torch import Tensor

# A network's inputs for one sequence: input_ids, attention_mask and perhaps token_type_ids.
type TokenSequence = Mapping[str, Sequence[int]]

# Relative to the longest sequence of a batch. Shorter ones would be mostly padding.
_MIN_LENGTH_RATIO = 0.7


class BatchSettings(Protocol):
    """The part of `ModelRuntime` that batching reads."""

    @property
    def device(self) -> str: ...

    @property
    def token_budget(self) -> int: ...


def batch_by_length(lengths: Sequence[int], token_budget: int) -> Iterator[list[int]]:
    """Yield indices of similar `lengths`, longest first, up to `token_budget` padded tokens."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        max_length = max(1, lengths[order[start]])
        first, *rest = order[start : start + max(1, token_budget // max_length)]
        min_length = _MIN_LENGTH_RATIO * max_length
        batch = [first, *(index for index in rest if lengths[index] >= min_length)]
        yield batch
        start += len(batch)


def pad_sequences(rows: Sequence[Sequence[int]], pad_value: int, device: str) -> Tensor:
    """Pad on the right, so that each token has the position that it has without padding."""
    width = max(map(len, rows))
    padded_rows = [[*row, *[pad_value] * (width - len(row))] for row in rows]
    return torch.tensor(padded_rows, dtype=torch.long, device=device)


def pad_batch(
    sequences: Sequence[TokenSequence], pad_token_id: int | None, device: str
) -> dict[str, Tensor]:
    pad_values = {"input_ids": pad_token_id or 0}
    columns = {name: [sequence[name] for sequence in sequences] for name in sequences[0]}
    return {name: pad_sequences(columns[name], pad_values.get(name, 0), device) for name in columns}


def iter_padded_batches(
    sequences: Sequence[TokenSequence], pad_token_id: int | None, runtime: BatchSettings
) -> Iterator[tuple[list[int], dict[str, Tensor]]]:
    """Yield each batch's indices and inputs. Without `pad_token_id`, a batch is one sequence."""
    lengths = [len(sequence["input_ids"]) for sequence in sequences]
    for batch in batch_by_length(lengths, 1 if pad_token_id is None else runtime.token_budget):
        yield batch, pad_batch([sequences[index] for index in batch], pad_token_id, runtime.device)
