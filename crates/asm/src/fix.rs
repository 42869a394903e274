//! Mending code from text or from a code object, and what was done to it.

use std::fmt;

use amdgpu_analysis::{Change, Edit, Rule, Severity};
use amdgpu_codec::Inst;
use amdgpu_object::CodeObject;
use amdgpu_regs::Bank;

use crate::lift::{LiftError, Module, Remark};
use crate::text::{Assembly, SourcePlace};

/// What is mended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct FixOptions {
    pub(crate) least: Severity,
    pub(crate) trims: bool,
}

impl FixOptions {
    /// Mends what lint calls an error or a warning, and takes nothing out.
    pub const fn new() -> Self {
        Self {
            least: Severity::Warning,
            trims: false,
        }
    }

    /// Mends the findings of this severity or worse. With notes, it pads wherever any source asks.
    pub const fn with_least(self, least: Severity) -> Self {
        Self { least, ..self }
    }

    /// Also takes out the `s_nop`s that no rule needs, and the registers that a descriptor asks for
    /// and its code cannot reach, if that lets more waves run.
    pub const fn with_trimming(self, trims: bool) -> Self {
        Self { trims, ..self }
    }

    /// The least severity that is mended.
    pub const fn least(self) -> Severity {
        self.least
    }
}

impl Default for FixOptions {
    fn default() -> Self {
        Self::new()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// The code was changed, at this instruction unless that is written as data.
    Edit(Edit, Option<Inst>),
    /// The descriptor and the metadata ask for fewer registers.
    Shrink { bank: Bank, from: u32, to: u32 },
}

#[derive(Clone, Debug)]
pub(crate) enum Site {
    Source(SourcePlace),
    Address(u64),
}

/// One thing that was done to a kernel or function, and where. It prints what was done, as in
/// ``inserted `s_nop 1` before `v_readlane_b32 s0, v0, s1` ``.
#[derive(Clone, Debug)]
pub struct Fix {
    pub(crate) action: Action,
    pub(crate) site: Site,
    pub(crate) function: Option<Box<str>>,
}

impl Fix {
    /// The change to the code and its reason. `None` for a descriptor that was shrunk.
    pub fn edit(&self) -> Option<Edit> {
        match self.action {
            Action::Edit(edit, _) => Some(edit),
            Action::Shrink { .. } => None,
        }
    }

    /// The rule that asked for it. `None` for a descriptor that was shrunk.
    pub fn rule(&self) -> Option<Rule> {
        Some(self.edit()?.rule())
    }

    /// The instruction at which it was done, if the code came from text.
    pub fn place(&self) -> Option<&SourcePlace> {
        match &self.site {
            Site::Source(place) => Some(place),
            Site::Address(_) => None,
        }
    }

    /// The address that this instruction had, if the code came from a code object.
    pub fn address(&self) -> Option<u64> {
        match self.site {
            Site::Source(_) => None,
            Site::Address(address) => Some(address),
        }
    }

    /// The kernel or function whose code needed it, if that has a name.
    pub fn function(&self) -> Option<&str> {
        self.function.as_deref()
    }
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (edit, at) = match self.action {
            Action::Shrink { bank, from, to } => {
                return write!(f, "asked for {to} {bank}s, not {from}");
            }
            Action::Edit(edit, at) => (edit, at),
        };
        let at = at.map_or("this".into(), |inst| format!("`{inst}`"));
        match edit.change() {
            Change::InsertBefore(inst) => write!(f, "inserted `{inst}` before {at}"),
            Change::InsertAfter(inst) => write!(f, "inserted `{inst}` after {at}"),
            Change::Replace(inst) => write!(f, "replaced {at} with `{inst}`"),
            Change::Remove => write!(f, "removed {at}"),
        }
    }
}

/// A mended code object, and what was done to it.
///
/// ```
/// use amdgpu_asm::{FixOptions, Fixed};
/// use amdgpu_object::CodeObject;
///
/// # let text = include_str!("../../../tests/fixtures/faults/missing-wait.bad.s");
/// # let file = amdgpu_asm::Assembler::new().assemble("k.s", text.as_bytes())?.into_object();
/// let fixed = Fixed::of_object(&CodeObject::parse(&file)?, FixOptions::new())?;
/// assert!(fixed.fixes()[0].to_string().starts_with("inserted `s_waitcnt "));
///
/// let again = Fixed::of_object(&CodeObject::parse(fixed.object())?, FixOptions::new())?;
/// assert!(again.fixes().is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Fixed {
    object: Vec<u8>,
    fixes: Vec<Fix>,
    remarks: Vec<Remark>,
}

impl Fixed {
    /// Mends a code object. One that needs nothing comes back as it is.
    ///
    /// # Errors
    ///
    /// It cannot be [lifted](Module::lift), or code would have to move that an unfollowed address
    /// depends on.
    pub fn of_object(object: &CodeObject<'_>, options: FixOptions) -> Result<Self, LiftError> {
        let mut module = Module::lift(object)?;
        let fixes = module.fix(options)?;
        let (object, remarks) = match fixes.is_empty() {
            true => (object.bytes().to_vec(), Vec::new()),
            false => (module.code_object()?, module.remarks().to_vec()),
        };
        Ok(Self {
            object,
            fixes,
            remarks,
        })
    }

    /// Takes what an assembler [with fixes](crate::Assembler::with_fixes_for) has made, and trims it
    /// if `options` ask. With a [source map](crate::Assembler::with_source_map), each fix has a place.
    ///
    /// # Errors
    ///
    /// As for [`of_object`](Self::of_object), when it trims.
    pub fn of_assembly(assembly: &Assembly, options: FixOptions) -> Result<Self, LiftError> {
        let mut fixed = match options.trims {
            true => Self::of_object(&CodeObject::parse(assembly.object())?, options)?,
            false => Self {
                object: assembly.object().to_vec(),
                fixes: Vec::new(),
                remarks: Vec::new(),
            },
        };
        for fix in &mut fixed.fixes {
            if let Some(place) = fix.address().and_then(|it| assembly.place_of(it)) {
                fix.site = Site::Source(place);
            }
        }
        fixed.fixes.splice(..0, assembly.fixes().iter().cloned());
        Ok(fixed)
    }

    /// The code object.
    pub fn object(&self) -> &[u8] {
        &self.object
    }

    /// What was done.
    pub fn fixes(&self) -> &[Fix] {
        &self.fixes
    }

    /// What was dropped, and each address that could not be followed.
    pub fn remarks(&self) -> &[Remark] {
        &self.remarks
    }
}
