//! Registers whose numbers are yet to be chosen.

use core::fmt;

use amdgpu_regs::Bank;

/// One half of a 32-bit register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    /// Bits 0 to 15.
    Low,
    /// Bits 16 to 31.
    High,
}

/// A virtual tuple of one [`Body`](crate::Body), or a part of one. It prints as `%v3[0:1]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Virtual {
    index: u32,
    bank: Bank,
    first: u8,
    dwords: u8,
    half: Option<Half>,
}

impl Virtual {
    pub(crate) const fn whole(index: u32, bank: Bank, dwords: u8) -> Self {
        Self {
            index,
            bank,
            first: 0,
            dwords,
            half: None,
        }
    }

    /// How many tuples its body made before its own.
    pub const fn index(self) -> usize {
        self.index as usize
    }

    /// SGPRs, VGPRs or AGPRs.
    pub const fn bank(self) -> Bank {
        self.bank
    }

    /// The dword of its tuple at which it starts.
    pub const fn first(self) -> u32 {
        self.first as u32
    }

    /// Its length. A half counts as 1.
    pub const fn dwords(self) -> u32 {
        self.dwords as u32
    }

    /// Which half it is, if it has 16 bits.
    pub const fn half(self) -> Option<Half> {
        self.half
    }

    /// Its `dwords` from dword `first` on. `None` if it has no such part.
    pub const fn subreg(self, first: u32, dwords: u32) -> Option<Self> {
        if self.half.is_some() || dwords == 0 || first.saturating_add(dwords) > self.dwords() {
            return None;
        }
        Some(Self {
            first: self.first + first as u8,
            dwords: dwords as u8,
            ..self
        })
    }

    /// One of its halves. `None` unless it is a single whole register.
    pub const fn with_half(self, half: Half) -> Option<Self> {
        if self.half.is_some() || self.dwords != 1 {
            return None;
        }
        Some(Self {
            half: Some(half),
            ..self
        })
    }
}

impl fmt::Display for Virtual {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = match self.bank {
            Bank::Sgpr => 's',
            Bank::Agpr => 'a',
            _ => 'v',
        };
        write!(f, "%{letter}{}[{}", self.index, self.first)?;
        if self.dwords > 1 {
            write!(f, ":{}", self.first() + self.dwords() - 1)?;
        }
        f.write_str(match self.half {
            None => "]",
            Some(Half::Low) => "].l",
            Some(Half::High) => "].h",
        })
    }
}

/// An operand that is virtual. The instruction holds a stand-in of the same bank and width there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VirtualOperand {
    /// Its place among [`Inst::operands`](crate::Inst::operands).
    pub position: u8,
    /// What really stands there.
    pub reg: Virtual,
}
