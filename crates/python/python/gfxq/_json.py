"""Results from the native module's lines of JSON, by the types of their fields."""

import dataclasses
import json
import types
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar, Union, get_args, get_origin

from ._results import Statement

_T = TypeVar("_T")
_Reader = Callable[[Any], Any]
_READERS: dict[Any, _Reader] = {}


class _FrozenMap(Mapping[str, _T]):
    """Unlike `MappingProxyType`, it can be hashed and pickled."""

    def __init__(self, items: dict[str, _T]) -> None:
        self._items = items

    def __getitem__(self, key: str) -> _T:
        return self._items[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __hash__(self) -> int:
        return hash(frozenset(self._items.items()))

    def __repr__(self) -> str:
        return repr(self._items)


def _record_reader(kind: Any) -> _Reader:
    readers = {name: _reader(type_) for name, type_ in kind.__annotations__.items()}
    return lambda keys: kind(**{key: readers[key](it) for key, it in keys.items() if key in readers})


def _reader(kind: Any) -> _Reader:
    if kind not in _READERS:
        _READERS[kind] = _new_reader(kind)
    return _READERS[kind]


def _new_reader(kind: Any) -> _Reader:
    origin, inner = get_origin(kind), get_args(kind)
    if dataclasses.is_dataclass(kind):
        return _record_reader(kind)
    if origin in (Union, types.UnionType):
        some = _reader(inner[0])
        return lambda it: None if it is None else some(it)
    if origin is tuple:
        item = _reader(inner[0])
        return lambda items: tuple(map(item, items))
    if origin is Mapping:
        value = _reader(inner[1])
        return lambda items: _FrozenMap({key: value(it) for key, it in items.items()})
    # JSON has bytes, and numbers that may not fit a double, as hexadecimal text.
    if kind is bytes:
        return bytes.fromhex
    if kind is int:
        return lambda it: int(it, 16) if isinstance(it, str) else it
    return lambda it: it


def read_all(kind: Callable[..., _T], lines: bytes) -> list[_T]:
    read = _reader(kind)
    return [read(json.loads(line)) for line in lines.splitlines()]


def read_one(kind: Callable[..., _T], lines: bytes) -> _T:
    (only,) = read_all(kind, lines)
    return only


def read_statements(lines: bytes) -> list[Statement]:
    """Each diagnostic is given its statement's place, so that it can stand alone."""
    statements = [json.loads(line) for line in lines.splitlines()]
    for statement in statements:
        for finding in statement["findings"]:
            finding.update(file=statement["file"], line=statement["line"])
    return list(map(_reader(Statement), statements))
