//! Random programs on each kind of register file, with budgets that force every kind of spill.

use std::collections::BTreeSet;

use amdgpu_regalloc::{Bank, Edit, Location, Source};
use amdgpu_tests::allocator::{Case, FILES, prove};
use amdgpu_tests::seeded;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::case_bytes;

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_program_keeps_its_meaning(bytes in vec(any::<u8>(), 0..500)) {
        prove(&Case::new(&bytes));
    }
}

fn kinds(edit: &Edit) -> impl Iterator<Item = &'static str> {
    let kind = match (edit.to, edit.from) {
        (_, Source::Constant(_)) => "constant",
        (Location::Lane { .. }, _) => "lane",
        (Location::Scratch(_), _) => "scratch",
        (Location::Register(to), Source::Location(Location::Register(from)))
            if to.bank() != from.bank() =>
        {
            "AGPR"
        }
        _ => "copy",
    };
    let lent = [
        (edit.exec_sgprs, "all lanes"),
        (edit.address_sgprs, "far"),
        (edit.vgpr, "through a VGPR"),
    ];
    lent.into_iter()
        .filter_map(|(reg, name)| reg.and(Some(name)))
        .chain([kind])
}

#[test]
fn every_file_meets_every_kind_of_spill_that_it_has() {
    for (file, (processor, _)) in (0..).zip(FILES) {
        let mut missing =
            BTreeSet::from(["constant", "lane", "scratch", "copy", "all lanes", "far"]);
        missing.extend((Bank::Agpr.register_count(processor.target()) != 0).then_some("AGPR"));
        missing.extend((processor.name() == "gfx908").then_some("through a VGPR"));
        for seed in 0..400 {
            let mut bytes = case_bytes(seed, 400);
            bytes[0] = file;
            for kind in prove(&Case::new(&bytes))
                .iter()
                .flat_map(|it| &it.edits)
                .flat_map(kinds)
            {
                missing.remove(kind);
            }
            if missing.is_empty() && seed >= 20 {
                break;
            }
        }
        assert_eq!(missing, BTreeSet::new(), "{processor}");
    }
}
