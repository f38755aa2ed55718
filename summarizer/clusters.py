"""The input and the output of multi-document summarization."""

from msgspec import Struct


class DocumentCluster(Struct, frozen=True):
    """`target` is the reference summary. The field names are part of the keys of stored weights."""

    id: str
    context: str
    documents: tuple[str, ...]
    target: str = ""


class Summary(Struct, frozen=True):
    """`documents` holds the indices of the retrieved documents, in descending `weights`."""

    text: str = ""
    documents: tuple[int, ...] = ()
    weights: tuple[float, ...] = ()
