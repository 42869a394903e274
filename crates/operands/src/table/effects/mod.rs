//! The registers that an instruction reads and writes.
//!
//! They are its register operands, the old value of each result that is tied to a source, and the
//! implicit registers of its opcode. A write under a partial `exec` also keeps the other lanes;
//! that depends on the running wave, and is not marked here.

mod gather;
mod textures;

use core::fmt;
use core::num::{NonZeroU16, NonZeroU32};

use amdgpu_regs::{Bank, Reg, Special};
use amdgpu_targets::WaveSize;

/// An image with twelve addresses has 15 operands. The last place is [`STATUS`].
const PLACES: usize = 16;
/// The place of the status that `tfe` makes a store write. It is the last dword of operand 0.
const STATUS: usize = PLACES - 1;

/// For wave32 and wave64, in the order of the bits of `Implicit`.
static IMPLICIT: [[Option<Reg>; PLACES]; 2] =
    [implicit(WaveSize::Wave32), implicit(WaveSize::Wave64)];

const fn implicit(wave_size: WaveSize) -> [Option<Reg>; PLACES] {
    let mut all = [None; PLACES];
    all[0] = Some(Special::Scc.reg());
    all[1] = Some(Reg::vcc(wave_size));
    all[2] = Some(Special::Exec.reg());
    all[3] = Some(Special::M0.reg());
    all[4] = Some(Special::Mode.reg());
    all[5] = Some(Special::FlatScratch.reg());
    all[6] = Some(Special::AsyncCount.reg());
    all[7] = Some(Special::TensorCount.reg());
    all
}

bitflags::bitflags! {
    /// Why the registers that run may be other than those that an instruction names.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Uncertainty: u8 {
        /// `m0` is added to a register's number, as in `v_movrels_b32`. [`Access::is_indexed`]
        /// says to which.
        const RELATIVE = 1;
        /// `m0` is added to the numbers of its VGPRs if `s_set_gpr_idx_on` is in force.
        const GPR_INDEX_MODE = 1 << 1;
        /// The last `s_set_vgpr_msb` gives bits 8 and 9 of the numbers of its VGPRs.
        const HIGH_VGPR_BITS = 1 << 2;
        /// Before gfx10 an image's resource says how long its address is. The least is listed,
        /// and [`Effects::widest_address`] is the most.
        const IMAGE_ADDRESS = 1 << 3;
        /// A fork may write, and a join may read, four SGPRs that the branch stack's pointer picks.
        const BRANCH_STACK = 1 << 4;
    }
}

/// One register that an instruction reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    reg: Reg,
    operand: Option<u8>,
    is_partial: bool,
    is_indexed: bool,
}

impl Access {
    /// The register. An implicit `vcc` is `vcc_lo` in wave32; an implicit `exec` is always `exec`.
    ///
    /// An image's address or result may be wider here than assembly writes it.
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

    /// Whether `m0` is added to its number: the source of `v_movrels_b32`, and the result but not
    /// the source of `v_movreld_b32`.
    #[inline]
    pub const fn is_indexed(self) -> bool {
        self.is_indexed
    }
}

/// The places that are read, or those that are written: a bit for each operand, and from bit
/// [`PLACES`] on for each implicit register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Places {
    all: u32,
    partial: u32,
}

impl Places {
    #[inline]
    fn add(&mut self, place: usize, is_partial: bool) {
        self.all |= 1 << place;
        self.partial |= u32::from(is_partial) << place;
    }

    #[inline]
    fn remove(&mut self, place: usize) {
        self.all &= !(1 << place);
        self.partial &= !(1 << place);
    }
}

/// What an instruction does with each operand, whichever registers stand there. A decoder keeps
/// this for each opcode, from [`Effects::uses`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Uses {
    reads: Places,
    writes: Places,
    indexed: u16,
    operands: u8,
    widest_address_dwords: u8,
    wave_size: WaveSize,
    uncertainty: Uncertainty,
    /// What holds besides, if it names a VGPR.
    vgpr_uncertainty: Uncertainty,
}

impl Uses {
    /// The effects with these registers in the first operands, as [`Effects::register_behind`]
    /// gives them. An operand that is left out is no register.
    #[inline(always)]
    pub fn of_registers<const N: usize>(mut self, first: [Option<Reg>; N]) -> Effects {
        let (mut registers, mut present) = ([None; PLACES], u32::MAX << PLACES);
        for (place, reg) in first.into_iter().enumerate().take(PLACES) {
            registers[place] = reg;
            present |= u32::from(reg.is_some()) << place;
        }
        self.reads.all &= present;
        self.writes.all &= present;
        Effects {
            registers,
            uses: self,
        }
    }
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
///
/// - A result that is tied to a source is both read and written, as in `v_fmac_f32`, `v_swap_b32`
///   and a buffer atomic that returns. So is one that the hardware adds to or merges with
///   although LLVM has no tie, as in `v_pk_fmac_f16` and a `d16` load. An image atomic writes its
///   data only when it is asked for the old value.
/// - The implicit registers are LLVM's: `scc`, `vcc` (`vcc_lo` in wave32), `exec`, `m0`, the mode
///   and `flat_scratch`. As in LLVM, DS instructions read `m0` up to gfx9, although gfx9 needs it
///   only for GDS. We add a few that it does not list, such as `exec` in a fork or join.
/// - `tfe`, and `lwe` on a sampler, write a status to the VGPR after the data, even in a store.
/// - A write `is_partial` if it may keep some bits or lanes: a 16-bit result (on gfx9, only of an
///   opcode that takes `op_sel`), a `d16` load of an odd number of halves, a load with a status,
///   `global_load_block`, `v_writelane_b32`, `s_cmov_b32`, SDWA with `UNUSED_PRESERVE`, and DPP
///   unless it writes every lane. A read that only serves to keep those is partial too. A write
///   under a partial `exec` is not marked.
#[derive(Clone, Copy)]
pub struct Effects {
    registers: [Option<Reg>; PLACES],
    uses: Uses,
}

impl Effects {
    /// The registers that it reads: those of its operands in order, and then the implicit ones.
    /// `null` is none, and a value such as `src_scc` is the register behind it.
    #[doc(alias = "implicit_uses")]
    #[inline]
    pub fn reads(&self) -> impl Iterator<Item = Access> + Clone {
        self.accesses(self.uses.reads)
    }

    /// The registers that it writes, in the same order.
    #[doc(alias = "implicit_defs")]
    #[inline]
    pub fn writes(&self) -> impl Iterator<Item = Access> + Clone {
        self.accesses(self.uses.writes)
    }

    /// What cannot be known from the instruction alone.
    #[inline]
    pub const fn uncertainty(&self) -> Uncertainty {
        let mut place = 0;
        while place < self.uses.operands as usize && !self.uses.vgpr_uncertainty.is_empty() {
            if matches!(self.registers[place], Some(reg) if matches!(reg.bank(), Bank::Vgpr)) {
                return self.uses.uncertainty.union(self.uses.vgpr_uncertainty);
            }
            place += 1;
        }
        self.uses.uncertainty
    }

    /// Whether `m0` is always added to a register's number.
    #[inline]
    pub const fn is_indexed(&self) -> bool {
        self.uses.uncertainty.contains(Uncertainty::RELATIVE)
    }

    /// All the VGPRs that an image's address may take, where [the instruction does not
    /// say](Uncertainty::IMAGE_ADDRESS).
    pub fn widest_address(&self) -> Option<Reg> {
        let dwords = Some(self.uses.widest_address_dwords).filter(|&dwords| dwords != 0)?;
        textures::resized(self.registers[textures::ADDRESS]?, dwords.into())
    }

    #[inline(always)]
    fn accesses(&self, places: Places) -> Accesses<'_> {
        Accesses {
            effects: self,
            places,
        }
    }
}

#[derive(Clone)]
struct Accesses<'a> {
    effects: &'a Effects,
    places: Places,
}

impl Iterator for Accesses<'_> {
    type Item = Access;

    #[inline(always)]
    fn next(&mut self) -> Option<Access> {
        let (Effects { registers, uses }, all) = (self.effects, self.places.all);
        let place = NonZeroU32::new(all)?.trailing_zeros() as usize;
        self.places.all &= all - 1;
        let implicit = &IMPLICIT[usize::from(uses.wave_size == WaveSize::Wave64)];
        let is_named = place < PLACES;
        Some(Access {
            reg: if is_named { registers } else { implicit }[place % PLACES]?,
            operand: is_named.then_some(if place == STATUS { 0 } else { place as u8 }),
            is_partial: self.places.partial >> place & 1 == 1,
            is_indexed: u32::from(uses.indexed) >> place & 1 == 1,
        })
    }

    /// Nearly all accesses are whole and to the register that they name, which needs no test for each.
    #[inline(always)]
    fn fold<B, F: FnMut(B, Access) -> B>(mut self, mut all: B, mut add: F) -> B {
        let (Effects { registers, uses }, places) = (self.effects, self.places);
        if places.partial | u32::from(uses.indexed) | places.all & 1 << STATUS != 0 {
            for access in self.by_ref() {
                all = add(all, access);
            }
            return all;
        }
        let plain = |reg, operand| Access {
            reg,
            operand,
            is_partial: false,
            is_indexed: false,
        };
        for place in set_bits(places.all as u16) {
            if let Some(reg) = registers[place] {
                all = add(all, plain(reg, Some(place as u8)));
            }
        }
        let implicit = &IMPLICIT[usize::from(uses.wave_size == WaveSize::Wave64)];
        for place in set_bits((places.all >> PLACES) as u16) {
            if let Some(reg) = implicit[place] {
                all = add(all, plain(reg, None));
            }
        }
        all
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.places.all.count_ones() as usize;
        (len, Some(len))
    }
}

#[inline(always)]
fn set_bits(mut bits: u16) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = NonZeroU16::new(bits)?.trailing_zeros() as usize;
        bits &= bits - 1;
        Some(lowest)
    })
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
