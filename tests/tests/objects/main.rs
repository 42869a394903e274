//! Finding and linting kernels: LLVM's recorded answers, each container, each rule, and bad input.

mod archives;
mod build;
mod code;
mod containers;
mod damage;
mod kernels;
mod kpack;
mod launch;
mod limits;
mod lint;
mod loader;
mod metadata;
mod shaders;
mod tables;
mod write;
mod yaml;

use amdgpu_object::{CodeObject, Kernel, ObjectError, bundles};

/// The kernels of `demo.hip`, in the order of the source.
const DEMO: &str = "saxpy transpose _Z9histogramILi6144EEvPjPKj reverse";

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(amdgpu_tests::fixture(name)).unwrap()
}

fn kernel<'a>(file: &'a [u8], name: &str) -> Kernel<'a> {
    CodeObject::parse(file).unwrap().kernel(name).unwrap()
}

/// For each code object, its target and its kernels' names; and for each fault, its message.
fn contents(file: &[u8]) -> Vec<String> {
    let describe = |object: Result<CodeObject<'_>, ObjectError>| {
        let object = object?;
        let names: Vec<_> = object.kernels()?.iter().map(|it| it.name()).collect();
        Ok(format!("{}: {}", object.target_id(), names.join(" ")))
    };
    let lines = bundles(file).flat_map(|bundle| match bundle {
        Ok(bundle) => bundle.code_objects().map(describe).collect(),
        Err(error) => vec![Err(error)],
    });
    lines
        .map(|line| line.unwrap_or_else(|error| error.to_string()))
        .collect()
}

/// Asserts that the file has as many `contents` as `endings`, and that each ends as they say.
#[track_caller]
fn assert_contents(file: &[u8], endings: &[&str]) {
    let found = contents(file);
    let mut pairs = found.iter().zip(endings);
    assert!(
        found.len() == endings.len() && pairs.all(|(line, end)| line.ends_with(end)),
        "found {found:#?}, expected {endings:#?}"
    );
}
