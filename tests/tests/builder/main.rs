//! The kernel builder: its labels, what it works out from the code, and the waits that it inserts.

mod code;
mod defaults;
mod resources;
mod virtuals;
mod waits;

use amdgpu_asm::builder::{
    BuiltKernel, KernelBuilder, KernelLayout, KernelOptions, Needs, Rule, Target,
};

fn builder_with(target: Target, signature: &str, needs: Needs) -> KernelBuilder {
    let options = KernelOptions::new().with_needs(needs);
    let layout = KernelLayout::new(target, &signature.parse().unwrap(), options);
    KernelBuilder::new("k", layout.unwrap())
}

fn builder(target: &str) -> KernelBuilder {
    builder_with(target.parse().unwrap(), "ptr addrspace(1)", Needs::empty())
}

/// A builder that takes the code as it is.
fn bare(target: &str) -> KernelBuilder {
    Rule::iter().fold(
        builder(target).without_waits_inserted(),
        KernelBuilder::with_rule_allowed,
    )
}

/// The instructions that a wave can reach.
fn listing(kernel: &BuiltKernel) -> Vec<String> {
    let program = kernel.program().unwrap();
    program
        .steps()
        .iter()
        .map(|step| step.inst().to_string())
        .collect()
}
