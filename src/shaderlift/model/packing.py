"""The public data as MessagePack, for the cache and for `shaderlift serve`.

A dataclass is a map of its fields. Both directions follow the classes' own declarations, so a new field
needs no change here.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import msgpack

from shaderlift.model.environment import Environment, Snapshot
from shaderlift.model.errors import ShaderError

Reader = Callable[[Any], Any]
"""Makes an object of one type from what `unpack` gave, or raises ShaderError."""

_KINDS: dict[type, str] = {
    NoneType: "nil",
    bool: "a boolean",
    int: "an integer",
    float: "a float",
    str: "a string",
    bytes: "binary data",
    tuple: "an array",
    dict: "a map",
}


def pack(value: object) -> bytes:
    packed: bytes = msgpack.packb(value, default=_plain, unicode_errors="backslashreplace")
    return packed


def _plain(value: Any) -> object:
    if hasattr(value, "__dataclass_fields__"):
        return vars(value)
    if isinstance(value, frozenset | set):
        return sorted(value)
    if isinstance(value, range):
        return value.start, value.stop, value.step
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"{value!r} cannot be packed")


def unpack(data: bytes) -> Any:
    try:
        return msgpack.unpackb(data, use_list=False, strict_map_key=False)
    except (ValueError, TypeError):
        raise ShaderError("this is not exactly one MessagePack value") from None


class Misfit(ShaderError):
    """A value that is not of its type. `path` has the keys that lead to it."""

    path: tuple[object, ...] = ()

    def __str__(self) -> str:
        return ": ".join(filter(None, (".".join(map(str, self.path)), self.message)))


@cache
def reader_of(annotation: Any) -> Reader:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation is float:
        return lambda value: float(value) if type(value) is int else _exactly(float, value)
    if annotation in _KINDS:
        return lambda value: value if type(value) is annotation else _exactly(annotation, value)
    if annotation is object:
        return lambda value: value
    if annotation is range:
        return _read_range
    if annotation is Environment:
        return reader_of(Snapshot)
    if origin is Literal:
        return lambda value: _choice(arguments, value)
    if origin in (Union, UnionType):
        return _union_reader(arguments)
    if origin is tuple and arguments[-1] is not Ellipsis:
        return _tuple_reader([reader_of(each) for each in arguments])
    if origin in (tuple, frozenset, Sequence):
        return _array_reader(tuple if origin is Sequence else origin, reader_of(arguments[0]))
    if origin in (dict, Mapping):
        return _map_reader(*map(reader_of, arguments))
    if isinstance(annotation, type) and is_dataclass(annotation):
        return _dataclass_reader(annotation)
    raise TypeError(f"{annotation} has no packed form")


def read_fields(readers: Mapping[str, Reader], required: Sequence[str], value: Any) -> dict[str, Any]:
    """A map whose keys are some of those of `readers`."""
    found = {}
    for key, item in _exactly(dict, value).items():
        try:
            found[key] = readers[key](item)
        except KeyError:
            from difflib import get_close_matches

            hint = "".join(f"; did you mean {near!r}?" for near in get_close_matches(str(key), readers, 1))
            raise Misfit(f"there is no key {str(key)[:80]!r}{hint}") from None
        except Misfit as misfit:
            misfit.path = (key, *misfit.path)
            raise
    for key in required:
        if key not in found:
            raise Misfit(f"the key {key!r} is missing")
    return found


def _within(key: object, read: Reader, value: Any) -> Any:
    try:
        return read(value)
    except Misfit as misfit:
        misfit.path = (key, *misfit.path)
        raise


def _exactly(kind: type, value: Any) -> Any:
    if type(value) is not kind:
        raise Misfit(f"expected {_KINDS[kind]}, not {_KINDS.get(type(value), 'an extension')}")
    return value


def _choice(choices: tuple[object, ...], value: Any) -> Any:
    if value not in choices or type(value) is not type(choices[0]):
        raise Misfit(f"expected one of {', '.join(map(str, choices))}, not {repr(value)[:80]}")
    return value


def _read_range(value: Any) -> range:
    start, stop, step = reader_of(tuple[int, int, int])(value)
    if step <= 0:
        raise Misfit("a range's step is positive")
    return range(start, stop, step)


def _union_reader(members: tuple[Any, ...]) -> Reader:
    optional = NoneType in members
    *others, last = [reader_of(member) for member in members if member is not NoneType]

    def read(value: Any) -> Any:
        if value is None and optional:
            return None
        for other in others:
            try:
                return other(value)
            except Misfit:
                continue
        return last(value)

    return read


def _tuple_reader(readers: list[Reader]) -> Reader:
    def read(value: Any) -> tuple[Any, ...]:
        if len(_exactly(tuple, value)) != len(readers):
            raise Misfit(f"expected {len(readers)} elements, not {len(value)}")
        return tuple([_within(at, readers[at], item) for at, item in enumerate(value)])

    return read


def _array_reader(collect: Callable[[list[Any]], Any], element: Reader) -> Reader:
    return lambda value: collect([_within(at, element, x) for at, x in enumerate(_exactly(tuple, value))])


def _map_reader(key: Reader, item: Reader) -> Reader:
    return lambda value: {key(k): _within(k, item, x) for k, x in _exactly(dict, value).items()}


def _dataclass_reader(kind: type) -> Reader:
    required = [f.name for f in fields(kind) if f.default is MISSING and f.default_factory is MISSING]
    defaults = {f.name: f.default for f in fields(kind)}

    @cache
    def readers() -> dict[str, Reader]:
        """Made late, because a class may contain itself."""
        return {name: reader_of(annotation) for name, annotation in get_type_hints(kind).items()}

    def read(value: Any) -> Any:
        given = {k: item for k, item in _exactly(dict, value).items() if item is not defaults.get(k, MISSING)}
        found = read_fields(readers(), required, given)
        try:
            return kind(**found)
        except ShaderError as error:
            raise Misfit(error.message) from None

    return read
