//! Call plans. The expected moves are those that `llc` makes.

use amdgpu_abi::{
    ArgumentInfo, CallPlan, Caller, Constant, Input, KernelLayout, KernelOptions, Needs, Transfer,
};
use amdgpu_regs::reg;

use crate::{at, target};

fn kernel(on: &str, needs: Needs) -> Caller {
    let options = KernelOptions::new().with_needs(needs);
    Caller::from(&KernelLayout::new(target(on), &"i32, i8".parse().unwrap(), options).unwrap())
}

fn transfer(caller: Caller, input: Input) -> Transfer {
    CallPlan::new(caller, Needs::all()).transfer(input).unwrap()
}

#[test]
fn a_kernel_moves_makes_and_packs_its_inputs() {
    let plan = CallPlan::new(
        kernel("gfx900", Needs::all()).with_lds_kernel_id(77),
        Needs::all(),
    );
    let pack = |from, shift_bits| Transfer::Pack {
        from: at(from),
        shift_bits,
    };
    let expected = [
        ("s[0:3]", Transfer::Copy(at("s[0:3]"))),
        ("s[4:5]", Transfer::Copy(at("s[4:5]"))),
        ("s[6:7]", Transfer::Copy(at("s[6:7]"))),
        ("s[10:11]", Transfer::Copy(at("s[10:11]"))),
        ("s12", Transfer::Copy(at("s14"))),
        ("s13", Transfer::Copy(at("s15"))),
        ("s14", Transfer::Copy(at("s16"))),
        ("s15", Transfer::Constant(Constant::Literal32(77))),
        (
            "s[8:9]",
            Transfer::KernargOffset {
                kernarg_ptr: reg!(s[8:9]),
                offset_bytes: 8,
            },
        ),
        ("v31[9:0]", pack("v0", 0)),
        ("v31[19:10]", pack("v1", 10)),
        ("v31[29:20]", pack("v2", 20)),
    ];
    let steps: Vec<_> = plan
        .steps()
        .map(|step| (step.destination(), step.transfer()))
        .collect();
    assert_eq!(
        steps,
        expected.map(|(destination, transfer)| (at(destination), transfer))
    );
}

#[test]
fn a_small_lds_kernel_id_is_inline() {
    let code = |id| match transfer(
        kernel("gfx942", Needs::all()).with_lds_kernel_id(id),
        Input::LdsKernelId,
    ) {
        Transfer::Constant(constant) => constant.code(),
        other => panic!("{other:?}"),
    };
    assert_eq!([0, 64, 65].map(code), [128, 192, 255]);
}

#[test]
fn packed_ids_are_copied_and_trap_temporaries_stay() {
    assert_eq!(
        transfer(kernel("gfx942", Needs::all()), Input::WorkitemIdY),
        Transfer::Copy(at("v0"))
    );
    assert_eq!(
        transfer(kernel("gfx1200", Needs::all()), Input::WorkgroupIdY),
        Transfer::Stays
    );
}

#[test]
fn what_is_not_needed_is_not_passed_and_what_is_not_had_is_said() {
    let plan = CallPlan::new(kernel("gfx942", Needs::all()), Needs::QUEUE_PTR);
    assert_eq!(
        plan.steps().map(|step| step.input()).collect::<Vec<_>>(),
        [Input::QueuePtr]
    );
    for input in [
        Input::DispatchPtr,
        Input::ImplicitArgPtr,
        Input::LdsKernelId,
        Input::WorkitemIdZ,
    ] {
        assert_eq!(
            transfer(kernel("gfx942", Needs::empty()), input),
            Transfer::Unavailable,
            "{input}"
        );
    }
}

#[test]
fn a_function_passes_on_what_it_was_given() {
    let mut inputs = ArgumentInfo::FIXED_FUNCTION;
    let caller = Caller::function(target("gfx900"), &inputs).with_lds_kernel_id(5);
    assert_eq!(
        transfer(caller, Input::LdsKernelId),
        Transfer::Copy(at("s15"))
    );
    assert_eq!(
        transfer(caller, Input::WorkitemIdZ),
        Transfer::Copy(at("v31"))
    );

    inputs.set(Input::WorkitemIdY, at("v0[15:8]")).unwrap();
    let caller = Caller::function(target("gfx900"), &inputs);
    assert_eq!(
        transfer(caller, Input::WorkitemIdY),
        Transfer::Pack {
            from: at("v0[15:8]"),
            shift_bits: 10
        }
    );
    assert_eq!(
        transfer(caller, Input::WorkitemIdX),
        Transfer::Pack {
            from: at("v31[9:0]"),
            shift_bits: 0
        }
    );
}
