//! Generated kernels, run in the example emulator.

mod calls;
#[path = "../../../crates/asm/examples/emulator/machine/mod.rs"]
mod machine;
mod random;
mod text;

use amdgpu_analysis::{Rule, Severity};
use amdgpu_object::CodeObject;
use machine::Memory;

/// Two waves or more, of which the last is not full.
const ITEMS: u32 = 80;

/// Runs one workgroup of a kernel that lint finds no fault in, and gives the `rows` of a dword for
/// each work-item that it has written at its one argument.
fn rows_of(file: &[u8], name: &str, rows: u32) -> Vec<u32> {
    let (object, mut memory) = (CodeObject::parse(file).unwrap(), Memory::default());
    let (kernel, target) = (object.kernel(name).unwrap(), object.target_id());
    assert_eq!(
        kernel.lint().first().map(ToString::to_string),
        None,
        "{target}"
    );
    let findings = kernel.program().unwrap().lint();
    let fault = findings
        .iter()
        .find(|it| it.severity() > Severity::Note && it.rule() != Rule::RegisterUnset);
    assert_eq!(
        fault.map(|it| format!("{:#x} {:?}: {it}", it.address(), it.inst())),
        None,
        "{target}"
    );

    let out = memory.allocate(vec![0; (4 * rows * ITEMS) as usize]);
    let outcome = machine::run(
        &object,
        name,
        [[1, 1, 1], [ITEMS, 1, 1]],
        &[out.into()],
        &mut memory,
    );
    outcome.unwrap_or_else(|error| panic!("{target}: {error}"));
    Vec::from_iter((0..rows * ITEMS).map(|it| memory.load(out + 4 * u64::from(it)).unwrap()))
}
