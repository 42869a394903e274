//! A file, text or bytes with what is needed to read it, and the jobs on one of those.

use std::borrow::Cow;
use std::fs;
use std::path::PathBuf;

use amdgpu_asm::lift::Module;
use amdgpu_asm::{Assembler, Assembly, AssemblyError, FixOptions, Fixed, InputError, Severity};
use amdgpu_object::CodeObject;
use amdgpu_survey::Survey;
use amdgpu_targets::{Escaped, Target};
use gfxq::json;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::arguments::{Int, Parsed};
use crate::failure::{Outcome, of_file, refuse};
use crate::{Lines, lines};

/// An answer, and what should be said beside it.
pub type Noted<T> = (T, Vec<String>);

#[pyclass(frozen, module = "gfxq._native")]
pub struct Source {
    path: PathBuf,
    /// What stands for the file, if anything does.
    data: Option<PyBackedBytes>,
    target: Option<Target>,
    assembler: Assembler,
}

#[pymethods]
impl Source {
    #[new]
    fn new(
        path: PathBuf,
        data: Option<PyBackedBytes>,
        target: Option<Parsed<Target>>,
        include: Vec<PathBuf>,
        symbols: Vec<(String, Int<i64>)>,
    ) -> Self {
        let mut assembler = include
            .into_iter()
            .fold(Assembler::new(), Assembler::with_include_folder);
        for (name, Int(value)) in symbols {
            assembler = assembler.with_symbol(name, value);
        }
        let target = target.map(|it| it.0);
        Self {
            path,
            data,
            target,
            assembler: target.into_iter().fold(assembler, for_target),
        }
    }

    fn assemble(
        &self,
        py: Python<'_>,
        fix: bool,
        legalize: bool,
        raw: bool,
    ) -> Outcome<Noted<Vec<u8>>> {
        py.detach(|| {
            let mut assembler = self.assembler.clone();
            if fix {
                assembler = assembler.with_fixes();
            }
            if legalize {
                assembler = assembler.with_legal_operands();
            }
            let assembly = assembler.assemble(&self.name(), &*self.read()?)?;
            let mut notes = warnings(&assembly);
            if !raw {
                return Ok((assembly.whole_object()?.to_vec(), notes));
            }
            let sections = CodeObject::parse(assembly.object())?.code_sections()?;
            for other in sections.iter().filter(|it| it.name() != ".text") {
                notes.push(format!(
                    "`raw` leaves out the code in {}",
                    Escaped(other.name())
                ));
            }
            Ok((assembly.standalone_code()?.to_vec(), notes))
        })
    }

    fn check(&self, py: Python<'_>) -> Outcome<Lines> {
        py.detach(|| {
            let (name, mut all) = (self.name(), Vec::new());
            let checked = self.assembler.check(&name, &*self.read()?, |it| {
                let statement =
                    json::statement(Some(&name), it.line(), it.verdict(), it.diagnostics());
                all.extend(lines([statement]));
                Ok::<_, InputError>(())
            });
            checked.map_err(AssemblyError::from)?;
            Ok(all)
        })
    }

    fn decode(&self, py: Python<'_>) -> Outcome<Lines> {
        py.detach(|| {
            let bytes = self.read()?;
            if bytes.starts_with(b"\x7fELF") {
                return Ok(json::instructions(&self.name(), &self.object(&bytes)?)?);
            }
            let target = self
                .target
                .ok_or_else(|| refuse("code that is no code object needs a target"))?;
            Ok(json::raw_instructions(&self.name(), &bytes, target)?)
        })
    }

    fn disassemble(&self, py: Python<'_>, is_virtual: bool) -> Outcome<Noted<String>> {
        py.detach(|| {
            let mut module = Module::lift(&self.object(&self.read()?)?)?;
            let text = match is_virtual {
                true => module.virtual_source()?,
                false => module.source()?,
            };
            Ok((
                text,
                module.remarks().iter().map(ToString::to_string).collect(),
            ))
        })
    }

    fn fix(&self, py: Python<'_>, notes: bool, trim: bool) -> Outcome<Noted<(Vec<u8>, Lines)>> {
        py.detach(|| {
            let least = if notes {
                Severity::Note
            } else {
                Severity::Warning
            };
            let options = FixOptions::new().with_least(least).with_trimming(trim);
            let (name, bytes) = (self.name(), self.read()?);
            let (fixed, mut said) = if bytes.contains(&0) {
                (
                    Fixed::of_object(&self.object(&bytes)?, options)?,
                    Vec::new(),
                )
            } else {
                let assembler = self
                    .assembler
                    .clone()
                    .with_fixes_for(least)
                    .with_source_map();
                let assembly = assembler.assemble(&name, &*bytes)?;
                assembly.whole_object()?;
                (Fixed::of_assembly(&assembly, options)?, warnings(&assembly))
            };
            said.extend(fixed.remarks().iter().map(ToString::to_string));
            let fixes = lines(fixed.fixes().iter().map(|it| json::fix(&name, it)));
            Ok(((fixed.object().to_vec(), fixes), said))
        })
    }
}

impl Source {
    fn name(&self) -> Cow<'_, str> {
        self.path.to_string_lossy()
    }

    fn read(&self) -> Outcome<Cow<'_, [u8]>> {
        if let Some(data) = &self.data {
            return Ok(Cow::Borrowed(&data[..]));
        }
        // A device or a pipe may have no end.
        let read = fs::metadata(&self.path).and_then(|it| match it.is_file() {
            true => fs::read(&self.path),
            false => Err(std::io::Error::other("not a regular file")),
        });
        read.map(Cow::Owned)
            .map_err(|error| of_file(&self.path, error))
    }

    fn object<'a>(&self, bytes: &'a [u8]) -> Outcome<CodeObject<'a>> {
        let name = self.name();
        let object = CodeObject::parse(bytes)
            .map_err(|error| format!("{name} is not one code object: {error}"))?;
        match (object.target_id(), self.target.map(Target::id)) {
            (found, Some(given)) if !found.may_run_on(given) => Err(refuse(format!(
                "{name} is for {found}, and not for {given}"
            ))),
            _ => Ok(object),
        }
    }

    /// Of the kernels whose names match `kernel`.
    pub fn survey(&self, kernel: Option<&str>) -> Survey {
        let survey = match &self.data {
            Some(data) => Survey::of_bytes(&self.path, data.to_vec()),
            None => Survey::new([&self.path]),
        };
        let mut survey = kernel.into_iter().fold(survey, Survey::with_kernel);
        if let Some(target) = self.target {
            survey = survey.with_target(target.id());
            if target.wave_size() != Target::new(target.id()).wave_size() {
                survey = survey.with_wave_size(target.wave_size());
            }
        }
        survey.with_assembler(Some(self.assembler.clone()))
    }
}

/// Where `target` has its processor's own modes, each kernel may state others.
fn for_target(mut assembler: Assembler, target: Target) -> Assembler {
    let usual = Target::new(target.id());
    if target.wave_size() != usual.wave_size() {
        assembler = assembler.with_wave_size(target.wave_size());
    }
    if target.workgroup_mode() != usual.workgroup_mode() {
        assembler = assembler.with_workgroup_mode(target.workgroup_mode());
    }
    assembler.with_target(target.id())
}

/// That the text is a listing is an error, or does not matter to bare code.
fn warnings(assembly: &Assembly) -> Vec<String> {
    let wanted = assembly
        .warnings()
        .iter()
        .filter(|it| it.rule() != "listing");
    wanted
        .map(|it| Escaped(&format!("{}: {it}", it.place())).to_string())
        .collect()
}
