//! The registers that an instruction reads and writes.
//!
//! They are its register operands, the old value of each result that is tied to a source, and the
//! implicit registers of its opcode. A write under a partial `exec` also keeps the other lanes;
//! that depends on the running wave, and is not marked here.

mod gather;

use core::fmt;

use amdgpu_regs::{Reg, Special};
use amdgpu_targets::WaveSize;

use crate::table::opcode::Implicit;

/// An image with twelve addresses has this many operands.
const MOST_OPERANDS: usize = 16;

/// In the order of the bits of [`Implicit`].
const IMPLICIT: [Special; 8] = [
    Special::Scc,
    Special::Vcc,
    Special::Exec,
    Special::M0,
    Special::Mode,
    Special::FlatScratch,
    Special::AsyncCount,
    Special::TensorCount,
];

bitflags::bitflags! {
    /// Why the registers that run may be other than those that an instruction names.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Uncertainty: u8 {
        /// `m0` is added to a register's number, as in `v_movrels_b32`.
        const RELATIVE = 1;
        /// `m0` is added to the numbers of its VGPRs if `s_set_gpr_idx_on` is in force.
        const GPR_INDEX_MODE = 1 << 1;
        /// The last `s_set_vgpr_msb` gives bits 8 and 9 of the numbers of its VGPRs.
        const HIGH_VGPR_BITS = 1 << 2;
    }
}

/// One register that an instruction reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    reg: Reg,
    operand: Option<u8>,
    is_partial: bool,
}

impl Access {
    /// The register. An implicit `vcc` is `vcc_lo` in wave32; an implicit `exec` is always `exec`.
    #[inline]
    pub const fn reg(self) -> Reg {
        self.reg
    }

    /// The place of the operand that names it, or `None` if it is implicit. The operands of the
    /// second half of a dual-issue instruction follow those of the first.
    #[inline]
    pub fn operand(self) -> Option<usize> {
        self.operand.map(usize::from)
    }

    /// Of a write: some bits or lanes of the whole register may stay as they were. Of a read: the
    /// old value is read only to keep those.
    #[inline]
    pub const fn is_partial(self) -> bool {
        self.is_partial
    }
}

/// How an operand is read, or written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    None,
    Whole,
    Partial,
}

impl Use {
    #[inline]
    const fn of(is_partial: bool) -> Self {
        if is_partial {
            Self::Partial
        } else {
            Self::Whole
        }
    }
}

#[derive(Clone, Copy)]
struct Entry {
    reg: Option<Reg>,
    operand: u8,
    read: Use,
    write: Use,
}

/// All that one instruction reads and writes, in registers.
///
/// ```
/// use amdgpu_operands::{Processor, Statement, instruction, reg};
///
/// let operands = [reg!(s[4]).into(), 7.into()];
/// let add = Statement::new(instruction!(s_addk_i32), &operands);
/// let effects = add.check(Processor::Gfx942.target()).effects().unwrap();
/// assert!(effects.reads().map(|read| read.reg()).eq([reg!(s[4])]));
/// assert!(effects.writes().map(|write| write.reg()).eq([reg!(s[4]), reg!($scc)]));
/// ```
#[derive(Clone, Copy)]
pub struct Effects {
    entries: [Entry; MOST_OPERANDS],
    len: u8,
    operands: u8,
    reads: Implicit,
    writes: Implicit,
    wave_size: WaveSize,
    uncertainty: Uncertainty,
}

impl Effects {
    /// The registers that it reads: those of its operands in order, and then the implicit ones.
    /// `null` is none, and a value such as `src_scc` is the register behind it.
    #[doc(alias = "implicit_uses")]
    #[inline]
    pub fn reads(&self) -> impl Iterator<Item = Access> + Clone {
        self.accesses(|entry| entry.read, self.reads)
    }

    /// The registers that it writes, in the same order.
    #[doc(alias = "implicit_defs")]
    #[inline]
    pub fn writes(&self) -> impl Iterator<Item = Access> + Clone {
        self.accesses(|entry| entry.write, self.writes)
    }

    /// What cannot be known from the instruction alone.
    #[inline]
    pub const fn uncertainty(&self) -> Uncertainty {
        self.uncertainty
    }

    /// Whether `m0` is always added to a register's number.
    #[inline]
    pub const fn is_indexed(&self) -> bool {
        self.uncertainty.contains(Uncertainty::RELATIVE)
    }

    #[inline]
    fn accesses(
        &self,
        used: impl Fn(&Entry) -> Use + Clone,
        implicit: Implicit,
    ) -> impl Iterator<Item = Access> + Clone {
        let named = self.entries[..usize::from(self.len)]
            .iter()
            .filter_map(move |entry| {
                Some(Access {
                    reg: entry.reg.filter(|_| used(entry) != Use::None)?,
                    operand: Some(entry.operand),
                    is_partial: used(entry) == Use::Partial,
                })
            });
        let mut bits = implicit.bits();
        named.chain(core::iter::from_fn(move || {
            let special = *IMPLICIT.get(bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            let reg = if special == Special::Vcc {
                Reg::vcc(self.wave_size)
            } else {
                special.reg()
            };
            Some(Access {
                reg,
                operand: None,
                is_partial: false,
            })
        }))
    }
}

impl fmt::Debug for Effects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("reads ")?;
        f.debug_list()
            .entries(self.reads().map(Access::reg))
            .finish()?;
        f.write_str(", writes ")?;
        f.debug_list()
            .entries(self.writes().map(Access::reg))
            .finish()
    }
}
