"""The architecture of a RAMSES network. All settings but the last two are the paper's ablations."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class RamsesDesign(Struct, frozen=True):
    context_first: bool = True
    # "context" trains only the context encoder.
    train_retriever: bool | Literal["context"] = True
    similarity: Literal["inner-product", "cosine"] = "inner-product"
    separator: bool = True
    shared_encoder: bool = False
    with_context: bool = True
    # Divides inner products and multiplies cosines, so that the initial softmax is not saturated.
    temperature: Annotated[float, Meta(gt=0)] = 4.0
    # The baseline: the documents are concatenated into one input, and there is no retriever.
    joined: bool = False
