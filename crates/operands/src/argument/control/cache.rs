//! The modifiers that steer the caches, as one value.

use core::fmt;

use amdgpu_targets::{Features, Generation, Processor, Target};

use super::{Part, write_joined};
use crate::ModifierKind::{self, *};
use crate::{Modifier, ModifierError};

const SYSTEM_SCOPE: u16 = 3;
/// The hint that means a bypass at system scope, and the value that [`Modifier`] has for that.
const LAST_USE: u16 = 3;
const BYPASS: i64 = 11;

/// Which names gfx12's temporal hints have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AccessKind {
    /// `TH_LOAD_*`.
    Load,
    /// `TH_STORE_*`.
    Store,
    /// `TH_ATOMIC_*`.
    Atomic,
}

/// The cache policy of a vector memory instruction.
///
/// Its bits are those of the `cachepolicy` argument of LLVM's buffer and image intrinsics. Where
/// they lie in an instruction depends on its format, which the codec knows.
///
/// ```
/// use amdgpu_operands::Processor;
/// use amdgpu_operands::control::{AccessKind, CachePolicy};
///
/// let text = |processor: Processor| CachePolicy::decode(0x11, AccessKind::Load, processor.target()).map(|it| it.to_string());
/// assert_eq!(text(Processor::Gfx942).unwrap(), "sc0 sc1");
/// assert_eq!(text(Processor::Gfx1200).unwrap(), "th:TH_LOAD_NT scope:SCOPE_DEV");
/// assert_eq!(text(Processor::Gfx1030), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CachePolicy {
    bits: u16,
    access: AccessKind,
    processor: Processor,
}

impl CachePolicy {
    /// The modifiers that the processor has, in the order that LLVM prints them.
    fn parts(self) -> impl Iterator<Item = (ModifierKind, Part)> + Clone {
        let hint = match self.access {
            AccessKind::Load => ThLoad,
            AccessKind::Store => ThStore,
            AccessKind::Atomic => ThAtomic,
        };
        let first = if self.processor.has(Features::GFX940_INSTS) {
            Sc0
        } else {
            Glc
        };
        let all = [
            (ScaleOffset, 11, 1),
            (hint, 0, 3),
            (Scope, 3, 2),
            (Nv, 5, 1),
            (first, 0, 1),
            (Slc, 1, 1),
            (Nt, 1, 1),
            (Dlc, 2, 1),
            (Scc, 4, 1),
            (Sc1, 4, 1),
        ];
        let own = all
            .into_iter()
            .filter(move |(kind, ..)| kind.exists_on(self.processor.target()));
        own.map(|(kind, shift, width)| (kind, Part::new(kind.name(), shift, width)))
    }

    /// The policy that these modifiers set. Those that are not about caches are passed over.
    ///
    /// # Errors
    ///
    /// The processor lacks a modifier, it does not take the value, or there are two temporal hints.
    pub fn new(
        modifiers: impl IntoIterator<Item = Modifier>,
        target: Target,
    ) -> Result<Self, ModifierError> {
        let mut policy = Self {
            bits: 0,
            access: AccessKind::Load,
            processor: target.processor(),
        };
        let mut has_hint = false;
        for modifier in modifiers
            .into_iter()
            .filter(|it| it.kind().is_cache_policy())
        {
            modifier.validate(target)?;
            if matches!(modifier.kind(), ThLoad | ThStore | ThAtomic)
                && core::mem::replace(&mut has_hint, true)
            {
                return Err(ModifierError::Repeated {
                    kind: modifier.kind(),
                });
            }
            policy.access = match modifier.kind() {
                ThStore if modifier.value() != 0 => AccessKind::Store,
                ThAtomic if modifier.value() != 0 => AccessKind::Atomic,
                _ => policy.access,
            };
            let kind = match modifier.kind() {
                // Scalar memory keeps the older name.
                Glc if target.has(Features::GFX940_INSTS) => Sc0,
                kind => kind,
            };
            let own = policy.parts().filter(|it| it.0 == kind);
            policy.bits = own.fold(policy.bits, |bits, (_, part)| {
                part.write(bits, modifier.value() as u16)
            });
        }
        Ok(policy)
    }

    /// What these bits mean on `target`. `None` if one is reserved there.
    pub fn decode(bits: u16, access: AccessKind, target: Target) -> Option<Self> {
        // Only a hint tells the kinds of access apart.
        let has_hint = target.generation() >= Generation::Gfx12 && bits & 7 != 0;
        let policy = Self {
            bits,
            access: if has_hint { access } else { AccessKind::Load },
            processor: target.processor(),
        };
        let is_known = bits & !policy.parts().fold(0, |mask, (_, part)| mask | part.mask()) == 0;
        (is_known && policy.modifiers().all(|it| it.validate(target).is_ok())).then_some(policy)
    }

    /// The bits.
    pub const fn encode(self) -> u16 {
        self.bits
    }

    /// The modifiers that spell it.
    pub fn modifiers(self) -> impl Iterator<Item = Modifier> + Clone {
        let set = self
            .parts()
            .map(move |(kind, part)| (kind, part.read(self.bits)))
            .filter(|it| it.1 != 0);
        set.map(move |(kind, value)| Self::hinted(kind, value, self.bits >> 3 & 3))
    }

    /// The modifier that assembly writes for a field's `value`. A temporal hint's name depends on
    /// the `scope` field: a last use at system scope is `BYPASS`.
    #[inline]
    pub fn hinted(kind: ModifierKind, value: u16, scope: u16) -> Modifier {
        let is_bypass =
            matches!(kind, ThLoad | ThStore) && (value, scope) == (LAST_USE, SYSTEM_SCOPE);
        Modifier::new(kind, if is_bypass { BYPASS } else { value.into() })
    }
}

impl fmt::Display for CachePolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_joined(f, " ", self.modifiers(), |f, modifier| modifier.fmt(f))
    }
}
