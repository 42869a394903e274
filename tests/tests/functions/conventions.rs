//! The conventions other than C, variable arguments and tail calls. The expected places are `llc`'s.

use amdgpu_abi::{
    CallFacts, CallingConvention, Convention, Extension, FunctionError, FunctionLayout,
    FunctionOptions, Input, KernelLayout, KernelOptions, Location, Part, PixelInputs, ScratchMode,
    Signature, Type, VariadicArgs, strategies,
};
use amdgpu_tests::seeded;
use proptest::prelude::*;

use crate::{at, message, target};

fn convention(on: &str, kind: &str) -> CallingConvention {
    CallingConvention::new(target(on)).with_kind(kind.parse().unwrap())
}

fn layout(
    convention: CallingConvention,
    signature: &str,
    returns: &str,
) -> Result<FunctionLayout, FunctionError> {
    let (signature, returns) = (signature.parse().unwrap(), returns.parse::<Type>().ok());
    FunctionLayout::in_convention(
        convention,
        &signature,
        returns.as_ref(),
        FunctionOptions::new(),
    )
}

/// The first place of each argument, and then each place of the result.
fn summary(layout: &FunctionLayout) -> String {
    let spelled = |part: Option<&Part>| part.map_or("-".to_owned(), |it| it.location().to_string());
    let args = layout.args().map(|parts| spelled(parts.first()));
    let result = layout.returns().iter().map(|part| spelled(Some(part)));
    Vec::from_iter(args.chain(["->".to_owned()]).chain(result)).join(" ")
}

#[test]
fn each_convention_has_its_own_places() {
    for (kind, signature, returns, expected) in [
        (
            "fastcc",
            "i32 inreg, [31 x i32], i32",
            "i64",
            "s16 v0 stack+0 -> v0 v1",
        ),
        (
            "amdgpu_gfx",
            "i32 inreg, [31 x i32], i32, i32",
            "i32",
            "s4 v0 v31 stack+0 -> v0",
        ),
        (
            "amdgpu_gfx",
            "[26 x i32] inreg, i32 inreg, i1, i8",
            "",
            "s4 stack+0 stack+4 v0 ->",
        ),
        (
            "amdgpu_vs",
            "i64 inreg, i32 inreg, i32",
            "{float, i32, double}",
            "s0 s2 v0 -> v0 s0 s1 s2",
        ),
        ("amdgpu_cs_chain", "<3 x i32> inreg, i32", "", "s0 v8 ->"),
    ] {
        let layout = layout(convention("gfx1030", kind), signature, returns).unwrap();
        assert_eq!(summary(&layout), expected, "{kind}");
    }
}

#[test]
fn a_shaders_scratch_inputs_follow_its_stage_and_system() {
    let offset = |convention| {
        let layout = layout(convention, "i32 inreg", "").unwrap();
        (
            summary(&layout),
            layout.inputs().get(Input::PrivateSegmentWaveByteOffset),
        )
    };
    let expect = |places: &str, at| (places.to_owned(), at);
    assert_eq!(
        offset(convention("gfx803", "amdgpu_hs")),
        expect("s0 ->", Some(at("s1")))
    );
    assert_eq!(
        offset(convention("gfx900", "amdgpu_hs")),
        expect("s0 ->", Some(at("s5")))
    );
    assert_eq!(
        offset(convention("gfx900", "amdgpu_vs").with_mesa()),
        expect("s2 ->", Some(at("s3")))
    );
    assert_eq!(
        offset(convention("gfx1100", "amdgpu_vs")),
        expect("s0 ->", None)
    );
}

#[test]
fn a_pixel_shader_always_gets_barycentrics() {
    let signature = "<2 x float>, <2 x float>, <2 x float>, <3 x float>, <2 x float>, <2 x float>, <2 x float>, float, float";
    let x_alone = FunctionOptions::new().with_pixel_reads(PixelInputs::POS_X_FLOAT);
    for (options, place, address, enable) in [
        (x_alone, "v2", 0x101, 0x101),
        (
            x_alone.with_pixel_address(PixelInputs::from_bits_retain(0xa)),
            "v5",
            0x10a,
            0x102,
        ),
    ] {
        let (pixel, signature) = (
            convention("gfx1030", "amdgpu_ps"),
            signature.parse().unwrap(),
        );
        let layout = FunctionLayout::in_convention(pixel, &signature, None, options).unwrap();
        let masks = layout.pixel_masks().unwrap();
        assert_eq!(
            (masks.address.bits(), masks.enable.bits()),
            (address, enable)
        );
        assert_eq!(layout.args().last().unwrap()[0].location(), at(place));
        assert_eq!(
            masks.address.first_vgpr(PixelInputs::POS_X_FLOAT),
            place.parse().ok()
        );
    }
}

#[test]
fn what_a_convention_cannot_pass_is_refused() {
    for (kind, signature, returns, why) in [
        (
            "amdgpu_cs",
            "[45 x i32] inreg",
            "",
            "amdgpu_cs passes values in SGPRs below 44 on gfx1030, and these need more",
        ),
        (
            "amdgpu_ps",
            "",
            "[137 x float]",
            "amdgpu_ps passes values in VGPRs below 136 on gfx1030, and these need more",
        ),
        ("fastcc", "i32, ...", "", "fastcc has no variable arguments"),
        (
            "amdgpu_gfx",
            "ptr addrspace(5) byval(i32)",
            "",
            "amdgpu_gfx has no `byval` arguments",
        ),
        (
            "amdgpu_cs_chain",
            "",
            "i32",
            "amdgpu_cs_chain has no result",
        ),
    ] {
        assert_eq!(
            message(layout(convention("gfx1030", kind), signature, returns)),
            why
        );
    }
    let variadic = "i32, ...".parse().unwrap();
    let kernel = KernelLayout::new(target("gfx942"), &variadic, KernelOptions::new());
    assert_eq!(message(kernel), "a kernel has no variable arguments");
    assert_eq!(
        message(convention("gfx803", "c").with_scratch(ScratchMode::Flat)),
        "gfx803 cannot reach its stack through flat scratch"
    );
    assert!("..., i32".parse::<Signature>().is_err());
}

#[test]
fn an_extension_is_kept_and_says_how_far_it_reaches() {
    for (kind, bits) in [("ccc", 32), ("amdgpu_gfx", 16)] {
        let layout = layout(convention("gfx900", kind), "i8 signext, i8", "").unwrap();
        let parts = layout
            .args()
            .map(|it| (it[0].extension(), it[0].extended_bit_width()));
        assert!(
            parts.eq([(Some(Extension::Sign), bits), (None, 8)]),
            "{kind}"
        );
    }
}

#[test]
fn a_refused_tail_call_says_why() {
    let of = |kind, signature| layout(convention("gfx1100", kind), signature, "").unwrap();
    for (caller, callee, why) in [
        (
            of("amdgpu_cs", ""),
            of("amdgpu_gfx", ""),
            "amdgpu_cs cannot leave by a jump to amdgpu_gfx",
        ),
        (
            of("ccc", ""),
            of("amdgpu_gfx", ""),
            "the caller must keep s34, which the callee may change",
        ),
        (
            of("amdgpu_gfx", ""),
            of("amdgpu_gfx", "i32 inreg"),
            "an argument goes in s4, which the caller must keep",
        ),
        (
            of("ccc", ""),
            of("ccc", "[32 x i32]"),
            "the callee has 4 bytes of stack arguments, and the caller only 0",
        ),
    ] {
        assert_eq!(
            message(caller.check_tail_call(&callee, CallFacts::empty())),
            why
        );
    }
    let gfx = of("amdgpu_gfx", "i32 inreg");
    assert_eq!(
        gfx.check_tail_call(&gfx, CallFacts::FORWARDS_SAVED_ARGUMENTS),
        Ok(())
    );
}

#[test]
fn every_spelling_of_a_convention_parses() {
    for kind in Convention::iter() {
        for text in [
            kind.to_string(),
            format!(" {kind}\r\n").to_uppercase(),
            format!("cc {}", kind.number()),
        ] {
            assert_eq!(text.parse(), Ok(kind));
        }
    }
    assert!(
        ["", "cc", "cc 1", "é", "aé"]
            .iter()
            .all(|it| it.parse::<Convention>().is_err())
    );
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_two_values_share_a_place(
        target in strategies::any_target(),
        kind in prop::sample::select(Vec::from_iter(Convention::iter())),
        signature in strategies::signature(),
        returns in prop::option::of(strategies::ty()),
        [address, reads] in any::<[u16; 2]>().prop_map(|it| it.map(PixelInputs::from_bits_retain)),
    ) {
        let convention = CallingConvention::new(target).with_kind(kind);
        let options = FunctionOptions::new().with_pixel_address(address).with_pixel_reads(reads);
        let Ok(layout) = FunctionLayout::in_convention(convention, &signature, returns.as_ref(), options) else {
            prop_assert!(kind != Convention::C);
            return Ok(());
        };
        let mut places = Vec::from_iter(layout.args().flatten().map(|part| part.location()));
        places.extend(layout.return_pointer().map(Location::reg));
        for (index, place) in places.iter().enumerate() {
            prop_assert!(places[..index].iter().all(|other| !other.overlaps(*place)));
            prop_assert!(place.as_reg().map_or(kind.is_callable(), |reg| reg.exists_on(target)));
        }
        prop_assert!(!kind.is_callable() || layout.argument_registers().is_subset(&convention.allocatable()));
        prop_assert!(layout.pixel_masks().is_none_or(|it| it.address.can_run() && it.address.contains(it.enable)));
    }

    #[test]
    fn variable_arguments_lie_apart_and_close(values in strategies::signature()) {
        let (buffer, mut end) = (VariadicArgs::new(&values), 0);
        for (value, &offset) in values.params().iter().zip(buffer.offsets_bytes()) {
            prop_assert!(offset % 4 == 0 && (end..end + 4).contains(&offset));
            end = offset + value.value_type().size_bytes();
        }
        prop_assert_eq!(buffer.size_bytes(), end);
        let variadic = values.with_variadic();
        prop_assert_eq!(variadic.to_string().parse(), Ok(variadic));
    }
}
