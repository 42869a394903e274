//! Before a call, each input that the callee needs is moved to its place in the fixed ABI.
//!
//! A function has them there already. A kernel has them where the hardware put them, makes the
//! implicit argument pointer from its kernarg pointer, and knows its own LDS kernel ID.

use amdgpu_operands::{Constant, InlineConstant, ValueType};
use amdgpu_regs::{Bank, Reg};
use amdgpu_targets::Target;

use super::CallingConvention;
use crate::{ArgumentInfo, EntryLayout, Input, Location, Needs};

/// What the code that makes a call has to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Caller {
    target: Target,
    inputs: ArgumentInfo,
    hidden_offset_bytes: Option<u32>,
    lds_kernel_id: Option<u32>,
}

impl Caller {
    /// A function whose inputs are at `inputs`.
    pub const fn function(target: Target, inputs: &ArgumentInfo) -> Self {
        Self {
            target,
            inputs: *inputs,
            hidden_offset_bytes: None,
            lds_kernel_id: None,
        }
    }

    /// A kernel whose hidden arguments, if it has any, start at `hidden_offset_bytes`.
    pub const fn kernel(entry: &EntryLayout, hidden_offset_bytes: Option<u32>) -> Self {
        Self {
            hidden_offset_bytes,
            ..Self::function(entry.target(), entry.inputs())
        }
    }

    /// Gives a kernel its row in the table of LDS variables. A function that was given one passes that on.
    #[doc(alias = "llvm.amdgcn.lds.kernel.id")]
    #[must_use]
    pub const fn with_lds_kernel_id(self, id: u32) -> Self {
        Self {
            lds_kernel_id: Some(id),
            ..self
        }
    }

    fn transfer(&self, input: Input, destination: Location) -> Transfer {
        let is_in_ttmp = destination
            .as_reg()
            .is_some_and(|reg| reg.bank() == Bank::Ttmp);
        match (self.inputs.get(input), input) {
            (Some(_), _) if is_in_ttmp => Transfer::Stays,
            (Some(from), _) if destination.mask().is_some() && !self.has_packed_ids() => {
                Transfer::Pack {
                    from,
                    shift_bits: destination.shift(),
                }
            }
            (Some(from), _) if destination.mask().is_some() => Transfer::Copy(from.whole()),
            (Some(from), _) => Transfer::Copy(from),
            (None, Input::ImplicitArgPtr) => {
                self.implicit_arg_ptr().unwrap_or(Transfer::Unavailable)
            }
            (None, Input::LdsKernelId) => self
                .lds_kernel_id
                .map_or(Transfer::Unavailable, |id| self.constant(id)),
            (None, _) => Transfer::Unavailable,
        }
    }

    /// Whether its work-item IDs already share one dword as a callee wants them.
    fn has_packed_ids(&self) -> bool {
        let given = Input::WORKITEM_IDS
            .into_iter()
            .filter_map(|input| Some((input, self.inputs.get(input)?)));
        let dword = given.clone().next().map(|(_, location)| location.whole());
        given.into_iter().all(|(input, location)| {
            let wanted = ArgumentInfo::FIXED_FUNCTION
                .get(input)
                .and_then(Location::mask);
            Some(location.whole()) == dword && location.mask() == wanted
        })
    }

    fn implicit_arg_ptr(&self) -> Option<Transfer> {
        let kernarg_ptr = self.inputs.get(Input::KernargSegmentPtr)?.as_reg()?;
        Some(Transfer::KernargOffset {
            kernarg_ptr,
            offset_bytes: self.hidden_offset_bytes?,
        })
    }

    fn constant(&self, value: u32) -> Transfer {
        let inline = InlineConstant::encode(value.into(), ValueType::I32, self.target);
        Transfer::Constant(inline.map_or(Constant::Literal32(value), Constant::Inline))
    }
}

#[cfg(feature = "alloc")]
impl From<&crate::KernelLayout> for Caller {
    fn from(layout: &crate::KernelLayout) -> Self {
        Self::kernel(layout.entry(), layout.hidden_offset_bytes())
    }
}

#[cfg(feature = "alloc")]
impl From<&super::FunctionLayout> for Caller {
    fn from(layout: &super::FunctionLayout) -> Self {
        Self::function(layout.target(), layout.inputs())
    }
}

/// How one input reaches a callee.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transfer {
    /// Copy this value. Packed work-item IDs each name the same whole register: copy it once.
    Copy(Location),
    /// Add an offset to the kernarg pointer.
    KernargOffset {
        /// The caller's kernarg segment pointer.
        kernarg_ptr: Reg,
        /// Where its hidden arguments start.
        offset_bytes: u32,
    },
    /// Move this 32-bit constant.
    Constant(Constant),
    /// [Extract](Location::extract) a work-item ID, shift it left, and OR it with the others that are packed.
    Pack {
        /// Where the caller has the ID.
        from: Location,
        /// The lowest bit of its field.
        shift_bits: u32,
    },
    /// Do nothing: it is in a trap temporary, which the callee reads as the caller does.
    Stays,
    /// The callee may read it, but the caller was not given it, so its value is undefined.
    Unavailable,
}

/// One input that a callee needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallStep {
    input: Input,
    destination: Location,
    transfer: Transfer,
}

impl CallStep {
    /// Which input it is.
    #[inline]
    pub const fn input(self) -> Input {
        self.input
    }

    /// Where the callee reads it.
    #[inline]
    pub const fn destination(self) -> Location {
        self.destination
    }

    /// How it gets there.
    #[inline]
    pub const fn transfer(self) -> Transfer {
        self.transfer
    }
}

/// How each input that a callee needs gets there.
///
/// The steps are one parallel move: a source may be another step's destination. A kernel passes
/// the private segment buffer as its prologue leaves it, with the wave's offset added.
///
/// ```
/// use amdgpu_abi::{CallPlan, Caller, Input, KernelLayout, KernelOptions, Needs, Processor, Transfer};
///
/// let kernel = KernelLayout::new(Processor::Gfx942.target(), &"ptr, i32".parse()?, KernelOptions::new())?;
/// let plan = CallPlan::new(Caller::from(&kernel), Needs::IMPLICITARG_PTR);
/// let kernarg_ptr = "s[4:5]".parse()?;
/// assert_eq!(plan.transfer(Input::ImplicitArgPtr), Some(Transfer::KernargOffset { kernarg_ptr, offset_bytes: 16 }));
/// assert_eq!(plan.transfer(Input::DispatchPtr), None);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "passSpecialInputs")]
pub struct CallPlan {
    caller: Caller,
    destinations: ArgumentInfo,
}

impl CallPlan {
    /// Plans a call to a C function with these needs, which reaches scratch in the default way.
    pub fn new(caller: Caller, callee_needs: Needs) -> Self {
        Self {
            caller,
            destinations: CallingConvention::new(caller.target).inputs(callee_needs),
        }
    }

    /// Plans a call to a function of any convention, from the inputs that its layout has.
    pub const fn to_inputs(caller: Caller, callee_inputs: &ArgumentInfo) -> Self {
        Self {
            caller,
            destinations: *callee_inputs,
        }
    }

    /// The inputs that the callee may read and the caller was not given. A sound call has none.
    pub fn missing(&self) -> impl Iterator<Item = Input> + Clone {
        self.steps()
            .filter(|step| step.transfer == Transfer::Unavailable)
            .map(CallStep::input)
    }

    /// How `input` gets there. `None` if it is not passed, because the callee does not need it.
    pub fn transfer(&self, input: Input) -> Option<Transfer> {
        Some(self.caller.transfer(input, self.destinations.get(input)?))
    }

    /// A step for each input that the callee has.
    pub fn steps(&self) -> impl Iterator<Item = CallStep> + Clone {
        let step = |(input, destination)| CallStep {
            input,
            destination,
            transfer: self.caller.transfer(input, destination),
        };
        self.destinations.iter().map(step)
    }
}
