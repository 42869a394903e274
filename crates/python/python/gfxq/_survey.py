"""The jobs on every kernel of a code object, a library, a folder or assembly."""

import dataclasses
import json
import os
from collections.abc import Iterable

from . import _native
from ._errors import FileError, MissingFileError, noted, public
from ._inputs import Folders, Names, Path, Source, Symbols, TargetLike, load, names
from ._json import read_all, read_one
from ._results import Change, Explanation, Finding, Kernel, Pressure


@public
def kernels(
    source: Source,
    target: TargetLike | None = None,
    *,
    kernel: str | None = None,
    include: Folders = (),
    symbols: Symbols = None,
) -> list[Kernel]:
    """The kernels of a code object, bundle, library, archive, folder or assembly file.

    `source` is a path, bytes, or assembly of more than one line. `target` keeps the code that can run on it,
    and `kernel` the kernels whose mangled or demangled name contains it; ^ and $ mark a name's ends.
    `include` and `symbols` are as for `assemble`.
    """
    return read_all(Kernel, noted(_native.kernels(load(source, target, include, symbols), kernel)))


def _baseline_text(baseline: Path | Iterable[Finding]) -> str:
    if not isinstance(baseline, str | os.PathLike):
        return "".join(json.dumps(dataclasses.asdict(it)) for it in baseline)
    try:
        with open(baseline, encoding="utf-8") as file:
            return file.read()
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else FileError
        raise kind(error.errno, error.strerror, error.filename) from None


@public
def lint(
    source: Source,
    target: TargetLike | None = None,
    *,
    kernel: str | None = None,
    notes: bool = False,
    allow: Names = (),
    deny: Names = (),
    baseline: Path | Iterable[Finding] = (),
    include: Folders = (),
    symbols: Symbols = None,
) -> list[Finding]:
    """The faults in each kernel's descriptor, metadata and code. Kernels are chosen as by `kernels`.

    `notes` adds the oddities that working kernels ship with. The rules and hazards of `allow` are left out,
    and those of `deny` are errors. `baseline` has findings to leave out wherever they have moved to: those
    of an earlier call, or a file from `gfxq lint --json`.

    Raises `InputError` if there is no kernel, so an empty list is always a pass.
    """
    loaded, known = load(source, target, include, symbols), _baseline_text(baseline)
    return read_all(Finding, noted(_native.lint(loaded, kernel, notes, names(allow), names(deny), known)))


@public
def explain(name: str) -> Explanation:
    """What a finding's `rule` or `hazard` is, with its evidence and an example."""
    return read_one(Explanation, _native.explain(name))


@public
def pressure(
    source: Source,
    target: TargetLike | None = None,
    *,
    kernel: str | None = None,
    include: Folders = (),
    symbols: Symbols = None,
) -> list[Pressure]:
    """The registers that each kernel is given, names and needs. Kernels are chosen as by `kernels`."""
    return read_all(Pressure, noted(_native.pressure(load(source, target, include, symbols), kernel)))


@public
def diff(
    old: Source, new: Source, target: TargetLike | None = None, *, kernel: str | None = None
) -> list[Change]:
    """The kernels whose figures differ in two builds, the worst first. They are chosen as by `kernels`."""
    return read_all(Change, noted(_native.diff(load(old, target), load(new, target), kernel)))
