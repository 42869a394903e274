"""The jobs on one source file or code object."""

from ._errors import InputError, noted, public
from ._inputs import Folders, Source, Symbols, TargetLike, load
from ._json import read_all, read_statements
from ._results import Fix, Fixed, Instruction, Statement
from ._survey import kernels, lint


@public
def assemble(
    text: Source,
    target: TargetLike | None = None,
    *,
    fix: bool = False,
    legalize: bool = False,
    raw: bool = False,
    include: Folders = (),
    symbols: Symbols = None,
) -> bytes:
    """A loadable code object, from text in the language of `llvm-mc`. To read a file, give a `Path`.

    Without a `target`, the text needs `.amdgcn_target`. `fix` inserts every wait and hazard remedy that the
    code lacks; a kernel with virtual registers always gets those. `legalize` commutes or moves operands
    where an encoding demands it. `raw` gives only the bytes of `.text`. `.include` looks in the folders of
    `include`, and `symbols` are set before the first line.

    Raises `AssemblyError`, which has every diagnostic. Warnings are issued as `Notice`.
    """
    return noted(load(text, target, include, symbols, is_text=True).assemble(fix, legalize, raw))


@public
def check(
    text: Source, target: TargetLike | None = None, *, include: Folders = (), symbols: Symbols = None
) -> list[Statement]:
    """The verdict on each instruction of `text`, with macros expanded. An illegal one raises nothing.

    The text may be one line, or a fragment with unknown symbols. The arguments are as for `assemble`.
    """
    return read_statements(load(text, target, include, symbols, is_text=True).check())


@public
def decode(code: Source, target: TargetLike | None = None, *, strict: bool = True) -> list[Instruction]:
    """The instructions of bare code for `target`, or of one code object, with what each reads and writes.

    A dword that is no instruction raises `InputError`. Without `strict`, it is listed with its `error`.
    """
    instructions = read_all(Instruction, load(code, target).decode())
    for it in instructions if strict else ():
        if it.error is not None:
            raise InputError(f"at {it.address:#x}: {it.error}; strict=False lists such bytes too")
    return instructions


@public
def disassemble(source: Source, *, virtual: bool = False) -> str:
    """One code object as text that `assemble` takes. `virtual` puts its kernels on virtual registers."""
    return noted(load(source, None).disassemble(virtual))


@public
def fix(
    source: Source,
    target: TargetLike | None = None,
    *,
    notes: bool = False,
    trim: bool = False,
    include: Folders = (),
    symbols: Symbols = None,
) -> Fixed:
    """Inserts the missing waits and hazard remedies into one code object, or into assembly.

    `notes` also mends what lint gives as notes, and so pads wherever LLVM would. `trim` also takes out the
    `s_nop`s that no rule needs, and registers that a descriptor asks for in vain. No file is changed.
    """
    mended, fixes = noted(load(source, target, include, symbols).fix(notes, trim))
    left = lint(mended) if kernels(mended) else []
    return Fixed(
        code_object=mended,
        fixes=tuple(read_all(Fix, fixes)),
        errors=tuple(it for it in left if it.severity == "error"),
    )
