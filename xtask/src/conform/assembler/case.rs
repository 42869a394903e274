//! One file with its flags, assembled by us and by `llvm-mc` and `ld.lld`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use amdgpu_asm::{Assembler, Assembly, AssemblyError, InputError, Verdict};
use amdgpu_targets::{CodeObjectVersion, Setting, Target, TargetFeature};
use anyhow::Result;
use object::read::elf::ElfFile64;
use object::{LittleEndian as LE, Object, ObjectSection, ObjectSymbol};

use crate::conform::Report;
use crate::conform::linker::loader_view;
use crate::llvm;

pub struct Case {
    pub name: String,
    pub text: Vec<u8>,
    pub target: Target,
    /// We are to find the target and the wave size in the text.
    pub states_target: bool,
    pub version: CodeObjectVersion,
    pub folders: Vec<PathBuf>,
    pub symbols: Vec<(String, i64)>,
    /// The name under which we differ on purpose.
    pub exception: Option<&'static str>,
}

/// A comparison, and the `.text` that LLVM gave, if it took the file.
pub type Compared = (Report, Option<Vec<u8>>);

impl Case {
    pub fn new(name: impl Into<String>, text: impl Into<Vec<u8>>, target: Target) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            target,
            states_target: false,
            version: CodeObjectVersion::V6,
            folders: Vec::new(),
            symbols: Vec::new(),
            exception: None,
        }
    }

    pub fn compare(&self) -> Result<Compared> {
        let (mut report, folder) = (Report::default(), tempfile::tempdir()?);
        let [ours, theirs] = ["ours.co", "lld.co"].map(|name| folder.path().join(name));
        let refusal = self.assemble_with_llvm(&theirs)?;
        let assembly = self.assembler().assemble(&self.name, &*self.text);
        let difference = match (assembly, &refusal) {
            (Ok(assembly), None) => {
                fs::write(&ours, assembly.object())?;
                (first_difference(&ours, &theirs)?.or(self.false_alarm()))
                    .or(self.needless_change(&assembly))
            }
            (Err(AssemblyError::Refused(_) | AssemblyError::Link(_)), Some(_)) => None,
            (Err(error), _) => Some(format!("we refuse it: {error}")),
            (Ok(_), Some(reason)) => Some(format!("LLVM refuses it: {reason}")),
        };
        match (difference, self.exception) {
            (Some(_), Some(name)) => report.exception(name),
            (Some(difference), None) => report.disagree(format!("{}: {difference}", self.name)),
            (None, _) => report.agree(),
        }
        Ok((
            report,
            refusal.is_none().then(|| code(&theirs)).transpose()?,
        ))
    }

    fn assembler(&self) -> Assembler {
        let mut assembler = Assembler::new().with_code_object_version(self.version);
        if !self.states_target {
            assembler =
                (assembler.with_target(self.target.id())).with_wave_size(self.target.wave_size());
        }
        assembler = self
            .folders
            .iter()
            .fold(assembler, Assembler::with_include_folder);
        (self.symbols.iter()).fold(assembler, |it, (name, value)| it.with_symbol(name, *value))
    }

    /// `check` must find no error in a file that assembles.
    fn false_alarm(&self) -> Option<String> {
        let mut alarm = None;
        let outcome = self.assembler().check(&self.name, &*self.text, |checked| {
            let mut diagnostics = checked.diagnostics().iter();
            if let Some(error) = diagnostics.find(|it| it.verdict() == Verdict::Error) {
                alarm.get_or_insert(format!("check says {}: {error}", error.place()));
            }
            Ok::<(), InputError>(())
        });
        alarm.or(outcome.err().map(|error| format!("check says {error}")))
    }

    /// A compiler's code must come through a body as it went in, unless something is inserted.
    fn needless_change(&self, plain: &Assembly) -> Option<String> {
        let fixer = self.states_target.then(|| self.assembler().with_fixes())?;
        match fixer.assemble(&self.name, &*self.text) {
            Ok(it) if !it.fixes().is_empty() || it.object() == plain.object() => None,
            Ok(_) => Some("it changes with fixes, though none is listed".to_owned()),
            Err(error) => Some(format!("we refuse it with fixes: {error}")),
        }
    }

    /// Links the file at `linked`, or gives the first line of the refusal.
    fn assemble_with_llvm(&self, linked: &Path) -> Result<Option<String>> {
        let unlinked = linked.with_extension("o").to_string_lossy().into_owned();
        let [processor, mut features] = llvm::target_flags(self.target);
        match self.target.id().setting(TargetFeature::Sramecc) {
            Setting::On => features += ",+sramecc",
            Setting::Off => features += ",-sramecc",
            _ => {}
        }
        let version = format!("--amdhsa-code-object-version={}", self.version);
        let folders = self.folders.iter().map(|it| format!("-I{}", it.display()));
        let symbols = (self.symbols.iter()).map(|(name, value)| format!("--defsym={name}={value}"));
        let flags = Vec::from_iter(
            [processor, features, version]
                .into_iter()
                .chain(folders)
                .chain(symbols),
        );
        let mut args = vec![
            "-triple=amdgcn-amd-amdhsa",
            "-filetype=obj",
            "-o",
            &unlinked,
        ];
        args.extend(flags.iter().map(String::as_str));

        let mut answer = llvm::run("llvm-mc", &args, &self.text)?;
        if answer.succeeded {
            answer = llvm::run(
                "ld.lld",
                &["-shared", &unlinked, "-o", &linked.to_string_lossy()],
                "",
            )?;
        }
        let reason = answer.stderr.lines().next().unwrap_or_default();
        Ok((!answer.succeeded).then(|| reason.to_owned()))
    }
}

fn code(path: &Path) -> Result<Vec<u8>> {
    let bytes = fs::read(path)?;
    let file = ElfFile64::<LE>::parse(&*bytes)?;
    let text = file
        .section_by_name(".text")
        .map(|it| it.data())
        .transpose()?;
    Ok(text.unwrap_or_default().to_vec())
}

/// Compares all that a loader sees, which takes in the code, the descriptors and the metadata,
/// and then the symbol table.
fn first_difference(ours: &Path, theirs: &Path) -> Result<Option<String>> {
    let all = llvm::run("llvm-readelf", &["--all", &ours.to_string_lossy()], "")?;
    if !all.succeeded || !all.stderr.is_empty() {
        return Ok(Some(format!("llvm-readelf complains: {}", all.stderr)));
    }
    let view =
        |path| anyhow::Ok([loader_view(path)?, symbols(path)?, vec!["the end".into()]].concat());
    let mut lines = view(ours)?.into_iter().zip(view(theirs)?);
    Ok(lines
        .find(|(ours, theirs)| ours != theirs)
        .map(|(ours, theirs)| {
            let same = ours
                .chars()
                .zip(theirs.chars())
                .take_while(|(a, b)| a == b)
                .count();
            let part = |line: &str| {
                String::from_iter(line.chars().skip(same.saturating_sub(60)).take(120))
            };
            let heading = String::from_iter(ours.chars().take(10));
            format!(
                "`{heading}`, at {same}: ours `{}`, LLVM `{}`",
                part(&ours),
                part(&theirs)
            )
        }))
}

fn symbols(path: &Path) -> Result<Vec<String>> {
    let bytes = fs::read(path)?;
    let mut lines = BTreeSet::new();
    for symbol in ElfFile64::<LE>::parse(&*bytes)?.symbols() {
        let (name, raw) = (symbol.name()?, symbol.elf_symbol());
        // A file's name is debug information, and `_DYNAMIC` is not from the text.
        if raw.st_type() != object::elf::STT_FILE && name != "_DYNAMIC" {
            let (value, size) = (symbol.address(), symbol.size());
            lines.insert(format!(
                "{name} {value:#x} {size} {} {}",
                raw.st_info, raw.st_other
            ));
        }
    }
    Ok(Vec::from_iter(lines))
}
