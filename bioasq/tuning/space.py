"""The search space: the settings that a study may change, and their ranges."""

import json
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from difflib import get_close_matches
from typing import Annotated, Any

from msgspec import Meta, Struct

from bioasq.core.errors import InputError
from bioasq.core.settings import parse_settings

# Keyed by `Hyperparameter.name`.
type ParameterValues = dict[str, Any]
type SearchSpace = Sequence[Hyperparameter]
KeyPath = tuple[str, ...]


class ParameterRange(Struct, frozen=True):
    """Either `choices`, or the numbers from `low` to `high`: integers if both bounds are."""

    low: int | float = 0
    high: int | float = 0
    log: bool = False
    choices: Annotated[tuple[Any, ...], Meta(min_length=1)] | None = None

    @property
    def is_integer(self) -> bool:
        return not self.choices and isinstance(self.low, int) and isinstance(self.high, int)

    def interpolate(self, fraction: float) -> int | float:
        low, high = self.low, self.high
        value = low * (high / low) ** fraction if self.log else low + (high - low) * fraction
        return round(value) if self.is_integer else value

    def clamp(self, value: Any) -> Any:
        """The nearest value in the range; else the first choice, or the midpoint."""
        if self.choices:
            return next((choice for choice in self.choices if choice == value), self.choices[0])
        if not isinstance(value, int | float):
            return self.interpolate(0.5)
        clamped = min(max(value, self.low), self.high)
        return round(clamped) if self.is_integer else float(clamped)


class Hyperparameter(Struct, frozen=True):
    """The setting at `path` in a system's table. `untuned_value` is None if it is unknown."""

    path: KeyPath
    range: ParameterRange
    untuned_value: Any = None

    @property
    def name(self) -> str:
        return ".".join(self.path)


def parse_ranges(
    table: Mapping[str, Any], location: str, path: KeyPath = ()
) -> Iterator[tuple[KeyPath, ParameterRange]]:
    """Yield the ranges in nested tables with their paths. `false` removes an inherited range."""
    fields = ParameterRange.__struct_fields__
    for key, value in table.items():
        if value is False:
            continue
        if not (isinstance(value, dict) and value):
            matches = get_close_matches(key.lower(), fields, n=1)
            hint = f"Did you mean {matches[0]!r}? " if matches else ""
            raise InputError(
                f"{location}.{key}: {value!r} is not a range. {hint}Expected "
                "{ low = 0.1, high = 2.0 } or { choices = [1, 2, 4] }."
            )
        if any(not isinstance(value.get(field, {}), dict) for field in fields):
            yield (*path, key), _parse_range(value, f"{location}.{key}")
        else:
            yield from parse_ranges(value, f"{location}.{key}", (*path, key))


def _parse_range(table: Mapping[str, Any], location: str) -> ParameterRange:
    parsed = parse_settings(table, ParameterRange, location)
    if parsed.choices:
        try:
            distinct_choices = {json.dumps(choice, sort_keys=True) for choice in parsed.choices}
        except TypeError:
            raise InputError(f"{location}.choices contains a date. Quote it as a string.") from None
        if len(table) == 1 and len(distinct_choices) == len(parsed.choices):
            return parsed
        expected = "`choices` alone, without duplicates"
    elif not ({"low", "high"} <= table.keys() and parsed.high > parsed.low):
        expected = "a `low`, and a `high` above it"
    elif max(-parsed.low, parsed.high) >= 2**63:
        expected = "finite bounds that fit into 64 bits"
    elif parsed.log and parsed.low <= 0:
        expected = "a `low` above 0, since `log` is true"
    else:
        return parsed
    raise InputError(f"{location} is {table}; expected {expected}.")


def get_initial_values(space: SearchSpace) -> ParameterValues:
    """The values of the first trial: the untuned ones, clamped to their ranges."""
    return {parameter.name: parameter.range.clamp(parameter.untuned_value) for parameter in space}


def apply_values(
    table: Mapping[str, Any], space: SearchSpace, values: ParameterValues
) -> dict[str, Any]:
    """Return a copy of `table` with `values` set. A numeric key in a path indexes a list."""
    updated_table = deepcopy(dict(table))
    for parameter in space:
        if parameter.name in values:
            node: Any = updated_table
            for key in parameter.path[:-1]:
                node = node[int(key)] if isinstance(node, list) else node.setdefault(key, {})
            node[parameter.path[-1]] = values[parameter.name]
    return updated_table
