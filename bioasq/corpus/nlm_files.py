"""NLM's file names. Each year's files are numbered from 1: first the baseline, then the updates."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

NLM_FILE_NAME = re.compile(r"((?:pubmed|medline)\d\dn)(\d{4})\.xml")
_MAX_LISTED_RANGES = 5


def get_release_order(file_name: str) -> int:
    """A number that is higher for later files; 0 if `file_name` is not one of NLM's."""
    match = NLM_FILE_NAME.search(file_name.lower())
    return int(match[1][-3:-1] + match[2]) if match else 0


def format_missing_ranges(file_names: Iterable[str]) -> str:
    """List the numbers that are missing below each year's highest; empty if there are none."""
    numbers_by_prefix: dict[str, set[int]] = defaultdict(lambda: {0})
    for file_name in file_names:
        if match := NLM_FILE_NAME.search(file_name.lower()):
            numbers_by_prefix[match[1]].add(int(match[2]))
    ranges = [
        f"{prefix}{low + 1:04}" + (f" to {high - 1:04}" if high > low + 2 else "")
        for prefix, numbers in sorted(numbers_by_prefix.items())
        for low, high in pairwise(sorted(numbers))
        if high > low + 1
    ]
    ellipsis = ", ..." if len(ranges) > _MAX_LISTED_RANGES else ""
    return ", ".join(ranges[:_MAX_LISTED_RANGES]) + ellipsis
