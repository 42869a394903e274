//! Telling what kind a file is, and finding its bundles.

use object::elf::ELFMAG;

use super::contents::{Bundle, Storage};
use super::entry::{Entry, may_name_amdgpu};
use super::options::ReadOptions;
use super::reference::KpackReference;
use super::run::{Mode, Run};
use super::table::Table;
use super::{archive, damaged, foreign, kpack, magic};
use crate::elf::{self, DeviceCode, DeviceSection};
use crate::error::{ErrorKind, ObjectError, Place, Result, within};
use crate::limits;

/// The bundles of a file: a host library, program or object, a static or kpack archive, a
/// standalone bundle or offload binary, or a bare code object.
///
/// A damaged bundle is an `Err`, and the walk goes on after it. A file of any other kind gives one
/// [`ErrorKind::Foreign`], and a library with a [`KpackReference`] one [`ErrorKind::InKpack`].
///
/// ```no_run
/// let file = std::fs::read("librocrand.so")?;
/// for bundle in amdgpu_object::bundles(&file) {
///     for object in bundle?.code_objects() {
///         println!("{}", object?.target_id());
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn bundles(file: &[u8]) -> impl Iterator<Item = Result<Bundle<'_>, ObjectError>> {
    ReadOptions::new().bundles(file)
}

impl ReadOptions {
    /// The [`bundles`] of a file, read with these options.
    pub fn bundles(self, file: &[u8]) -> impl Iterator<Item = Result<Bundle<'_>, ObjectError>> {
        self.find(|finder| finder.add_file(file))
    }

    /// The bundles of a file that must be a kpack archive, as one that a library refers to must.
    pub fn kpack_bundles(
        self,
        file: &[u8],
    ) -> impl Iterator<Item = Result<Bundle<'_>, ObjectError>> {
        self.find(|finder| finder.add_kpack(file))
    }

    fn find<'a>(
        self,
        start: impl FnOnce(&mut Finder<'a>),
    ) -> impl Iterator<Item = Result<Bundle<'a>>> {
        let mut finder = Finder {
            parts: Vec::new(),
            place: Place::default(),
            options: self,
        };
        start(&mut finder);
        let bundles = finder.parts.into_iter().flat_map(|part| {
            let (one, run) = match part {
                Part::One(bundle) => (Some(bundle), None),
                Part::Run(run) => (None, Some(run)),
            };
            one.into_iter().chain(run.into_iter().flatten())
        });
        let (mut unpacked_bytes, mut stored_bytes) = (0, 0);
        // Past a limit on the whole file, one error stands for all the rest.
        bundles
            .zip(1..)
            .scan(false, move |is_over, (bundle, count)| {
                if *is_over {
                    return None;
                }
                if let Ok(bundle) = &bundle {
                    unpacked_bytes = bundle.unpacked_bytes().saturating_add(unpacked_bytes);
                    stored_bytes += bundle.stored_bytes();
                }
                let fits = within("bundles in a file", count, limits::BUNDLES)
                    .and_then(|()| self.check_total(unpacked_bytes, stored_bytes));
                *is_over = fits.is_err();
                Some(fits.and(bundle))
            })
    }
}

enum Part<'a> {
    One(Result<Bundle<'a>>),
    Run(Run<'a>),
}

struct Finder<'a> {
    parts: Vec<Part<'a>>,
    /// The archive's member that is being read, if any.
    place: Place<'a>,
    options: ReadOptions,
}

impl<'a> Finder<'a> {
    fn add_file(&mut self, file: &'a [u8]) {
        if elf::is_amdgpu(file) {
            self.add_bundle(Storage::Bare(file));
        } else if file.starts_with(&ELFMAG) {
            match damaged::machine(file) {
                Some(error) => self.add_error(error),
                None => self.add_host(file),
            }
        } else if magic::starts_bundle(file) {
            self.parts
                .push(Part::Run(self.run(file, 0..file.len(), Mode::BySize)));
        } else if file.starts_with(magic::KPACK) {
            self.add_kpack(file);
        } else if let Some(error) = foreign::unopened(file) {
            self.add_error(error);
        } else if file.starts_with(&archive::MAGIC) {
            self.add_archive(file);
        } else {
            self.add_error(damaged::magic(file).unwrap_or_else(|| foreign::unknown(file)));
        }
    }

    fn add_archive(&mut self, file: &'a [u8]) {
        if self.place.member.is_some() {
            return self.add_error(ObjectError::unread(
                "an archive in an archive; extract it first",
            ));
        }
        let walked = archive::for_each_member(file, |name, contents| {
            self.place.member = Some(name);
            self.add_file(contents);
        });
        self.place.member = None;
        if let Err(error) = walked {
            self.add_error(error);
        } else if self.parts.is_empty() {
            self.add_error(ObjectError::foreign(
                "a static archive with none in its members",
            ));
        }
    }

    fn add_kpack(&mut self, file: &'a [u8]) {
        for member in kpack::members(file, self.options) {
            match member {
                Ok(member) => {
                    let place = Place {
                        member: Some(member.key.as_bytes()),
                        ..Place::default()
                    };
                    self.parts
                        .push(Part::One(Ok(Bundle::new(Storage::Kpack(member), place))));
                }
                Err(error) => self.add_error(error),
            }
        }
    }

    fn add_host(&mut self, file: &'a [u8]) {
        let mut search = self.run(file, 0..file.len(), Mode::BySearch);
        match elf::device_code(file) {
            Ok(DeviceCode::Sections(sections))
                if sections.iter().any(|it| has_bundle_outside(file, it)) =>
            {
                self.add_error(ObjectError::damaged(
                    "ELF file",
                    "a bundle lies outside the section that should hold it",
                ));
                self.parts.push(Part::Run(search));
            }
            Ok(DeviceCode::Sections(sections)) => sections
                .into_iter()
                .for_each(|it| self.add_section(file, it)),
            Ok(DeviceCode::KpackReference(section)) => {
                self.add_error(match KpackReference::parse(section) {
                    Ok(reference) => ErrorKind::InKpack {
                        name: reference.name().to_owned(),
                    }
                    .into(),
                    Err(error) => error,
                })
            }
            Ok(DeviceCode::Unlisted) if search.seek() => self.parts.push(Part::Run(search)),
            Ok(DeviceCode::Unlisted)
                if memchr::memmem::find(file, b"\xb2kpack_search_paths").is_some() =>
            {
                self.add_error(ObjectError::unread("a library that refers to kpack archives, and has no section table to say where"));
            }
            Ok(DeviceCode::Unlisted) => self.add_error(ObjectError::foreign(
                "a host ELF file with no offload bundle",
            )),
            Err(error) if matches!(error.kind(), ErrorKind::Foreign { .. }) => {
                self.add_error(error)
            }
            Err(error) => {
                self.add_error(error);
                self.parts.push(Part::Run(search));
            }
        }
    }

    fn add_section(&mut self, file: &'a [u8], section: DeviceSection<'a>) {
        match section.entry_id {
            Some(id) => self.add_bundle(Storage::Plain(Table::of(Entry {
                id,
                is_for_amdgpu: may_name_amdgpu(id),
                contents: Ok(&file[section.extent]),
            }))),
            None => self
                .parts
                .push(Part::Run(self.run(file, section.extent, Mode::BySize))),
        }
    }

    fn run(&self, file: &'a [u8], extent: std::ops::Range<usize>, mode: Mode) -> Run<'a> {
        Run::new(file, extent, mode, self.place, self.options)
    }

    fn add_bundle(&mut self, storage: Storage<'a>) {
        self.parts
            .push(Part::One(Ok(Bundle::new(storage, self.place))));
    }

    /// An archive is expected to have members without device code.
    fn add_error(&mut self, error: ObjectError) {
        let is_expected = matches!(
            error.kind(),
            ErrorKind::Foreign {
                may_hold_kernels: false,
                ..
            }
        );
        if !(is_expected && self.place.member.is_some()) {
            self.parts.push(Part::One(Err(error.at(self.place))));
        }
    }
}

/// Whether the section's offset or size leaves out a bundle beside it.
fn has_bundle_outside(file: &[u8], section: &DeviceSection<'_>) -> bool {
    section
        .margins
        .iter()
        .any(|margin| magic::search(&file[margin.start..], margin.len()).is_some())
}
