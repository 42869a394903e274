//! Comparing the kernels of two builds.

use std::cmp::{Ordering, Reverse};
use std::hash::Hash;
use std::path::Path;
use std::sync::Arc;

use amdgpu_object::{Kernel, TargetId};
use foldhash::{HashMap, HashSet};
use serde::{Serialize, Serializer};
use strum::VariantArray;

use crate::{Found, Resources, Survey, SurveyError};

/// One of a kernel's [`Figures`], those that matter most first. Prints and parses as its name.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is a field of `Figures`")]
pub enum Figure {
    Occupancy,
    Spills,
    Scratch,
    Vgprs,
    Agprs,
    Sgprs,
    Lds,
    #[strum(to_string = "code_bytes", serialize = "code-bytes")]
    CodeBytes,
}

impl Figure {
    /// Every figure, those that matter most first.
    pub fn iter() -> impl ExactSizeIterator<Item = Self> + Clone {
        Self::VARIANTS.iter().copied()
    }
}

/// What is compared of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Figures {
    /// VGPRs in use.
    pub vgprs: u32,
    /// AGPRs in use.
    pub agprs: u32,
    /// SGPRs in use, if the object says.
    pub sgprs: Option<u32>,
    /// A workgroup's fixed LDS in bytes.
    pub lds: u32,
    /// A work-item's fixed scratch in bytes.
    pub scratch: u32,
    /// The spills of both banks.
    pub spills: u32,
    /// The size of its own code, if that can be found.
    pub code_bytes: Option<u64>,
    /// Waves per SIMD, if it fits the processor.
    pub occupancy: Option<u32>,
}

impl Figures {
    /// The figures of a kernel.
    pub fn of(kernel: &Kernel<'_>) -> Self {
        let resources = Resources::of(kernel);
        Self {
            vgprs: resources.usage.vgprs(),
            agprs: resources.usage.agprs(),
            sgprs: resources.usage.sgprs(),
            lds: resources.usage.lds_bytes(),
            scratch: resources.scratch_bytes,
            spills: resources.spills(),
            code_bytes: kernel.code().ok().map(|it| it.bytes().len() as u64),
            occupancy: resources.waves_per_simd(),
        }
    }

    /// One of them, if it is known.
    pub fn get(&self, figure: Figure) -> Option<u64> {
        match figure {
            Figure::Occupancy => self.occupancy.map(u64::from),
            Figure::Spills => Some(self.spills.into()),
            Figure::Scratch => Some(self.scratch.into()),
            Figure::Vgprs => Some(self.vgprs.into()),
            Figure::Agprs => Some(self.agprs.into()),
            Figure::Sgprs => self.sgprs.map(u64::from),
            Figure::Lds => Some(self.lds.into()),
            Figure::CodeBytes => self.code_bytes,
        }
    }
}

/// The figures of some kernels, kept after their files are closed.
#[derive(Clone, Debug, Default)]
pub struct Build {
    objects: Vec<Object>,
}

#[derive(Clone, Debug)]
struct Object {
    file: Arc<str>,
    target: TargetId,
    /// The names of its kernels, one after another.
    names: String,
    /// Each kernel's figures, and the length of its name.
    kernels: Vec<(Figures, usize)>,
}

/// One kernel of a build.
#[derive(Clone, Copy)]
struct Member<'a> {
    object: &'a Object,
    name: &'a str,
    figures: &'a Figures,
}

impl Survey {
    /// The figures of all the kernels, to [compare](Build::compare) with those of another build.
    ///
    /// # Errors
    ///
    /// Something cannot be read, or there is no kernel.
    pub fn build(&self) -> Result<Build, SurveyError> {
        let mut build = Build::default();
        let parts = self.collect(|found| Ok(Build::of(found)))?;
        parts.into_iter().for_each(|part| build.append(part));
        Ok(build)
    }
}

impl Build {
    /// The chosen kernels of one code object.
    pub fn of(found: Found<'_>) -> Self {
        let kernels = found.kernels().iter();
        let object = Object {
            file: found.file().into(),
            target: found.object().target_id(),
            names: Vec::from_iter(kernels.clone().map(Kernel::name)).concat(),
            kernels: kernels
                .map(|it| (Figures::of(it), it.name().len()))
                .collect(),
        };
        Self {
            objects: vec![object],
        }
    }

    /// Adds the kernels of `other`.
    pub fn append(&mut self, other: Self) {
        self.objects.extend(other.objects);
    }

    /// Pairs the kernels with those of a newer build, by name and target.
    ///
    /// Several kernels may share both. Then those in files of one name are paired first, and among
    /// them those that did not change. A copy more or less of a kernel is no change.
    pub fn compare(&self, newer: &Self) -> Comparison {
        let count = |build: &Self| {
            build
                .objects
                .iter()
                .map(|it| it.kernels.len())
                .sum::<usize>()
        };
        let mut groups = HashMap::with_capacity_and_hasher(count(self), Default::default());
        let sides = [self, newer].map(|build| {
            let mut members = Vec::with_capacity(count(build));
            for member in build.objects.iter().flat_map(Object::members) {
                let (key, next) = ((member.object.target, member.name), groups.len());
                members.push((*groups.entry(key).or_insert(next), member));
            }
            members.sort_by_key(|it| it.0);
            members
        });
        let (mut comparison, mut rests) =
            (Comparison::default(), sides.each_ref().map(Vec::as_slice));
        for group in 0..groups.len() {
            let own = rests.each_mut().map(|rest| {
                let own;
                (own, *rest) = rest.split_at(rest.iter().take_while(|it| it.0 == group).count());
                own
            });
            match own {
                [[old], [new]] => comparison.add_pair(Some(old.1), Some(new.1)),
                _ => comparison.add(own.map(|side| side.iter().map(|it| it.1).collect())),
            }
        }
        comparison.changes.sort_by(Change::worse_first);
        comparison
    }
}

impl Object {
    fn members(&self) -> impl Iterator<Item = Member<'_>> {
        let mut rest = &self.names[..];
        self.kernels.iter().map(move |(figures, length)| {
            let name;
            (name, rest) = rest.split_at(*length);
            Member {
                object: self,
                name,
                figures,
            }
        })
    }
}

/// How two builds differ.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    changes: Vec<Change>,
    unchanged: usize,
}

impl Comparison {
    /// The kernels that changed, the worst first, then those that came and those that went.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// How many kernels have the same figures in both.
    pub fn unchanged(&self) -> usize {
        self.unchanged
    }

    fn add(&mut self, mut sides: [Vec<Member<'_>>; 2]) {
        let present = (sides.each_ref())
            .map(|side| HashSet::<_>::from_iter(side.iter().map(|it| it.figures)));
        self.pair_by(&mut sides, |it| {
            (Path::new(&*it.object.file).file_name(), it.figures)
        });
        self.pair_by(&mut sides, |it| Path::new(&*it.object.file).file_name());
        self.pair_by(&mut sides, |it| it.figures);
        self.pair_by(&mut sides, |_| ());
        let [gone, come] = sides;
        for old in gone
            .into_iter()
            .filter(|it| !present[1].contains(it.figures))
        {
            self.add_pair(Some(old), None);
        }
        for new in come
            .into_iter()
            .filter(|it| !present[0].contains(it.figures))
        {
            self.add_pair(None, Some(new));
        }
    }

    /// Takes out the kernels that have a partner with the same key, in the order of the files.
    fn pair_by<'a, K: Hash + Eq>(
        &mut self,
        [old, new]: &mut [Vec<Member<'a>>; 2],
        key: impl Fn(&Member<'a>) -> K,
    ) {
        let mut waiting: HashMap<K, Vec<usize>> = HashMap::default();
        for (index, member) in old.iter().enumerate().rev() {
            waiting.entry(key(member)).or_default().push(index);
        }
        let mut is_paired = vec![false; old.len()];
        new.retain(|member| {
            let partner = waiting.get_mut(&key(member)).and_then(Vec::pop);
            if let Some(index) = partner {
                is_paired[index] = true;
                self.add_pair(Some(old[index]), Some(*member));
            }
            partner.is_none()
        });
        let mut is_paired = is_paired.into_iter();
        old.retain(|_| is_paired.next() != Some(true));
    }

    fn add_pair(&mut self, old: Option<Member<'_>>, new: Option<Member<'_>>) {
        let Some(either) = new.or(old) else { return };
        if old.map(|it| it.figures) == new.map(|it| it.figures) {
            self.unchanged += 1;
            return;
        }
        self.changes.push(Change {
            target: either.object.target,
            name: either.name.to_owned(),
            file: either.object.file.to_string(),
            old: old.map(|it| *it.figures),
            new: new.map(|it| *it.figures),
        });
    }
}

/// A kernel that changed, came or went. It serializes as an object of `gfxq diff --json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Its code object's target.
    #[serde(serialize_with = "as_text")]
    pub target: TargetId,
    /// Its mangled name.
    pub name: String,
    /// The file that it is in: the new build's, unless it went.
    pub file: String,
    /// Its figures in the old build, unless it came.
    pub old: Option<Figures>,
    /// Those in the new build, unless it went.
    pub new: Option<Figures>,
}

fn as_text<S: Serializer>(target: &TargetId, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(target)
}

impl Change {
    /// By how much a figure got worse: fewer waves, or more of anything else. A gain is negative.
    /// A kernel that does not fit has no waves, and one that came or went has lost nothing.
    pub fn loss(&self, figure: Figure) -> i64 {
        let Some((old, new)) = self.old.zip(self.new) else {
            return 0;
        };
        match (figure, old.get(figure), new.get(figure)) {
            (Figure::Occupancy, old, new) => old.unwrap_or(0) as i64 - new.unwrap_or(0) as i64,
            (_, Some(old), Some(new)) => new as i64 - old as i64,
            _ => 0,
        }
    }

    fn worse_first(&self, other: &Self) -> Ordering {
        let presence = |it: &Self| (it.new.is_none(), it.old.is_none());
        // From 2 waves to 1 is worse than from 8 to 6.
        let share_lost = |it: &Self| {
            let most = [it.old, it.new]
                .into_iter()
                .flatten()
                .filter_map(|it| it.occupancy)
                .max();
            it.loss(Figure::Occupancy) * 1000 / i64::from(most.unwrap_or(1).max(1))
        };
        let losses = |it| Figure::iter().map(move |figure| Reverse(Self::loss(it, figure)));
        (presence(self).cmp(&presence(other)))
            .then_with(|| share_lost(other).cmp(&share_lost(self)))
            .then_with(|| losses(self).cmp(losses(other)))
            .then_with(|| {
                (&self.name, self.target, &self.file).cmp(&(&other.name, other.target, &other.file))
            })
    }
}
