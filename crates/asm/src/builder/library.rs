//! Linking kernels, the functions that they call and the data that they read.

use std::borrow::Cow;
use std::fmt::Write;

use amdgpu_abi::{CallGraph, Resources};
use amdgpu_body::{Fixup, FixupField, Part, Place};
use amdgpu_object::write::{Binding, ObjectWriter, Section, SectionKind, Symbol, Visibility};
use amdgpu_object::{MetadataNote, RelocationKind, SymbolKind};
use amdgpu_targets::{CodeObjectVersion, Target};
use foldhash::HashMap;

use super::built::BuiltKernel;
use super::calls::{ReadOnly, Referent, callees};
use super::error::BuildError;
use super::function::BuiltFunction;
use super::routine::Routine;

const FUNCTION_ALIGN_BYTES: u64 = 4;

/// Kernels and functions for one code object. Each kernel gets the registers and the scratch of all
/// that it can reach, and a dynamic stack if that has a cycle.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Library {
    kernels: Vec<BuiltKernel>,
    functions: Vec<BuiltFunction>,
    externals: Vec<(String, Resources)>,
}

/// A loadable code object with these kernels, which call nothing.
///
/// # Errors
///
/// As for [`Library::code_object`].
pub fn code_object(kernels: &[BuiltKernel]) -> Result<Vec<u8>, BuildError> {
    Linked::new(kernels, &[], &[])?.code_object()
}

impl Library {
    /// One with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// One more kernel.
    pub fn with_kernel(mut self, kernel: BuiltKernel) -> Self {
        self.kernels.push(kernel);
        self
    }

    /// One more function.
    pub fn with_function(mut self, function: BuiltFunction) -> Self {
        self.functions.push(function);
        self
    }

    /// A function that other code defines, for [`assembly`](Self::assembly), with what it and its callees use.
    pub fn with_external(mut self, name: impl Into<String>, resources: Resources) -> Self {
        self.externals.push((name.into(), resources));
        self
    }

    /// A loadable code object.
    ///
    /// # Errors
    ///
    /// It is empty; its parts differ in target ID or code object version; two have one name; a name is
    /// empty or has a zero byte; or a callee is missing, or has another layout than its caller took.
    pub fn code_object(&self) -> Result<Vec<u8>, BuildError> {
        Linked::new(&self.kernels, &self.functions, &self.externals)?.code_object()
    }

    /// The same as assembly, to be joined with a compiler's: put after its output of `-S`, or
    /// assembled and linked with its objects. The code is written as data, so that it stays as it is.
    ///
    /// # Errors
    ///
    /// As for [`code_object`](Self::code_object), except that a callee may be [external](Self::with_external).
    pub fn assembly(&self) -> Result<String, BuildError> {
        Linked::new(&self.kernels, &self.functions, &self.externals)?.assembly()
    }
}

/// Parts that suit each other, with each kernel's resources in full.
struct Linked<'a> {
    kernels: Vec<Cow<'a, BuiltKernel>>,
    functions: &'a [BuiltFunction],
    target: Target,
    version: CodeObjectVersion,
}

fn refuse(function: &str, reason: &'static str) -> BuildError {
    BuildError::Function {
        function: function.to_owned(),
        reason,
    }
}

/// Each field of `routine` that holds a distance: its fix-up, whether it is the high half, and what it leads to.
fn links(routine: &Routine) -> impl Iterator<Item = (&Fixup, bool, &Referent)> {
    routine
        .layout
        .fixups()
        .iter()
        .filter_map(|fixup| match fixup.to {
            Place::Symbol(symbol) => Some((
                fixup,
                fixup.field == FixupField::Distance(Part::High),
                &routine.referents[symbol.0 as usize],
            )),
            Place::Label(_) => None,
        })
}

impl<'a> Linked<'a> {
    fn new(
        kernels: &'a [BuiltKernel],
        functions: &'a [BuiltFunction],
        externals: &[(String, Resources)],
    ) -> Result<Self, BuildError> {
        let of_kernels = kernels.iter().map(|it| (it.target(), it.layout.version()));
        let version = kernels
            .last()
            .map_or(CodeObjectVersion::V6, |it| it.layout.version());
        let mut all = functions
            .iter()
            .map(|it| (it.layout.target(), version))
            .chain(of_kernels);
        let (target, _) = all.next_back().ok_or(BuildError::NoKernels)?;
        if let Some(other) = all.find(|it| (it.0.id(), it.1) != (target.id(), version)) {
            return Err(BuildError::MixedKernels {
                ids: [other.0.id(), target.id()],
                versions: [other.1, version],
            });
        }
        let mut linked = Self {
            kernels: kernels.iter().map(Cow::Borrowed).collect(),
            functions,
            target,
            version,
        };
        if linked
            .routines()
            .any(|it| callees(&it.referents).next().is_some())
        {
            let totals = linked.totals(externals)?;
            for (kernel, &total) in linked.kernels.iter_mut().zip(&totals[functions.len()..]) {
                *kernel = Cow::Owned(kernel.with_callees(total)?);
            }
        }
        Ok(linked)
    }

    fn routines(&self) -> impl Iterator<Item = &Routine> {
        (self.functions.iter().map(|it| &it.routine))
            .chain(self.kernels.iter().map(|it| &it.routine))
    }

    /// What each of the routines needs with all that it can reach.
    fn totals(&self, externals: &[(String, Resources)]) -> Result<Vec<Resources>, BuildError> {
        let mut graph = CallGraph::new(self.target);
        let nodes = Vec::from_iter(self.routines().map(|it| graph.add(it.resources)));
        let mut known = HashMap::from_iter(
            externals
                .iter()
                .map(|(name, it)| (&**name, (graph.add(*it), None))),
        );
        known.extend(
            (self.functions.iter().zip(&nodes))
                .map(|(it, &node)| (&*it.routine.name, (node, Some(&it.layout)))),
        );
        for (routine, &caller) in self.routines().zip(&nodes) {
            for callee in callees(&routine.referents) {
                match known.get(callee.name()) {
                    None => return Err(callee.refuse("is called, and is not in the library")),
                    Some((_, Some(layout))) if *layout != callee.layout() => {
                        return Err(
                            callee.refuse("was built with another layout than its caller took")
                        );
                    }
                    Some(&(node, _)) => graph.call(caller, node)?,
                }
            }
        }
        Ok(graph.totals()?)
    }

    fn note(&self) -> Result<MetadataNote<'_>, BuildError> {
        let metadata = Vec::from_iter(self.kernels.iter().map(|it| it.metadata()));
        MetadataNote::new(self.target.id(), self.version, &metadata).map_err(BuildError::Metadata)
    }

    /// What follows the last routine, wherever that ends.
    fn padding(&self) -> Result<Vec<u8>, BuildError> {
        let end_bytes = match self.kernels.last() {
            Some(kernel) => kernel.code().len(),
            None => self.routines().map(|it| it.code().len()).sum(),
        };
        Ok(amdgpu_body::end_padding(end_bytes, self.target)?)
    }

    fn code_object(&self) -> Result<Vec<u8>, BuildError> {
        let mut writer = ObjectWriter::new(self.target.id(), self.version)?;
        let (mut sections, mut functions, mut data) =
            (Vec::new(), HashMap::default(), HashMap::default());
        for BuiltFunction { routine, .. } in self.functions {
            let text = Section::new(".text", SectionKind::Code, routine.code().to_vec());
            let text = writer.add_section(text.with_align_bytes(FUNCTION_ALIGN_BYTES));
            let symbol = Symbol::at(&routine.name, text, 0)
                .with_kind(SymbolKind::Function)
                .with_size_bytes(routine.code().len() as u64);
            functions.insert(
                &*routine.name,
                writer.add_symbol(
                    symbol
                        .with_binding(Binding::Global)
                        .with_visibility(Visibility::Protected),
                ),
            );
            sections.push(text);
        }
        sections.extend(
            (self.kernels.iter())
                .map(|it| writer.add_kernel(&it.routine.name, it.code(), *it.descriptor())),
        );
        writer.add_section(Section::new(".text", SectionKind::Code, self.padding()?));
        for (routine, section) in self.routines().zip(sections) {
            for (fixup, is_high, referent) in links(routine) {
                let symbol = match referent {
                    Referent::Function(callee) => {
                        *(functions.get(callee.name())).ok_or_else(|| {
                            callee.refuse(
                                "is external, so the library can be written only as assembly",
                            )
                        })?
                    }
                    Referent::Data(it) => *data.entry(it).or_insert_with(|| {
                        let rodata =
                            Section::new(".rodata", SectionKind::ReadOnly, it.bytes.to_vec());
                        let rodata =
                            writer.add_section(rodata.with_align_bytes(it.align_bytes.into()));
                        writer.add_symbol(Symbol::unnamed(rodata, 0))
                    }),
                };
                let kind = if is_high {
                    RelocationKind::Rel32Hi
                } else {
                    RelocationKind::Rel32Lo
                };
                writer.add_reference(section, fixup.offset, kind, symbol, fixup.addend);
            }
        }
        writer.add_metadata(&self.note()?);
        Ok(writer.finish()?)
    }

    fn assembly(&self) -> Result<String, BuildError> {
        let mut text = format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--{}\"\n.amdhsa_code_object_version {}\n.text\n",
            self.target.id(),
            self.version.number()
        );
        let mut data = Vec::<&ReadOnly>::new();
        let first = self.routines().next().map_or("", |it| &it.name);
        let label = |index: usize| format!(".Ldata{index}.{first}");
        for (index, routine) in self.routines().enumerate() {
            let (name, power) = (
                plain(&routine.name)?,
                if index < self.functions.len() { 2 } else { 8 },
            );
            _ = writeln!(
                text,
                ".globl {name}\n.protected {name}\n.type {name},@function\n.p2align {power}\n{name}:"
            );
            let mut written = 0;
            for (fixup, is_high, referent) in links(routine) {
                let to = match referent {
                    Referent::Function(callee) => {
                        _ = writeln!(text, ".protected {}", plain(callee.name())?);
                        callee.name().to_owned()
                    }
                    Referent::Data(it) => label(
                        data.iter()
                            .position(|&known| known == it)
                            .unwrap_or_else(|| {
                                data.push(it);
                                data.len() - 1
                            }),
                    ),
                };
                write_bytes(&mut text, &routine.code()[written..fixup.offset as usize]);
                _ = writeln!(
                    text,
                    ".long {to}@rel32@{}{:+}",
                    if is_high { "hi" } else { "lo" },
                    fixup.addend
                );
                written = fixup.offset as usize + 4;
            }
            write_bytes(&mut text, &routine.code()[written..]);
            _ = writeln!(text, ".size {name}, . - {name}");
        }
        write_bytes(&mut text, &self.padding()?);
        text += ".rodata\n";
        for (index, it) in data.into_iter().enumerate() {
            _ = writeln!(text, ".balign {}\n{}:", it.align_bytes, label(index));
            write_bytes(&mut text, &it.bytes);
        }
        for kernel in &self.kernels {
            _ = writeln!(
                text,
                ".p2align 6\n{}",
                kernel
                    .descriptor()
                    .directives(&kernel.routine.name, kernel.target())?
            );
        }
        if !self.kernels.is_empty() {
            let yaml = self.note()?.to_yaml().map_err(BuildError::Metadata)?;
            _ = writeln!(text, ".amdgpu_metadata\n{yaml}.end_amdgpu_metadata");
        }
        Ok(text)
    }
}

/// `name`, if assembly can write it without quotes.
fn plain(name: &str) -> Result<&str, BuildError> {
    let is_plain = name.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
        && name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || "_.$".contains(it));
    is_plain.then_some(name).ok_or_else(|| {
        refuse(
            &name.escape_debug().to_string(),
            "is no plain name in assembly",
        )
    })
}

fn write_bytes(text: &mut String, bytes: &[u8]) {
    for row in bytes.chunks(16) {
        let row = Vec::from_iter(row.iter().map(|it| format!("{it:#04x}")));
        _ = writeln!(text, ".byte {}", row.join(", "));
    }
}
