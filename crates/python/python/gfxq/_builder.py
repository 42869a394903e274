"""A kernel from method calls."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from . import _native
from ._errors import MnemonicError, public
from ._inputs import Names, Size, TargetLike, needs_list, spelled, three
from ._json import read_one
from ._native import Label, Register
from ._results import KernelLayout


@dataclass(frozen=True)
class Bits:
    """An integer that is meant as the bits of a float operand: `Bits(0x7F800000)` is infinity."""

    value: int


Operand: TypeAlias = Register | Label | Bits | int | float | str
Modifier: TypeAlias = bool | int | str | Sequence[int]


class _Emitter(Protocol):
    def __call__(self, *operands: Operand, **modifiers: Modifier) -> None: ...


def _modifier(name: str, value: Modifier) -> str:
    if isinstance(value, bool):
        return name if value else ""
    return f"{name}:{list(value) if isinstance(value, tuple) else value}"


class KernelBuilder:
    """Takes one kernel's instructions in order, on virtual registers. Each mnemonic is a method.

    `signature` and `needs` are as for `kernel_layout`. `lds` is a workgroup's bytes, and `scratch` a
    work-item's. `workgroup` is the only size that the kernel may be launched with, or else `max_workgroup`
    is the largest.

    The registers keep to the `max_` counts, and leave room for an `occupancy` of so many waves per SIMD.
    Code that needs more is spilled, or without `spill` refused. Without `insert_waits`, code that lacks a
    wait is refused too. `legalize` commutes or moves operands where an encoding demands it.

    A call that fails adds nothing, so another may be tried.
    """

    @public
    def __init__(
        self,
        name: str,
        target: TargetLike,
        signature: str = "",
        *,
        needs: Names = "none",
        lds: int = 0,
        dynamic_lds: bool = False,
        scratch: int = 0,
        workgroup: Size | None = None,
        max_workgroup: int | None = None,
        occupancy: int | None = None,
        max_sgprs: int | None = None,
        max_vgprs: int | None = None,
        max_agprs: int | None = None,
        spill: bool = True,
        insert_waits: bool = True,
        legalize: bool = False,
        code_object: int = 6,
    ) -> None:
        if workgroup is not None and max_workgroup is not None:
            raise ValueError("give `workgroup` or `max_workgroup`, not both")
        uses = (scratch != 0, False, dynamic_lds)
        question = (spelled(target), signature, needs_list(needs), str(code_object), uses)
        size = None if workgroup is None else three(workgroup)
        limits = (max_workgroup, occupancy, max_sgprs, max_vgprs, max_agprs)
        flags = (insert_waits, legalize, spill)
        self._name = name
        self._inputs: dict[str, Register] = {}
        self._kernel = _native.Builder(name, question, (lds, scratch), size, limits, flags)

    def __repr__(self) -> str:
        return f"<KernelBuilder {self._name!r} for {self.layout.target}>"

    @functools.cached_property
    def layout(self) -> KernelLayout:
        """Where the arguments and inputs are."""
        return read_one(KernelLayout, self._kernel.layout())

    @property
    def vcc(self) -> str:
        """`vcc`, or `vcc_lo` in wave32."""
        return self._kernel.vcc()

    @property
    def exec(self) -> str:
        """`exec`, or `exec_lo` in wave32."""
        return self._kernel.exec()

    @public
    def input(self, name: str) -> Register:
        """The register that starts out with just this input, such as "kernargSegmentPtr" or "workItemIDX".

        Each call gives the same one, so what is written to it stays.
        """
        key = str.lower(name).strip()
        if key not in self._inputs:
            self._inputs[key] = self._kernel.input(name)
        return self._inputs[key]

    @public
    def sgprs(self, count: int = 1) -> Register:
        """A new virtual SGPR, or a tuple of them."""
        return self._kernel.sgprs(count)

    @public
    def vgprs(self, count: int = 1) -> Register:
        """A new virtual VGPR, or a tuple of them."""
        return self._kernel.vgprs(count)

    @public
    def agprs(self, count: int = 1) -> Register:
        """A new virtual AGPR, or a tuple of them."""
        return self._kernel.agprs(count)

    @public
    def mask(self) -> Register:
        """New virtual SGPRs with a bit for each lane, for `s_and_mask` and the like in either wave size."""
        return self._kernel.mask()

    def label(self) -> Label:
        """A new label. Branches may name it before it is bound."""
        return self._kernel.label()

    @public
    def bind(self, label: Label) -> None:
        """Puts `label` before the next instruction."""
        self._kernel.bind(label)

    @public
    def emit(self, mnemonic: str, *operands: Operand, **modifiers: Modifier) -> None:
        """Checks an instruction and adds it. `k.v_mov_b32(x, 1)` is `k.emit("v_mov_b32", x, 1)`.

        A `str` is an operand as assembly spells it, such as "m0", "off" or "vmcnt(0)". Modifiers are
        keywords: `offset=16`, `glc=True`, `op_sel=[0, 1]`, `dst_sel="WORD_1"`. A float operand takes no
        `int` but 0, since 2 would be a denormal there: write 2.0, or `Bits(2)`.
        """
        given = [hex(it.value) if isinstance(it, Bits) else it for it in operands]
        self._kernel.emit(mnemonic, given, " ".join(_modifier(*it) for it in modifiers.items()))

    def __getattr__(self, mnemonic: str) -> _Emitter:
        if mnemonic.startswith("_"):
            raise AttributeError(mnemonic)
        if (complaint := self._kernel.complaint_about(mnemonic)) is not None:
            raise MnemonicError(complaint)
        return functools.partial(self.emit, mnemonic)

    @public
    def finish(self) -> bytes:
        """A loadable code object with this kernel, its registers allocated and its waits inserted.

        Raises `BuildError` if lint finds an error in the code.
        """
        return _native.code_object([self._kernel])


@public
def code_object(*kernels: KernelBuilder) -> bytes:
    """As `KernelBuilder.finish`, for several kernels in one code object."""
    if not all(isinstance(it, KernelBuilder) for it in kernels):
        raise TypeError("each kernel is a KernelBuilder")
    return _native.code_object([it._kernel for it in kernels])
