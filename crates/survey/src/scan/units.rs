//! The bundles of each file, those that a library keeps in kpack archives included.
//!
//! A library lists its own kernels. An archive lists those that no library of the same survey does.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::{fs, io};

use amdgpu_asm::Assembler;
use amdgpu_object::{Bundle, ErrorKind, KpackReference, ObjectError};

use super::Survey;
use super::files::{self, Contents, File};
use super::outcome::Cause;

const LINKED_FOLDER: &str = "not read: a link to a folder elsewhere; name it to have it read";

/// Where a [`Part`] is.
#[derive(Clone, Copy)]
pub struct Unit<'a> {
    pub file: &'a File,
    /// The kpack archive that the file led to, if any.
    pub archive: Option<&'a str>,
    /// The file's bytes, if the part is in those.
    pub contents: Option<&'a Contents>,
}

/// Something to read, or why there is nothing.
pub enum Part<'a> {
    Bundle(Bundle<'a>),
    Source(&'a Assembler, &'a [u8]),
    Unreadable(Cause),
    PassedOver(String),
}

impl<'a> Part<'a> {
    pub fn size(&self, measure: fn(&Bundle<'a>) -> u64) -> u64 {
        match self {
            Self::Bundle(bundle) => measure(bundle),
            Self::Source(_, text) => text.len() as u64,
            Self::Unreadable(_) | Self::PassedOver(_) => 0,
        }
    }

    fn unreadable(error: &io::Error) -> Self {
        Self::Unreadable(io::Error::new(error.kind(), error.to_string()).into())
    }
}

pub struct Opened<'a>(&'a File, Held);

enum Held {
    File(Contents),
    Kpacks(KpackReference, Vec<(String, io::Result<Contents>)>),
    Unreachable(io::Error),
    Damaged(ObjectError),
}

type Units<'a> = Box<dyn Iterator<Item = (Unit<'a>, Part<'a>)> + 'a>;

pub struct Reader<'a> {
    files: &'a [File],
    survey: &'a Survey,
    /// The libraries that refer to each archive. They are sought when the first archive is met.
    claims: OnceCell<HashMap<PathBuf, Vec<KpackReference>>>,
}

impl<'a> Reader<'a> {
    pub fn new(files: &'a [File], survey: &'a Survey) -> Self {
        Self {
            files,
            survey,
            claims: OnceCell::new(),
        }
    }

    pub fn open(&self, file: &'a File) -> Opened<'a> {
        Opened(file, self.hold(file).unwrap_or_else(Held::Unreachable))
    }

    fn hold(&self, file: &File) -> io::Result<Held> {
        let contents = file.open(self.survey.opener)?;
        let reference = match KpackReference::in_library(&contents) {
            None => return Ok(Held::File(contents)),
            Some(Err(error)) => return Ok(Held::Damaged(error)),
            Some(Ok(reference)) => reference,
        };
        let paths = reference.archives(&file.path).map_err(|error| {
            io::Error::other(format!("cannot look for its kpack archives: {error}"))
        })?;
        let open = |path: &PathBuf| files::open(path, self.survey.opener);
        let archives = paths.iter().map(|it| (it.display().to_string(), open(it)));
        Ok(Held::Kpacks(reference, archives.collect()))
    }

    pub fn units<'m>(&'m self, Opened(file, held): &'m Opened<'a>) -> Units<'m> {
        let unit = Unit {
            file,
            archive: None,
            contents: match held {
                Held::File(contents) => Some(contents),
                _ => None,
            },
        };
        let only = |part| Box::new([(unit, part)].into_iter());
        match (held, &self.survey.assembler) {
            _ if file.is_linked_folder => only(Part::PassedOver(LINKED_FOLDER.to_owned())),
            (Held::Unreachable(error), _) => only(Part::unreadable(error)),
            (Held::Damaged(error), _) => only(Part::Unreadable(error.clone().into())),
            (Held::Kpacks(reference, archives), _) => {
                Box::new(self.in_archives(unit, reference, archives).into_iter())
            }
            (Held::File(text), Some(assembler)) if file.is_assembly() => {
                only(Part::Source(assembler, text))
            }
            (Held::File(bytes), _) => self.in_file(unit, bytes),
        }
    }

    fn in_file<'m>(&'m self, unit: Unit<'m>, bytes: &'m [u8]) -> Units<'m> {
        let owners = OnceCell::new();
        let is_claimed = move |bundle: &Bundle<'_>| {
            let owners = || owners.get_or_init(|| self.owners(unit.file));
            bundle.kpack_key().is_some() && owners().iter().any(|library| library.owns(bundle))
        };
        let part = move |bundle: Result<Bundle<'m>, ObjectError>| match bundle {
            Ok(bundle) => (!is_claimed(&bundle)).then(|| Part::Bundle(bundle)),
            Err(error) => match error.kind() {
                // In a folder, a file of another kind is no fault.
                ErrorKind::Foreign {
                    may_hold_kernels, ..
                } if unit.file.is_walked => {
                    may_hold_kernels.then(|| Part::PassedOver(error.to_string()))
                }
                _ => Some(Part::Unreadable(error.into())),
            },
        };
        let parts = self.survey.options.bundles(bytes).filter_map(part);
        Box::new(parts.map(move |part| (unit, part)))
    }

    /// A library's bundles. Of two with one key and target, the first is the one that is loaded.
    fn in_archives<'m>(
        &self,
        library: Unit<'m>,
        reference: &KpackReference,
        archives: &'m [(String, io::Result<Contents>)],
    ) -> Vec<(Unit<'m>, Part<'m>)> {
        let (mut units, mut seen) = (Vec::new(), HashSet::new());
        for (name, contents) in archives {
            let archive = Some(&name[..]);
            let mut add = |part| units.push((Unit { archive, ..library }, part));
            let Ok(bytes) = contents.as_ref().map_err(|it| add(Part::unreadable(it))) else {
                continue;
            };
            for bundle in self.survey.options.kpack_bundles(bytes) {
                match bundle {
                    Ok(it) if reference.owns(&it) && seen.insert(it.kpack_key()) => {
                        add(Part::Bundle(it));
                    }
                    Ok(_) => {}
                    Err(error) => add(Part::Unreadable(error.into())),
                }
            }
        }
        if units.is_empty() {
            let paths = Vec::from_iter(reference.search_paths()).join(" or ");
            let cause = if archives.is_empty() {
                format!("its kernels are in kpack archives, and there is none at {paths}")
            } else {
                let name = reference.name();
                format!("no kpack archive at {paths} lists its kernels, under the name `{name}`")
            };
            units.push((library, Part::Unreadable(io::Error::other(cause).into())));
        }
        units
    }

    fn owners(&self, archive: &File) -> &[KpackReference] {
        let claims = self.claims.get_or_init(|| {
            let mut claims = HashMap::<_, Vec<_>>::new();
            // A library that cannot be read claims nothing, and is reported in its turn.
            let referred = |file: &File| {
                let contents = file.open(self.survey.opener).ok()?;
                let reference = KpackReference::in_library(&contents)?.ok()?;
                Some((reference.archives(&file.path).ok()?, reference))
            };
            for (archives, reference) in self.files.iter().filter_map(referred) {
                for path in archives {
                    claims.entry(path).or_default().push(reference.clone());
                }
            }
            claims
        });
        let path = fs::canonicalize(&archive.path).ok();
        (path.and_then(|path| claims.get(&path))).map_or(&[], Vec::as_slice)
    }
}
