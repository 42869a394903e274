//! Trailing modifiers: the fields of an instruction that assembly writes by name after the operands.

mod kind;

use core::fmt;

use amdgpu_targets::{Generation, Processor, Target};

pub use kind::ModifierKind;
pub(crate) use kind::Values;

/// A trailing modifier, such as `offset:16`, `glc` or `op_sel:[0,1]`.
///
/// The value is that of the instruction's field. A list is packed with its first element lowest,
/// and a name such as `WORD_1` is its number.
///
/// ```
/// use amdgpu_operands::{Modifier, ModifierKind, Processor};
///
/// let shift = Modifier::new(ModifierKind::RowShl, 16);
/// let error = shift.validate(Processor::Gfx900.target()).unwrap_err();
/// assert_eq!(error.to_string(), "row_shl takes 1 to 15, not 16");
/// assert_eq!(Modifier::new(ModifierKind::QuadPerm, 0x1b).to_string(), "quad_perm:[3,2,1,0]");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Modifier {
    kind: ModifierKind,
    value: i64,
}

impl Modifier {
    /// A modifier with a value, which [`validate`](Self::validate) checks.
    #[inline]
    pub const fn new(kind: ModifierKind, value: i64) -> Self {
        Self { kind, value }
    }

    /// A modifier that is only a name, such as `glc`. Its value is 1; that of `noglc` is 0.
    #[inline]
    pub const fn flag(kind: ModifierKind) -> Self {
        Self::new(kind, 1)
    }

    /// Which modifier this is.
    #[inline]
    pub const fn kind(self) -> ModifierKind {
        self.kind
    }

    /// The value of its field.
    #[inline]
    pub const fn value(self) -> i64 {
        self.value
    }

    /// What is encoded. That is its [value](Self::value), but before gfx11 `bound_ctrl:0` sets its bit too.
    #[inline]
    pub fn field_value(self, target: Target) -> i64 {
        let is_set_anyway =
            self.kind == ModifierKind::BoundCtrl && target.generation() < Generation::Gfx11;
        self.value | i64::from(is_set_anyway)
    }

    /// Checks what holds for every instruction. The range of an offset depends on the
    /// instruction; see [`OffsetKind`](crate::OffsetKind).
    ///
    /// # Errors
    ///
    /// The processor does not have the modifier, or the modifier does not take the value.
    #[inline]
    pub fn validate(self, target: Target) -> Result<(), ModifierError> {
        if !self.kind.exists_on(target) {
            Err(ModifierError::NotOnProcessor {
                kind: self.kind,
                processor: target.processor(),
            })
        } else if !self.is_in_range() {
            Err(ModifierError::BadValue {
                kind: self.kind,
                value: self.value,
            })
        } else {
            Ok(())
        }
    }

    #[inline]
    fn is_in_range(self) -> bool {
        let value = self.value;
        match self.kind.values() {
            Values::Flag => value == 1 || value == 0 && !self.kind.is_dpp_control(),
            Values::Range(least, greatest) => (least.into()..=greatest.into()).contains(&value),
            Values::OneOf(values) => values.iter().any(|&legal| value == i64::from(legal)),
            Values::Named(_) => self.kind.value_name(value).is_some(),
            Values::List { len, element_bits } => value >> (len * element_bits) == 0,
            Values::Offset => true,
        }
    }
}

/// As in assembly.
impl fmt::Display for Modifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, value } = *self;
        match kind.values() {
            _ if !self.is_in_range() => write!(f, "{kind}:{value}"),
            Values::Flag => write!(f, "{}{kind}", if value == 0 { "no" } else { "" }),
            Values::Named(names) => write!(f, "{kind}:{}", names[value as usize]),
            Values::List { len, element_bits } => {
                write!(f, "{kind}:")?;
                // Assembly pads a list of source bits with zeros.
                let len = if len == 4 && element_bits == 1 && value < 8 {
                    3
                } else {
                    len
                };
                for index in 0..len {
                    let element = value >> (index * element_bits) & ((1 << element_bits) - 1);
                    write!(f, "{}{element}", if index == 0 { '[' } else { ',' })?;
                }
                f.write_str("]")
            }
            _ => write!(f, "{kind}:{value}"),
        }
    }
}

/// What is wrong with a trailing modifier, whatever instruction it follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are what each message names")]
pub enum ModifierError {
    /// The processor has no such modifier.
    #[error("{kind} does not exist on {processor}{}", Counterpart(*kind, *processor))]
    #[non_exhaustive]
    NotOnProcessor {
        kind: ModifierKind,
        processor: Processor,
    },
    /// The modifier does not take this value.
    #[error("{kind} takes {}, not {value}", kind.values())]
    #[non_exhaustive]
    BadValue { kind: ModifierKind, value: i64 },
    /// A cache policy has two temporal hints.
    #[error("{kind} is given twice")]
    #[non_exhaustive]
    Repeated { kind: ModifierKind },
    /// A buffer format of one processor has no equal on another.
    #[error("{processor} has no format like format {value} of {made_for}")]
    #[non_exhaustive]
    ForeignFormat {
        value: i64,
        made_for: Processor,
        processor: Processor,
    },
}

impl fmt::Display for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Flag => f.write_str("no value"),
            Self::Range(least, greatest) => write!(f, "{least} to {greatest}"),
            Self::OneOf(values) => write_choices(f, values.iter()),
            Self::Named(names) => write_choices(f, names.iter().filter(|name| !name.is_empty())),
            Self::List {
                len,
                element_bits: 1,
            } => write!(f, "a list of up to {len} bits"),
            Self::List { len, .. } => write!(f, "a list of {len} lanes from 0 to {}", len - 1),
            Self::Offset => f.write_str("an integer"),
        }
    }
}

/// Writes `a, b or c`.
pub(crate) fn write_choices<T: fmt::Display>(
    f: &mut fmt::Formatter<'_>,
    choices: impl Iterator<Item = T>,
) -> fmt::Result {
    let mut choices = choices.enumerate().peekable();
    while let Some((index, choice)) = choices.next() {
        let separator = match (index, choices.peek()) {
            (0, _) => "",
            (_, Some(_)) => ", ",
            (_, None) => " or ",
        };
        write!(f, "{separator}{choice}")?;
    }
    Ok(())
}

/// Names what a processor has in place of a modifier that it lacks.
struct Counterpart(ModifierKind, Processor);

impl fmt::Display for Counterpart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use ModifierKind::*;

        let counterparts: &[ModifierKind] = match self.0 {
            Glc | Sc0 | Sc1 | Scc | Dlc | Scope => &[Scope, Sc0, Glc],
            Slc | Nt | ThLoad | ThStore | ThAtomic => &[ThLoad, Nt, Slc],
            RowNewbcast | RowShare => &[RowNewbcast, RowShare],
            Dfmt | Nfmt => &[Format],
            _ => &[],
        };
        let found = counterparts
            .iter()
            .find(|kind| kind.exists_on(self.1.target()));
        found.map_or(Ok(()), |kind| write!(f, "; the nearest is {kind}"))
    }
}
