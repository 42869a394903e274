"""Questions about targets, registers, constants, occupancy and layouts."""

from . import _native
from ._errors import public
from ._inputs import Names, TargetLike, needs_list, spelled
from ._json import read_all, read_one
from ._results import Constant, FunctionLayout, KernelLayout, Occupancy, RegisterClass, RegisterInfo, Target


@public
def target(id: TargetLike, *, wave: int | None = None, cu_mode: bool = False) -> Target:
    """The features and limits of a target, such as "gfx1100", "fiji" or "gfx90a:xnack-".

    `wave` is 32 or 64. `cu_mode` keeps each workgroup on one compute unit.
    """
    return read_one(Target, _native.target(spelled(id), wave, cu_mode))


@public
def targets() -> list[Target]:
    """Every processor, in its own wave size and mode."""
    return read_all(Target, _native.targets())


@public
def register(name: str, target: TargetLike) -> RegisterInfo:
    """The encoding and classes of a register, named as in assembly ("s[4:5]") or MIR ("$sgpr4_sgpr5").

    Raises `InputError` if the processor has no such register.
    """
    return read_one(RegisterInfo, _native.register(name, spelled(target)))


@public
def register_class(name: str) -> RegisterClass:
    """The register class that LLVM calls `name`, such as "VReg_64_Align2"."""
    return read_one(RegisterClass, _native.register_class(name))


@public
def register_classes() -> list[str]:
    """The name of every register class."""
    return _native.register_classes()


@public
def constant(value: float | str, type: str, target: TargetLike, *, vop3: bool = False) -> Constant:
    """How a constant is encoded for an operand of `type`, such as "i32", "f16" or "v2bf16".

    An `int` is the operand's whole bit pattern. `vop3` says that there is no room for a 64-bit literal.
    """
    return read_one(Constant, _native.constant(str(value), type, spelled(target), vop3))


@public
def occupancy(
    target: TargetLike,
    *,
    vgprs: int = 0,
    agprs: int = 0,
    sgprs: int | None = None,
    lds: int = 0,
    workgroup: int | None = None,
    wave: int | None = None,
    cu_mode: bool = False,
    dynamic_vgprs: int | None = None,
) -> Occupancy:
    """Waves per SIMD, what limits them, and what one more would cost. What is left out does not limit.

    `sgprs` counts VCC and the like, as `.sgpr_count` does. `lds` is a workgroup's bytes, and `workgroup` its
    work-items. `dynamic_vgprs` is the block size of gfx12's dynamic VGPRs. Raises `InputError` if the use
    does not fit the processor.
    """
    amounts = (vgprs, agprs, lds)
    lines = _native.occupancy(spelled(target), wave, cu_mode, amounts, sgprs, workgroup, dynamic_vgprs)
    return read_one(Occupancy, lines)


@public
def kernel_layout(
    target: TargetLike,
    signature: str,
    *,
    needs: Names = "all",
    code_object: int = 6,
    scratch: bool = True,
    printf: bool = False,
    dynamic_lds: bool = False,
) -> KernelLayout:
    """A kernel's arguments and entry registers, from LLVM IR types such as "ptr addrspace(1), float".

    `needs` names the inputs that the code reads: "all", "none", or suffixes of LLVM's `amdgpu-no-*`
    attributes, such as "workitem-id-y". The flags say whether the kernel has scratch, `printf` formats,
    and LDS that the dispatch sizes.
    """
    question = (spelled(target), signature, needs_list(needs), str(code_object))
    return read_one(KernelLayout, _native.kernel_layout((*question, (scratch, printf, dynamic_lds))))


@public
def function_layout(
    target: TargetLike,
    signature: str,
    *,
    returns: str = "void",
    convention: str = "ccc",
    needs: Names = "all",
    flat_scratch: bool = False,
    mesa: bool = False,
) -> FunctionLayout:
    """Where a function's arguments and result are, from LLVM IR types.

    `convention` is LLVM's name, such as "amdgpu_gfx", and `needs` is as for `kernel_layout`. `flat_scratch`
    reaches the stack with scratch instructions where that is a choice. `mesa` follows the mesa3d triple.
    """
    result = "" if str.strip(returns) == "void" else returns
    lines = _native.function_layout(
        spelled(target), signature, result, convention, needs_list(needs), flat_scratch, mesa
    )
    return read_one(FunctionLayout, lines)
