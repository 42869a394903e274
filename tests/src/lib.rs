//! What the tests share: seeded property runs, recorded answers, fixtures and small helpers.

pub mod allocator;

use std::path::{Path, PathBuf};

use amdgpu_targets::Target;
use proptest::test_runner::{Config, RngSeed};

/// The pages of the manual, so that their Rust blocks run as doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    mod readme {}
    #[doc = include_str!("../../docs/tutorial.md")]
    mod tutorial {}
    #[doc = include_str!("../../docs/architecture.md")]
    mod architecture {}
    #[doc = include_str!("../../docs/operands.md")]
    mod operands {}
    #[doc = include_str!("../../docs/registers.md")]
    mod registers {}
    #[doc = include_str!("../../docs/targets.md")]
    mod targets {}
    #[doc = include_str!("../../docs/occupancy.md")]
    mod occupancy {}
    #[doc = include_str!("../../docs/functions.md")]
    mod functions {}
    #[doc = include_str!("../../docs/launch.md")]
    mod launch {}
    #[doc = include_str!("../../docs/checker.md")]
    mod checker {}
    #[doc = include_str!("../../docs/codec.md")]
    mod codec {}
    #[doc = include_str!("../../docs/assembler.md")]
    mod assembler {}
    #[doc = include_str!("../../docs/kernels.md")]
    mod kernels {}
    #[doc = include_str!("../../docs/analysis.md")]
    mod analysis {}
    #[doc = include_str!("../../docs/rules.md")]
    mod rules {}
    #[doc = include_str!("../../docs/lint.md")]
    mod lint {}
    #[doc = include_str!("../../docs/objects.md")]
    mod objects {}
    #[doc = include_str!("../../docs/containers.md")]
    mod containers {}
    #[doc = include_str!("../../docs/writing.md")]
    mod writing {}
    #[doc = include_str!("../../docs/wait-states.md")]
    mod wait_states {}
    #[doc = include_str!("../../docs/hazards.md")]
    mod hazards {}
    #[doc = include_str!("../../docs/builder.md")]
    mod builder {}
    #[doc = include_str!("../../docs/glossary.md")]
    mod glossary {}
    #[doc = include_str!("../../docs/processors.md")]
    mod processors {}
    #[doc = include_str!("../../docs/llvm-differences.md")]
    mod llvm_differences {}
    #[doc = include_str!("../../docs/conformance.md")]
    mod conformance {}
    #[doc = include_str!("../../docs/benchmarks.md")]
    mod benchmarks {}
    #[doc = include_str!("../../docs/maintaining.md")]
    mod maintaining {}
    #[doc = include_str!("../../docs/emulator.md")]
    mod emulator {}
    #[doc = include_str!("../../docs/rewriting.md")]
    mod rewriting {}
    #[doc = include_str!("../../docs/allocator.md")]
    mod allocator {}
    #[doc = include_str!("../../crates/targets/README.md")]
    mod targets_readme {}
    #[doc = include_str!("../../crates/regs/README.md")]
    mod regs_readme {}
    #[doc = include_str!("../../crates/operands/README.md")]
    mod operands_readme {}
    #[doc = include_str!("../../crates/abi/README.md")]
    mod abi_readme {}
    #[doc = include_str!("../../crates/codec/README.md")]
    mod codec_readme {}
    #[doc = include_str!("../../crates/analysis/README.md")]
    mod analysis_readme {}
    #[doc = include_str!("../../crates/object/README.md")]
    mod object_readme {}
    #[doc = include_str!("../../crates/asm/README.md")]
    mod asm_readme {}
    #[doc = include_str!("../../crates/survey/README.md")]
    mod survey_readme {}
}

/// A property-test configuration that tries the same `cases` inputs on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x00a3_d690),
        failure_persistence: None,
        ..Config::default()
    }
}

/// The rows of a tab-separated file in `tests/recorded`, without its `#` comments, and then those
/// of its namesake for the processors that only LLVM 23 has.
pub fn recorded(name: &str) -> Vec<Vec<String>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("recorded");
    let read = |path: PathBuf| {
        std::fs::read_to_string(&path)
            .unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
    };
    let newer = Some(folder.join("llvm-23").join(name)).filter(|path| path.exists());
    let text = read(folder.join(name)) + &newer.map(read).unwrap_or_default();
    let rows: Vec<Vec<String>> = text
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.split('\t').map(str::to_owned).collect())
        .collect();
    assert!(!rows.is_empty(), "{name} holds no answers");
    rows
}

/// The path of a file in `tests/fixtures`.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("fixtures")
        .join(name)
}

/// The target with this name.
pub fn target(name: &str) -> Target {
    name.parse().unwrap()
}

/// The message of an error that there must be.
pub fn message<T: std::fmt::Debug>(result: Result<T, impl ToString>) -> String {
    match result {
        Ok(value) => panic!("{value:?} was accepted"),
        Err(error) => error.to_string(),
    }
}
