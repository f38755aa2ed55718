"""Text as a tensor, so that it is stored and checksummed with a model's weights."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor


def encode_text_tensor(text: str) -> Tensor:
    import torch

    return torch.frombuffer(bytearray(text.encode()), dtype=torch.uint8)


def decode_text_tensor(tensor: Tensor) -> str:
    return tensor.numpy().tobytes().decode()
