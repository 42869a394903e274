//! A wave's registers, and the reading of operands.

use std::collections::HashMap;

use amdgpu_abi::WaveState;
use amdgpu_codec::{Inst, SourceModifiers};
use amdgpu_regs::{Reg, reg};

/// What a register holds before anything sets it.
const GARBAGE: u32 = 0xdead_beef;
const FLOAT_SIGN: u64 = 1 << 31;
/// From gfx10 on, only `s_setreg_b32` reaches it.
pub const FLAT_SCRATCH: Reg = reg!(flat_scratch);

/// A value of up to 64 bits for each lane.
pub type Lanes = [u64; 64];

pub struct Wave {
    pub pc: u64,
    pub scc: bool,
    pub lanes: u32,
    /// Where its workgroup's LDS is.
    pub lds: u64,
    /// A scalar register has the same in each lane.
    dwords: HashMap<Reg, [u32; 64]>,
}

impl Wave {
    pub fn new(state: &WaveState, lanes: u32, pc: u64, lds: u64) -> Self {
        let mut wave = Self {
            pc,
            scc: false,
            lanes,
            lds,
            dwords: HashMap::new(),
        };
        state
            .scalars()
            .for_each(|(reg, value)| wave.set(reg, value.into()));
        for lane in 0..lanes {
            state
                .vectors(lane)
                .for_each(|(reg, value)| wave.dword(reg, 0)[lane as usize] = value);
        }
        wave.set(reg!(exec), state.exec());
        wave
    }

    /// The lanes that `exec` has on.
    pub fn active_lanes(&mut self) -> Vec<usize> {
        let exec = self.get(reg!(exec))[0];
        (0..self.lanes as usize)
            .filter(|lane| exec >> lane & 1 == 1)
            .collect()
    }

    pub fn dword(&mut self, reg: Reg, index: u32) -> &mut [u32; 64] {
        (self.dwords.entry(reg.subreg(index, 1).unwrap_or(reg))).or_insert([GARBAGE; 64])
    }

    /// The first two dwords of a register.
    pub fn get(&mut self, reg: Reg) -> Lanes {
        let low = *self.dword(reg, 0);
        let high = if reg.dwords() > 1 {
            *self.dword(reg, 1)
        } else {
            [0; 64]
        };
        std::array::from_fn(|lane| u64::from(high[lane]) << 32 | u64::from(low[lane]))
    }

    /// Sets a scalar register of one or two dwords, to as much of `value` as it holds.
    pub fn set(&mut self, reg: Reg, value: u64) {
        (0..reg.dwords())
            .for_each(|index| self.dword(reg, index).fill((value >> (32 * index)) as u32));
    }

    /// The same for these lanes of a vector register.
    pub fn set_lanes(&mut self, reg: Reg, lanes: &[usize], values: &Lanes) {
        for index in 0..reg.dwords() {
            let dword = self.dword(reg, index);
            lanes
                .iter()
                .for_each(|&lane| dword[lane] = (values[lane] >> (32 * index)) as u32);
        }
    }

    /// The bits of the source with this name. One that is `off`, `null` or absent gives 0.
    pub fn read(&mut self, inst: &Inst, name: &str) -> Lanes {
        let Some((index, operand)) = inst
            .opcode()
            .signature()
            .position(name)
            .zip(inst.operand(name))
        else {
            return [0; 64];
        };
        let values = match operand.reg() {
            Some(reg) if reg != reg!(null) => self.get(reg),
            _ => [inst.constant_bits(index).unwrap_or(0); 64],
        };
        let [cleared, flipped] = [SourceModifiers::ABS, SourceModifiers::NEG]
            .map(|it| FLOAT_SIGN * u64::from(operand.modifiers().contains(it)));
        values.map(|value| value & !cleared ^ flipped)
    }
}

pub fn register(inst: &Inst, name: &str) -> Option<Reg> {
    inst.operand(name)?.reg()
}
