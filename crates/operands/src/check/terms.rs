//! The terms in which a check is reported: its verdict, the rules, and the places in a statement.

/// What the checker makes of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// It breaks no rule.
    Ok,
    /// It can be encoded, but a value read is not the value written.
    Warning,
    /// It cannot be encoded, or the hardware does not allow it.
    Error,
    /// It cannot be judged: the processor's instructions are not modelled, or its text is not read.
    Unchecked,
}

impl Verdict {
    /// `ok`, `warning`, `error` or `unchecked`.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A rule of the checker. Prints as its [name](Self::name).
///
/// SGPRs, literals and implicit reads of VCC and M0 use the constant bus, each distinct value
/// once. Inline constants, `null`, and `m0` as the lane of `v_writelane_b32` do not. The 64-bit
/// shifts read one scalar value on every processor, except for the right shifts of gfx1250 and
/// gfx1251.
///
/// VGPR banks go by number modulo 4; for third sources outside VOPD3, modulo 2. From gfx12, a
/// pair of `v_dual_mov_b32` may share a bank.
///
/// Image, export and interpolation instructions come under the same rules.
///
/// - `operand-width` holds an image's data against `dmask`, `d16` and `tfe`, and from gfx10 its
///   address against `dim` and `a16`.
/// - `modifier` requires a `dmask` of one channel for a gather and of 1, 3 or 15 for an atomic,
///   and a multisampled `dim` for `image_msaa_load`.
/// - `operand-class` requires a VGPR or `off` as each source of an export, and with `compr` one
///   register for each pair of them.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Rule {
    /// The processor has the instruction, in this encoding and wave size.
    Availability,
    /// No rule is broken, but none could be applied, as on a processor whose instructions are not modelled.
    NotModelled,
    /// There is an operand for each slot of the signature.
    OperandCount,
    /// The processor has the register, and an operand field can name it.
    Register,
    /// An operand is of a kind and bank that its slot takes.
    OperandClass,
    /// A register is as wide as its slot.
    OperandWidth,
    /// A tuple starts where the processor requires.
    Alignment,
    /// A lane mask is as wide as the wave.
    LaneMask,
    /// The encoding has a bit for each `neg`, `abs` and `sext`.
    SourceModifier,
    /// A constant fits its operand.
    Constant,
    /// The hardware reads the value that was written. Breaking this is a warning.
    ValueChanged,
    /// A literal stands only where the encoding has room for one.
    LiteralPlacement,
    /// An instruction has one literal, however many operands read it.
    OneLiteral,
    /// A vector instruction reads one scalar value, or two from gfx10.
    ConstantBus,
    /// AGPRs stand only where the processor takes them, and are not mixed with VGPRs in one access.
    AgprPlacement,
    /// `lds_direct` is the first source of a plain vector instruction.
    LdsDirect,
    /// A matrix is as wide as its format says.
    MatrixFormat,
    /// A matrix result is its addend, or is clear of it.
    MatrixOverlap,
    /// Each half of a dual-issue instruction can stand in that half.
    VopdSlot,
    /// The halves of a dual-issue instruction read different VGPR banks.
    VopdBank,
    /// The halves of a dual-issue instruction write one even and one odd VGPR; in VOPD3, any two.
    VopdParity,
    /// An offset fits its field.
    Offset,
    /// The trailing modifiers are those that the instruction takes and needs, once each.
    Modifier,
    /// The cache policy suits the access, and an atomic asks for the old value just when it has a
    /// destination.
    CachePolicy,
}

impl Rule {
    /// Every rule.
    pub fn iter() -> impl ExactSizeIterator<Item = Self> + Clone {
        <Self as strum::VariantArray>::VARIANTS.iter().copied()
    }

    /// The name in kebab case, such as `constant-bus`.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The part of a [`Statement`](crate::Statement) that a violation is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// The instruction as a whole, or something that it lacks.
    Mnemonic,
    /// The operand with this index.
    Operand(usize),
    /// The trailing modifier with this index.
    Modifier(usize),
}
