//! What `llc` makes of machine code, when its passes for waits and hazards run on it.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use amdgpu_analysis::{Code, Program};
use amdgpu_codec::Inst;
use amdgpu_object::CodeObject;
use amdgpu_operands::{InstructionEncoding, Properties};
use amdgpu_targets::{Features, Generation, Target};
use anyhow::{Context, Result, ensure};

use crate::{files, llvm};

const HAZARD_PASSES: &str = "si-insert-waitcnts,post-RA-hazard-rec,amdgpu-wait-sgpr-hazards";

pub struct Oracle {
    target: Target,
    is_expert: bool,
    /// The MIR of each instruction that has been asked for. A branch's distance is 0.
    lifted: HashMap<Inst, Option<String>>,
}

impl Oracle {
    pub fn new(target: Target, is_expert: bool) -> Self {
        Self {
            target,
            is_expert,
            lifted: HashMap::new(),
        }
    }

    /// Those of `insts` that LLVM's assembler and its compiler both take.
    pub fn taken(&mut self, insts: &[Inst]) -> Result<Vec<Inst>> {
        self.lift(insts.iter().copied())?;
        let known = Vec::from_iter(
            insts
                .iter()
                .filter_map(|inst| Some((*inst, self.lifted[inst].as_ref()?))),
        );
        let blocks = known
            .iter()
            .enumerate()
            .map(|(index, (_, mir))| format!("  bb.{index}:\n    {mir}\n    S_ENDPGM 0\n"));
        // The verifier names the block of each instruction that the compiler could not have made.
        let answer = self.llc(&["-run-pass=none"], module(&[blocks.collect()]))?;
        let refused = answer
            .stderr
            .lines()
            .filter_map(|line| line.strip_prefix("- basic block: %bb."));
        let refused = BTreeSet::from_iter(
            refused.filter_map(|rest| rest.split(' ').next()?.parse::<usize>().ok()),
        );
        ensure!(
            answer.succeeded || !refused.is_empty(),
            "llc failed: {}",
            answer.stderr
        );
        let taken = known
            .iter()
            .enumerate()
            .filter(|(index, _)| !refused.contains(index));
        Ok(taken.map(|(_, (inst, _))| *inst).collect())
    }

    /// Each of `programs` as LLVM mends it.
    pub fn mended(&mut self, programs: &[&Program]) -> Result<Vec<Program>> {
        self.lift(
            programs
                .iter()
                .flat_map(|it| it.steps())
                .map(|step| unplaced(step.inst())),
        )?;
        let bodies = programs
            .iter()
            .map(|program| self.function(program))
            .collect::<Result<Vec<_>>>()?;
        // Before gfx12 the legalizer has no hazard to mend.
        let legalizer = if self.has_legalizer() {
            "si-memory-legalizer,"
        } else {
            ""
        };
        let mended = self.llc(
            &[&format!("-run-pass={legalizer}{HAZARD_PASSES}")],
            module(&bodies),
        )?;
        ensure!(mended.succeeded, "llc failed: {}", mended.stderr);
        // In wave32 `llc` narrows an implicit `vcc` as it reads MIR, and then cannot read what it wrote.
        let mended = mended
            .text()
            .replace("implicit $vcc_lo", "implicit $vcc")
            .replace("implicit-def $vcc_lo", "implicit-def $vcc");
        let object = self.llc(&["-start-after=branch-relaxation", "-filetype=obj"], mended)?;
        ensure!(object.succeeded, "llc failed: {}", object.stderr);
        let functions = CodeObject::parse(&object.stdout)?.functions()?;
        ensure!(
            functions.len() == programs.len(),
            "llc did not answer every case"
        );
        let program = |(_, code): &(_, amdgpu_object::Code<'_>)| {
            Ok(Program::new(Code::new(code.bytes(), 0), self.target)?)
        };
        functions.iter().map(program).collect()
    }

    fn has_legalizer(&self) -> bool {
        self.target.generation() == Generation::Gfx12 && !self.target.has(Features::GFX1250_INSTS)
    }

    fn llc(&self, passes: &[&str], mir: String) -> Result<llvm::Answer> {
        let [cpu, features] = llvm::target_flags(self.target);
        let expert = self.is_expert.then_some("-amdgpu-expert-scheduling-mode");
        let args = ["-mtriple=amdgcn--", &cpu, &features, "-x=mir", "-o=-"].into_iter();
        llvm::run(
            "llc",
            &Vec::from_iter(args.chain(expert).chain(passes.iter().copied())),
            mir,
        )
    }

    fn lift(&mut self, insts: impl Iterator<Item = Inst>) -> Result<()> {
        let new = Vec::from_iter(insts.filter(|inst| {
            let is_new = !self.lifted.contains_key(inst);
            self.lifted.entry(*inst).or_default();
            is_new
        }));
        let input = String::from_iter(new.iter().map(|inst| format!("{inst}\n")));
        let args = [
            self.target.processor().llvm_name(),
            &llvm::mode_features(self.target),
        ];
        for row in files::rows(&llvm::ask("mir", &args, &input)?) {
            let inst = new[row[0].parse::<usize>()?];
            self.lifted
                .insert(inst, Some(row[2].to_owned() + self.memory_operand(&inst)));
        }
        Ok(())
    }

    /// Without one, the legalizer takes an access for an atomic.
    fn memory_operand(&self, inst: &Inst) -> &'static str {
        use InstructionEncoding::{Buffer, Ds, Flat, Global, Image, Smem};

        let is_access = matches!(
            inst.opcode().encoding(),
            Buffer | Ds | Flat | Global | Image | Smem
        );
        match inst.opcode().properties().contains(Properties::STORES) {
            _ if !is_access || !self.has_legalizer() => "",
            true => " :: (store (s32))",
            false => " :: (load (s32))",
        }
    }

    /// The blocks of `program`. `llc` turns expert mode on by itself.
    fn function(&self, program: &Program) -> Result<String> {
        let steps = &program.steps()[usize::from(self.is_expert)..];
        let branches = steps.iter().filter_map(|step| {
            Some([
                step.inst().branch_target(step.address())?,
                step.address() + step.inst().size_bytes() as u64,
            ])
        });
        let starts = Vec::from_iter(BTreeSet::from_iter(
            branches.flatten().chain([steps[0].address()]),
        ));
        // No branch may lead to the first block.
        let (block, mut mir) = (
            |address| starts.binary_search(&address).map(|it| it + 1),
            String::from("  bb.0:\n"),
        );
        for step in steps {
            if let Ok(number) = block(step.address()) {
                writeln!(mir, "  bb.{number}:")?;
            }
            let line = self.lifted[&unplaced(step.inst())].as_ref();
            let line = line.with_context(|| format!("LLVM refuses `{}`", step.inst()))?;
            match step.inst().branch_target(step.address()).map(block) {
                Some(Ok(number)) => writeln!(
                    mir,
                    "    {}",
                    line.replacen(" 0", &format!(" %bb.{number}"), 1)
                )?,
                _ => writeln!(mir, "    {line}")?,
            }
        }
        Ok(mir)
    }
}

fn unplaced(inst: &Inst) -> Inst {
    inst.with_branch_offset(0).unwrap_or(*inst)
}

/// Pixel shaders with these bodies: their state at entry is known, and they may export.
fn module(bodies: &[String]) -> String {
    let numbers = 0..bodies.len();
    let declared = String::from_iter(
        numbers.map(|number| format!("  define amdgpu_ps void @f{number}() {{ ret void }}\n")),
    );
    let functions = bodies.iter().enumerate().map(|(number, body)| {
        format!("---\nname: f{number}\nmachineFunctionInfo:\n  isEntryFunction: true\nbody: |\n{body}...\n")
    });
    format!("--- |\n{declared}...\n{}", String::from_iter(functions))
}
