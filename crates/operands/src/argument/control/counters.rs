//! The operands of `s_waitcnt`, `s_waitcnt_depctr`, `s_delay_alu` and `s_set_gpr_idx_on`.

use core::fmt;

use amdgpu_targets::{Features, Generation, Processor, Target};

use super::{ControlError, Part, control, in_range, write_joined};

control! {
    /// How many operations `s_waitcnt` lets stay outstanding on each counter.
    ///
    /// ```
    /// use amdgpu_operands::{Processor, control::WaitCounts};
    ///
    /// let wait = |processor: Processor| WaitCounts::none(processor.target()).with_lgkm(0);
    /// assert_eq!(wait(Processor::Gfx942)?.encode(), 0xc07f);
    /// assert_eq!(wait(Processor::Gfx1100)?.encode(), 0xfc07);
    /// assert_eq!(wait(Processor::Gfx1100)?.to_string(), "lgkmcnt(0)");
    /// # Ok::<(), amdgpu_operands::control::ControlError>(())
    /// ```
    WaitCounts
}

/// The names of the counters, in the order of their numbers here.
pub(crate) const WAIT_COUNTERS: [&str; 3] = ["vmcnt", "expcnt", "lgkmcnt"];

impl WaitCounts {
    /// A counter's bits. On gfx9 and gfx10, `vmcnt` has two more at the top.
    const fn parts(self, counter: usize) -> [Part; 2] {
        let [shift, width, high_width] = match (counter, self.processor.generation()) {
            (0, Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8) => [0, 4, 0],
            (0, Generation::Gfx9 | Generation::Gfx10) => [0, 4, 2],
            (0, _) => [10, 6, 0],
            (1, generation) if generation.is_at_least(Generation::Gfx11) => [0, 3, 0],
            (1, _) => [4, 3, 0],
            (_, generation) if generation.is_at_least(Generation::Gfx11) => [4, 6, 0],
            (_, Generation::Gfx10) => [8, 6, 0],
            _ => [8, 4, 0],
        };
        [Part::new("", shift, width), Part::new("", 14, high_width)]
    }

    /// The count that waits for nothing.
    pub(crate) const fn greatest(self, counter: usize) -> u16 {
        let [low, high] = self.parts(counter);
        (1 << (low.width + high.width)) - 1
    }

    fn count(self, counter: usize) -> u16 {
        let [low, high] = self.parts(counter);
        low.read(self.bits) | high.read(self.bits) << low.width
    }

    pub(crate) const fn set(self, counter: usize, count: u16) -> Self {
        let [low, high] = self.parts(counter);
        Self {
            bits: high.write(low.write(self.bits, count), count >> low.width),
            ..self
        }
    }

    fn limit(self, counter: usize) -> Option<u8> {
        Some(self.count(counter))
            .filter(|&count| count != self.greatest(counter))
            .map(|count| count as u8)
    }

    fn with(self, counter: usize, count: u8) -> Result<Self, ControlError> {
        let count = in_range(
            WAIT_COUNTERS[counter],
            count.into(),
            0,
            self.greatest(counter).into(),
            self.processor,
        )?;
        Ok(self.set(counter, count))
    }

    /// The counts that wait for nothing.
    pub const fn none(target: Target) -> Self {
        Self::decode(0, target)
            .set(0, u16::MAX)
            .set(1, u16::MAX)
            .set(2, u16::MAX)
    }

    /// The count of vector memory operations, or `None` if it does not wait for them.
    pub fn vm(self) -> Option<u8> {
        self.limit(0)
    }

    /// The same for exports.
    pub fn exports(self) -> Option<u8> {
        self.limit(1)
    }

    /// The same for LDS, scalar memory and messages.
    pub fn lgkm(self) -> Option<u8> {
        self.limit(2)
    }

    /// These counts with another for vector memory.
    ///
    /// # Errors
    ///
    /// The count does not fit the processor's field.
    pub fn with_vm(self, count: u8) -> Result<Self, ControlError> {
        self.with(0, count)
    }

    /// These counts with another for exports.
    ///
    /// # Errors
    ///
    /// The count does not fit the processor's field.
    pub fn with_exports(self, count: u8) -> Result<Self, ControlError> {
        self.with(1, count)
    }

    /// These counts with another for LDS, scalar memory and messages.
    ///
    /// # Errors
    ///
    /// The count does not fit the processor's field.
    pub fn with_lgkm(self, count: u8) -> Result<Self, ControlError> {
        self.with(2, count)
    }
}

/// The counters that it waits for, or all of them if there is none.
impl fmt::Display for WaitCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_idle = (0..3).all(|counter| self.limit(counter).is_none());
        let shown = (0..3).filter(|&counter| is_idle || self.limit(counter).is_some());
        write_joined(f, " ", shown, |f, counter| {
            write!(f, "{}({})", WAIT_COUNTERS[counter], self.count(counter))
        })
    }
}

control! {
    /// The counts of `s_waitcnt_depctr` and `s_wait_alu`, which wait for results within the ALUs.
    DependencyCounts
}

pub(crate) const DEPENDENCY_COUNTERS: [Part; 7] = [
    Part::new("depctr_hold_cnt", 7, 1),
    Part::new("depctr_sa_sdst", 0, 1),
    Part::new("depctr_va_vdst", 12, 4),
    Part::new("depctr_va_sdst", 9, 3),
    Part::new("depctr_va_ssrc", 8, 1),
    Part::new("depctr_va_vcc", 1, 1),
    Part::new("depctr_vm_vsrc", 2, 3),
];

impl DependencyCounts {
    pub(crate) fn parts(processor: Processor) -> impl Iterator<Item = Part> + Clone {
        DEPENDENCY_COUNTERS
            .into_iter()
            .skip(usize::from(!processor.has(Features::GFX10_B_ENCODING)))
    }

    /// The counts that wait for nothing.
    pub fn none(target: Target) -> Self {
        Self::decode(
            Self::parts(target.processor()).map(Part::mask).sum(),
            target,
        )
    }

    /// Each counter that it waits for, by its name in assembly, with its count.
    pub fn counts(self) -> impl Iterator<Item = (&'static str, u8)> + Clone {
        let waits =
            Self::parts(self.processor).filter(move |part| part.read(self.bits) != part.greatest());
        waits.map(move |part| (part.name, part.read(self.bits) as u8))
    }
}

/// As [`WaitCounts`], or in hex if a bit is set that no counter has.
impl fmt::Display for DependencyCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let idle = Self::none(self.processor.target());
        if self.bits & !idle.bits != 0 {
            return write!(f, "{:#x}", self.bits);
        }
        let shown = Self::parts(self.processor)
            .filter(|part| *self == idle || part.read(self.bits) != part.greatest());
        write_joined(f, " ", shown, |f, part| {
            write!(f, "{}({})", part.name, part.read(self.bits))
        })
    }
}

control! {
    /// What `s_delay_alu` says that one or two later instructions depend on.
    AluDelay
}

#[rustfmt::skip]
const DEPENDENCIES: &[&str] = &[
    "NO_DEP", "VALU_DEP_1", "VALU_DEP_2", "VALU_DEP_3", "VALU_DEP_4", "TRANS32_DEP_1", "TRANS32_DEP_2",
    "TRANS32_DEP_3", "FMA_ACCUM_CYCLE_1", "SALU_CYCLE_1", "SALU_CYCLE_2", "SALU_CYCLE_3",
];

/// Each field, and the names of its values.
pub(crate) const DELAY_FIELDS: [(Part, &[&str]); 3] = [
    (Part::new("instid0", 0, 4), DEPENDENCIES),
    (
        Part::new("instskip", 4, 3),
        &["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"],
    ),
    (Part::new("instid1", 7, 4), DEPENDENCIES),
];

impl AluDelay {
    /// The values of `instid0`, `instskip` and `instid1`.
    pub fn fields(self) -> [u8; 3] {
        DELAY_FIELDS.map(|(part, _)| part.read(self.bits) as u8)
    }
}

/// The fields that are not zero, or the number if one has no name.
impl fmt::Display for AluDelay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values = DELAY_FIELDS
            .iter()
            .map(|(part, names)| (part.name, usize::from(part.read(self.bits)), *names));
        if values.clone().any(|(_, value, names)| value >= names.len()) {
            write!(f, "{:#x}", self.bits)
        } else if self.fields() == [0; 3] {
            f.write_str("0")
        } else {
            write_joined(
                f,
                " | ",
                values.filter(|it| it.1 != 0),
                // A tenth of RDNA 3's instructions have this operand, and `write!` takes twice as long.
                |f, (field, value, names)| {
                    [field, "(", names[value], ")"]
                        .into_iter()
                        .try_for_each(|it| f.write_str(it))
                },
            )
        }
    }
}

control! {
    /// The operands whose numbers `m0` adds to after `s_set_gpr_idx_on`: a bit for each of three
    /// sources, and then one for the result.
    GprIndexMode
}

pub(crate) const INDEXED_OPERANDS: &[&str] = &["SRC0", "SRC1", "SRC2", "DST"];

impl fmt::Display for GprIndexMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.bits >> INDEXED_OPERANDS.len() != 0 {
            return write!(f, "{:#x}", self.bits);
        }
        f.write_str("gpr_idx(")?;
        let set = INDEXED_OPERANDS
            .iter()
            .enumerate()
            .filter(|(bit, _)| self.bits >> bit & 1 == 1);
        write_joined(f, ",", set, |f, (_, name)| f.write_str(name))?;
        f.write_str(")")
    }
}
