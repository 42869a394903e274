//! What an instruction reads and writes, and where that may lie.

use core::fmt;

use amdgpu_regs::{Bank, Reg, RegClass};

/// A virtual register, or consecutive dwords of one. It prints as `%v3[0:1]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tuple {
    /// The number of the virtual register.
    pub register: u32,
    /// SGPRs, VGPRs or AGPRs.
    pub bank: Bank,
    /// The dword of the register at which this starts.
    pub first: u16,
    /// Its length.
    pub dwords: u16,
}

impl Tuple {
    /// The first `dwords` of virtual register number `register`.
    pub const fn new(register: u32, bank: Bank, dwords: u16) -> Self {
        Self {
            register,
            bank,
            first: 0,
            dwords,
        }
    }

    /// The `dwords` that start `first` dwords into this.
    #[must_use]
    pub const fn part(self, first: u16, dwords: u16) -> Self {
        Self {
            first: self.first.saturating_add(first),
            dwords,
            ..self
        }
    }
}

impl fmt::Display for Tuple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = match self.bank {
            Bank::Sgpr => 's',
            Bank::Agpr => 'a',
            _ => 'v',
        };
        write!(f, "%{letter}{}[{}", self.register, self.first)?;
        if self.dwords > 1 {
            write!(f, ":{}", u32::from(self.first) + u32::from(self.dwords) - 1)?;
        }
        f.write_str("]")
    }
}

/// What an operand names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// Registers to be chosen.
    Virtual(Tuple),
    /// A register that is itself. Virtual ones may use it while it holds nothing that is needed.
    Named(Reg),
}

impl From<Tuple> for Value {
    fn from(tuple: Tuple) -> Self {
        Self::Virtual(tuple)
    }
}

impl From<Reg> for Value {
    fn from(reg: Reg) -> Self {
        Self::Named(reg)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Virtual(tuple) => tuple.fmt(f),
            Self::Named(reg) => reg.fmt(f),
        }
    }
}

/// What an instruction does to an operand. It reads all its operands before it writes any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Access {
    /// It reads it.
    Read,
    /// It reads and writes it, or writes only some bits or lanes that cannot be said otherwise.
    Modify,
    /// It writes it.
    Write,
}

/// The 16-bit halves of each dword that an operand reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Halves {
    /// Bits 0 to 15.
    Low = 1,
    /// Bits 16 to 31.
    High = 2,
    /// All 32 bits.
    Both = 3,
}

/// One register operand. Tuples are always aligned as the processor requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Operand {
    /// What it names.
    pub value: Value,
    /// What is done to it.
    pub access: Access,
    /// To which halves. A write keeps the other half.
    pub halves: Halves,
    /// Whether that is done in every lane, and not only in those that `exec` has on.
    pub ignores_exec: bool,
    /// Whether it is written before the sources are read, and so may overlap none of them.
    pub is_early: bool,
    /// A class that its register must be in. For a class of halves, the half must be.
    pub class: Option<RegClass>,
    /// Bit `n` is set if the number of its first register may be `n` modulo 8.
    pub starts: u8,
    /// The greatest number that its first register may have.
    pub highest: u16,
    /// The register that a virtual operand must be in at this instruction; copies bring it there
    /// and back. No named value that is still needed may be in that register.
    pub fixed: Option<Reg>,
    /// For how many of the following instructions of its block nothing else may be written to its
    /// registers: a load's result until its wait, or a source until the end of its clause.
    pub held_for: u32,
}

impl Operand {
    /// An operand with no constraint. A named half stands for those halves of its dword.
    #[inline]
    pub fn new(value: impl Into<Value>, access: Access) -> Self {
        let (value, halves) = match value.into() {
            Value::Named(reg) if reg.is_16_bit() && reg.is_hi16() => {
                (reg.whole().into(), Halves::High)
            }
            Value::Named(reg) if reg.is_16_bit() => (reg.whole().into(), Halves::Low),
            value => (value, Halves::Both),
        };
        Self {
            value,
            access,
            halves,
            ignores_exec: false,
            is_early: false,
            class: None,
            starts: u8::MAX,
            highest: u16::MAX,
            fixed: None,
            held_for: 0,
        }
    }

    /// A source.
    pub fn read(value: impl Into<Value>) -> Self {
        Self::new(value, Access::Read)
    }

    /// A result.
    pub fn write(value: impl Into<Value>) -> Self {
        Self::new(value, Access::Write)
    }

    /// A result whose old value is a source too.
    pub fn modify(value: impl Into<Value>) -> Self {
        Self::new(value, Access::Modify)
    }

    /// The same, for only these [`halves`](Self::halves).
    #[must_use]
    pub const fn of_halves(self, halves: Halves) -> Self {
        Self { halves, ..self }
    }

    /// The same, [in every lane](Self::ignores_exec).
    #[must_use]
    pub const fn in_all_lanes(mut self) -> Self {
        self.ignores_exec = true;
        self
    }

    /// The same, written [early](Self::is_early).
    #[must_use]
    pub const fn early(mut self) -> Self {
        self.is_early = true;
        self
    }

    /// The same, in this [`class`](Self::class).
    #[must_use]
    pub const fn in_class(mut self, class: RegClass) -> Self {
        self.class = Some(class);
        self
    }

    /// The same, [`fixed`](Self::fixed) to `reg`.
    #[must_use]
    pub const fn fixed_to(mut self, reg: Reg) -> Self {
        self.fixed = Some(reg);
        self
    }

    /// The same, [held for](Self::held_for) so many instructions.
    #[must_use]
    pub const fn held(mut self, instructions: u32) -> Self {
        self.held_for = instructions;
        self
    }
}
