"""Generate, assemble, decode, lint and fix AMD GPU kernels, without LLVM or ROCm.

>>> import gfxq
>>> gfxq.occupancy("gfx90a", vgprs=100).waves_per_simd
4
>>> gfxq.decode(gfxq.assemble("v_mov_b32 v1, s2", "gfx942"))[0].reads
('s2', 'exec')

A target is an ID such as "gfx942" or "gfx90a:xnack-", with any modes after it, as in "gfx1100 wave64".
Results are immutable, and their attributes are the keys of `gfxq --json`.
"""

from . import _native
from ._builder import Bits, KernelBuilder, code_object
from ._code import assemble, check, decode, disassemble, fix
from ._errors import (
    ArgumentTypeError,
    AssemblyError,
    BuildError,
    Error,
    FileError,
    InputError,
    InternalError,
    MissingFileError,
    MnemonicError,
    Notice,
)
from ._kernarg import pack_kernarg
from ._model import (
    constant,
    function_layout,
    kernel_layout,
    occupancy,
    register,
    register_class,
    register_classes,
    target,
    targets,
)
from ._native import Label, Register
from ._results import (
    Change,
    Constant,
    Diagnostic,
    Example,
    Explanation,
    Figures,
    Finding,
    Fix,
    Fixed,
    FunctionArg,
    FunctionLayout,
    InlineHint,
    Instruction,
    Kernel,
    KernelArg,
    KernelLayout,
    Limits,
    LiveRegister,
    Occupancy,
    OccupancyStep,
    PixelInputs,
    Place,
    Preload,
    Pressure,
    PressureStep,
    RegisterClass,
    RegisterInfo,
    SourcePlace,
    Statement,
    Target,
)
from ._survey import diff, explain, kernels, lint, pressure

__version__ = _native.VERSION

__all__ = [
    "ArgumentTypeError",
    "AssemblyError",
    "Bits",
    "BuildError",
    "Change",
    "Constant",
    "Diagnostic",
    "Error",
    "Example",
    "Explanation",
    "Figures",
    "FileError",
    "Finding",
    "Fix",
    "Fixed",
    "FunctionArg",
    "FunctionLayout",
    "InlineHint",
    "InputError",
    "Instruction",
    "InternalError",
    "Kernel",
    "KernelArg",
    "KernelBuilder",
    "KernelLayout",
    "Label",
    "Limits",
    "LiveRegister",
    "MissingFileError",
    "MnemonicError",
    "Notice",
    "Occupancy",
    "OccupancyStep",
    "PixelInputs",
    "Place",
    "Preload",
    "Pressure",
    "PressureStep",
    "Register",
    "RegisterClass",
    "RegisterInfo",
    "SourcePlace",
    "Statement",
    "Target",
    "assemble",
    "check",
    "code_object",
    "constant",
    "decode",
    "diff",
    "disassemble",
    "explain",
    "fix",
    "function_layout",
    "kernel_layout",
    "kernels",
    "lint",
    "occupancy",
    "pack_kernarg",
    "pressure",
    "register",
    "register_class",
    "register_classes",
    "target",
    "targets",
]
