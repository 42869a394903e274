//! Frames. A model of a wave runs each prologue, a body that ruins all that it may, and the epilogue.

use std::collections::HashMap;

use amdgpu_abi::{
    Bank, CallGraph, CallingConvention, Convention, Frame, FrameBuilder, FrameStep, FunctionLayout,
    FunctionOptions, Lanes, Reg, RegSet, Resources, ScratchMode, Signature, Type, UserSgprs,
    strategies,
};
use amdgpu_regs::reg;
use amdgpu_tests::seeded;
use proptest::prelude::*;

use crate::{message, target};

const STACK_POINTER: Reg = CallingConvention::STACK_POINTER;
const RUINED: u64 = u64::MAX;

fn function(
    convention: CallingConvention,
    argument_dwords: u32,
    result_dwords: u32,
) -> FunctionLayout {
    let [argument, result] =
        [argument_dwords, result_dwords].map(|it| Type::array(it, Type::I32).unwrap());
    let signature = Signature::new([argument]).unwrap();
    FunctionLayout::in_convention(
        convention,
        &signature,
        Some(&result),
        FunctionOptions::new(),
    )
    .unwrap()
}

fn spelled(steps: &[FrameStep]) -> String {
    Vec::from_iter(steps.iter().map(FrameStep::to_string)).join("; ")
}

/// These are the instructions that `llc` gives the same function, less its emergency slot.
#[test]
fn a_realigned_frame_is_entered_as_llvm_enters_it() {
    let convention = CallingConvention::new(target("gfx90a"));
    let mut builder = FrameBuilder::function(&function(convention, 33, 0)).unwrap();
    let slots = [(10, 2), (20, 64)].map(|(size, align)| builder.object(size, align).unwrap());
    builder.call(&function(convention, 0, 0)).unwrap();
    let frame = builder
        .finish(&"s[36:37], s48, v[40:41], a33".parse().unwrap())
        .unwrap();
    assert_eq!(slots.map(|it| frame.offset_bytes(it)), [Some(20), Some(64)]);
    assert_eq!((frame.size_bytes(), frame.scratch_bytes()), (128, 192));
    assert_eq!(
        spelled(&frame.prologue()),
        "s16 = s33; s33 = s32 + 4032; s33 &= 0xfffff000; s[18:19] = exec, exec = -1; [s33 + 84] = v42; \
         exec = s[18:19]; v42.lane5 = s16; v42.lane6 = s34; s34 = s32; s32 = s32 + 12288; \
         [s33 + 16] = v40; [s33 + 12] = v41; [s33 + 8] = a33; \
         v42.lane0 = s30; v42.lane1 = s31; v42.lane2 = s36; v42.lane3 = s37; v42.lane4 = s48"
    );
}

#[test]
fn a_kernel_only_sets_the_stack_pointer_in_its_units() {
    for (on, scratch, prologue) in [
        ("gfx900", ScratchMode::Buffer, "s32 = 2048"),
        ("gfx1030", ScratchMode::Buffer, "s32 = 1024"),
        ("gfx1030", ScratchMode::Flat, "s32 = 32"),
    ] {
        let entry = UserSgprs::new(target(on)).finish([]).unwrap();
        let mut builder = FrameBuilder::kernel(&entry, scratch).unwrap();
        builder.object(20, 4).unwrap();
        let callee = CallingConvention::new(target(on))
            .with_scratch(scratch)
            .unwrap();
        builder.call(&function(callee, 0, 0)).unwrap();
        let frame = builder.finish(&"v40".parse().unwrap()).unwrap();
        assert_eq!(
            (spelled(&frame.prologue()), frame.epilogue()),
            (prologue.to_owned(), vec![])
        );
    }
}

#[test]
fn a_frame_that_cannot_work_is_refused() {
    let convention = CallingConvention::new(target("gfx900"));
    let mut builder = FrameBuilder::function(&function(convention, 0, 0)).unwrap();
    assert_eq!(
        message(builder.object(4, 3)),
        "an alignment is a power of two, not 3"
    );
    assert!(
        message(builder.spill_slot(u32::MAX)).contains("the 131056 that a lane can have on gfx900")
    );
    let flat = function(convention.with_scratch(ScratchMode::Flat).unwrap(), 0, 0);
    assert!(message(builder.call(&flat)).contains("how they reach scratch"));
    assert!(message(builder.whole_wave(reg!(s[4]))).contains("no lanes"));
    builder.object(4, 32).unwrap();
    assert_eq!(
        message(builder.finish(&"s34".parse().unwrap())),
        "s34 is the base pointer, so the code cannot use it"
    );
    builder.spill_sgprs(u32::MAX);
    assert!(message(builder.finish(&RegSet::new())).contains("the lanes that hold SGPRs"));
}

#[test]
fn a_long_chain_of_calls_takes_no_deep_recursion() {
    let mut graph = CallGraph::new(target("gfx1200"));
    let nodes =
        Vec::from_iter((0..50_000).map(|_| graph.add(Resources::new().with_scratch_bytes(16))));
    nodes
        .windows(2)
        .for_each(|pair| graph.call(pair[0], pair[1]).unwrap());
    assert_eq!(graph.totals().unwrap()[0].scratch_bytes(), 800_000);
}

/// Each register's and each stack dword's value in each lane. What was never written has a value of its own.
#[derive(Clone)]
struct Wave {
    lanes: u32,
    scale: u64,
    exec: u64,
    registers: HashMap<(Reg, u32), u64>,
    stack: HashMap<(u64, u32), u64>,
}

impl Wave {
    fn get(&self, reg: Reg, lane: u32) -> u64 {
        let first =
            u64::from(reg.index().unwrap()) << 16 | u64::from(lane) << 8 | reg.bank() as u64;
        *self.registers.get(&(reg, lane)).unwrap_or(&first)
    }

    fn set(&mut self, reg: Reg, value: u64) {
        for part in RegSet::new().with(reg).iter() {
            self.registers.insert((part, 0), value);
        }
    }

    fn scalar(&self, reg: Reg) -> u64 {
        self.get(RegSet::new().with(reg).iter().next().unwrap(), 0)
    }

    fn active(&self) -> Vec<u32> {
        (0..self.lanes)
            .filter(|lane| self.exec >> lane & 1 != 0)
            .collect()
    }

    fn address(&self, base: Reg, offset_bytes: u32) -> u64 {
        self.scalar(base) / self.scale + u64::from(offset_bytes)
    }

    fn run(&mut self, step: FrameStep) {
        match step {
            FrameStep::Set { to, value } => self.set(to, value.into()),
            FrameStep::Copy { to, from } if to.index().is_none() => self.exec = self.scalar(from),
            FrameStep::Copy { to, from } => self.set(to, self.scalar(from)),
            FrameStep::Add { to, from, value } => {
                self.set(to, self.scalar(from) + u64::from(value))
            }
            FrameStep::And { reg, mask } => self.set(reg, self.scalar(reg) & u64::from(mask)),
            FrameStep::SwitchLanes { lanes, copy } => {
                self.set(copy, self.exec);
                self.exec = if lanes == Lanes::All { !0 } else { !self.exec };
            }
            FrameStep::Store {
                reg,
                base,
                offset_bytes,
            } => {
                for lane in self.active() {
                    self.stack.insert(
                        (self.address(base, offset_bytes), lane),
                        self.get(reg, lane),
                    );
                }
            }
            FrameStep::Load {
                reg,
                base,
                offset_bytes,
            } => {
                for lane in self.active() {
                    self.registers.insert(
                        (reg, lane),
                        self.stack[&(self.address(base, offset_bytes), lane)],
                    );
                }
            }
            FrameStep::WriteLane { sgpr, lane } => {
                self.registers
                    .insert((lane.vgpr, lane.index), self.scalar(sgpr));
            }
            FrameStep::ReadLane { sgpr, lane } => self.set(sgpr, self.get(lane.vgpr, lane.index)),
        }
    }

    fn ruin(&mut self, regs: RegSet, lanes: &[u32]) {
        for reg in regs.iter() {
            let lanes = if reg.is_scalar() { &[0] } else { lanes };
            self.registers
                .extend(lanes.iter().map(|&lane| ((reg, lane), RUINED)));
        }
    }

    /// The first register that the two differ in, of `regs` in the active lanes or of any in the others.
    fn difference(&self, other: &Self, regs: RegSet) -> Option<(Reg, u32)> {
        let matters = |&(reg, lane): &(Reg, u32)| {
            regs.contains(reg) || !reg.is_scalar() && self.exec >> lane & 1 == 0
        };
        let touched = self.registers.keys().chain(other.registers.keys()).copied();
        touched
            .filter(matters)
            .find(|&(reg, lane)| self.get(reg, lane) != other.get(reg, lane))
    }
}

#[derive(Clone, Debug)]
struct Body {
    layout: FunctionLayout,
    callees: Vec<FunctionLayout>,
    objects: Vec<(u32, u32)>,
    written: RegSet,
    whole_wave: RegSet,
    spilled_sgprs: u32,
    has_dynamic_objects: bool,
}

fn regs(bank: Bank, below: u32, most: usize) -> impl Strategy<Value = RegSet> {
    let indices = prop::collection::vec(0..below, 0..most);
    indices.prop_map(move |all| {
        all.into_iter()
            .flat_map(|it| Reg::new(bank, it, 1))
            .collect()
    })
}

fn body() -> impl Strategy<Value = Body> {
    let shape = || {
        (
            prop::sample::select(&[Convention::C, Convention::Gfx]),
            0..40_u32,
            0..50_u32,
        )
    };
    let layouts = (
        strategies::any_target(),
        any::<bool>(),
        prop::collection::vec(shape(), 1..4),
    );
    let objects = prop::collection::vec((0..3000_u32, (0..8_u32).prop_map(|it| 1 << it)), 0..4);
    let written = (
        regs(Bank::Sgpr, 90, 40),
        regs(Bank::Vgpr, 64, 12),
        regs(Bank::Agpr, 40, 4),
    );
    let rest = (
        regs(Bank::Vgpr, 48, 3),
        0..70_u32,
        prop::bool::weighted(0.2),
    );
    (layouts, objects, written, rest).prop_map(
        |((target, is_flat, shapes), objects, written, rest)| {
            let usual = CallingConvention::new(target);
            let base = usual
                .with_scratch(ScratchMode::Flat)
                .ok()
                .filter(|_| is_flat)
                .unwrap_or(usual);
            let mut layouts = shapes
                .into_iter()
                .map(|(kind, args, result)| function(base.with_kind(kind), args, result));
            Body {
                layout: layouts.next().unwrap(),
                callees: layouts.collect(),
                objects,
                written: written.0 | written.1 | written.2,
                whole_wave: rest.0,
                spilled_sgprs: rest.1,
                has_dynamic_objects: rest.2,
            }
        },
    )
}

impl Body {
    /// Also gives each object's offset, and all that the body and its callees may change.
    fn frame(&self) -> (Frame, Vec<u32>, RegSet) {
        let mut builder = FrameBuilder::function(&self.layout).unwrap();
        let slots = Vec::from_iter(
            self.objects
                .iter()
                .map(|it| builder.object(it.0, it.1).unwrap()),
        );
        self.callees.iter().for_each(|it| builder.call(it).unwrap());
        self.whole_wave
            .iter()
            .for_each(|it| builder.whole_wave(it).unwrap());
        builder.spill_sgprs(self.spilled_sgprs);
        if self.has_dynamic_objects {
            builder.dynamic_objects();
        }
        let mut changed = (self.written & builder.allocatable()) | self.layout.result_registers();
        let frame = builder.finish(&changed).unwrap();
        for callee in &self.callees {
            changed |= callee.convention().clobbered()
                | callee.argument_registers()
                | callee.result_registers();
            changed.insert(CallingConvention::RETURN_ADDRESS);
        }
        let offsets = slots
            .into_iter()
            .map(|it| frame.offset_bytes(it).unwrap())
            .collect();
        (frame, offsets, changed)
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_function_keeps_all_that_it_must(body in body(), exec in any::<u64>(), depth in 0..64_u64) {
        let ((frame, offsets, changed), convention) = (body.frame(), body.layout.convention());
        let (lanes, scale) = (convention.target().wave_size().lanes(), convention.stack_pointer_scale().into());
        let mut wave = Wave { lanes, scale, exec, registers: HashMap::new(), stack: HashMap::new() };
        let bottom = depth * 16;
        wave.set(STACK_POINTER, bottom * scale);
        let entry = wave.clone();

        frame.prologue().into_iter().for_each(|step| wave.run(step));
        let lane_vgprs = frame.prologue().into_iter().filter_map(|step| match step {
            FrameStep::WriteLane { lane, .. } => Some(lane.vgpr),
            _ => None,
        });
        prop_assert!(RegSet::from_iter(lane_vgprs).is_disjoint(&(changed | body.layout.entry_registers())));
        let numbered = body.layout.entry_registers() & convention.allocatable();
        prop_assert!(numbered.iter().all(|reg| wave.get(reg, 0) == entry.get(reg, 0)));
        prop_assert_eq!(wave.address(frame.incoming_base().unwrap(), 0), bottom);

        // Objects and saves lie apart, above the arguments and within what the frame says that it takes.
        let top = frame.outgoing_base().map_or(bottom + u64::from(frame.scratch_bytes()), |it| wave.address(it, 0));
        prop_assert_eq!(top, bottom + u64::from(frame.scratch_bytes()));
        prop_assert!(frame.outgoing_base().is_none() || top % 16 == 0);
        let mut spans = Vec::from_iter(wave.stack.keys().map(|&(address, _)| (address, address + 4)));
        spans.sort_unstable();
        spans.dedup();
        for (&(size, align), &offset) in body.objects.iter().zip(&offsets) {
            let address = wave.address(frame.base().unwrap(), offset);
            prop_assert_eq!(address % u64::from(align), 0);
            spans.push((address, address + u64::from(size)));
        }
        spans.extend([(bottom, bottom + u64::from(body.layout.stack_bytes())), (top, u64::MAX)]);
        spans.sort_unstable();
        prop_assert!(spans.windows(2).all(|pair| pair[0].1 <= pair[1].0), "{spans:?}");

        wave.ruin(changed, &wave.active());
        wave.ruin(body.whole_wave, &Vec::from_iter(0..lanes));
        wave.registers.extend(frame.spill_lanes().iter().map(|it| ((it.vgpr, it.index), RUINED)));
        if body.has_dynamic_objects {
            wave.set(STACK_POINTER, (top + 160) * scale);
        }
        frame.epilogue().into_iter().for_each(|step| wave.run(step));

        let results = body.layout.result_registers();
        let kept = (convention.callee_saved() | convention.reserved()) - results;
        prop_assert_eq!((wave.exec, wave.difference(&entry, kept)), (exec, None));
        prop_assert!(results.iter().all(|reg| wave.active().iter().all(|&lane| wave.get(reg, lane) == RUINED)));
    }

    #[test]
    fn totals_take_in_all_that_a_node_reaches(
        own in prop::collection::vec((0..256_u32, 0..100_u32), 8),
        calls in prop::collection::vec((0..8_usize, 0..8_usize), 0..12),
    ) {
        let mut graph = CallGraph::new(target("gfx942"));
        let add = |&(vgprs, bytes): &(u32, u32)| graph.add(Resources::new().with_vgprs(vgprs).with_scratch_bytes(bytes));
        let nodes = Vec::from_iter(own.iter().map(add));
        calls.iter().for_each(|&(from, to)| graph.call(nodes[from], nodes[to]).unwrap());
        for (start, total) in graph.totals().unwrap().into_iter().enumerate() {
            // Every chain of calls that enters no function twice.
            let (mut chains, mut vgprs, mut bytes, mut recurses) = (vec![vec![start]], 0, 0, false);
            while let Some(chain) = chains.pop() {
                vgprs = chain.iter().map(|&it| own[it].0).fold(vgprs, u32::max);
                bytes = bytes.max(chain.iter().map(|&it| own[it].1).sum());
                for &(_, next) in calls.iter().filter(|call| Some(&call.0) == chain.last()) {
                    recurses |= chain.contains(&next);
                    chains.extend((!chain.contains(&next)).then(|| [&chain[..], &[next]].concat()));
                }
            }
            prop_assert_eq!((total.vgprs(), total.has_dynamic_stack()), (vgprs, recurses));
            prop_assert!(total.scratch_bytes() == bytes || recurses && total.scratch_bytes() > bytes);
        }
    }
}
