//! Kernel layouts and descriptors: LLVM's recorded answers, each rule, and properties.

mod descriptors;
mod entry;
mod layouts;
mod properties;
mod recorded;
mod violations;

use amdgpu_abi::{ArgumentInfo, KernelLayout, KernelOptions};
use amdgpu_tests::target;

fn needing(needs: &str) -> KernelOptions {
    KernelOptions::new().with_needs(needs.parse().unwrap())
}

fn layout(target_text: &str, signature: &str, options: KernelOptions) -> KernelLayout {
    KernelLayout::new(target(target_text), &signature.parse().unwrap(), options).unwrap()
}

/// Each input as `name=location`.
fn places(inputs: &ArgumentInfo) -> String {
    let places: Vec<String> = inputs
        .iter()
        .map(|(input, location)| format!("{input}={location}"))
        .collect();
    places.join(" ")
}
