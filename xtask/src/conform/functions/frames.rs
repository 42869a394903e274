//! Frames beside those that `llc` lays out, and a kernel's totals beside its metadata.
//!
//! Each module is a kernel or shader and a few functions that call later ones, or themselves. Inline
//! assembly takes the address of each object and clobbers random registers.

use std::collections::BTreeMap;

use amdgpu_abi::{
    Bank, CallGraph, CallingConvention, CodeObjectVersion, Convention, Features, Frame,
    FrameBuilder, FrameStep, FunctionLayout, FunctionOptions, Lanes, Needs, Reg, RegSet, Resources,
    Signature, Slot, Target, Type, UserSgprs,
};
use amdgpu_regs::budget::Budget;
use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use super::conventions::random_scratch;
use super::listing::{Listing, llc_for, mir_after, number_after};
use crate::conform::ir::{attributes, module};
use crate::conform::{Args, Report};

const FUNCTIONS: usize = 7;

pub fn compare(args: &Args) -> Result<Report> {
    let rounds = if args.full { 20 } else { 2 };
    let mut report = super::seeded_on_each_target(rounds, compare_module)?;
    report.note(format!(
        "{} random frames on each target",
        rounds * FUNCTIONS as u64
    ));
    Ok(report)
}

fn compare_module(target: Target, rng: &mut Rng) -> Result<Report> {
    let root = [Convention::Kernel, Convention::Cs][rng.usize(..2)];
    let base = random_scratch(target, rng).with_kind(root);
    let functions = Vec::from_iter((0..FUNCTIONS).map(|name| Function::random(name, base, rng)));
    let ir: String = functions.iter().map(|it| it.ir(&functions)).collect();
    let ir = module(&ir, CodeObjectVersion::V6);
    let text = mir_after("prologepilog", base, &ir)?;
    let (listings, mut report) = (Listing::all(&text)?, Report::default());
    let mut graph = CallGraph::new(target);
    let mut nodes = Vec::new();
    for function in &functions {
        let name = format!("f{}", function.name);
        let is_its = |it: &&Listing<'_>| it.value("name").is_ok_and(|it| it == name);
        let listing = listings
            .iter()
            .find(is_its)
            .context("llc left out a function")?;
        let has_emergency_slot = listing.value("scavengeFI").is_ok_and(|it| !it.is_empty());
        let (frame, slots) = function.frame(&functions, has_emergency_slot)?;
        nodes.push(graph.add(frame.resources()));
        if frame
            .incoming_base()
            .is_some_and(|it| it.index() > Some(34))
        {
            report.exception("base-pointer-across-gfx-call");
            continue;
        }
        report.compare(Facts::ours(&frame, &slots), Facts::theirs(listing)?, || {
            format!("{} on {target} with {}", function.about(), base.scratch())
        });
    }
    for function in &functions {
        let mut callees = function.callees.iter();
        callees.try_for_each(|&callee| graph.call(nodes[function.name], nodes[callee]))?;
    }
    if root.is_kernel() {
        compare_totals(graph.totals()?[0], base, &ir, &mut report)?;
    }
    Ok(report)
}

fn compare_totals(
    ours: Resources,
    base: CallingConvention,
    ir: &str,
    report: &mut Report,
) -> Result<()> {
    let answer = llc_for(base, &[], ir)?;
    ensure!(answer.succeeded, "llc failed: {}\n{ir}", answer.stderr);
    let (text, budget) = (answer.text(), Budget::new(base.target()));
    let value = |key: &str| Some(text.split_once(key)?.1.lines().next()?.trim().to_owned());
    let keys = [
        ".vgpr_count:",
        ".private_segment_fixed_size:",
        ".uses_dynamic_stack:",
    ];
    let ours = [
        budget
            .combined_vgprs(ours.vgprs(), ours.agprs())?
            .to_string(),
        ours.scratch_bytes().to_string(),
        ours.has_dynamic_stack().to_string(),
    ];
    report.compare(ours.map(Some), keys.map(value), || {
        format!("totals on {} of\n{ir}", base.target())
    });
    Ok(())
}

struct Function {
    name: usize,
    convention: CallingConvention,
    argument_dwords: u32,
    /// Each one's size and alignment.
    objects: Vec<(u32, u32)>,
    has_dynamic_object: bool,
    written: RegSet,
    callees: Vec<usize>,
}

impl Function {
    fn random(name: usize, root: CallingConvention, rng: &mut Rng) -> Self {
        let kind = match name {
            0 => root.kind(),
            _ if root.kind().is_graphics() && rng.bool() => Convention::Gfx,
            _ => [Convention::C, Convention::Fast][rng.usize(..2)],
        };
        let object = |rng: &mut Rng| (rng.u32(1..100), 1 << rng.u32(..8).min(rng.u32(..8)));
        let mut written = RegSet::new();
        let has_agprs = root.target().has(Features::GFX90A_INSTS);
        for (bank, range, most) in [
            (Bank::Sgpr, 36..88, [0, 3, 90][rng.usize(..3)]),
            (Bank::Vgpr, 32..64, 4),
            (Bank::Agpr, 24..48, if has_agprs { 2 } else { 0 }),
        ] {
            let indices = Vec::from_iter((0..rng.u32(..=most)).map(|_| rng.u32(range.clone())));
            written |= indices
                .into_iter()
                .flat_map(|it| Reg::new(bank, it, 1))
                .collect();
        }
        // The compiler's own temporaries then decide no total.
        written |= Reg::vgpr(rng.u32(48..56)).into_iter().collect();
        let is_called = |&callee: &usize| rng.u32(..if callee == name { 12 } else { 4 }) == 0;
        Self {
            name,
            convention: root.with_kind(kind),
            callees: (name.max(1)..FUNCTIONS).filter(is_called).collect(),
            argument_dwords: if name > 0 && rng.bool() {
                rng.u32(29..38)
            } else {
                0
            },
            objects: (0..rng.u32(..4)).map(|_| object(rng)).collect(),
            has_dynamic_object: rng.u32(..12) == 0,
            written,
        }
    }

    fn about(&self) -> String {
        let (kind, dwords) = (self.convention.kind(), self.argument_dwords);
        format!(
            "{kind} f{} of {dwords} dwords, with {:?}, calling {:?}",
            self.name, self.objects, self.callees
        )
    }

    fn params(&self, value: &str) -> String {
        match self.argument_dwords {
            0 => String::new(),
            dwords => format!("[{dwords} x i32] {value}"),
        }
    }

    fn ir(&self, all: &[Self]) -> String {
        let mut body = String::new();
        let object = |name: &str, size: u32, align: u32| {
            format!(
                "  %{name} = alloca [{size} x i8], align {align}, addrspace(5)\n  call void asm sideeffect \"\", \"v\"(ptr addrspace(5) %{name})\n"
            )
        };
        for (index, &(size, align)) in self.objects.iter().enumerate() {
            body += &object(&format!("o{index}"), size, align);
        }
        let clobbers = Vec::from_iter(self.written.iter().map(|reg| format!("~{{{reg}}}")));
        body += &format!(
            "  call void asm sideeffect \"\", \"{}\"()\n",
            clobbers.join(",")
        );
        for callee in self.callees.iter().map(|&name| &all[name]) {
            let (kind, name) = (callee.convention.kind(), callee.name);
            body += &format!("  call {kind} void @f{name}({})\n", callee.params("poison"));
        }
        if self.has_dynamic_object {
            body += "  %n = call i32 asm sideeffect \"\", \"=s\"()\n  %d = alloca i32, i32 %n, addrspace(5)\n";
            body += "  call void asm sideeffect \"\", \"v\"(ptr addrspace(5) %d)\n";
        }
        let recursion = if self.callees.contains(&self.name) {
            ""
        } else {
            " norecurse"
        };
        format!(
            "define {} void @f{}({}) noinline{recursion}{} \"amdgpu-flat-work-group-size\"=\"1,64\" {{\n{body}  ret void\n}}\n",
            self.convention.kind(),
            self.name,
            self.params(""),
            attributes(Needs::empty()),
        )
    }

    fn layout(&self) -> Result<FunctionLayout> {
        let signature = Signature::new([Type::array(self.argument_dwords, Type::I32)?])?;
        let options = FunctionOptions::new().with_needs(Needs::empty());
        Ok(FunctionLayout::in_convention(
            self.convention,
            &signature,
            None,
            options,
        )?)
    }

    fn frame(&self, all: &[Self], has_emergency_slot: bool) -> Result<(Frame, Vec<Slot>)> {
        let mut builder = if self.convention.kind().is_kernel() {
            let entry = UserSgprs::new(self.convention.target()).finish([])?;
            FrameBuilder::kernel(&entry, self.convention.scratch())?
        } else {
            FrameBuilder::function(&self.layout()?)?
        };
        let slots = (self.objects.iter()).map(|&(size, align)| builder.object(size, align));
        let slots = slots.collect::<Result<_, _>>()?;
        for &callee in &self.callees {
            builder.call(&all[callee].layout()?)?;
        }
        if self.has_dynamic_object {
            builder.dynamic_objects();
        }
        if has_emergency_slot {
            builder.emergency_slot();
        }
        Ok((
            builder.finish(&(self.written & builder.allocatable()))?,
            slots,
        ))
    }
}

/// All of a frame but which free registers it happens to take.
#[derive(Debug, Default, PartialEq)]
struct Facts {
    size_bytes: u32,
    objects: Vec<u32>,
    saved_vectors: BTreeMap<Reg, u32>,
    whole_wave_offsets: Vec<u32>,
    saves_all_lanes: bool,
    /// Each SGPR that is written to a lane, or `None` for the frame pointer's copy, and that lane.
    lanes: Vec<(Option<Reg>, u32)>,
    stack_pointer_step: u32,
    /// What is added to the stack pointer, and the mask.
    realignment: Vec<u32>,
}

impl Facts {
    fn ours(frame: &Frame, slots: &[Slot]) -> Self {
        let mut facts = Self {
            size_bytes: frame.size_bytes(),
            objects: slots
                .iter()
                .filter_map(|&it| frame.offset_bytes(it))
                .collect(),
            ..Self::default()
        };
        let (mut is_whole_wave, mut frame_copy) = (false, None);
        for step in frame.prologue() {
            match step {
                FrameStep::SwitchLanes { lanes, .. } => {
                    is_whole_wave = true;
                    facts.saves_all_lanes |= lanes == Lanes::All;
                }
                FrameStep::Copy {
                    to,
                    from: CallingConvention::FRAME_POINTER,
                } => frame_copy = Some(to),
                FrameStep::Copy { .. } => is_whole_wave = false,
                FrameStep::Store { offset_bytes, .. } if is_whole_wave => {
                    facts.whole_wave_offsets.push(offset_bytes);
                }
                FrameStep::Store {
                    reg, offset_bytes, ..
                } => {
                    facts.saved_vectors.insert(reg, offset_bytes);
                }
                FrameStep::WriteLane { sgpr, lane } => {
                    (facts.lanes).push((
                        Some(sgpr).filter(|_| Some(sgpr) != frame_copy.take()),
                        lane.index,
                    ));
                }
                FrameStep::Set { value, .. }
                | FrameStep::Add {
                    to: CallingConvention::STACK_POINTER,
                    value,
                    ..
                } => {
                    facts.stack_pointer_step = value;
                }
                FrameStep::Add { value, .. } | FrameStep::And { mask: value, .. } => {
                    facts.realignment.push(value)
                }
                FrameStep::Load { .. } | FrameStep::ReadLane { .. } => {}
            }
        }
        facts.whole_wave_offsets.sort_unstable();
        facts
    }

    fn theirs(listing: &Listing<'_>) -> Result<Self> {
        let mut facts = Self {
            size_bytes: listing.value("stackSize")?.parse()?,
            ..Self::default()
        };
        let (_, stack) = listing.header.split_once("\nstack:").context("no stack")?;
        for object in stack
            .split("- { id:")
            .filter(|it| it.contains("stack-id: default"))
        {
            let offset = number_after(object, "offset: ").context("no offset")?;
            let saved = object.split("callee-saved-register: '").nth(1);
            match saved.and_then(|it| it.split('\'').next()?.parse().ok()) {
                Some(reg) => drop(facts.saved_vectors.insert(reg, offset)),
                None if object.contains("type: spill-slot") => {
                    facts.whole_wave_offsets.push(offset)
                }
                None if object.contains("name: o") => facts.objects.push(offset),
                None => {}
            }
        }
        let mut frame_copy = None;
        for it in listing
            .instructions()
            .take_while(|it| it.opcode != "INLINEASM")
        {
            let number = |at: usize| it.operands.get(at)?.parse::<i64>().ok().map(|it| it as u32);
            match (it.results.first().copied(), it.opcode) {
                (to, "COPY") if it.operands[0] == "$sgpr33" && facts.lanes.is_empty() => {
                    frame_copy = frame_copy.or(to)
                }
                (_, "S_OR_SAVEEXEC_B32" | "S_OR_SAVEEXEC_B64") => facts.saves_all_lanes = true,
                (_, "SI_SPILL_S32_TO_VGPR") => {
                    let sgpr = Some(it.operands[0]).filter(|&it| Some(it) != frame_copy.take());
                    (facts.lanes).push((
                        sgpr.map(str::parse).transpose()?,
                        number(1).context("no lane")?,
                    ));
                }
                (Some("$sgpr32"), "S_MOV_B32") => {
                    facts.stack_pointer_step = number(0).context("no size")?
                }
                (Some("$sgpr32"), "S_ADD_I32") => {
                    facts.stack_pointer_step += number(1).unwrap_or(0)
                }
                (Some("$sgpr33"), "S_ADD_I32" | "S_AND_B32") => facts.realignment.extend(number(1)),
                _ => {}
            }
        }
        facts.whole_wave_offsets.sort_unstable();
        Ok(facts)
    }
}
