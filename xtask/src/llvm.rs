//! Running LLVM's tools.

use std::ffi::OsStr;
use std::sync::atomic::{AtomicBool, Ordering};

use amdgpu_targets::{Features, Processor, Setting, Target, WorkgroupMode};
use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use xtask_tables::opcodes::reference::Mode;
pub use xtask_tables::probe::{OPERAND_TYPES, ask, tool};

use crate::clang23;

static IS_LLVM_23: AtomicBool = AtomicBool::new(false);

/// From now on, [`processors`] are those that only LLVM 23 has, and [`run`] asks it.
pub fn switch_to_llvm_23() {
    IS_LLVM_23.store(true, Ordering::Relaxed);
}

/// Whether LLVM 23 has taken the reference's place. It has no probes and no disassembler.
pub fn is_llvm_23() -> bool {
    IS_LLVM_23.load(Ordering::Relaxed)
}

/// The instruction tables come from the reference, so they cover exactly what it knows. The
/// `targets` area holds that list against LLVM's own.
fn is_compared(processor: Processor) -> bool {
    processor.instructions_are_modelled() != is_llvm_23()
}

/// The processors that the reference answers for.
pub fn processors() -> impl Iterator<Item = Processor> + Clone {
    Processor::iter().filter(|&processor| is_compared(processor))
}

/// Each of [`processors`] in each of its wave sizes.
pub fn targets() -> impl Iterator<Item = Target> + Clone {
    Target::all().filter(|target| is_compared(target.processor()))
}

/// How to run the opcode probe for `target`, with or without names for half registers.
pub fn mode(target: Target, halves: bool) -> Mode {
    Mode {
        processor: target.processor().llvm_name().to_owned(),
        lanes: target.wave_size().lanes(),
        halves: halves && target.has(Features::TRUE16),
    }
}

/// Both of those where they differ, the one with halves first.
pub fn modes(target: Target) -> Vec<Mode> {
    let mut modes = vec![mode(target, true), mode(target, false)];
    modes.dedup();
    modes
}

/// What a tool printed, whether or not it succeeded.
pub struct Answer {
    pub succeeded: bool,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Answer {
    /// Standard output, as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }
}

/// Runs one of the reference's tools on `input`. A refusal is an answer; a missing tool is an error.
pub fn run(name: &str, args: &[&str], input: impl AsRef<[u8]>) -> Result<Answer> {
    if is_llvm_23() {
        run_clang23(name, args, input)
    } else {
        run_program(&tool(name), args, input.as_ref())
    }
}

/// Has clang 23 do what the tool would do.
pub fn run_clang23(name: &str, args: &[&str], input: impl AsRef<[u8]>) -> Result<Answer> {
    let args = clang23::arguments(name, args)?;
    run_program(clang23::CLANG, &args, input.as_ref()).context(clang23::HINT)
}

/// What `ld.lld` makes of one object.
pub fn link(object: &[u8]) -> Result<Vec<u8>> {
    let linked = run("ld.lld", &["-shared", "/dev/stdin", "-o", "-"], object)?;
    ensure!(linked.succeeded, "ld.lld failed: {}", linked.stderr);
    Ok(linked.stdout)
}

fn run_program(program: &str, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Answer> {
    let shell = Shell::new()?;
    let output = cmd!(shell, "{program} {args...}")
        .stdin(input)
        .quiet()
        .ignore_status()
        .output()?;
    Ok(Answer {
        succeeded: output.status.success(),
        stdout: output.stdout,
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    })
}

/// The fields of an ELF header that name a code object's target and version.
pub struct ElfHeader {
    pub abi_version: u8,
    pub flags: u32,
}

impl ElfHeader {
    /// The header that `assembler` writes for an empty amdhsa source.
    pub fn assembled(assembler: &str, args: &[&str]) -> Result<Self> {
        let shell = Shell::new()?;
        let command = cmd!(
            shell,
            "{assembler} -triple=amdgcn-amd-amdhsa -filetype=obj {args...}"
        );
        Self::of(&command.stdin("").quiet().output()?.stdout)
    }

    pub fn of(elf: &[u8]) -> Result<Self> {
        let flags = elf
            .get(48..52)
            .context("the assembler wrote no ELF header")?;
        Ok(Self {
            abi_version: elf[8],
            flags: u32::from_le_bytes(flags.try_into()?),
        })
    }
}

/// The subtarget features that put LLVM in a target's wave size and workgroup mode.
pub fn mode_features(target: Target) -> String {
    let mode = if target.workgroup_mode() == WorkgroupMode::Cu {
        ",+cumode"
    } else {
        ""
    };
    format!("+wavefrontsize{}{mode}", target.wave_size().lanes())
}

/// `-mcpu` and `-mattr` for `target`.
pub fn target_flags(target: Target) -> [String; 2] {
    let xnack = match target.id().xnack() {
        Setting::On => ",+xnack",
        Setting::Off => ",-xnack",
        _ => "",
    };
    [
        format!("-mcpu={}", target.processor().llvm_name()),
        format!("-mattr={}{xnack}", mode_features(target)),
    ]
}
