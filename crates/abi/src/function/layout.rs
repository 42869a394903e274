//! Where a function's or a shader's values are, from its convention and its types.

use alloc::vec::Vec;
use core::ops::Range;

use amdgpu_regs::budget::Budget;
use amdgpu_regs::{Bank, Reg, RegSet, reg};
use amdgpu_targets::{Features, Generation, Target};

use super::part::{Piece, dwords, split};
use super::places::{Places, SLOT_BYTES};
use super::{
    CallingConvention, Convention, FunctionError, FunctionOptions, Part, PixelInputs, PixelMasks,
};
use crate::{
    AddressSpace, ArgumentInfo, Input, Location, Needs, Param, Passing, Signature, Type, TypeKind,
};

/// Where a function's inputs, arguments and result are.
///
/// ```
/// use amdgpu_abi::{FunctionLayout, Needs, Processor, Type};
///
/// let signature = "ptr addrspace(1) inreg, <3 x half>".parse()?;
/// let target = Processor::Gfx90a.target();
/// let layout = FunctionLayout::new(target, &signature, Some(&Type::DOUBLE), Needs::all())?;
///
/// let places = |parts: &[amdgpu_abi::Part]| Vec::from_iter(parts.iter().map(|part| part.location().to_string()));
/// assert_eq!(Vec::from_iter(layout.args().map(places)), [["s16", "s17"], ["v0", "v1"]]);
/// assert_eq!(places(layout.returns()), ["v0", "v1"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A value is cut into *parts* of at most 32 bits, each of which takes the next free place.
/// Nothing is aligned.
///
/// - An aggregate is passed as its fields, and a vector as its elements. Two 16-bit elements
///   share a part, except on gfx6 and gfx7, which also pass a `half` or `bfloat` as a `float`.
///   The bits above a part are undefined unless it has an `extension`.
/// - A C function's needs move its `inreg` arguments, so a caller must use the callee's.
/// - A `byval` value is copied to the stack, and a `byref` one is passed as its pointer. A result
///   that does not fit is written to scratch, at an address that the caller passes in `v0`.
/// - For `...`, the caller fills a `VariadicArgs` buffer in its frame and passes its flat address
///   last.
/// - A pixel shader's first 16 values that are not `inreg` are its `PixelInputs`. One takes VGPRs
///   only if it is read or is in the address mask. `pixel_masks` gives both masks, with the
///   barycentrics that the hardware cannot run without.
/// - `ptr addrspace(9)`, and vectors of `ptr addrspace(7)` or of integers such as `i48`, are
///   refused: LLVM 22 loses their bits.
///
/// # Inputs
///
/// A C function finds the inputs that it needs here:
///
/// | Input | Place |
/// |---|---|
/// | private segment buffer | `s[0:3]` |
/// | dispatch, queue and implicit argument pointers | `s[4:5]`, `s[6:7]`, `s[8:9]` |
/// | dispatch ID | `s[10:11]` |
/// | workgroup IDs X, Y, Z | `s12`, `s13`, `s14` |
/// | LDS kernel ID | `s15` |
/// | work-item IDs X, Y, Z | `v31[9:0]`, `v31[19:10]`, `v31[29:20]` |
///
/// There is no private segment buffer with flat scratch, which is the default on gfx942, gfx950
/// and from gfx11. From gfx12 on, the workgroup IDs, the wave's ID and any cluster values stay in
/// trap temporaries, where `amdgpu_cs` and `amdgpu_gfx` find them too. Other graphics code has
/// only what leads to its scratch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias("LowerFormalArguments", "CCState"))]
pub struct FunctionLayout {
    convention: CallingConvention,
    inputs: ArgumentInfo,
    parts: Vec<Part>,
    /// Each argument's share of `parts`.
    args: Vec<Range<usize>>,
    variadic_pointer: Option<Range<usize>>,
    /// `None` if the result is returned in memory.
    returns: Option<Vec<Part>>,
    stack_bytes: u32,
    pixel_masks: Option<PixelMasks>,
    pub(super) has_by_val: bool,
}

impl FunctionLayout {
    /// Lays out a C function that returns `returns`, or nothing for `None`.
    ///
    /// `needs` moves `inreg` arguments, so a caller must use the callee's. For an indirect call that is all.
    ///
    /// # Errors
    ///
    /// The arguments overflow a lane's scratch, or a type is one that LLVM cannot pass either.
    pub fn new(
        target: Target,
        signature: &Signature,
        returns: Option<&Type>,
        needs: Needs,
    ) -> Result<Self, FunctionError> {
        let options = FunctionOptions::new().with_needs(needs);
        Self::in_convention(CallingConvention::new(target), signature, returns, options)
    }

    /// Lays out a function or a shader of any convention but a kernel's.
    ///
    /// ```
    /// use amdgpu_abi::{CallingConvention, Convention, FunctionLayout, FunctionOptions, Processor};
    ///
    /// let gfx = CallingConvention::new(Processor::Gfx1100.target()).with_kind(Convention::Gfx);
    /// let layout = FunctionLayout::in_convention(gfx, &"i32 inreg, float".parse()?, None, FunctionOptions::new())?;
    /// assert_eq!(layout.argument_registers().to_string(), "s4, v0");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new); or the convention has no way, or too few registers, to pass a value.
    pub fn in_convention(
        convention: CallingConvention,
        signature: &Signature,
        returns: Option<&Type>,
        options: FunctionOptions,
    ) -> Result<Self, FunctionError> {
        let has_by_val = (signature.params().iter()).any(|it| it.passing() == Passing::ByVal);
        check_features(convention.kind(), signature, has_by_val, returns.is_some())?;
        let returns = returns.map_or(Ok(Some(Vec::new())), |ty| {
            result_parts(ty, convention, options)
        })?;
        let mut arguments = Arguments::new(convention, options);
        if returns.is_none() {
            arguments.places.take(Bank::Vgpr)?;
        }
        let pixel_masks = (convention.kind() == Convention::Ps)
            .then(|| arguments.choose_pixel_inputs(signature, options))
            .transpose()?;
        let args = signature.params().iter().map(|it| arguments.assign(it));
        let args = args.collect::<Result<_, _>>()?;
        let variadic_pointer = (signature.is_variadic())
            .then(|| arguments.assign(&Type::pointer(AddressSpace::Flat).into()))
            .transpose()?;
        let mut layout = Self {
            convention,
            inputs: convention.inputs(options.needs),
            parts: arguments.parts,
            args,
            variadic_pointer,
            returns,
            stack_bytes: arguments.places.stack_bytes,
            pixel_masks,
            has_by_val,
        };
        layout.place_wave_offset();
        Ok(layout)
    }

    /// A shader's offset into scratch follows its user SGPRs, or is in `s5` where stages are merged.
    fn place_wave_offset(&mut self) {
        let (kind, target) = (self.convention.kind(), self.target());
        if !kind.is_entry() || target.has(Features::ARCHITECTED_FLAT_SCRATCH) {
            return;
        }
        let is_merged = matches!(kind, Convention::Hs | Convention::Gs)
            && target.generation().is_at_least(Generation::Gfx9);
        let taken = self.entry_registers();
        let mut sgprs = (if is_merged { 5 } else { 0 }..).flat_map(Reg::sgpr);
        if let Some(reg) = sgprs.find(|&reg| is_merged || !taken.contains(reg)) {
            (self.inputs).place(Input::PrivateSegmentWaveByteOffset, reg.into());
        }
    }

    /// The target that it is for.
    #[inline]
    pub const fn target(&self) -> Target {
        self.convention.target()
    }

    /// Its convention, which says what it must keep.
    #[inline]
    pub const fn convention(&self) -> CallingConvention {
        self.convention
    }

    /// Where its needed inputs are: see [`CallingConvention::inputs`]. A shader also has its offset into scratch.
    #[inline]
    pub const fn inputs(&self) -> &ArgumentInfo {
        &self.inputs
    }

    /// The parts of each argument. An empty aggregate or a pixel input that has no VGPRs has none, and a `byval` one has its stack slots.
    pub fn args(&self) -> impl ExactSizeIterator<Item = &[Part]> + DoubleEndedIterator + Clone {
        self.args.iter().map(|range| &self.parts[range.clone()])
    }

    /// The parts of the result. There are none if it has a [`return_pointer`](Self::return_pointer).
    #[doc(alias = "RetCC_AMDGPU_Func")]
    #[inline]
    pub fn returns(&self) -> &[Part] {
        self.returns.as_deref().unwrap_or_default()
    }

    /// Where the caller passes the scratch address of a result that is too large for registers.
    #[doc(alias = "sret")]
    #[inline]
    pub fn return_pointer(&self) -> Option<Reg> {
        self.returns.is_none().then_some(reg!(v[0]))
    }

    /// How much of each lane's stack the arguments take.
    #[doc(alias = "getBytesInStackArgArea")]
    #[inline]
    pub const fn stack_bytes(&self) -> u32 {
        self.stack_bytes
    }

    /// Where a variadic function gets the flat address of its [`VariadicArgs`](super::VariadicArgs).
    pub fn variadic_pointer(&self) -> Option<&[Part]> {
        Some(&self.parts[self.variadic_pointer.clone()?])
    }

    /// The masks that a pixel shader must be started with.
    #[inline]
    pub const fn pixel_masks(&self) -> Option<PixelMasks> {
        self.pixel_masks
    }

    /// The registers that hold arguments, the return pointer and the variadic pointer.
    pub fn argument_registers(&self) -> RegSet {
        let regs = self.parts.iter().filter_map(|it| it.location().as_reg());
        regs.chain(self.return_pointer()).collect()
    }

    /// The registers that hold a value on entry: the arguments' and the inputs'.
    pub fn entry_registers(&self) -> RegSet {
        let inputs = self.inputs.iter().filter_map(|(_, it)| it.as_reg());
        self.argument_registers() | inputs.collect()
    }

    /// The registers that hold the result. A call changes them even if they are callee-saved.
    pub fn result_registers(&self) -> RegSet {
        let locations = self.returns().iter().map(|part| part.location());
        locations.filter_map(Location::as_reg).collect()
    }
}

fn check_features(
    convention: Convention,
    signature: &Signature,
    has_by_val: bool,
    has_result: bool,
) -> Result<(), FunctionError> {
    let what = match convention {
        Convention::Kernel => return Err(FunctionError::Kernel),
        _ if signature.is_variadic() && convention != Convention::C => "variable arguments",
        _ if has_by_val && !convention.is_c_like() => "`byval` arguments",
        _ if has_result && convention.is_chain() => "result",
        _ => return Ok(()),
    };
    Err(FunctionError::Unsupported { convention, what })
}

/// The parts of a result, unless it is too large for registers and there is a caller to take it in memory.
fn result_parts(
    ty: &Type,
    convention: CallingConvention,
    options: FunctionOptions,
) -> Result<Option<Vec<Part>>, FunctionError> {
    let target = convention.target();
    let budget = || options.vgpr_budget.or_else(|| default_vgpr_budget(target));
    let mut places = Places::of_result(convention, budget);
    let extension = (options.result_extension).filter(|_| matches!(ty.kind(), TypeKind::Int(_)));
    let parts = split(ty, target)?.into_iter().map(|piece| {
        let piece = piece.extended(extension, 32);
        places
            .result(piece)
            .map(|location| Part { location, piece })
    });
    match parts.collect() {
        Err(_) if convention.kind().is_callable() => Ok(None),
        parts => parts.map(Some),
    }
}

/// The VGPRs with which the largest workgroup still fits.
fn default_vgpr_budget(target: Target) -> Option<u32> {
    let budget = Budget::new(target);
    let waves = budget.waves_per_workgroup(target.max_workgroup_size());
    let per_simd = waves.ok()?.div_ceil(budget.simds_per_unit());
    budget.max_vgprs(per_simd).ok()
}

/// The arguments that have a place so far.
struct Arguments {
    convention: CallingConvention,
    places: Places,
    parts: Vec<Part>,
    /// Bit `n` is set if the `n`th value from here that is not `inreg` gets no VGPRs.
    skipped: u16,
}

impl Arguments {
    fn new(convention: CallingConvention, options: FunctionOptions) -> Self {
        Self {
            convention,
            places: Places::of_arguments(convention, &convention.fixed_slots(options.needs)),
            parts: Vec::new(),
            skipped: 0,
        }
    }

    /// Leaves out the inputs that nothing asks for, and adds what the hardware cannot run without.
    fn choose_pixel_inputs(
        &mut self,
        signature: &Signature,
        options: FunctionOptions,
    ) -> Result<PixelMasks, FunctionError> {
        let mut declared = 0_u16;
        for param in signature.params().iter().filter(|it| !it.is_inreg()) {
            let pieces = split(param.ty(), self.convention.target())?;
            let values = pieces.iter().filter(|piece| piece.starts_value);
            declared = values.fold(declared, |mask, _| mask << 1 | 1);
        }
        let mut enable = options.pixel_reads & PixelInputs::from_bits_retain(declared);
        let mut address = options.pixel_address | enable;
        self.skipped = !address.bits();
        if !address.can_run() {
            for _ in 0..PixelInputs::PERSP_SAMPLE.vgpr_count() {
                self.places.take(Bank::Vgpr)?;
            }
            address |= PixelInputs::PERSP_SAMPLE;
            enable |= PixelInputs::PERSP_SAMPLE;
        }
        // Mesa's driver settles the enable mask itself, once it has joined a shader's parts.
        if !enable.can_run() && !self.convention.is_for_mesa() {
            enable |= address.iter().next().unwrap_or_default();
        }
        Ok(PixelMasks { address, enable })
    }

    fn assign(&mut self, param: &Param) -> Result<Range<usize>, FunctionError> {
        let start = self.parts.len();
        if param.passing() == Passing::ByVal {
            self.copy_to_stack(param)?;
            return Ok(start..self.parts.len());
        }
        let mut is_skipped = false;
        for piece in split(param.ty(), self.convention.target())? {
            if piece.starts_value && !param.is_inreg() {
                is_skipped = self.skipped & 1 != 0;
                self.skipped >>= 1;
            }
            if !is_skipped {
                let piece = self.extended(piece, param);
                let location = self.places.argument(piece, param.is_inreg())?;
                self.parts.push(Part { location, piece });
            }
        }
        Ok(start..self.parts.len())
    }

    /// Only C extends a 16-bit register to 32 bits, and `amdgpu_gfx` stores an `i1` as it is.
    fn extended(&self, piece: Piece, param: &Param) -> Piece {
        let (kind, target) = (self.convention.kind(), self.convention.target());
        let bits = match param.ty().kind() {
            TypeKind::Int(1) if kind == Convention::Gfx => 1,
            TypeKind::Int(2..=16) if !kind.is_c_like() && target.has(Features::INSTS_16_BIT) => 16,
            _ => 32,
        };
        piece.extended(param.extension(), bits)
    }

    /// Even an empty value takes a slot, so that it has an address of its own.
    fn copy_to_stack(&mut self, param: &Param) -> Result<(), FunctionError> {
        let size_bytes = param.value_type().size_bytes();
        let start = self.places.take_stack(
            size_bytes.max(1).next_multiple_of(SLOT_BYTES),
            param.value_align_bytes(),
        )?;
        let slots = (start..).step_by(SLOT_BYTES as usize).map(Location::stack);
        self.parts.extend(
            dwords(0, size_bytes * 8)
                .zip(slots)
                .map(|(piece, location)| Part { location, piece }),
        );
        Ok(())
    }
}
