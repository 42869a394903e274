//! A tail call undoes the caller's frame and jumps, so the callee returns straight to the caller's caller.
//!
//! Nothing can be put right afterwards: the callee must keep what the caller promised to keep, leave
//! the result where the caller would, and find its stack arguments where the caller's were.

use amdgpu_regs::Reg;

use super::{Convention, FunctionLayout};

bitflags::bitflags! {
    /// What the two layouts do not show about one call.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct CallFacts: u8 {
        /// The lanes may disagree on the callee's address.
        const DIVERGENT_CALLEE = 1;
        /// The lanes may disagree on a value that is passed in an SGPR.
        const DIVERGENT_INREG = 1 << 1;
        /// Each argument in a callee-saved register is what the caller was given in that register.
        const FORWARDS_SAVED_ARGUMENTS = 1 << 2;
    }
}

/// Why a call cannot be a tail call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message names its fields")]
pub enum TailCallError {
    /// The two are for different processors, wave sizes or ways to reach scratch.
    #[error("the caller and the callee differ in their target or in how they reach scratch")]
    Mismatch,
    /// The callee is started by the hardware, or is cold.
    #[error("no tail call enters {callee}")]
    #[non_exhaustive]
    Callee { callee: Convention },
    /// The caller has no return address to hand on, or may not start a chain.
    #[error("{caller} cannot leave by a jump to {callee}")]
    #[non_exhaustive]
    Caller {
        caller: Convention,
        callee: Convention,
    },
    /// The call must be made once for each value that the lanes have.
    #[error("the callee's address or an `inreg` argument differs by lane, so the call is a loop")]
    Divergent,
    /// The variable arguments would not outlive the jump.
    #[error("variable arguments lie in the caller's frame")]
    Variadic,
    /// The callee's arguments might overwrite what one of them points at.
    #[error("the caller has a `byval` argument, which lies where the callee's arguments go")]
    ByVal,
    /// The caller would have to move or copy the result.
    #[error("the callee does not leave the caller's result in the caller's result registers")]
    Result,
    /// The conventions differ in what they keep.
    #[error("the caller must keep {reg}, which the callee may change")]
    #[non_exhaustive]
    Clobbers { reg: Reg },
    /// The caller's caller made room for too few.
    #[error(
        "the callee has {needed_bytes} bytes of stack arguments, and the caller only {room_bytes}"
    )]
    #[non_exhaustive]
    Stack { needed_bytes: u32, room_bytes: u32 },
    /// Nothing would restore the register.
    #[error("an argument goes in {reg}, which the caller must keep")]
    #[non_exhaustive]
    SavedArgument { reg: Reg },
}

impl FunctionLayout {
    /// Whether this function's last act may be a jump to `callee`, given no pointer into this function's frame.
    ///
    /// ```
    /// use amdgpu_abi::{CallFacts, FunctionLayout, Needs, Processor};
    ///
    /// let of = |text: &str| FunctionLayout::new(Processor::Gfx942.target(), &text.parse().unwrap(), None, Needs::all());
    /// assert_eq!(of("[40 x i32]")?.check_tail_call(&of("[33 x i32]")?, CallFacts::empty()), Ok(()));
    /// let why = of("i32")?.check_tail_call(&of("[33 x i32]")?, CallFacts::empty()).unwrap_err();
    /// assert_eq!(why.to_string(), "the callee has 8 bytes of stack arguments, and the caller only 0");
    /// # Ok::<(), amdgpu_abi::FunctionError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The first reason that it may not.
    #[doc(alias("isEligibleForTailCallOptimization", "mayTailCallThisCC"))]
    pub fn check_tail_call(&self, callee: &Self, facts: CallFacts) -> Result<(), TailCallError> {
        self.check_conventions(callee)?;
        if facts.intersects(CallFacts::DIVERGENT_CALLEE | CallFacts::DIVERGENT_INREG) {
            return Err(TailCallError::Divergent);
        }
        if callee.convention().kind().is_chain() {
            return Ok(());
        }
        self.check_values(callee)?;
        let kept = self.convention().callee_saved() - self.convention().reserved();
        if let Some(reg) = (kept - callee.convention().callee_saved()).iter().next() {
            return Err(TailCallError::Clobbers { reg });
        }
        let mut overwritten = kept & callee.argument_registers();
        if facts.contains(CallFacts::FORWARDS_SAVED_ARGUMENTS) {
            overwritten -= self.argument_registers();
        }
        let reg = overwritten.iter().next();
        reg.map_or(Ok(()), |reg| Err(TailCallError::SavedArgument { reg }))
    }

    fn check_conventions(&self, callee: &Self) -> Result<(), TailCallError> {
        if !self.convention().shares_stack_with(callee.convention()) {
            return Err(TailCallError::Mismatch);
        }
        let (caller, callee) = (self.convention().kind(), callee.convention().kind());
        let may_leave = match callee {
            _ if callee.is_chain() => caller.is_shader() && caller != Convention::Ps,
            Convention::C | Convention::Fast | Convention::Gfx => caller.is_callable(),
            _ => return Err(TailCallError::Callee { callee }),
        };
        may_leave
            .then_some(())
            .ok_or(TailCallError::Caller { caller, callee })
    }

    fn check_values(&self, callee: &Self) -> Result<(), TailCallError> {
        let (needed_bytes, room_bytes) = (callee.stack_bytes(), self.stack_bytes());
        let is_in_memory = self.return_pointer().or(callee.return_pointer()).is_some();
        // A result that the caller does not hand on must not land in a register that it keeps.
        let is_left_right = if self.returns().is_empty() {
            (callee.result_registers()).is_disjoint(&self.convention().callee_saved())
        } else {
            let mut both = self.returns().iter().zip(callee.returns());
            self.returns().len() == callee.returns().len()
                && both.all(|(promised, given)| given.serves_as(*promised))
        };
        if callee.variadic_pointer().is_some() {
            Err(TailCallError::Variadic)
        } else if self.has_by_val {
            Err(TailCallError::ByVal)
        } else if is_in_memory || !is_left_right {
            Err(TailCallError::Result)
        } else if needed_bytes > room_bytes {
            Err(TailCallError::Stack {
                needed_bytes,
                room_bytes,
            })
        } else {
            Ok(())
        }
    }
}
