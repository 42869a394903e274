//! Rewriting shipped code objects: to source and back, with instructions added, and mended.

mod loaded;
mod mended;
mod round_trip;

use std::fs;

use amdgpu_object::{CodeObject, ErrorKind};
use anyhow::Result;
use rayon::prelude::*;

use super::Args;
use crate::corpus::Package;
pub use mended::{compare as compare_fix, without_waits};
pub use round_trip::compare as compare_lift;

/// Without `--full`, each package gives about this many bytes of code objects.
const SAMPLE_BYTES: usize = 2 << 20;
/// A sample of several small objects has more processors than one of a large object.
const LARGEST_SAMPLED_BYTES: usize = SAMPLE_BYTES / 5;

/// A code object, and where it is from.
struct Shipped {
    name: String,
    bytes: Vec<u8>,
}

fn shipped(package: Package, args: &Args) -> Result<Vec<Shipped>> {
    let mut all = Vec::new();
    for path in [package.libraries()?, package.code_objects()?].concat() {
        let (file, name) = (
            fs::read(&path)?,
            path.file_name().unwrap_or_default().display(),
        );
        for bundle in amdgpu_object::bundles(&file) {
            // Some libraries are for other makes of GPU.
            if bundle
                .as_ref()
                .is_err_and(|it| matches!(it.kind(), ErrorKind::Foreign { .. }))
            {
                break;
            }
            for object in bundle?.code_objects() {
                let object = object?;
                if args.full || all.is_empty() || object.bytes().len() <= LARGEST_SAMPLED_BYTES {
                    all.push(Shipped {
                        name: format!("{package}: {name} #{}, {}", all.len(), object.target_id()),
                        bytes: object.bytes().to_vec(),
                    });
                }
            }
        }
    }
    if !args.full {
        // The first is there in case all are large.
        if all.len() > 1 {
            all.remove(0);
        }
        fastrand::Rng::with_seed(0x11f7).shuffle(&mut all);
        let mut total = 0;
        all.retain(|it| {
            total += it.bytes.len();
            total <= SAMPLE_BYTES
        });
    }
    Ok(all)
}

/// What `work` gives for each object of `package`, with its index.
fn for_each<T: Send>(
    package: Package,
    args: &Args,
    work: impl Fn(usize, &str, &CodeObject<'_>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let one = |(index, it): (usize, Shipped)| {
        work(index, &it.name, &CodeObject::parse(&it.bytes)?)
            .map_err(|error| error.context(it.name.clone()))
    };
    shipped(package, args)?
        .into_par_iter()
        .enumerate()
        .map(one)
        .collect()
}
