//! The record of where each input is, and the fixed places that functions expect them in.

use core::fmt;

use amdgpu_regs::{Bank, RegClass, reg};

use super::{Input, InputError, Location, LowLevelType};

/// A slot for each [`Input`], empty or holding its [`Location`].
///
/// ```
/// use amdgpu_abi::{ArgumentInfo, Input};
///
/// let y = ArgumentInfo::FIXED_FUNCTION.lookup(Input::WorkitemIdY).unwrap();
/// assert_eq!(y.location().to_string(), "v31[19:10]");
/// assert_eq!(y.class().name(), "VGPR_32");
/// assert_eq!(y.low_level_type().to_string(), "s32");
/// ```
///
/// [`mir`](Self::mir) writes an `argumentInfo` block as LLVM does, without the inputs in trap
/// temporaries. `from_mir` reads a block, and `MirFunction::read_all` a file. Both give only the
/// slots that the text fills. Unlike LLVM they refuse YAML aliases, a mask that is not one run of
/// bits, and a pointer outside the numbered SGPRs.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[doc(alias = "AMDGPUFunctionArgInfo")]
pub struct ArgumentInfo {
    slots: [Option<Location>; Input::ALL.len()],
}

impl ArgumentInfo {
    /// No inputs.
    pub const EMPTY: Self = Self {
        slots: [None; Input::ALL.len()],
    };

    /// Where a caller puts the inputs of a function that it knows nothing about.
    #[doc(alias("FixedABIFunctionInfo", "fixedABILayout"))]
    pub const FIXED_FUNCTION: Self = {
        let ids = Location::reg(reg!(v[31]));
        let mut info = Self::EMPTY;
        info.place(Input::PrivateSegmentBuffer, Location::reg(reg!(s[0:3])));
        info.place(Input::DispatchPtr, Location::reg(reg!(s[4:5])));
        info.place(Input::QueuePtr, Location::reg(reg!(s[6:7])));
        info.place(Input::ImplicitArgPtr, Location::reg(reg!(s[8:9])));
        info.place(Input::DispatchId, Location::reg(reg!(s[10:11])));
        info.place(Input::WorkgroupIdX, Location::reg(reg!(s[12])));
        info.place(Input::WorkgroupIdY, Location::reg(reg!(s[13])));
        info.place(Input::WorkgroupIdZ, Location::reg(reg!(s[14])));
        info.place(Input::LdsKernelId, Location::reg(reg!(s[15])));
        info.place(Input::WorkitemIdX, ids.field(0, 10));
        info.place(Input::WorkitemIdY, ids.field(10, 10));
        info.place(Input::WorkitemIdZ, ids.field(20, 10));
        info
    };

    /// Where `input` is, if it is given.
    #[doc(alias = "getPreloadedReg")]
    #[inline]
    pub const fn get(&self, input: Input) -> Option<Location> {
        self.slots[input as usize]
    }

    /// Where `input` is, with its register class and type.
    #[doc(alias = "getPreloadedValue")]
    #[inline]
    pub const fn lookup(&self, input: Input) -> Option<InputValue> {
        match self.get(input) {
            Some(location) => Some(InputValue { input, location }),
            None => None,
        }
    }

    /// The inputs that are given, in the order of [`Input::ALL`].
    pub fn iter(&self) -> impl Iterator<Item = (Input, Location)> + Clone {
        Input::ALL
            .iter()
            .filter_map(|&input| Some((input, self.get(input)?)))
    }

    /// Puts `input` at `location`, whatever else is there.
    ///
    /// # Errors
    ///
    /// The register is not of the input's class, an input wider than a dword has a mask, or the
    /// first preloaded register is put on the stack.
    pub const fn set(&mut self, input: Input, location: Location) -> Result<(), InputError> {
        let value = InputValue { input, location };
        match (location.as_reg(), location.mask()) {
            (Some(reg), _) if !value.class().contains(reg) => {
                Err(InputError::WrongClass { input, reg })
            }
            (None, _) if matches!(input, Input::FirstKernargPreloadReg) => {
                Err(InputError::OnStack { input })
            }
            (_, Some(mask)) if input.dwords() > 1 => Err(InputError::MaskedWidth {
                mask,
                bits: input.dwords() * 32,
            }),
            _ => {
                self.place(input, location);
                Ok(())
            }
        }
    }

    /// [`set`](Self::set), for a location that is known to suit the input.
    #[inline]
    pub(crate) const fn place(&mut self, input: Input, location: Location) {
        self.slots[input as usize] = Some(location);
    }

    /// Empties the slot of `input`, and returns what it held.
    pub const fn remove(&mut self, input: Input) -> Option<Location> {
        self.slots[input as usize].take()
    }

    /// This record with the slots that `partial` fills replaced. The others stay, even if they overlap.
    #[must_use]
    pub fn overlaid(mut self, partial: &Self) -> Self {
        for (input, location) in partial.iter() {
            self.place(input, location);
        }
        self
    }
}

impl fmt::Debug for ArgumentInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

/// What a compiler needs in order to read an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InputValue {
    input: Input,
    location: Location,
}

impl InputValue {
    /// Where it is.
    #[inline]
    pub const fn location(self) -> Location {
        self.location
    }

    /// The class of its register, or of one to load it into.
    #[inline]
    pub const fn class(self) -> RegClass {
        let is_workgroup_id = matches!(
            self.input,
            Input::WorkgroupIdX | Input::WorkgroupIdY | Input::WorkgroupIdZ
        );
        match self.location.as_reg() {
            Some(reg) if is_workgroup_id && matches!(reg.bank(), Bank::Ttmp) => RegClass::Ttmp32,
            _ => self.input.class(),
        }
    }

    /// The type of its value.
    #[inline]
    pub const fn low_level_type(self) -> LowLevelType {
        self.input.low_level_type()
    }
}
