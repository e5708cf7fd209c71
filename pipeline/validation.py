"""Turning a block of `params.yaml` into its settings, or into a message of what is wrong."""

import json
import typing
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.messages import not_among

T = TypeVar("T")


class ParamsError(TrimodalError):
    """A key or value of `params.yaml` is wrong."""

    def __init__(self, *problems: str) -> None:
        self.problems = "\n  and ".join(problems)  # for settings that came from elsewhere
        super().__init__(f"params.yaml: {self.problems}")


@contextmanager
def within(path: str) -> Iterator[None]:
    """Blame a `ValueError`, whose message begins with a key, on the block at a dotted path."""
    try:
        yield
    except ValueError as error:
        raise ParamsError(f"{path}.{error}") from None


def validate(kind: type[T], block: object, path: str) -> T:
    """Check the block at a dotted path against a settings class."""
    # Strict on JSON, so that `true` is no number and "3" no count, while a list is still a tuple.
    text = json.dumps({} if block is None else block, default=str)
    try:
        return cast("T", _adapter(cast("Hashable", kind)).validate_json(text, strict=True))
    except ValidationError as error:
        problems = [_explain(kind, path, problem) for problem in error.errors()]
        raise ParamsError(*dict.fromkeys(problems)) from None


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _explain(kind: type, path: str, problem: ErrorDetails) -> str:
    steps = [step for step in problem["loc"] if step != "[key]"]
    where = ".".join([path, *map(str, steps)])
    given, message = problem["input"], problem["msg"]
    match problem["type"]:
        case "unexpected_keyword_argument":
            return f"{where} is not a setting. {not_among(steps[-1], _keys(kind, steps[:-1]))}"
        case "missing":
            return f"{where} is missing"
        case "value_error":
            return f"{where}: {message.removeprefix('Value error, ')}"
        case "tuple_type":
            return f"{where} is {given!r}, but should be a list, such as [{given}]"
        case "dataclass_type" | "dict_type":
            return f"{where} is {given!r}, but should be a block of `key: value` lines"
        case "string_type" if isinstance(given, int | float):
            return f"{where} is {given!r}, but should be text: put it in quotes"
    if problem["loc"][-1:] == ("[key]",):
        return f"the key {where} {message.removeprefix('Input ')}"
    return f"{where} is {given!r}, but {message.removeprefix('Input ')}"


def _keys(kind: Any, steps: Sequence[int | str]) -> list[str]:
    """The keys of the settings class that some steps lead to."""
    for step in steps:
        if is_dataclass(kind):
            kind = typing.get_type_hints(kind)[str(step)]
        else:
            kind = next((part for part in typing.get_args(kind) if is_dataclass(part)), kind)
    return [key.name for key in fields(kind)] if is_dataclass(kind) else []
