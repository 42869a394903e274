//! The way in: options, and the passes over a file.

use std::io::Read;
use std::path::PathBuf;
use std::rc::Rc;

use amdgpu_targets::{CodeObjectVersion, Processor, Target, TargetId, WaveSize, WorkgroupMode};

use super::assembly::Assembly;
use super::diagnostic::CheckedStatement;
use super::error::{AssemblyError, InputError};
use super::finish::Finish;
use super::input::Input;
use super::log::Log;
use super::options::{Goal, Options};
use super::reader::{Passage, Reader};
use super::session::Session;
use super::waves::Waves;

/// Assembles or checks text in the language of `llvm-mc`.
///
/// ```
/// use amdgpu_asm::Assembler;
///
/// let text = ".rept count\n  s_nop \\+\n.endr\ns_endpgm";
/// let assembler = Assembler::new().with_target("gfx942".parse()?).with_symbol("count", 2);
/// let assembly = assembler.assemble("nops.s", text.as_bytes())?;
/// assert_eq!(assembly.code(), [0, 0, 0x80, 0xbf, 1, 0, 0x80, 0xbf, 0, 0, 0x81, 0xbf]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Assembler {
    options: Options,
}

impl Assembler {
    /// An assembler that takes the target, the wave size and the version from each file.
    pub fn new() -> Self {
        Self::default()
    }

    /// The target. Without one, a file must have `.amdgcn_target`.
    pub fn with_target(mut self, target: TargetId) -> Self {
        self.options.target = Some(target);
        self
    }

    /// The wave size of all the code. Without one, each kernel's is what its
    /// `.amdhsa_wavefront_size32` says, or else the processor's own.
    pub fn with_wave_size(mut self, wave_size: WaveSize) -> Self {
        self.options.wave_size = Some(wave_size);
        self
    }

    /// The mode of a kernel that does not state its own.
    pub fn with_workgroup_mode(mut self, mode: WorkgroupMode) -> Self {
        self.options.workgroup_mode = Some(mode);
        self
    }

    /// The version for a file without `.amdhsa_code_object_version`. It is 6 otherwise.
    pub fn with_code_object_version(mut self, version: CodeObjectVersion) -> Self {
        self.options.version = Some(version);
        self
    }

    /// One more folder in which `.include` and `.incbin` look.
    pub fn with_include_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.folders.push(folder.into());
        self
    }

    /// A variable that is set before the first line.
    #[doc(alias = "defsym")]
    pub fn with_symbol(mut self, name: impl Into<String>, value: i64) -> Self {
        self.options.symbols.push((name.into(), value));
        self
    }

    /// Refuses `.include` and `.incbin`, for text that should not read files.
    pub fn without_files(mut self) -> Self {
        self.options.forbids_files = true;
        self
    }

    /// Keeps the text, so that [`Assembly::place_of`] can answer.
    pub fn with_source_map(mut self) -> Self {
        self.options.wants_source_map = true;
        self
    }

    /// Inserts every wait and hazard remedy that the code lacks, and lets a branch reach any
    /// distance. Labels, sizes and distances follow the code. [`Assembly::fixes`] says what was done.
    ///
    /// ```
    /// use amdgpu_asm::Assembler;
    ///
    /// let text = "s_load_dword s2, s[0:1], 0\nv_mov_b32 v0, s2\ns_endpgm";
    /// let assembler = Assembler::new().with_target("gfx942".parse()?).with_fixes();
    /// let assembly = assembler.assemble("load.s", text.as_bytes())?;
    /// let fix = &assembly.fixes()[0];
    /// assert_eq!(fix.to_string(), "inserted `s_waitcnt lgkmcnt(0)` before `v_mov_b32_e32 v0, s2`");
    /// assert_eq!(fix.place().unwrap().line(), 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn with_fixes(self) -> Self {
        self.with_fixes_for(crate::Severity::Note)
    }

    /// The same for only what lint finds with this severity or worse. [`with_fixes`](Self::with_fixes)
    /// mends notes too, and so pads wherever LLVM would.
    pub fn with_fixes_for(mut self, least: crate::Severity) -> Self {
        self.options.fixes = Some(least);
        self
    }

    /// Makes operands legal from the first line, as `.legalize_operands` does: an instruction is
    /// commuted, or a constant or SGPR is moved to a virtual register, where the processor demands it.
    /// Another generation's spelling of a mnemonic is taken too.
    ///
    /// ```
    /// use amdgpu_asm::Assembler;
    ///
    /// let assembler = Assembler::new().with_target("gfx900".parse()?);
    /// let commuted = assembler.clone().with_legal_operands().assemble("a.s", &b"v_mul_f32 v0, v1, 2.5"[..])?;
    /// assert_eq!(commuted.code(), assembler.assemble("b.s", &b"v_mul_f32 v0, 2.5, v1"[..])?.code());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn with_legal_operands(mut self) -> Self {
        self.options.legalizes = true;
        self
    }

    /// Makes a linked code object. `path` names the text in diagnostics, and `.include` looks
    /// beside it.
    ///
    /// # Errors
    ///
    /// The text has errors or cannot be read, or there is no target.
    pub fn assemble(&self, path: &str, text: impl Read) -> Result<Assembly, AssemblyError> {
        self.run(Goal::Assemble, path, text, &mut |_| Ok::<_, InputError>(()))?
            .link()
    }

    /// Calls `visit` with each instruction after expansion, and each directive that has a
    /// finding, in order. Unlike [`assemble`](Self::assemble), it takes a fragment with unknown
    /// symbols, and what `llvm-objdump` prints. If a target was given and the first 64 KiB have no
    /// directive, the text is checked as it is read, so a wave size that it states later comes too late.
    ///
    /// # Errors
    ///
    /// `visit` fails, the text cannot be read, there is no target, or a block is never closed. In
    /// that last case, the statements before the block have been visited.
    pub fn check<E: From<InputError>>(
        &self,
        path: &str,
        text: impl Read,
        mut visit: impl FnMut(CheckedStatement<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut deliver = |log: &mut Log| log.deliver(false, &mut visit);
        let mut finish = self.run(Goal::Check, path, text, &mut deliver)?;
        finish.log.deliver(finish.signs.is_whole, &mut visit)?;
        finish.unclosed().map_or(Ok(()), |error| Err(error.into()))
    }

    /// Reads the file, and again if it turns out to state another wave size. `deliver` is called
    /// whenever nothing later can change what has been found.
    fn run<'a, E: From<InputError>>(
        &'a self,
        goal: Goal,
        path: &str,
        text: impl Read + 'a,
        deliver: &mut dyn FnMut(&mut Log) -> Result<(), E>,
    ) -> Result<Finish<'a>, E> {
        // The target or the wave size may be stated after any number of instructions.
        let may_state = |id: TargetId| {
            self.options.wave_size.is_none() && id.processor().wave_sizes().len() > 1
        };
        let must_be_whole = self
            .options
            .target
            .is_none_or(|id| goal == Goal::Assemble && may_state(id));
        let (first, mut input) = Input::open(path, text, must_be_whole)?;
        let id = (self.options.target).map_or_else(|| self.stated_target(&first), Ok)?;
        let processor = id.processor();
        if goal == Goal::Assemble && !processor.instructions_are_modelled() {
            return Err(InputError::NotModelled { processor }.into());
        }
        let has_choice = may_state(id);
        let mut may_rerun = has_choice && input.has_ended();
        let target = self.target(id)?;
        let mut waves = match has_choice {
            true => Waves::guess(&first.source.text, target.wave_size()),
            false => Waves::Same(target.wave_size()),
        };
        let (is_whole, mut gathers) = (
            input.has_ended(),
            self.options.fixes.is_some() || self.options.legalizes,
        );
        loop {
            let reader = Reader::new(first.clone(), input);
            let mut session = Session::new(&self.options, goal, (target, &waves), reader);
            session.code.gathers = gathers && goal == Goal::Assemble;
            let mut open_comment = session.read_part()?;
            if session.signs.needs_gathering && is_whole {
                (gathers, input) = (true, Input::ended());
                continue;
            }
            while !session.flow.has_stopped && session.flow.refill()? {
                if goal == Goal::Check && session.unit.is_settled() && !session.signs.is_whole {
                    deliver(&mut session.log)?;
                }
                open_comment = session.read_part()?;
            }
            session.end_text(open_comment);
            let mut finish = Finish::new(session);
            let stated = may_rerun.then(|| finish.waves());
            let Some(stated) = stated.filter(|it| *it != waves) else {
                finish.settle();
                return Ok(finish);
            };
            (may_rerun, waves, input) = (false, stated, Input::ended());
        }
    }

    fn target(&self, id: TargetId) -> Result<Target, InputError> {
        let mut target = Target::new(id);
        if let Some(mode) = self.options.workgroup_mode {
            target = target.with_workgroup_mode(mode)?;
        }
        Ok((self.options.wave_size).map_or(Ok(target), |size| target.with_wave_size(size))?)
    }

    fn stated_target(&self, first: &Rc<Passage>) -> Result<TargetId, InputError> {
        // No instruction is read on the way to the directive, so any processor will do.
        let (target, reader) = (
            Processor::Gfx900.target(),
            Reader::new(first.clone(), Input::ended()),
        );
        let waves = Waves::Same(target.wave_size());
        let mut session = Session::new(&self.options, Goal::FindTarget, (target, &waves), reader);
        session.read_part()?;
        Ok(session.signs.target.ok_or(InputError::NoTarget)??)
    }
}
