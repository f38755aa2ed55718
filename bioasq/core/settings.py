"""Validation of a TOML table against the Struct that declares its settings."""

from collections.abc import Collection, Mapping
from math import isfinite
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
from msgspec import Meta, Struct

from bioasq.core.errors import InputError, suggest_name

PositiveInt = Annotated[int, Meta(ge=1)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
FractionBelowOne = Annotated[float, Meta(ge=0, lt=1)]
PositiveFraction = Annotated[float, Meta(gt=0, le=1)]
NonNegativeInt = Annotated[int, Meta(ge=0)]


class UnknownSettingError(InputError):
    def __init__(self, key_path: str, name: str, valid_names: Collection[str]) -> None:
        # Unpickling, as from a worker process, calls `__init__` with `args`.
        super().__init__(key_path, name, tuple(valid_names))

    def __str__(self) -> str:
        key_path, name, valid_names = self.args
        return f"{key_path}: unknown setting {name!r}. {suggest_name(name, valid_names)}"


def parse_settings[T: Struct](table: Mapping[str, Any], struct_type: type[T], key_path: str) -> T:
    """Convert `table` to `struct_type`. `key_path` names the table in error messages."""
    field_types = {field.encode_name: field.type for field in msgspec.structs.fields(struct_type)}
    for name, value in table.items():
        if name not in field_types:
            raise UnknownSettingError(key_path, name, field_types)
        _check_value(value, field_types[name], f"{key_path}.{name}")
    try:
        return msgspec.convert(table, struct_type)
    except msgspec.ValidationError as error:
        raise InputError(f"{key_path}: {str(error).replace('`$.', '`')}.") from None


def _check_value(value: Any, annotation: Any, key_path: str) -> None:
    """Recursively reject invalid values that msgspec accepts, or rejects without a hint."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if isinstance(value, float) and not isfinite(value):
        raise InputError(f"{key_path}: needs a finite number, not {value}.")
    if origin is Union:
        # A value that one member rejects may match another, so only `X | None` is checked.
        members = [member for member in arguments if member is not type(None)]
        if len(members) == 1:
            _check_value(value, members[0], key_path)
    elif origin is Annotated:
        _check_value(value, arguments[0], key_path)
    elif origin is Literal and isinstance(value, str) and value not in arguments:
        hint = suggest_name(value, map(str, arguments))
        raise InputError(f"{key_path}: cannot be {value!r}. {hint}")
    elif origin is dict and isinstance(value, dict):
        for key, item in value.items():
            _check_value(item, arguments[1], f"{key_path}.{key}")
    elif isinstance(value, list) and (origin is list or arguments[1:] == (...,)):
        for index, item in enumerate(value):
            _check_value(item, arguments[0], f"{key_path}.{index}")
    elif isinstance(value, dict) and isinstance(annotation, type(Struct)):
        parse_settings(value, annotation, key_path)
