//! Reading the code objects of a batch, and handing each to the work.

use amdgpu_asm::{Assembler, Assembly};
use amdgpu_object::{Bundle, CodeObject, ObjectError};
use rayon::prelude::*;

use super::outcome::{Cause, Met, Outcome, Silence, Unreadable};
use super::source::{self, Unassembled};
use super::units::{Part, Unit};
use super::{Found, Survey};

const UNCOMPILED: &str = "not read: device code that is only LLVM bitcode or SPIR-V; if built with -fgpu-rdc, link it first";
const NO_KERNEL: &str = "no kernel was found; each needs an .amdhsa_kernel block";

pub struct Worker<'a, W> {
    pub survey: &'a Survey,
    pub work: W,
    /// Whether it runs in a pool of threads.
    pub is_parallel: bool,
}

pub fn map<A: Send, B: Send>(
    is_parallel: bool,
    items: Vec<A>,
    each: impl Fn(A) -> B + Send + Sync,
) -> Vec<B> {
    match is_parallel {
        true => items.into_par_iter().map(each).collect(),
        false => items.into_iter().map(each).collect(),
    }
}

impl Unit<'_> {
    fn failed<T>(&self, cause: impl Into<Cause>) -> Met<T> {
        Met::Said(Outcome::Unreadable(Unreadable {
            file: self.file.name.clone(),
            archive: self.archive.map(str::to_owned),
            cause: cause.into(),
        }))
    }

    fn note<T>(&self, reason: &str) -> Met<T> {
        Met::Said(Outcome::Note(format!("{}: {reason}", self.file.name)))
    }
}

impl<T: Send, W: Fn(Found<'_>) -> Result<T, ObjectError> + Sync> Worker<'_, W> {
    pub fn read(&self, units: Vec<(Unit<'_>, Part<'_>)>) -> Vec<Met<T>> {
        let met = map(self.is_parallel, units, |(unit, part)| match part {
            Part::Bundle(bundle) => self.read_bundle(unit, &bundle),
            Part::Source(assembler, text) => self.read_source(unit, assembler, text),
            Part::Unreadable(cause) => vec![unit.failed(cause)],
            Part::PassedOver(reason) => vec![unit.note(&reason)],
        });
        met.into_iter().flatten().collect()
    }

    fn read_bundle(&self, unit: Unit<'_>, bundle: &Bundle<'_>) -> Vec<Met<T>> {
        let device = self.survey.target;
        let objects: Vec<_> = match device {
            Some(device) => bundle.code_objects_for(device).collect(),
            None => bundle.code_objects().collect(),
        };
        if objects.is_empty() {
            // An archive's entry for another target is left packed.
            let is_left_packed = device.is_some() && bundle.kpack_key().is_some();
            return if !is_left_packed && bundle.is_uncompiled() {
                vec![unit.note(UNCOMPILED)]
            } else {
                Vec::from_iter(device.map(|_| Met::Unwanted(Silence::OtherTargets)))
            };
        }
        let met = map(self.is_parallel, objects, |object| {
            let met = object.and_then(|object| self.read_object(unit, &object, None));
            met.unwrap_or_else(|error| vec![unit.failed(error)])
        });
        met.into_iter().flatten().collect()
    }

    fn read_source(&self, unit: Unit<'_>, assembler: &Assembler, text: &[u8]) -> Vec<Met<T>> {
        let assembly = match source::assemble(assembler, unit.file, text, self.survey.target) {
            Ok(assembly) => assembly,
            Err(Unassembled::Unwanted(reason)) => return vec![Met::Unwanted(reason)],
            Err(Unassembled::PassedOver(reason)) => return vec![unit.note(reason)],
            Err(Unassembled::Failed(error)) => return vec![unit.failed(error)],
        };
        let met = CodeObject::parse(assembly.object())
            .and_then(|object| self.read_object(unit, &object, Some(&assembly)));
        let mut met = met.unwrap_or_else(|error| vec![unit.failed(error)]);
        match met[..] {
            [Met::Kernels(0, _)] if unit.file.is_walked => met.clear(),
            [Met::Kernels(0, _)] => met.insert(0, unit.note(NO_KERNEL)),
            _ => {}
        }
        met
    }

    fn read_object(
        &self,
        unit: Unit<'_>,
        object: &CodeObject<'_>,
        assembly: Option<&Assembly>,
    ) -> Result<Vec<Met<T>>, ObjectError> {
        let object = &(self.survey.wave_size.into_iter()).fold(*object, CodeObject::with_wave_size);
        let mut kernels = match self.survey.reads_metadata {
            true => object.kernels()?,
            false => object.without_kernel_metadata().kernels()?,
        };
        if let Some(pattern) = &self.survey.pattern {
            kernels.retain(|kernel| pattern.matches(kernel.name()));
            if kernels.is_empty() {
                return Ok(vec![Met::Unwanted(Silence::OtherNames)]);
            }
        }
        let found = Found {
            file: &unit.file.name,
            object,
            kernels: &kernels,
            assembly,
            contents: unit.contents,
            is_parallel: self.is_parallel,
        };
        let assumed = kernels.iter().find(|it| it.is_wave_size_assumed());
        let note = assumed.map(|it| {
            let (name, size) = (it.name(), it.target().wave_size());
            unit.note(&format!(
                "nothing shows the wave size of `{name}`, so it is read as {size}"
            ))
        });
        Ok(Vec::from_iter(
            note.into_iter()
                .chain([Met::Kernels(kernels.len(), (self.work)(found)?)]),
        ))
    }
}
