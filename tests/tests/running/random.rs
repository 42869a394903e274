//! Random programs under tight budgets, against the same with a named register for each value.

use amdgpu_asm::builder::*;
use amdgpu_tests::{seeded, target};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::{ITEMS, rows_of};

const QUADS: u32 = 5;
const VECTORS: usize = 4 * QUADS as usize;
const SCALARS: usize = 24;
const MOST_DEPTH: u32 = 3;

/// Each number picks a value, modulo how many there are.
#[derive(Clone, Debug)]
enum Step {
    Vector([usize; 3]),
    /// Two SGPRs and a literal, which no constant bus carries.
    Crowded([usize; 3], u32),
    Constant(usize, u32),
    Copy([usize; 2]),
    Scalar([usize; 3]),
    /// A vector instruction between a scalar comparison and its use.
    AcrossScc([usize; 5]),
    AcrossVcc([usize; 5]),
    /// One tuple goes through memory into another.
    Tuple([usize; 2]),
    If(usize, Vec<Step>, Vec<Step>),
    /// Each lane leaves after a number of turns of its own.
    Loop(usize, Vec<Step>),
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let pick = || 0..120_usize;
    let leaf = prop_oneof![
        3 => [pick(), pick(), pick()].prop_map(Step::Vector),
        1 => ([pick(), pick(), pick()], any::<u32>()).prop_map(|(it, k)| Step::Crowded(it, k)),
        1 => (pick(), any::<u32>()).prop_map(|(it, k)| Step::Constant(it, k)),
        1 => [pick(), pick()].prop_map(Step::Copy),
        2 => [pick(), pick(), pick()].prop_map(Step::Scalar),
        1 => [pick(), pick(), pick(), pick(), pick()].prop_map(Step::AcrossScc),
        1 => [pick(), pick(), pick(), pick(), pick()].prop_map(Step::AcrossVcc),
        1 => [pick(), pick()].prop_map(Step::Tuple),
    ];
    let step = leaf.prop_recursive(MOST_DEPTH, 12, 4, move |inner| {
        let block = || prop::collection::vec(inner.clone(), 1..4);
        prop_oneof![
            (pick(), block(), block()).prop_map(|(it, a, b)| Step::If(it, a, b)),
            (pick(), block()).prop_map(|(it, body)| Step::Loop(it, body)),
        ]
    });
    prop::collection::vec(step, 3..9)
}

struct Writer {
    k: KernelBuilder,
    is_virtual: bool,
    quads: Vec<Argument>,
    vectors: Vec<Argument>,
    scalars: Vec<Argument>,
    item: Argument,
    out: Argument,
    /// Named registers that the reference uses again and again: an address and its offset, and for
    /// each depth two masks and a count.
    spare: Vec<Argument>,
}

type Built<T = ()> = Result<T, BuildError>;

impl Writer {
    /// A tuple and its dwords.
    fn fresh(&mut self, bank: Bank, dwords: u32) -> Built<(Argument, Vec<Argument>)> {
        let (k, all) = (&mut self.k, 0..dwords);
        if self.is_virtual {
            let reg = if bank == Bank::Sgpr {
                k.virtual_sgprs(dwords)
            } else {
                k.virtual_vgprs(dwords)
            }?;
            return Ok((reg.into(), all.map(|it| reg.at(it).into()).collect()));
        }
        let reg = if bank == Bank::Sgpr {
            k.sgprs(dwords)
        } else {
            k.vgprs(dwords)
        }?;
        Ok((
            reg.into(),
            all.map(|it| reg.subreg(it, 1).unwrap().into()).collect(),
        ))
    }

    fn build(k: KernelBuilder, is_virtual: bool, steps: &[Step]) -> Built<BuiltKernel> {
        let (item, kernarg) = (
            k.input(Input::WorkitemIdX)?.into(),
            k.input(Input::KernargSegmentPtr)?,
        );
        let mut w = Self {
            k,
            is_virtual,
            quads: vec![],
            vectors: vec![],
            scalars: vec![],
            item,
            out: item,
            spare: vec![],
        };
        let mask = w.k.exec().dwords();
        let per_depth = [(Bank::Sgpr, mask), (Bank::Sgpr, mask), (Bank::Vgpr, 1)]
            .repeat(MOST_DEPTH as usize + 1);
        for (bank, dwords) in [(Bank::Vgpr, 2), (Bank::Vgpr, 1)]
            .into_iter()
            .chain(per_depth)
        {
            let (reg, _) = w.fresh(bank, dwords)?;
            w.spare.push(reg);
        }
        w.out = w.fresh(Bank::Sgpr, 2)?.0;
        emit!(w.k, s_load_b64 w.out, kernarg, 0;)?;
        for _ in 0..QUADS {
            let (quad, dwords) = w.fresh(Bank::Vgpr, 4)?;
            w.quads.push(quad);
            w.vectors.extend(dwords);
        }
        for (index, vector) in (1_u32..).zip(w.vectors.clone()) {
            emit!(w.k, v_xor_b32 vector, index, item; v_mul_lo_u32 vector, vector, 0x9e37_79b1_u32;)?;
        }
        for index in 0..SCALARS as u32 {
            let (scalar, _) = w.fresh(Bank::Sgpr, 1)?;
            emit!(w.k, s_mov_b32 scalar, index + 3; s_mul_i32 scalar, scalar, 0x0101_3579;)?;
            w.scalars.push(scalar);
        }
        w.block(steps, 0)?;
        for (index, scalar) in w.scalars.clone().into_iter().enumerate() {
            let vector = w.vectors[index % VECTORS];
            emit!(w.k, v_xor_b32 vector, scalar, vector;)?;
        }
        for (index, quad) in (0..).zip(w.quads.clone()) {
            let address = w.address(index)?;
            emit!(w.k, flat_store_b128 address, quad;)?;
        }
        emit!(w.k, s_endpgm;)?;
        w.k.finish()
    }

    /// Where this work-item's tuple with this index goes.
    fn address(&mut self, index: u32) -> Built<Argument> {
        let (address, offset, carry) = (
            self.spare[0],
            self.spare[1],
            self.spare[2 + 3 * MOST_DEPTH as usize],
        );
        emit!(self.k,
            v_or_b32 offset, index * ITEMS.next_power_of_two(), self.item;
            v_mad_u64_u32 address, carry, offset, 16, self.out;
        )?;
        Ok(address)
    }

    fn block(&mut self, steps: &[Step], depth: usize) -> Built {
        steps.iter().try_for_each(|step| self.step(step, depth))
    }

    fn step(&mut self, step: &Step, depth: usize) -> Built {
        let (vectors, scalars, vcc, exec) = (
            self.vectors.clone(),
            self.scalars.clone(),
            self.k.vcc(),
            self.k.exec(),
        );
        let (v, s) = (
            |it: usize| vectors[it % VECTORS],
            |it: usize| scalars[it % SCALARS],
        );
        let [saved, mask, count] = [2, 3, 4].map(|it| self.spare[it + 3 * depth]);
        let (k, skip) = {
            let label = self.k.label();
            (&mut self.k, label)
        };
        match *step {
            Step::Vector([a, b, c]) => {
                emit!(k, v_mul_lo_u32 v(a), v(b), v(c); v_xor_b32 v(a), s(b), v(a);)
            }
            Step::Crowded([a, b, c], bits) => {
                emit!(k, v_bfe_u32 v(a), bits, s(b), s(c); v_xor_b32 v(a), v(a), bits;)
            }
            Step::Constant(a, bits) => emit!(k, v_mov_b32 v(a), bits;),
            Step::Copy([a, b]) => emit!(k, v_mov_b32 v(a), v(b); s_mov_b32 s(a), s(b);),
            Step::Scalar([a, b, c]) => emit!(k, s_add_u32 s(a), s(b), s(c);),
            Step::AcrossScc([a, b, c, d, e]) => emit!(k,
                s_cmp_lt_u32 s(a), s(b);
                v_xor_b32 v(c), s(d), v(e);
                s_cselect_b32 s(c), s(d), s(e);
            ),
            Step::AcrossVcc([a, b, c, d, e]) => emit!(k,
                v_cmp_lt_u32 vcc, v(a), v(b);
                v_xor_b32 v(c), s(d), v(e);
                v_cndmask_b32 v(d), v(c), v(e), vcc;
            ),
            Step::Tuple(ends) => {
                let ([from, to], address) = (
                    ends.map(|it| self.quads[it % QUADS as usize]),
                    self.address(0)?,
                );
                emit!(self.k, flat_store_b128 address, from; flat_load_b128 to, address;)
            }
            Step::If(a, ref taken, ref other) => {
                let end = k.label();
                emit!(k,
                    v_and_b32 count, 1 << (a % 7), v(a);
                    v_cmp_lt_u32 mask, 0, count;
                    s_and_saveexec_mask saved, mask;
                    s_cbranch_execz skip;
                )?;
                self.block(taken, depth + 1)?;
                emit!(self.k, @skip: s_andn2_mask exec, saved, mask; s_cbranch_execz end;)?;
                self.block(other, depth + 1)?;
                emit!(self.k, @end: s_mov_mask exec, saved;)
            }
            Step::Loop(a, ref body) => {
                emit!(k, v_and_b32 count, 3, v(a); s_mov_mask saved, exec;)?;
                k.bind(skip)?;
                self.block(body, depth + 1)?;
                emit!(self.k,
                    v_cmp_lt_u32 mask, 1, count;
                    v_bfe_u32 count, count, 1, 2;
                    s_and_mask exec, exec, mask;
                    s_cbranch_execnz skip;
                    s_mov_mask exec, saved;
                )
            }
        }
    }
}

fn builder(target: Target, has_scratch: bool) -> KernelBuilder {
    let options = KernelOptions::new()
        .with_needs(Needs::empty())
        .with_scratch(has_scratch);
    let layout = KernelLayout::new(target, &"ptr addrspace(1)".parse().unwrap(), options).unwrap();
    KernelBuilder::new("k", layout).with_legal_operands()
}

fn results(kernel: &BuiltKernel) -> Vec<u32> {
    rows_of(&kernel.code_object().unwrap(), "k", 2 * VECTORS as u32)
}

#[test]
fn spilled_programs_compute_what_unlimited_ones_do() {
    let wave64 = target("gfx1100").with_wave_size(WaveSize::Wave64).unwrap();
    let names = [
        "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1200",
        "gfx1250",
    ];
    let cases = std::env::var("PROPTEST_CASES").map_or(3, |it| it.parse().unwrap());
    for target in names.map(target).into_iter().chain([wave64]) {
        let outcome = TestRunner::new(ProptestConfig {
            max_shrink_iters: 0,
            ..seeded(cases)
        })
        .run(
            &(steps(), 10..18_u32, any::<bool>()),
            |(steps, vgprs, has_scratch)| {
                let wanted = results(&Writer::build(builder(target, true), false, &steps).unwrap());
                let tight = builder(target, has_scratch)
                    .with_max_vgprs(vgprs)
                    .with_max_sgprs(24);
                let kernel = Writer::build(tight.with_allocation_checked(), true, &steps).unwrap();
                let (report, metadata) = (kernel.report().unwrap(), kernel.metadata());
                prop_assert!(
                    metadata.vgprs() <= Some(vgprs) && report.sgprs <= 24,
                    "{report}"
                );
                prop_assert!(
                    report.spilled_sgprs > 0 && report.spilled_vgprs > 0,
                    "{report}"
                );
                // gfx908's AGPRs are a file of their own, so its spills may all fit there.
                prop_assert!(report.spill_bytes > 0 || report.agprs > 0, "{report}");
                prop_assert_eq!(metadata.scratch_bytes(), Some(report.spill_bytes));
                prop_assert!(results(&kernel) == wanted, "other results with {report}");
                Ok(())
            },
        );
        outcome.unwrap_or_else(|error| panic!("{target}: {error}"));
    }
}
