//! `neg`, `abs` and `sext`.

bitflags::bitflags! {
    /// What an instruction does to a source before using it.
    #[doc(alias = "SISrcMods")]
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct SourceModifiers: u8 {
        /// Flips the sign of a float, after `ABS`: `-v0` or `neg(v0)`.
        const NEG = 1;
        /// Clears the sign of a float: `|v0|` or `abs(v0)`.
        const ABS = 2;
        /// Sign-extends the byte or word that SDWA selects: `sext(v0)`.
        const SEXT = 4;
    }
}
