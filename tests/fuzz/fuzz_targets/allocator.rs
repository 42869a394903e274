//! The register allocator, on the program that the bytes stand for. Each result is checked and run.
#![no_main]

#[path = "../../src/allocator/mod.rs"]
#[allow(unused_imports, reason = "the property tests use more of it")]
mod allocator;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    allocator::prove(&allocator::Case::new(&bytes[..bytes.len().min(1000)]));
});
