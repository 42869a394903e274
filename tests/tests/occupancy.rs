//! Budgets and occupancy, against clang 23's recorded answers, known cases and the laws.

use amdgpu_regs::Bank;
use amdgpu_regs::budget::{Budget, BudgetError, ExtraSgprs, Resource};
use amdgpu_regs::occupancy::Usage;
use amdgpu_targets::{Target, strategies};
use amdgpu_tests::{recorded, seeded};
use proptest::prelude::*;

const NOTHING: Usage = Usage::new();

fn budget(target: &str) -> Budget {
    Budget::new(target.parse().unwrap())
}

fn waves(target: &str, usage: Usage) -> u32 {
    budget(target).occupancy(usage).unwrap().waves_per_simd()
}

fn usage([vgprs, agprs, sgprs, lds, size]: [u32; 5]) -> Usage {
    NOTHING
        .with_vgprs(vgprs)
        .with_agprs(agprs)
        .with_sgprs(sgprs)
        .with_lds_bytes(lds)
        .with_workgroup_size(size)
}

#[test]
fn occupancy_is_clang_23s() {
    for row in recorded("occupancy.tsv") {
        let number = |column: usize| row[column].parse().unwrap();
        assert_eq!(
            waves(&row[0], usage([1, 2, 3, 4, 5].map(number))),
            number(6),
            "{row:?}"
        );
    }
}

#[test]
fn the_vgpr_file_does_not_follow_generation_order() {
    let hundred = NOTHING.with_vgprs(100);
    assert_eq!(
        ["gfx1100", "gfx1101", "gfx1151", "gfx1200"].map(|target| waves(target, hundred)),
        [12; 4]
    );
    assert_eq!(
        ["gfx1102", "gfx1103", "gfx1150"].map(|target| waves(target, hundred)),
        [9; 3]
    );
}

#[test]
fn agprs_have_their_own_file_only_on_gfx908() {
    assert_eq!(budget("gfx908").combined_vgprs(10, 100), Ok(100));
    assert_eq!(budget("gfx90a").combined_vgprs(10, 100), Ok(112));
    assert_eq!(budget("gfx90a").accum_offset(10), Ok(Some(12)));
    assert_eq!(budget("gfx908").accum_offset(10), Ok(None));
    let limits = |target| {
        budget(target)
            .occupancy(NOTHING.with_vgprs(10).with_agprs(100))
            .unwrap()
            .limited_by()
    };
    assert!(limits("gfx908").eq([Resource::Agprs]));
    assert!(limits("gfx90a").eq([Resource::Vgprs, Resource::Agprs]));
}

#[test]
fn agprs_start_at_4_even_with_no_vgprs() {
    let occupancy = |agprs| {
        budget("gfx90a")
            .occupancy(NOTHING.with_agprs(agprs))
            .unwrap()
    };
    assert_eq!(
        [60, 64, 128, 256].map(|agprs| occupancy(agprs).waves_per_simd()),
        [8, 7, 3, 1]
    );
    // Three waves get 168 registers each.
    assert_eq!(occupancy(200).next_step().unwrap().usage().agprs(), 164);
}

#[test]
fn the_encoding_granule_is_not_the_allocation_granule() {
    let targets = ["gfx908", "gfx1100 wave64", "gfx90a", "gfx1100", "gfx1250"];
    assert_eq!(
        targets.map(|target| budget(target).encoded_vgpr_blocks(41).unwrap()),
        [10, 10, 5, 5, 2]
    );
    assert_eq!(
        ["gfx900", "gfx802", "gfx1030"]
            .map(|target| budget(target).encoded_sgpr_blocks(32).unwrap()),
        [3, 11, 0]
    );
    assert_eq!(budget("gfx1100").encoded_lds_blocks(1025), Ok(3));
    assert_eq!(budget("gfx1100").allocated_lds_bytes(1025), Ok(2048));
}

#[test]
fn llvm_22s_faults_are_corrected() {
    assert_eq!(
        [94, 98].map(|sgprs| waves("gfx900", NOTHING.with_sgprs(sgprs))),
        [7, 6]
    );
    assert_eq!(
        waves(
            "gfx900",
            NOTHING.with_lds_bytes(13_100).with_workgroup_size(256)
        ),
        4
    );
    assert_eq!(budget("gfx950").encoded_lds_blocks(13_100), Ok(11));
    // 8,704 bytes take 9,216, so 14 workgroups fit where 15 would.
    assert_eq!(
        waves(
            "gfx1100",
            NOTHING.with_lds_bytes(8704).with_workgroup_size(128)
        ),
        14
    );
}

#[test]
fn extra_sgprs_are_stacked() {
    let extra = |target, used| budget(target).extra_sgprs(used);
    assert_eq!(
        ["gfx700", "gfx900", "gfx1030"].map(|target| extra(target, ExtraSgprs::all())),
        [4, 6, 2]
    );
    assert_eq!(
        ["gfx90a", "gfx942"].map(|target| extra(target, ExtraSgprs::empty())),
        [0, 6]
    );
}

#[test]
fn dynamic_vgprs_come_in_eight_blocks() {
    let dynamic = budget("gfx1200").with_dynamic_vgprs(16).unwrap();
    assert_eq!(
        (dynamic.addressable_vgprs(), dynamic.waves_with_vgprs(100)),
        (128, Ok(13))
    );
    assert!(dynamic.occupancy(NOTHING.with_vgprs(129)).is_err());
    assert!(
        budget("gfx1200").with_dynamic_vgprs(24).is_err()
            && budget("gfx1100").with_dynamic_vgprs(16).is_err()
            && budget("gfx1200 wave64").with_dynamic_vgprs(16).is_err()
    );
}

#[test]
fn a_use_that_does_not_fit_names_the_limit() {
    for (target, usage, message) in [
        (
            "gfx90a",
            NOTHING.with_vgprs(257),
            "257 VGPRs do not fit gfx90a; the limit is 256",
        ),
        (
            "gfx1100",
            NOTHING.with_agprs(1),
            "1 AGPRs do not fit gfx1100; the limit is 0",
        ),
        (
            "gfx802",
            NOTHING.with_sgprs(97),
            "97 SGPRs do not fit gfx802; the limit is 96",
        ),
        (
            "gfx1100",
            NOTHING.with_lds_bytes(65_537),
            "65537 bytes of LDS do not fit gfx1100; the limit is 65536",
        ),
        (
            "gfx900",
            NOTHING.with_workgroup_size(0),
            "0 work-items are too few; gfx900 takes 1 to 1024",
        ),
        (
            "gfx900",
            NOTHING.with_vgprs(84).with_workgroup_size(1024),
            "a workgroup of 1024 needs 4 waves per SIMD on gfx900, but its VGPRs leave room for 3",
        ),
    ] {
        assert_eq!(
            budget(target).occupancy(usage).unwrap_err().to_string(),
            message
        );
    }
}

/// `most` allows `wanted` waves, and one more does not.
fn assert_tight(wanted: u32, most: u32, waves: impl Fn(u32) -> Result<u32, BudgetError>) {
    assert!(waves(most).unwrap() >= wanted, "{most} for {wanted}");
    assert!(
        !waves(most + 1).is_ok_and(|waves| waves >= wanted),
        "{most} for {wanted}"
    );
}

#[test]
fn each_inverse_is_tight() {
    for target in Target::all() {
        let budget = Budget::new(target);
        for wanted in 1..=target.max_waves_per_simd() {
            assert_tight(wanted, budget.max_vgprs(wanted).unwrap(), |vgprs| {
                budget.waves_with_vgprs(vgprs)
            });
            match budget.max_sgprs(wanted) {
                Ok(most) => assert_tight(wanted, most, |sgprs| budget.waves_with_sgprs(sgprs)),
                Err(_) => assert!(budget.waves_with_sgprs(0).unwrap() < wanted),
            }
            for size in (32..=1024).step_by(32) {
                let waves = |lds| {
                    Ok(budget
                        .occupancy(NOTHING.with_workgroup_size(size).with_lds_bytes(lds))?
                        .waves_per_simd())
                };
                match budget.max_lds_bytes(wanted, size) {
                    Ok(most) => assert_tight(wanted, most, waves),
                    Err(_) => assert!(waves(0).unwrap() < wanted),
                }
            }
        }
        assert!(
            budget.max_vgprs(0).is_err()
                && budget.max_vgprs(target.max_waves_per_simd() + 1).is_err()
        );
    }
}

fn budget_and_amounts() -> impl Strategy<Value = (Budget, [u32; 5])> {
    strategies::any_target().prop_flat_map(|target| {
        let amount = |most: u32| (0..=most, 0..4).prop_map(|(amount, shift)| amount >> shift);
        let (vgprs, agprs) = (
            amount(Bank::Vgpr.register_count(target)),
            amount(Bank::Agpr.register_count(target)),
        );
        (
            Just(Budget::new(target)),
            (
                vgprs,
                agprs,
                0..=96u32,
                amount(target.max_lds_bytes()),
                1..=1024u32,
            )
                .prop_map_into(),
        )
    })
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn occupancy_never_rises_with_use((budget, amounts) in budget_and_amounts(), resource in 0..4usize, more in 1..600u32) {
        let mut greater = amounts;
        greater[resource] += more;
        let waves = |amounts| budget.occupancy(usage(amounts)).map_or(0, |occupancy| occupancy.waves_per_simd());
        prop_assert!(waves(greater) <= waves(amounts));
    }

    #[test]
    fn the_next_step_gains_a_wave_by_changing_only_limits((budget, amounts) in budget_and_amounts()) {
        let Ok(now) = budget.occupancy(usage(amounts)) else { return Ok(()) };
        let limited_by = |resource| now.limited_by().any(|limit| limit == resource);
        let Some(next) = now.next_step() else {
            prop_assert!(limited_by(Resource::WaveSlots) || budget.max_sgprs(now.waves_per_simd() + 1).is_err());
            return Ok(());
        };
        let (old, new) = (now.usage(), next.usage());
        prop_assert!(next.waves_per_simd() > now.waves_per_simd());
        prop_assert!(new.vgprs() == old.vgprs() || limited_by(Resource::Vgprs) && new.vgprs() < old.vgprs());
        prop_assert!(new.agprs() == old.agprs() || limited_by(Resource::Agprs) && new.agprs() < old.agprs());
        prop_assert!(new.sgprs() == old.sgprs() || limited_by(Resource::Sgprs) && new.sgprs() < old.sgprs());
        prop_assert!(new.workgroup_size() == old.workgroup_size() || limited_by(Resource::Workgroup));
    }

    #[test]
    fn with_no_workgroup_size_lds_is_shared_as_the_best_size_would((budget, [.., lds, _]) in budget_and_amounts()) {
        let waves = |usage: Usage| budget.occupancy(usage.with_lds_bytes(lds)).unwrap().waves_per_simd();
        let best = (32..=1024).step_by(32).map(|size| waves(NOTHING.with_workgroup_size(size))).max();
        prop_assert_eq!(Some(waves(NOTHING)), best);
    }

    #[test]
    fn huge_amounts_are_refused(target in strategies::any_target(), amount in 400_000..=u32::MAX, resource in 0..5usize) {
        let mut amounts = [1, 0, 1, 0, 1];
        amounts[resource] = amount;
        let refusal = Budget::new(target).occupancy(usage(amounts)).unwrap_err();
        prop_assert!(refusal.to_string().contains(&amount.to_string()));
    }
}

fn occupancy_of(name: &str, usage: Usage) -> amdgpu_regs::occupancy::Occupancy {
    Budget::new(name.parse().unwrap()).occupancy(usage).unwrap()
}

/// 8,704 bytes take nine blocks of 1,024, so 14 workgroups of two waves share a WGP's four SIMDs.
#[test]
fn rdna_allocates_lds_in_kibibytes() {
    let usage = Usage::new().with_lds_bytes(8704).with_workgroup_size(64);
    for name in [
        "gfx1010",
        "gfx1030",
        "gfx1100",
        "gfx1170",
        "gfx1201",
        "gfx12-generic",
    ] {
        let occupancy = occupancy_of(name, usage);
        assert_eq!(
            (occupancy.waves_per_simd(), occupancy.workgroups()),
            (7, Some(14)),
            "{name}"
        );
    }
}

#[test]
fn only_whole_workgroups_are_resident() {
    for (name, vgprs, work_items, waves, workgroups, resident) in [
        // 28 wave slots have registers, and a workgroup takes 16.
        ("gfx942", 72, 1024, 7, 1, 4),
        ("gfx942", 64, 1024, 8, 2, 8),
        ("gfx942", 72, 256, 7, 7, 7),
        // Two waves each, and a barrier each.
        ("gfx900", 24, 128, 8, 16, 8),
        ("gfx1100", 100, 1024, 12, 1, 8),
        ("gfx1100 cu", 100, 256, 12, 3, 12),
    ] {
        let occupancy = occupancy_of(
            name,
            Usage::new()
                .with_vgprs(vgprs)
                .with_workgroup_size(work_items),
        );
        assert_eq!(
            (
                occupancy.waves_per_simd(),
                occupancy.workgroups(),
                occupancy.waves_in_whole_workgroups()
            ),
            (waves, Some(workgroups), Some(resident)),
            "{vgprs} VGPRs and {work_items} work-items on {name}"
        );
    }
    let no_size = occupancy_of("gfx942", Usage::new().with_vgprs(72));
    assert_eq!(no_size.workgroups(), None);
    assert!(
        (0..10)
            .filter(|&waves| no_size.workgroups_can_reach(waves))
            .eq(1..=8)
    );
    let largest = occupancy_of("gfx942", Usage::new().with_workgroup_size(1024));
    assert!(
        (0..10)
            .filter(|&waves| largest.workgroups_can_reach(waves))
            .eq([4, 8])
    );
}

#[test]
fn the_fewest_registers_for_an_occupancy_are_one_more_than_the_next_allows() {
    for target in Target::all() {
        let (budget, full) = (Budget::new(target), target.max_waves_per_simd());
        for waves in 1..=full {
            let fewest = budget.min_vgprs(waves).unwrap();
            let reached = budget.waves_with_vgprs(budget.max_vgprs(waves).unwrap());
            assert_eq!(budget.waves_with_vgprs(fewest), reached, "{target}");
            assert!(fewest == 0 || budget.waves_with_vgprs(fewest - 1) != reached);
        }
        assert!(budget.min_vgprs(0).is_err() && budget.min_sgprs(full + 1).is_err());
    }
    let gfx900 = Budget::new("gfx900".parse().unwrap());
    assert_eq!(
        [1, 7, 8, 10].map(|it| gfx900.min_sgprs(it).unwrap()),
        [102, 81, 65, 0]
    );
}
