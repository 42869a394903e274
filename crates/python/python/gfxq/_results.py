"""The results. Their fields are the keys of `gfxq --json`, which a test holds them to.

Registers are spelled as in assembly, and sizes and offsets are in bytes.
"""

import builtins
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

# stubtest takes an alias of several literals only as a union.
Severity: TypeAlias = Literal["note"] | Literal["warning"] | Literal["error"]
Verdict: TypeAlias = Literal["ok"] | Literal["warning"] | Literal["error"] | Literal["unchecked"]
Setting: TypeAlias = Literal["unsupported"] | Literal["any"] | Literal["off"] | Literal["on"]


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What a wave, a workgroup and a SIMD may have, and the units that those are given in."""

    sgprs: int
    ttmps: int
    vgprs: int
    agprs: int
    user_sgprs: int
    sgprs_per_simd: int | None
    sgpr_allocation_granule: int
    sgpr_encoding_granule: int
    vgprs_per_simd: int
    vgpr_allocation_granule: int
    vgpr_encoding_granule: int
    lds_bytes: int
    lds_allocation_granule: int
    lds_encoding_granule: int
    waves_per_simd: int
    workgroup_size: int


@dataclass(frozen=True, kw_only=True)
class Target:
    """A processor in one wave size and workgroup mode. Every function that takes a target takes this."""

    name: str = field(repr=False)
    id: str
    aliases: tuple[str, ...] = field(repr=False)
    generation: str
    isa_version: str = field(repr=False)
    generic: bool = field(repr=False)
    instructions_modelled: bool = field(repr=False)
    members: tuple[str, ...] = field(repr=False)
    elf_machine: int = field(repr=False)
    elf_flags: int = field(repr=False)
    xnack: Setting = field(repr=False)
    sramecc: Setting = field(repr=False)
    wave_sizes: tuple[int, ...] = field(repr=False)
    wave_size: int
    workgroup_mode: str
    features: tuple[str, ...] = field(repr=False)
    limits: Limits = field(repr=False)

    def __str__(self) -> str:
        return f"{self.id} wave{self.wave_size} {self.workgroup_mode}"


@dataclass(frozen=True, kw_only=True)
class RegisterInfo:
    """A register that a processor has. If it is not `aligned`, `misalignment` says where it may start."""

    assembly: str
    mir: str
    bank: str
    bits: int
    aligned: bool
    misalignment: str | None = None
    encoding: int | None
    low_byte: int | None
    high_bits: int | None
    classes: tuple[str, ...]
    smallest_class: str | None
    dwarf: int | None


@dataclass(frozen=True, kw_only=True)
class RegisterClass:
    """One of LLVM's register classes, with its members on any processor."""

    name: str
    bits: int
    allocatable: bool
    banks: tuple[str, ...]
    members: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class InlineHint:
    """An inline constant that gives a value once these modifiers are applied."""

    inline: int
    neg: bool
    neg_hi: bool
    op_sel: bool
    op_sel_hi: bool
    text: str


@dataclass(frozen=True, kw_only=True)
class Constant:
    """How a value is encoded: as an `inline` code, as a `literal`, or not at all, and `error` says why.

    `reads` is the bits that the hardware then reads, and `warning` says if those are not the value.
    """

    value: str
    type: str
    inline: int | None
    literal: int | None
    literal_bits: int | None
    code: int | None
    reads: int | None
    warning: str | None
    error: str | None
    hint: InlineHint | None


@dataclass(frozen=True, kw_only=True)
class OccupancyStep:
    """The amounts to come down to for more waves. One that is `None` may stay."""

    waves_per_simd: int
    vgprs: int | None = None
    agprs: int | None = None
    sgprs: int | None = None
    lds: int | None = None
    workgroup: int | None = None


@dataclass(frozen=True, kw_only=True)
class Occupancy:
    """How many waves run at once, and the resources that allow no more."""

    target: str
    wave_size: int
    waves_per_simd: int
    max_waves_per_simd: int
    workgroups: int | None
    limited_by: tuple[str, ...]
    next_step: OccupancyStep | None


@dataclass(frozen=True, kw_only=True)
class Place:
    """A register or an offset in the stack, with a `mask` if the value is only a part of it."""

    reg: str | None = None
    stack: int | None = None
    mask: int | None = None


@dataclass(frozen=True, kw_only=True)
class KernelArg:
    """An argument in the kernarg buffer. Its `kind` is the metadata's, such as "global_buffer"."""

    kind: str
    offset: int
    size: int


@dataclass(frozen=True, kw_only=True)
class Preload:
    """The first SGPR of the preloaded arguments, and the bytes that are copied from there on."""

    reg: str | None
    offset: int
    size: int


@dataclass(frozen=True, kw_only=True)
class KernelLayout:
    """A kernel's arguments, hidden ones too, and its entry registers by their names in MIR."""

    target: str
    code_object_version: int
    wave_size: int
    inputs: Mapping[str, Place]
    args: tuple[KernelArg, ...]
    kernarg_size: int
    kernarg_align: int
    user_sgpr_count: int
    preload: Preload | None


@dataclass(frozen=True, kw_only=True)
class FunctionArg:
    """An argument, with a place for each register or stack slot of it."""

    type: str
    parts: tuple[Place, ...]


@dataclass(frozen=True, kw_only=True)
class PixelInputs:
    """A pixel shader's SPI_PS_INPUT_ADDR and SPI_PS_INPUT_ENA."""

    addr: int
    ena: int


@dataclass(frozen=True, kw_only=True)
class FunctionLayout:
    """Where a function's inputs, arguments and result are, and the roles of its registers."""

    target: str
    wave_size: int
    convention: str
    inputs: Mapping[str, Place]
    args: tuple[FunctionArg, ...]
    returns: tuple[Place, ...]
    return_pointer: Place | None
    stack_size: int
    stack_pointer: str
    frame_pointer: str | None
    return_address: str | None
    callee_saved: str = field(repr=False)
    reserved: str = field(repr=False)
    ps_input: PixelInputs | None = None


@dataclass(frozen=True, kw_only=True)
class SourcePlace:
    """Some `text` in a macro or an included file. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    text: str


@dataclass(frozen=True, kw_only=True)
class Diagnostic:
    """What is wrong with some `text` of the source. `neighbour` is a legal operand near it.

    Where it comes from a macro or an included file, `trail` leads from there out to this line.
    """

    file: str
    line: int
    column: int
    text: str
    rule: str
    verdict: Verdict
    message: str
    neighbour: str | None
    trail: tuple[SourcePlace, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Statement:
    """The verdict on one instruction, or on a directive that has a finding."""

    file: str
    line: int
    verdict: Verdict
    findings: tuple[Diagnostic, ...]


@dataclass(frozen=True, kw_only=True)
class Instruction:
    """A decoded instruction, or a dword that is none, which has an `error` and no `text`.

    `partial` has the writes that keep some of the old value. If `indexed`, m0 adds to a register's number.
    """

    file: str = field(repr=False)
    target: str = field(repr=False)
    symbol: str | None = field(repr=False)
    address: int
    bytes: builtins.bytes = field(repr=False)
    text: str | None
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    partial: tuple[str, ...] = field(default=(), repr=False)
    indexed: bool = field(default=False, repr=False)
    error: str | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class Kernel:
    """A kernel's resources and arguments. `name` is mangled, and `occupancy` is in waves per SIMD."""

    name: str
    target: str
    file: str = field(repr=False)
    code_object_version: int | None = field(repr=False)
    wave_size: int
    vgprs: int
    agprs: int
    sgprs: int | None
    descriptor_vgprs: int | None = field(repr=False)
    descriptor_sgprs: int | None = field(repr=False)
    accum_offset: int | None = field(repr=False)
    lds: int
    scratch: int
    dynamic_stack: bool = field(repr=False)
    vgpr_spills: int = field(repr=False)
    sgpr_spills: int = field(repr=False)
    workgroup: int | None = field(repr=False)
    occupancy: int | None
    limited_by: tuple[str, ...]
    user_sgpr_count: int | None = field(repr=False)
    inputs: Mapping[str, Place] | None = field(repr=False)
    preload: Preload | None = field(repr=False)
    kernarg_size: int | None = field(repr=False)
    kernarg_align: int | None = field(repr=False)
    args: tuple[KernelArg, ...] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A fault in a kernel. `fix` has the instructions that would mend it. `explain` tells of its rule."""

    severity: Severity
    rule: str
    hazard: str | None
    message: str
    kernel: str
    target: str
    file: str = field(repr=False)
    address: int | None
    source_file: str | None = field(repr=False)
    line: int | None
    instruction: str | None
    cause_address: int | None = field(repr=False)
    fix: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Fix:
    """One change, at a `line` of source or at the `address` that the instruction had."""

    fixed: str
    kernel: str | None
    rule: str | None
    hazard: str | None
    file: str = field(repr=False)
    line: int | None
    address: int | None


@dataclass(frozen=True, kw_only=True)
class Fixed:
    """A mended code object, what was done to it, and the `errors` that no wait or remedy mends."""

    code_object: bytes = field(repr=False)
    fixes: tuple[Fix, ...]
    errors: tuple[Finding, ...]

    def __bytes__(self) -> bytes:
        return self.code_object


@dataclass(frozen=True, kw_only=True)
class LiveRegister:
    """A register that is live at the peak, and the addresses at which it is set and next read."""

    reg: str
    set_at: int | None
    next_read_at: int | None


@dataclass(frozen=True, kw_only=True)
class PressureStep:
    """What a kernel must give up for more waves. With no `live_vgprs_over`, a tighter allocation will do."""

    waves_per_simd: int
    most_vgprs: int
    allocated_vgprs_over: int
    live_vgprs_over: int
    sgprs_over: int
    lds_over: int


@dataclass(frozen=True, kw_only=True)
class Pressure:
    """The registers that a kernel is allocated, uses, and has live at its peak.

    Unless `exact`, the peak is an estimate: the code calls, jumps, indexes registers or is not all decoded.
    """

    name: str
    target: str
    file: str = field(repr=False)
    allocated_vgprs: int | None
    used_vgprs: int
    peak_vgprs: int
    allocated_agprs: int | None
    used_agprs: int
    peak_agprs: int
    allocated_sgprs: int | None
    used_sgprs: int
    peak_sgprs: int
    peak_address: int | None
    occupancy: int | None
    occupancy_at_peak: int | None
    exact: bool
    live_at_peak: tuple[LiveRegister, ...] = field(repr=False)
    next_step: PressureStep | None = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Figures:
    """What is compared of a kernel. `occupancy` is `None` if it does not fit the processor."""

    vgprs: int
    agprs: int
    sgprs: int | None
    lds: int
    scratch: int
    spills: int
    code_bytes: int | None
    occupancy: int | None


@dataclass(frozen=True, kw_only=True)
class Change:
    """A kernel whose figures changed. One that came has no `old`, and one that went no `new`."""

    name: str
    target: str
    file: str = field(repr=False)
    old: Figures | None
    new: Figures | None


@dataclass(frozen=True, kw_only=True)
class Example:
    """Code with a fault, and its mended twin."""

    target: str | None
    wave_size: int | None
    directives: tuple[str, ...]
    faulty: str
    mended: str


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """What a rule or a hazard is, and the evidence for it."""

    name: str
    kind: Literal["rule", "hazard"]
    severity: Severity
    summary: str
    details: str | None = field(repr=False)
    processors: tuple[str, ...] | None = field(repr=False)
    wave_size: int | None = field(repr=False)
    ended_by: str | None = field(repr=False)
    remedy: str | None
    evidence: str = field(repr=False)
    example: Example = field(repr=False)
