//! Liveness and waits on random graphs, against a plain search along every path.

use std::collections::BTreeSet;

use amdgpu_analysis::{Bank, Program, Reg};
use proptest::prelude::*;

const REGISTERS: u32 = 4;

/// An instruction, with the numbers of its registers or the position of its target.
#[derive(Clone, Copy, Debug)]
enum Op {
    Add(u32, u32, u32),
    Shift64(u32, u32),
    Accumulate(u32, u32),
    WriteLane(u32, u32),
    ReadLane(u32, u32),
    GlobalLoad(u32),
    LdsLoad(u32),
    ScalarLoad(u32),
    Wait(u32, u32),
    /// Sets `scc` from a counter in `s10`: whether it is equal to a number, or else whether it is less.
    Compare(bool, u32),
    Count,
    Branch(usize),
    MaybeBranch(usize),
    End,
}

fn v(index: u32) -> Reg {
    Reg::vgpr(index).unwrap()
}

fn s(index: u32) -> Reg {
    Reg::sgpr(index).unwrap()
}

impl Op {
    fn text(self) -> String {
        match self {
            Self::Add(to, a, b) => format!("v_add_u32 v{to}, s{a}, v{b}"),
            Self::Shift64(to, a) => {
                format!("v_lshlrev_b64 v[{to}:{}], 1, v[{a}:{}]", to + 1, a + 1)
            }
            Self::Accumulate(to, a) => format!("v_mac_f32 v{to}, 1.0, v{a}"),
            Self::WriteLane(to, a) => format!("v_writelane_b32 v{to}, s{a}, 0"),
            Self::ReadLane(to, a) => format!("v_readfirstlane_b32 s{to}, v{a}"),
            Self::GlobalLoad(to) => format!("global_load_dword v{to}, v[8:9], off"),
            Self::LdsLoad(to) => format!("ds_read_b32 v{to}, v8"),
            Self::ScalarLoad(to) => format!("s_load_dword s{to}, s[8:9], 0"),
            Self::Wait(vm, lgkm) => format!("s_waitcnt vmcnt({vm}) lgkmcnt({lgkm})"),
            Self::Compare(true, constant) => format!("s_cmp_eq_u32 s10, {constant}"),
            Self::Compare(false, constant) => format!("s_cmp_lt_u32 s10, {constant}"),
            Self::Count => "s_bitset1_b32 s10, 1".to_owned(),
            Self::Branch(to) => format!("s_branch .L{to}"),
            Self::MaybeBranch(to) => format!("s_cbranch_scc0 .L{to}"),
            Self::End => "s_endpgm".to_owned(),
        }
    }

    /// The registers that it reads, and those that it writes. Addresses lie apart from both.
    fn effects(self) -> (Vec<Reg>, Vec<Reg>) {
        match self {
            Self::Add(to, a, b) => (vec![s(a), v(b)], vec![v(to)]),
            Self::Shift64(to, a) => (vec![v(a), v(a + 1)], vec![v(to), v(to + 1)]),
            Self::Accumulate(to, a) => (vec![v(to), v(a)], vec![v(to)]),
            Self::WriteLane(to, a) => (vec![v(to), s(a)], vec![v(to)]),
            Self::ReadLane(to, a) => (vec![v(a)], vec![s(to)]),
            Self::GlobalLoad(to) | Self::LdsLoad(to) => (vec![], vec![v(to)]),
            Self::ScalarLoad(to) => (vec![], vec![s(to)]),
            _ => (vec![], vec![]),
        }
    }

    fn successors(self, position: usize) -> Vec<usize> {
        match self {
            Self::Branch(to) => vec![to],
            Self::MaybeBranch(to) => vec![position + 1, to],
            Self::End => vec![],
            _ => vec![position + 1],
        }
    }
}

fn graph() -> impl Strategy<Value = Vec<Op>> {
    (2usize..30).prop_flat_map(|length| {
        let (reg, to) = (|| 0..REGISTERS, 0..=length);
        let op = prop_oneof![
            2 => (reg(), reg(), reg()).prop_map(|(to, a, b)| Op::Add(to, a, b)),
            1 => (reg(), reg()).prop_map(|(to, a)| Op::Shift64(to, a)),
            1 => (reg(), reg()).prop_map(|(to, a)| Op::Accumulate(to, a)),
            1 => (reg(), reg()).prop_map(|(to, a)| Op::WriteLane(to, a)),
            1 => (reg(), reg()).prop_map(|(to, a)| Op::ReadLane(to, a)),
            2 => reg().prop_map(Op::GlobalLoad),
            2 => reg().prop_map(Op::LdsLoad),
            1 => reg().prop_map(Op::ScalarLoad),
            6 => (0..3u32, 0..3u32).prop_map(|(vm, lgkm)| Op::Wait(vm, lgkm)),
            4 => (any::<bool>(), 0..3u32).prop_map(|(is_equal, constant)| Op::Compare(is_equal, constant)),
            1 => Just(Op::Count),
            1 => to.clone().prop_map(Op::Branch),
            4 => to.prop_map(Op::MaybeBranch),
        ];
        prop::collection::vec(op, length).prop_map(|ops| [ops, vec![Op::End]].concat())
    })
}

/// The program with `prefix` of each position before that instruction.
fn build(ops: &[Op], prefix: impl Fn(usize) -> String) -> Program {
    let lines = ops
        .iter()
        .enumerate()
        .map(|(position, op)| format!(".L{position}: {}{};", prefix(position), op.text()));
    crate::program("gfx900", &String::from_iter(lines))
}

/// Every state that `next` leads to from `starts`.
fn explore<S: Ord + Copy>(starts: Vec<S>, next: impl Fn(S) -> Vec<S>) -> BTreeSet<S> {
    let (mut seen, mut unvisited) = (BTreeSet::new(), starts);
    while let Some(state) = unvisited.pop() {
        if seen.insert(state) {
            unvisited.extend(next(state));
        }
    }
    seen
}

fn reachable(ops: &[Op]) -> Vec<usize> {
    explore(vec![0], |at| ops[at].successors(at))
        .into_iter()
        .collect()
}

fn is_live(ops: &[Op], start: usize, reg: Reg) -> bool {
    // Writing one lane keeps the others, but does not use them.
    let is_kept = |at: usize| matches!(ops[at], Op::WriteLane(to, _) if v(to) == reg);
    let onward = |at: usize| {
        if ops[at].effects().1.contains(&reg) && !is_kept(at) {
            vec![]
        } else {
            ops[at].successors(at)
        }
    };
    explore(vec![start], onward)
        .into_iter()
        .any(|at| ops[at].effects().0.contains(&reg) && !is_kept(at))
}

/// A wave: its position, and if conditions are followed, its counter and `scc`.
type Wave = (usize, Option<(u32, bool)>);

fn onward(ops: &[Op], (at, scalars): Wave) -> Vec<Wave> {
    let Some((counter, scc)) = scalars else {
        return Vec::from_iter(ops[at].successors(at).into_iter().map(|to| (to, None)));
    };
    let (to, counter, scc) = match ops[at] {
        Op::End => return vec![],
        Op::Compare(true, constant) => (at + 1, counter, counter == constant),
        Op::Compare(false, constant) => (at + 1, counter, counter < constant),
        Op::Count => (at + 1, counter | 2, scc),
        Op::Branch(to) => (to, counter, scc),
        Op::MaybeBranch(to) if !scc => (to, counter, scc),
        _ => (at + 1, counter, scc),
    };
    vec![(to, Some((counter, scc)))]
}

/// The positions at which `wave`, which stands at a load, touches its result too early.
fn too_early(ops: &[Op], wave: Wave) -> Vec<usize> {
    let load = ops[wave.0];
    let is_in_turn = |at: usize| {
        matches!(
            (load, ops[at]),
            (Op::GlobalLoad(_), Op::GlobalLoad(_)) | (Op::LdsLoad(_), Op::LdsLoad(_))
        )
    };
    let next = |(wave, later): (Wave, u32)| {
        let has_ended = match (load, ops[wave.0]) {
            (Op::GlobalLoad(_), Op::Wait(count, _)) | (_, Op::Wait(_, count)) => count <= later,
            _ => false,
        };
        let later = later + u32::from(is_in_turn(wave.0));
        let is_full = later
            >= if matches!(load, Op::GlobalLoad(_)) {
                63
            } else {
                15
            };
        let waves = onward(ops, wave)
            .into_iter()
            .filter(|_| !has_ended && !is_full);
        Vec::from_iter(waves.map(|wave| (wave, later)))
    };
    let reg = load.effects().1[0];
    let touches = |&at: &usize| {
        ops[at].effects().0.contains(&reg)
            || (ops[at].effects().1.contains(&reg) && !is_in_turn(at))
    };
    let states = explore(vec![((wave.0 + 1, wave.1), 0)], next);
    states
        .into_iter()
        .map(|((at, _), _)| at)
        .filter(touches)
        .collect()
}

fn faults(ops: &[Op], starts: Vec<Wave>) -> BTreeSet<usize> {
    let waves = explore(starts, |wave| onward(ops, wave)).into_iter();
    let at_loads = waves.filter(|wave| {
        matches!(
            ops[wave.0],
            Op::GlobalLoad(_) | Op::LdsLoad(_) | Op::ScalarLoad(_)
        )
    });
    at_loads.flat_map(|wave| too_early(ops, wave)).collect()
}

proptest! {
    #![proptest_config(amdgpu_tests::seeded(400))]

    #[test]
    fn a_register_is_live_if_some_path_reads_it_before_it_is_replaced(ops in graph()) {
        let (program, positions) = (build(&ops, |_| String::new()), reachable(&ops));
        prop_assert_eq!(program.steps().len(), positions.len());
        let mut sets = Vec::new();
        program.for_each_live(|_, live| sets.push(*live));
        for (live, position) in sets.iter().zip(positions) {
            for reg in (0..=REGISTERS).flat_map(|index| [v(index), s(index)]) {
                prop_assert_eq!(live.contains(reg), is_live(&ops, position, reg), "{} at {}", reg, position);
            }
        }
    }

    #[test]
    fn what_pressure_counts_is_live_or_an_unread_result(ops in graph()) {
        let (program, positions) = (build(&ops, |_| String::new()), reachable(&ops));
        let (ranges, pressure) = (program.live_ranges(), program.pressure());
        let is_load = |op: &&Op| matches!(op, Op::GlobalLoad(_) | Op::LdsLoad(_) | Op::ScalarLoad(_));
        for (step, &position) in positions.iter().enumerate() {
            let taken = Vec::from_iter(ranges.iter().filter(|it| it.steps().contains(&step)).map(|it| it.reg()));
            let counts = pressure.live()[step];
            prop_assert_eq!(taken.len() as u32, counts.count(Bank::Sgpr) + counts.count(Bank::Vgpr));
            for reg in (0..=REGISTERS).flat_map(|index| [v(index), s(index)]) {
                let is_result = step > 0 && ops[positions[step - 1]].effects().1.contains(&reg);
                if is_live(&ops, position, reg) || is_result {
                    prop_assert!(taken.contains(&reg), "{} at {}", reg, position);
                } else if !ops.iter().filter(is_load).any(|op| op.effects().1.contains(&reg)) {
                    prop_assert!(!taken.contains(&reg), "{} at {}", reg, position);
                }
            }
        }
    }

    #[test]
    fn each_missing_wait_is_real_and_their_fixes_leave_none(ops in graph()) {
        let (program, positions) = (build(&ops, |_| String::new()), reachable(&ops));
        let on_any_path = faults(&ops, vec![(0, None)]);
        let on_real_paths = faults(&ops, Vec::from_iter((0..8).map(|bits| (0, Some((bits / 2, bits % 2 == 1))))));

        let findings = program.missing_waits();
        let position = |address| positions[program.steps().iter().position(|it| it.address() == address).unwrap()];
        let has_tests = ops.iter().any(|op| matches!(op, Op::Compare(..)));
        let must_find = if has_tests { &on_real_paths } else { &on_any_path };
        prop_assert!(must_find.is_empty() || !findings.is_empty());
        prop_assert!(findings.iter().all(|it| on_any_path.contains(&position(it.address()))));

        let fix = |at| findings.iter().filter(|it| position(it.address()) == at).flat_map(|it| it.fix()).map(|it| format!("{it};")).collect();
        prop_assert!(build(&ops, fix).missing_waits().is_empty());
    }
}
