//! The numbers that debug information gives registers, from `AMDGPUUsage`'s "DWARF Register Mapping".
//!
//! A vector register's size depends on the wave size, so it has a number for each. Tuples, halves
//! and TTMPs have none.

use amdgpu_targets::WaveSize;

use crate::{Bank, Reg, Special};

/// `count` registers of one width, from `first`, that take the numbers from `number`.
struct Block {
    number: u32,
    first: Reg,
    count: u32,
}

const fn numbered(number: u32, bank: Bank, index: u32, count: u32) -> Block {
    Block {
        number,
        first: Reg::tuple(bank, index, 1),
        count,
    }
}

const fn special(number: u32, special: Special) -> Block {
    Block {
        number,
        first: special.reg(),
        count: 1,
    }
}

/// One wave size's blocks. Where two have one number, the first is what the number gives back.
const fn blocks(wave_size: WaveSize) -> &'static [Block] {
    const LOW_SGPRS: Block = numbered(32, Bank::Sgpr, 0, 64);
    const HIGH_SGPRS: Block = numbered(1088, Bank::Sgpr, 64, 42);
    const EXEC_LO: Block = special(1, Special::ExecLo);
    const PC: Block = special(16, Special::Pc);
    const WAVE32: &[Block] = &[
        LOW_SGPRS,
        HIGH_SGPRS,
        numbered(1536, Bank::Vgpr, 0, 512),
        numbered(3584, Bank::Vgpr, 512, 512),
        numbered(2048, Bank::Agpr, 0, 256),
        PC,
        EXEC_LO,
        special(1, Special::Exec),
        special(512, Special::VccLo),
        special(512, Special::Vcc),
    ];
    const WAVE64: &[Block] = &[
        LOW_SGPRS,
        HIGH_SGPRS,
        numbered(2560, Bank::Vgpr, 0, 512),
        numbered(3072, Bank::Agpr, 0, 256),
        PC,
        EXEC_LO,
        special(17, Special::Exec),
        special(768, Special::Vcc),
    ];
    match wave_size {
        WaveSize::Wave32 => WAVE32,
        WaveSize::Wave64 => WAVE64,
    }
}

impl Reg {
    /// The register's number in debug information, if it has one.
    ///
    /// | Register | Wave32 | Wave64 |
    /// |---|---|---|
    /// | `exec_lo`, `exec` | 1, 1 | 1, 17 |
    /// | `pc` | 16 | 16 |
    /// | `vcc_lo`, `vcc` | 512, 512 | none, 768 |
    /// | `s0` to `s63`; `s64` to `s105` | from 32; from 1088 | the same |
    /// | `v0` to `v511` | from 1536 | from 2560 |
    /// | `v512` to `v1023` | from 3584 | none |
    /// | `a0` to `a255` | from 2048 | from 3072 |
    ///
    /// In wave32, 1 gives `exec_lo` back and 512 gives `vcc_lo`. Tuples, halves and TTMPs have no
    /// number.
    #[doc(alias = "getDwarfRegNum")]
    pub const fn dwarf_number(self, wave_size: WaveSize) -> Option<u32> {
        let mut blocks = blocks(wave_size);
        while let [block, rest @ ..] = blocks {
            let offset = self.start().wrapping_sub(block.first.start()) / 2;
            if offset < block.count && self.halves() == block.first.halves() {
                return Some(block.number + offset);
            }
            blocks = rest;
        }
        None
    }

    /// The register that has this number in debug information, if any has.
    #[doc(alias = "getLLVMRegNum")]
    pub const fn from_dwarf_number(number: u32, wave_size: WaveSize) -> Option<Self> {
        let mut blocks = blocks(wave_size);
        while let [block, rest @ ..] = blocks {
            let offset = number.wrapping_sub(block.number);
            if offset < block.count {
                return Some(Self::span(
                    block.first.start() + offset * 2,
                    block.first.halves(),
                ));
            }
            blocks = rest;
        }
        None
    }
}
