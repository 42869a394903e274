//! Registers, classes and sets: LLVM's recorded answers, the laws, and the wording of errors.

mod classes;
mod laws;
mod messages;
mod recorded;
mod sets;

use amdgpu_regs::Reg;
use amdgpu_tests::target;

fn reg(name: &str) -> Reg {
    name.parse()
        .unwrap_or_else(|error| panic!("{name}: {error}"))
}
