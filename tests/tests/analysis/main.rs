//! Reading a kernel's code: control flow, registers, waits and liveness.

mod explanations;
mod flow;
mod graphs;
mod lds;
mod pressure;
mod registers;
mod segments;
mod verdicts;
mod waits;

use amdgpu_analysis::{Code, Finding, Program, Rule};
use amdgpu_asm::{Assembler, Assembly};
use amdgpu_object::CodeObject;
use amdgpu_targets::Target;

/// Assembles statements that are separated by `;`.
fn assemble(target: Target, source: &str) -> Assembly {
    let source = source.replace(';', "\n");
    let assembly = Assembler::new()
        .with_target(target.id())
        .with_wave_size(target.wave_size())
        .assemble("test.s", source.as_bytes());
    assembly.unwrap_or_else(|error| panic!("{source}\n{error}"))
}

/// The program of bare code, at address 0.
fn program(target: &str, source: &str) -> Program {
    let target = amdgpu_tests::target(target);
    Program::new(Code::new(assemble(target, source).code(), 0), target).unwrap()
}

/// The program of the kernel `k`, whose descriptor has these `.amdhsa_` directives.
fn kernel(target: &str, directives: &str, source: &str) -> Program {
    kernel_with_metadata(target, directives, source, None)
}

/// The same, with metadata that has `keys` besides those that it must have.
fn kernel_with_metadata(
    target: &str,
    directives: &str,
    source: &str,
    keys: Option<&str>,
) -> Program {
    let metadata = keys.map_or(String::new(), |keys| {
        format!(
            ".amdgpu_metadata;{{amdhsa.version: [1, 2], amdhsa.kernels: [{{{keys} .name: k, .symbol: k.kd, .kernarg_segment_size: 4, \
             .kernarg_segment_align: 4, .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64, \
             .sgpr_count: 8, .vgpr_count: 8, .max_flat_workgroup_size: 64}}]}};.end_amdgpu_metadata"
        )
    });
    let directives = String::from_iter(directives.split(", ").map(|it| format!(".amdhsa_{it};")));
    let source = format!(
        ".globl k; .p2align 8; k: {source}; .rodata; .p2align 6; .amdhsa_kernel k; {directives} .end_amdhsa_kernel;{metadata}"
    );
    let assembly = assemble(amdgpu_tests::target(target), &source);
    CodeObject::parse(assembly.object())
        .unwrap()
        .kernel("k")
        .unwrap()
        .program()
        .unwrap()
}

/// The findings of one rule.
fn found(program: &Program, rule: Rule) -> Vec<Finding> {
    program
        .lint()
        .into_iter()
        .filter(|it| it.rule() == rule)
        .collect()
}

/// The messages of one rule, each after the mnemonic of the instruction at fault.
fn messages(program: &Program, rule: Rule) -> Vec<String> {
    let describe = |finding: &Finding| {
        let text = finding.inst().map(ToString::to_string).unwrap_or_default();
        format!("{}: {finding}", text.split(' ').next().unwrap())
    };
    found(program, rule).iter().map(describe).collect()
}

/// Asserts that the rule has a finding for each of `starts`, which says how its message starts.
#[track_caller]
fn assert_finds(program: &Program, rule: Rule, starts: &[&str]) {
    let messages = messages(program, rule);
    let mut pairs = messages.iter().zip(starts);
    assert!(
        messages.len() == starts.len() && pairs.all(|(message, start)| message.starts_with(start)),
        "found {messages:#?}, expected {starts:#?}"
    );
}
