"""What the functions take, in the forms that the native module wants."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, SupportsIndex, TypeAlias

from . import _native
from ._results import Target

if sys.version_info >= (3, 12):
    from collections.abc import Buffer as Buffer
elif TYPE_CHECKING:
    from typing_extensions import Buffer as Buffer
else:
    Buffer = bytes | bytearray | memoryview

Path: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = Path | Buffer
TargetLike: TypeAlias = str | Target
Names: TypeAlias = str | Iterable[str]
Folders: TypeAlias = Path | Iterable[Path]
Symbols: TypeAlias = Mapping[str, int] | None
Size: TypeAlias = int | Sequence[int]


def spelled(target: TargetLike) -> str:
    if not isinstance(target, str | Target):
        raise TypeError(f"a target is a str such as 'gfx942' or a Target, not {type(target).__name__}")
    return str(target)


def names(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def needs_list(needs: Names) -> str:
    return ",".join(names(needs)) or "none"


def three(size: Size) -> tuple[int, ...]:
    """X, Y and Z, of which those that are left out are 1."""
    sizes = (size.__index__(),) if isinstance(size, SupportsIndex) else tuple(size)
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"a size has 1 to 3 dimensions, not {len(sizes)}")
    return (*sizes, 1, 1)[:3]


def as_bytes(buffer: Buffer) -> bytes:
    """A copy of whatever another thread could change meanwhile."""
    return buffer if isinstance(buffer, bytes) else memoryview(buffer).tobytes()


def load(
    source: Source,
    target: TargetLike | None,
    include: Folders = (),
    symbols: Symbols = None,
    *,
    is_text: bool = False,
) -> _native.Source:
    """Unless `is_text`, a `str` of one line is a path. The ending `.s` marks assembly."""
    path: Path
    if isinstance(source, os.PathLike):
        path, data = source, None
    elif not isinstance(source, str):
        data = as_bytes(source)
        path = "<bytes>.s" if is_text or (b"\0" not in data and b"\n" in data) else "<bytes>"
    elif is_text or "\n" in source:
        path, data = "<text>.s", source.encode()
    else:
        path, data = source, None
    return _native.Source(
        os.fsdecode(path),
        data,
        None if target is None else spelled(target),
        [include] if isinstance(include, str | os.PathLike) else list(include),
        list(dict(symbols or {}).items()),
    )
