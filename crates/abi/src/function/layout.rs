//! Each part of an argument takes the next free place, with no regard for alignment.
//!
//! An `inreg` part takes the lowest SGPR up to `s29` that no needed input has. Other parts, and
//! `inreg` ones when the SGPRs run out, take `v0` to `v30` and then 4-byte stack slots. A result
//! takes `v0` to `v31`; a larger one is written through a pointer that comes before the arguments.

use alloc::vec::Vec;
use core::ops::Range;

use amdgpu_regs::{Reg, reg};
use amdgpu_targets::Target;

use super::part::{Piece, dwords, split};
use super::{CallingConvention, FunctionError, Part};
use crate::{ArgumentInfo, DispatchMemory, Location, Needs, Param, Passing, Signature, Type};

const ARGUMENT_SGPRS: u32 = 30;
/// `v31` is kept for the work-item IDs, needed or not.
const ARGUMENT_VGPRS: u32 = 31;
const RESULT_VGPRS: u32 = 32;
const SLOT_BYTES: u32 = 4;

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
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias("LowerFormalArguments", "CCState"))]
pub struct FunctionLayout {
    target: Target,
    inputs: ArgumentInfo,
    parts: Vec<Part>,
    /// Each argument's share of `parts`.
    args: Vec<Range<usize>>,
    /// `None` if the result is returned in memory.
    returns: Option<Vec<Part>>,
    stack_bytes: u32,
}

impl FunctionLayout {
    /// Lays out a function that returns `returns`, or nothing for `None`.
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
        let returns = returns.map_or(Ok(Some(Vec::new())), |ty| result_parts(ty, target))?;
        let mut places = Places::new(target, needs);
        places.next_vgpr = returns.is_none().into();
        let args = signature
            .params()
            .iter()
            .map(|param| places.assign(param))
            .collect::<Result<_, _>>()?;
        let inputs = CallingConvention::new(target).inputs(needs);
        Ok(Self {
            target,
            inputs,
            parts: places.parts,
            args,
            returns,
            stack_bytes: places.stack_bytes,
        })
    }

    /// The target that it is for.
    #[inline]
    pub const fn target(&self) -> Target {
        self.target
    }

    /// Where its needed inputs are: see [`CallingConvention::inputs`].
    #[inline]
    pub const fn inputs(&self) -> &ArgumentInfo {
        &self.inputs
    }

    /// The parts of each argument. An empty aggregate has none, and a `byval` one has its stack slots.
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
}

/// The parts of a result, unless it is too large for registers.
fn result_parts(ty: &Type, target: Target) -> Result<Option<Vec<Part>>, FunctionError> {
    let pieces = split(ty, target)?;
    let fits = pieces.len() <= RESULT_VGPRS as usize;
    let parts = pieces
        .into_iter()
        .zip((0..RESULT_VGPRS).flat_map(Reg::vgpr))
        .map(|(piece, reg)| Part {
            location: reg.into(),
            piece,
        });
    Ok(fits.then(|| parts.collect()))
}

/// The places that are still free, and the parts that have one.
struct Places {
    target: Target,
    /// Bit `n` stands for `sN`.
    free_sgprs: u32,
    next_vgpr: u32,
    stack_bytes: u32,
    parts: Vec<Part>,
}

impl Places {
    fn new(target: Target, needs: Needs) -> Self {
        let mut free_sgprs = (1 << ARGUMENT_SGPRS) - 1;
        for (_, location) in CallingConvention::new(target).fixed_slots(needs).iter() {
            let sgprs = location.as_reg().filter(|reg| reg.is_scalar());
            free_sgprs &= !sgprs
                .and_then(|reg| Some(((1 << reg.dwords()) - 1) << reg.index()?))
                .unwrap_or(0);
        }
        Self {
            target,
            free_sgprs,
            next_vgpr: 0,
            stack_bytes: 0,
            parts: Vec::new(),
        }
    }

    fn assign(&mut self, param: &Param) -> Result<Range<usize>, FunctionError> {
        let (start, target) = (self.parts.len(), self.target);
        if param.passing() == Passing::ByVal {
            self.copy_to_stack(param)?;
        } else {
            for piece in split(param.ty(), target)? {
                self.place(piece, param.is_inreg())?;
            }
        }
        Ok(start..self.parts.len())
    }

    fn place(&mut self, piece: Piece, is_inreg: bool) -> Result<(), FunctionError> {
        let sgpr = if is_inreg { self.take_sgpr() } else { None };
        let location = match sgpr.or_else(|| self.take_vgpr()) {
            Some(reg) => Location::reg(reg),
            None => Location::stack(self.take_stack(SLOT_BYTES, SLOT_BYTES)?),
        };
        self.parts.push(Part { location, piece });
        Ok(())
    }

    /// Even an empty value takes a slot, so that it has an address of its own.
    fn copy_to_stack(&mut self, param: &Param) -> Result<(), FunctionError> {
        let size_bytes = param.value_type().size_bytes();
        let start = self.take_stack(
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

    fn take_sgpr(&mut self) -> Option<Reg> {
        let lowest = self.free_sgprs.trailing_zeros();
        self.free_sgprs &= self.free_sgprs.checked_sub(1)?;
        Reg::sgpr(lowest).ok()
    }

    fn take_vgpr(&mut self) -> Option<Reg> {
        let reg = Reg::vgpr(self.next_vgpr)
            .ok()
            .filter(|_| self.next_vgpr < ARGUMENT_VGPRS)?;
        self.next_vgpr += 1;
        Some(reg)
    }

    fn take_stack(&mut self, size_bytes: u32, align_bytes: u32) -> Result<u32, FunctionError> {
        let start = self.stack_bytes.next_multiple_of(align_bytes);
        self.stack_bytes = start + size_bytes;
        let (limit_bytes, target) = (
            DispatchMemory::max_scratch_bytes_per_lane(self.target),
            self.target,
        );
        if self.stack_bytes > limit_bytes {
            Err(FunctionError::StackTooLarge {
                limit_bytes,
                target,
            })
        } else {
            Ok(start)
        }
    }
}
