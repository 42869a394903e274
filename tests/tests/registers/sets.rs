//! `RegSet` against a `BTreeSet` of halves.

use std::collections::BTreeSet;

use amdgpu_regs::{Bank, Reg, RegClass, RegSet, Special, Target, strategies};
use amdgpu_tests::seeded;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{reg, target};

/// The smallest registers that `reg` is made of.
fn atoms(reg: Reg) -> BTreeSet<Reg> {
    let dwords = (0..reg.dwords()).filter_map(|lane| reg.subreg(lane, 1));
    let halves: BTreeSet<Reg> = dwords
        .flat_map(|dword| [dword.lo16(), dword.hi16()])
        .flatten()
        .collect();
    if halves.is_empty() {
        BTreeSet::from([reg])
    } else {
        halves
    }
}

fn model(regs: impl IntoIterator<Item = Reg>) -> BTreeSet<Reg> {
    regs.into_iter().flat_map(atoms).collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn it_behaves_as_a_set_of_halves(steps in vec((any::<bool>(), strategies::reg()), 0..60)) {
        let (mut set, mut expected) = (RegSet::new(), BTreeSet::new());
        for (insert, reg) in steps {
            prop_assert_eq!(set.contains(reg), atoms(reg).is_subset(&expected));
            prop_assert_eq!(set.overlaps(reg), !atoms(reg).is_disjoint(&expected));
            if insert {
                set.insert(reg);
                expected.extend(atoms(reg));
            } else {
                set.remove(reg);
                expected = &expected - &atoms(reg);
            }
        }
        prop_assert!(set.iter().is_sorted());
        prop_assert_eq!((set.len(), set.is_empty()), (set.iter().count(), expected.is_empty()));
        prop_assert_eq!(model(set), expected);
    }

    #[test]
    fn its_operations_are_those_of_sets(a in strategies::reg_set(), b in strategies::reg_set()) {
        let (x, y) = (model(a), model(b));
        prop_assert_eq!([a | b, a & b, a - b, a ^ b].map(model), [&x | &y, &x & &y, &x - &y, &x ^ &y]);
        prop_assert_eq!((a.is_subset(&b), a.is_disjoint(&b)), (x.is_subset(&y), x.is_disjoint(&y)));
        prop_assert!((a & b).is_subset(&a) && (a - b).is_disjoint(&b));
    }

    #[test]
    fn printing_then_parsing_gives_the_set_back(set in strategies::reg_set()) {
        prop_assert_eq!(set.to_string().parse(), Ok(set));
        prop_assert_eq!(serde_json::from_str::<RegSet>(&serde_json::to_string(&set).unwrap()).unwrap(), set);
    }

    #[test]
    fn the_first_fit_is_the_first_member_that_is_free(some in strategies::reg_set(), class in strategies::reg_class(), target in strategies::target()) {
        for free in [some, RegSet::allocatable(target) - some, RegSet::reserved(target) - some] {
            prop_assert_eq!(free.first_fit(class), class.members().find(|&member| free.contains(member)));
        }
    }
}

#[test]
fn it_prints_runs() {
    let set = RegSet::from(
        [
            "v0", "s[0:1]", "s2", "s3", "vcc_lo", "vcc_hi", "exec_hi", "v2.h", "null",
        ]
        .map(reg),
    );
    assert_eq!(set.to_string(), "s[0:3], v0, v2.h, vcc, null, exec_hi");
    assert_eq!(RegSet::new().to_string(), "none");
    assert_eq!("s[1:20]".parse(), RegSet::from_range(Bank::Sgpr, 1..21));
    assert_eq!(
        "[s0, s1], s2".parse::<RegSet>().unwrap().to_string(),
        "s[0:2]"
    );
    for bad in ["", "s0,", "s[1:20]x", "s[1:200]", "v[0:19].h"] {
        assert!(bad.parse::<RegSet>().is_err(), "{bad}");
    }
}

#[test]
fn a_processor_allocates_its_numbered_registers() {
    let cases = [
        ("gfx600", "s[0:101], v[0:255]"),
        ("gfx700", "s[0:99], v[0:255]"),
        ("gfx802", "s[0:89], v[0:255]"),
        ("gfx90a", "s[0:101], v[0:255], a[0:255]"),
        ("gfx1100", "s[0:105], v[0:255]"),
        ("gfx1250", "s[0:105], v[0:1023]"),
    ];
    for (name, expected) in cases {
        assert_eq!(RegSet::allocatable(target(name)).to_string(), expected);
    }
}

#[test]
fn each_register_that_exists_is_allocatable_or_reserved() {
    let singles: Vec<Reg> = RegClass::Av32
        .members()
        .chain(RegClass::SRegOrLds32.members())
        .collect();
    for target in Target::all() {
        let (allocatable, reserved) = (RegSet::allocatable(target), RegSet::reserved(target));
        assert!(allocatable.is_disjoint(&reserved) && reserved.contains(Special::Exec.reg()));
        let either = allocatable | reserved;
        assert!(
            singles
                .iter()
                .all(|&reg| either.contains(reg) == reg.exists_on(target)),
            "{target}"
        );
    }
}

#[test]
fn taking_tuples_gives_aligned_ones_until_none_is_left() {
    let gfx90a = target("gfx90a");
    let class = RegClass::for_bank(Bank::Vgpr, 96, gfx90a).unwrap();
    let mut free = RegSet::allocatable(gfx90a);
    let taken: Vec<Reg> = std::iter::from_fn(|| free.take(class)).collect();
    assert_eq!((taken.len(), taken[1]), (64, reg("v[4:6]")));
    assert!(taken.iter().all(|reg| reg.check(gfx90a).is_ok()));
}
