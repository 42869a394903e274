//! What `llc` and `llvm-mc` answered.

use amdgpu_abi::{
    EntryLayout, ExtraSgprs, HiddenArg, Input, KernelArg, KernelDescriptor, KernelOptions,
    Resources, UserSgprs,
};
use amdgpu_tests::recorded;

use crate::{layout, needing, target};

fn descriptor(hex: &str) -> KernelDescriptor {
    let bytes: Vec<u8> = (0..hex.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())
        .collect();
    bytes[..].try_into().unwrap()
}

fn options(version: &str, needs: &str, flags: &str) -> KernelOptions {
    let plain = needing(needs)
        .with_version(version.parse().unwrap())
        .with_scratch(false);
    flags
        .split_terminator(',')
        .fold(plain, |options, flag| match flag {
            "scratch" => options.with_scratch(true),
            "printf" => options.with_printf(true),
            "dynamic-lds" => options.with_dynamic_lds(true),
            hidden => options.with_preloaded_hidden(HiddenArg::from_name(hidden).unwrap()),
        })
}

fn short(arg: &KernelArg) -> String {
    format!(
        "{}+{}:{}",
        arg.offset_bytes(),
        arg.size_bytes(),
        arg.kind().name().trim_start_matches("hidden_")
    )
}

#[test]
fn kernels_are_laid_out_as_llc_does() {
    for row in ["kernels.tsv", "kernels-preload.tsv"]
        .into_iter()
        .flat_map(recorded)
    {
        let [
            on,
            version,
            needs,
            flags,
            signature,
            user_sgprs,
            size,
            align,
            args,
            mir,
            bytes,
        ] = &row[..]
        else {
            panic!("{row:?}")
        };
        let options = options(version, needs, flags);
        let kernel = layout(on, signature, options);
        let numbers = [
            kernel.entry().user_sgpr_count(),
            kernel.kernarg_bytes(),
            kernel.kernarg_align_bytes(),
        ];
        assert_eq!(
            numbers.map(|number| number.to_string()).each_ref(),
            [user_sgprs, size, align],
            "{row:?}"
        );
        assert_eq!(
            &kernel
                .args()
                .iter()
                .map(short)
                .collect::<Vec<_>>()
                .join(" "),
            args,
            "{row:?}"
        );

        // MIR names the offset into scratch whether or not it is enabled.
        let in_mir = layout(on, signature, options.with_scratch(true))
            .entry()
            .inputs()
            .mir()
            .to_string();
        assert_eq!(
            &in_mir.split_whitespace().collect::<String>(),
            mir,
            "{row:?}"
        );

        let descriptor = descriptor(bytes);
        assert_eq!(
            EntryLayout::from_descriptor(&descriptor, target(on)).as_ref(),
            Ok(kernel.entry()),
            "{row:?}"
        );
        assert_eq!(
            descriptor
                .violations(target(on))
                .find(|violation| !violation.is_harmless()),
            None,
            "{row:?}"
        );
    }
}

#[test]
fn trap_temporaries_are_those_that_the_intrinsics_read() {
    for row in recorded("kernel-ttmps.tsv") {
        let kernel = layout(&row[0], "", KernelOptions::new());
        let location = kernel.entry().inputs().get(row[1].parse().unwrap());
        assert_eq!(location.unwrap().to_string(), row[2], "{row:?}");
    }
}

#[test]
fn descriptors_are_built_as_llvm_mc_does() {
    for row in recorded("descriptors.tsv") {
        let number = |column: usize| row[column].parse::<u32>().unwrap();
        let inputs = |column: usize| {
            row[column]
                .split_terminator(',')
                .map(|name| name.parse::<Input>().unwrap())
        };
        let mut user = UserSgprs::new(target(&row[0]));
        for input in inputs(1) {
            user.add(input).unwrap();
        }
        if number(3) != 0 {
            user.preload(number(2), number(3)).unwrap();
        }
        let mut extra = ExtraSgprs::empty();
        extra.set(ExtraSgprs::VCC, number(9) == 1);
        extra.set(ExtraSgprs::FLAT_SCRATCH, number(10) == 1);
        let resources = Resources::new()
            .with_vgprs(number(6))
            .with_agprs(number(7))
            .with_numbered_sgprs(number(8))
            .with_extra_sgprs(extra)
            .with_lds_bytes(number(11))
            .with_scratch_bytes(number(12))
            .with_dynamic_stack(number(13) == 1);
        let built =
            KernelDescriptor::build(&user.finish(inputs(4)).unwrap(), number(5), &resources);
        assert_eq!(built, Ok(descriptor(&row[14])), "{row:?}");
    }
}
