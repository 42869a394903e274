//! The compiled code objects that the rules are tried on.

use std::fs;

use amdgpu_object::{CodeObject, ErrorKind};
use amdgpu_targets::Target;
use anyhow::Result;
use fastrand::Rng;
use rayon::prelude::*;

use super::programs;
use crate::corpus::Package;

/// With 5 bits for a branch's offset, most branches go through `s_getpc_b64`.
const BUILDS: [&[&str]; 3] = [&["-O2"], &["-O0"], &["-O2", "-amdgpu-s-branch-bits=5"]];

/// What `judge` makes of each code object of a package.
pub fn shipped<T: Send>(
    package: Package,
    judge: impl Fn(&CodeObject<'_>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut results = Vec::new();
    for library in package.libraries()? {
        let file = fs::read(&library)?;
        let is_foreign =
            |error: &amdgpu_object::ObjectError| matches!(error.kind(), ErrorKind::Foreign { .. });
        let bundles =
            amdgpu_object::bundles(&file).filter(|it| !it.as_ref().is_err_and(is_foreign));
        let bundles = bundles.collect::<Result<Vec<_>, _>>()?;
        let judged = bundles
            .par_iter()
            .flat_map_iter(|bundle| bundle.code_objects().map(|object| judge(&object?)));
        results.extend(judged.collect::<Result<Vec<_>>>()?);
    }
    let files = package.code_objects()?;
    let judged = files
        .par_iter()
        .map(|path| judge(&CodeObject::parse(&fs::read(path)?)?));
    results.extend(judged.collect::<Result<Vec<_>>>()?);
    Ok(results)
}

/// Whether a kernel is among the one in `share` that a short run takes.
pub fn is_sampled(name: &str, target: Target, share: u32) -> bool {
    let seed = name
        .bytes()
        .fold(u64::from(target.processor().elf_machine()), |seed, byte| {
            seed.wrapping_mul(31).wrapping_add(byte.into())
        });
    Rng::with_seed(seed).u32(..share) == 0
}

/// Random kernels for `target`. A full run builds more of them, and in every way.
pub fn compiled(target: Target, is_full: bool) -> Result<Vec<Vec<u8>>> {
    let seed =
        u64::from(target.processor().elf_machine()) * 100 + u64::from(target.wave_size().lanes());
    let mut rng = Rng::with_seed(seed);
    let module = programs::large_kernels(target, if is_full { 12 } else { 3 }, &mut rng)?;
    let chosen = rng.usize(..BUILDS.len());
    let builds = if is_full {
        &BUILDS[..]
    } else {
        &BUILDS[chosen..=chosen]
    };
    builds
        .iter()
        .map(|flags| programs::build(&module, target, flags))
        .collect()
}
