//! The decoder beside iced-x86, each on compiled code of its own instruction set.

use std::hint::black_box;
use std::path::PathBuf;

use amdgpu_codec::{Decoder, Effects, Inst, Processor, TextBuffer};
use amdgpu_object::CodeObject;
use anyhow::Result;

use super::timing::{medians, on_one_core};

const ROUNDS: usize = 31;

pub fn run(processor: Processor, paths: &[PathBuf]) -> Result<()> {
    let mut code = Vec::new();
    for path in paths {
        for section in CodeObject::parse(&std::fs::read(path)?)?.code_sections()? {
            code.extend(section.code().bytes());
        }
    }
    let decoder = Decoder::new(processor.target())?;
    let count = decoder.iter(&code).count();
    let x86 = iced::code()?;
    let x86_count = iced::decode(&x86);
    let [decode, effects, text, their_decode, their_effects] = on_one_core(|| {
        let buffer = &mut TextBuffer::new();
        medians(
            ROUNDS,
            [
                &mut || each(decoder, &code, |inst| black_box(inst).size_bytes()),
                &mut || each(decoder, &code, |inst| touched_dwords(&inst.effects())),
                &mut || each(decoder, &code, |inst| black_box(inst.text(buffer)).len()),
                &mut || done(iced::decode(black_box(&x86))),
                &mut || done(iced::decode_with_effects(black_box(&x86))),
            ],
        )
    })?;
    println!(
        "ns an instruction, beside iced-x86 on {x86_count} instructions of llvm-objdump's own code"
    );
    let nanoseconds = |seconds: f64, count: usize| seconds * 1e9 / count as f64;
    for (name, ours, theirs) in [
        ("decode", decode, their_decode),
        ("decode, with effects", effects, their_effects),
    ] {
        let (ours, theirs) = (nanoseconds(ours, count), nanoseconds(theirs, x86_count));
        println!(
            "{name:<22} {ours:>7.1} {theirs:>7.1} {:>6.2} of its time",
            ours / theirs
        );
    }
    println!(
        "{:<22} {:>7.1}",
        "decode, with text",
        nanoseconds(text, count)
    );
    Ok(())
}

fn done(result: usize) -> Result<()> {
    black_box(result);
    Ok(())
}

#[inline(never)]
fn each(decoder: Decoder, code: &[u8], mut then: impl FnMut(&Inst) -> usize) -> Result<()> {
    let mut total = 0;
    for (_, decoded) in decoder.iter(black_box(code)) {
        total += decoded.as_ref().map_or(0, &mut then);
    }
    done(total)
}

/// Visits each register, as an analysis would.
#[inline]
fn touched_dwords(effects: &Effects) -> usize {
    let accesses = effects.reads().chain(effects.writes());
    accesses.map(|it| it.reg().dwords() as usize).sum()
}

mod iced {
    use std::hint::black_box;

    use anyhow::{Context, Result};
    use iced_x86::{Decoder, DecoderOptions, Instruction, InstructionInfoFactory};
    use object::{Object, ObjectSection};

    pub fn code() -> Result<Vec<u8>> {
        let (shell, tool) = (xshell::Shell::new()?, crate::llvm::tool("llvm-objdump"));
        let file = std::fs::read(xshell::cmd!(shell, "which {tool}").read()?)?;
        let object = object::File::parse(&*file)?;
        anyhow::ensure!(
            object.architecture() == object::Architecture::X86_64,
            "llvm-objdump is no x86-64 program here"
        );
        let text = object.section_by_name(".text").context("it has no code")?;
        Ok(text.data()?.to_vec())
    }

    #[inline(never)]
    fn each(code: &[u8], mut then: impl FnMut(&Instruction) -> usize) -> usize {
        let mut decoder = Decoder::new(64, code, DecoderOptions::NONE);
        let (mut instruction, mut total) = (Instruction::default(), 0);
        while decoder.can_decode() {
            decoder.decode_out(&mut instruction);
            total += then(&instruction);
        }
        total
    }

    /// Gives the number of instructions.
    pub fn decode(code: &[u8]) -> usize {
        each(code, |instruction| {
            usize::from(black_box(instruction).len() != 0)
        })
    }

    pub fn decode_with_effects(code: &[u8]) -> usize {
        let (mut factory, options) = (
            InstructionInfoFactory::new(),
            iced_x86::InstructionInfoOptions::NO_MEMORY_USAGE,
        );
        each(code, |instruction| {
            let used = factory
                .info_options(instruction, options)
                .used_registers()
                .iter();
            used.map(|it| it.register().size()).sum()
        })
    }
}
