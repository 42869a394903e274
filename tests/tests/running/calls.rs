//! Functions and their callers, ours and LLVM's.

use amdgpu_asm::Assembler;
use amdgpu_asm::builder::*;
use amdgpu_object::CodeObject;
use amdgpu_tests::{fixture, message, target};

use crate::{ITEMS, rows_of};

type Built<T = ()> = Result<T, BuildError>;

const PROCESSORS: [&str; 7] = [
    "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250",
];

fn callee(target: Target, name: &str, signature: &str, needs: Needs) -> Callee {
    let layout = FunctionLayout::new(
        target,
        &signature.parse().unwrap(),
        Some(&"i32".parse().unwrap()),
        needs,
    );
    Callee::new(name, layout.unwrap())
}

/// A kernel that stores what `compute` makes of the work-item's ID. It names its inputs after any call.
fn kernel(
    target: Target,
    compute: impl FnOnce(&mut KernelBuilder, Reg) -> Built<VirtualReg>,
) -> Built<BuiltKernel> {
    let options = KernelOptions::new().with_needs(Needs::empty());
    let layout = KernelLayout::new(target, &"ptr addrspace(1)".parse().unwrap(), options).unwrap();
    let mut k = KernelBuilder::new("k", layout).with_allocation_checked();
    let (item, kernarg) = (
        k.input(Input::WorkitemIdX)?,
        k.input(Input::KernargSegmentPtr)?,
    );
    let (value, out, offset) = (
        compute(&mut k, item)?,
        k.virtual_sgprs(2)?,
        k.virtual_vgprs(1)?,
    );
    emit!(k,
        s_load_b64 out, kernarg, 0;
        v_lshlrev_b32 offset, 2, item;
        global_store_b32 offset, value, out;
        s_endpgm;
    )?;
    k.finish()
}

fn each_item(value: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..ITEMS).map(value).collect()
}

#[test]
fn arguments_go_on_the_stack_and_a_function_spills_in_its_frame() -> Built {
    for target in PROCESSORS.map(target) {
        let weigh = callee(target, "weigh", &["i32"; 36].join(", "), Needs::empty());
        let mut f = FunctionBuilder::new(&weigh)?
            .with_max_vgprs(34)
            .with_allocation_checked();
        let values = Vec::from_iter((0..36).map(|it| f.argument(it).unwrap()));
        let sum = f.virtual_vgprs(1)?;
        emit!(f, v_mov_b32 sum, 0;)?;
        for value in [&values[..], &values].concat() {
            emit!(f, v_lshl_add_u32 sum, sum, 1, value; v_xor_b32 sum, sum, values[35];)?;
        }
        f.return_with(&[sum.into()])?;
        let function = f.finish()?;
        assert!(function.report().unwrap().spilled_vgprs > 0);

        let k = kernel(target, |k, item| {
            let arguments = Vec::from_iter((0..36).map(|it| {
                if it % 5 == 0 {
                    item.into()
                } else {
                    Argument::from(it * it)
                }
            }));
            Ok(k.call(&weigh, &arguments)?.unwrap())
        })?;
        let file = Library::new()
            .with_kernel(k)
            .with_function(function)
            .code_object()?;
        let wanted = each_item(|item| {
            let values = (0..72).map(|it| {
                if it % 36 % 5 == 0 {
                    item
                } else {
                    (it % 36) * (it % 36)
                }
            });
            values.fold(0_u32, |sum, value| (sum << 1).wrapping_add(value) ^ item)
        });
        assert_eq!(rows_of(&file, "k", 1), wanted, "{target}");
    }
    Ok(())
}

#[test]
fn recursion_keeps_its_values_and_asks_for_a_dynamic_stack() -> Built {
    for target in PROCESSORS.map(target) {
        // factorial(n), in the lanes where n is above 1.
        let factorial = callee(target, "factorial", "i32", Needs::empty());
        let mut f = FunctionBuilder::new(&factorial)?.with_allocation_checked();
        let (n, product, less, saved) = (
            f.argument(0)?,
            f.virtual_vgprs(1)?,
            f.virtual_vgprs(1)?,
            f.virtual_mask()?,
        );
        let (vcc, exec, done) = (f.vcc(), f.exec(), f.label());
        emit!(f,
            v_mov_b32 product, 1;
            v_cmp_lt_u32 vcc, 1, n;
            s_and_saveexec_mask saved, vcc;
            s_cbranch_execz done;
            v_add_nc_u32 less, -1, n;
        )?;
        let rest = f.call(&factorial, &[less.into()])?.unwrap();
        emit!(f, v_mul_lo_u32 product, n, rest; @done: s_mov_mask exec, saved;)?;
        f.return_with(&[product.into()])?;

        let k = kernel(target, |k, item| {
            let n = k.virtual_vgprs(1)?;
            emit!(k, v_and_b32 n, 7, item;)?;
            Ok(k.call(&factorial, &[n.into()])?.unwrap())
        })?;
        let function = f.finish()?;
        let (frame, file) = (
            function.resources(),
            Library::new()
                .with_kernel(k)
                .with_function(function)
                .code_object()?,
        );
        assert_eq!(
            rows_of(&file, "k", 1),
            each_item(|item| (1..=item % 8).product()),
            "{target}"
        );
        let kernel = CodeObject::parse(&file).unwrap().kernel("k").unwrap();
        let descriptor = kernel.descriptor().unwrap();
        assert!(
            descriptor.uses_dynamic_stack() && descriptor.scratch_bytes() >= frame.scratch_bytes()
        );
        assert!(descriptor.vgprs(target) >= frame.vgprs());
    }
    Ok(())
}

#[test]
fn data_is_found_where_the_object_is_loaded() -> Built {
    let table = ReadOnly::new(Vec::from_iter(
        each_item(|it| it * it)
            .into_iter()
            .flat_map(u32::to_le_bytes),
    ));
    for target in PROCESSORS.map(target) {
        let k = kernel(target, |k, item| {
            let (address, value) = (k.address_of(&table)?, k.virtual_vgprs(1)?);
            emit!(k, v_lshlrev_b32 value, 2, item; global_load_b32 value, value, address;)?;
            Ok(value)
        })?;
        let text = Library::new().with_kernel(k.clone()).assembly()?;
        let assembled = Assembler::new()
            .assemble("k.s", text.as_bytes())
            .unwrap()
            .into_object();
        for file in [k.code_object()?, assembled] {
            assert_eq!(rows_of(&file, "k", 1), each_item(|it| it * it), "{target}");
        }
    }
    Ok(())
}

/// `tests/fixtures/src/partner.ll` has LLVM's side.
#[test]
fn our_functions_call_llvms_and_are_called_by_them() -> Built {
    for name in ["gfx90a", "gfx1100"] {
        let target = target(name);
        let [ours, theirs] =
            ["ours", "theirs"].map(|it| callee(target, it, "i32, i32", Needs::WORKITEM_ID_X));
        // ours(a, b) = theirs(a, b) * a + b, with b in an SGPR meanwhile.
        let mut f = FunctionBuilder::new(&ours)?.with_allocation_checked();
        let (a, b, scalar) = (f.argument(0)?, f.argument(1)?, f.virtual_sgprs(1)?);
        emit!(f, v_readfirstlane_b32 scalar, b;)?;
        let result = f.call(&theirs, &[a.into(), b.into()])?.unwrap();
        emit!(f, v_mul_lo_u32 result, result, a; v_add_nc_u32 result, scalar, result;)?;
        f.return_with(&[result.into()])?;
        let k = kernel(target, |k, item| {
            Ok(k.call(&theirs, &[item.into(), 5.into()])?.unwrap())
        })?;

        let library = Library::new().with_function(f.finish()?).with_kernel(k);
        assert_eq!(
            message(library.code_object()),
            "`theirs` is called, and is not in the library"
        );
        let uses = Resources::new()
            .with_vgprs(64)
            .with_numbered_sgprs(64)
            .with_scratch_bytes(16);
        let text = std::fs::read_to_string(fixture(&format!("partner-{name}.s"))).unwrap();
        let text = text + &library.with_external("theirs", uses).assembly()?;
        let file = Assembler::new()
            .assemble("both.s", text.as_bytes())
            .unwrap()
            .into_object();
        assert_eq!(rows_of(&file, "k", 1), each_item(|it| 2 * it + 5), "{name}");
        assert_eq!(
            rows_of(&file, "outer", 1),
            each_item(|it| (2 * it + 1000) * it + 1000 + it),
            "{name}"
        );
    }
    Ok(())
}

#[test]
fn a_call_that_does_not_suit_its_callee_is_refused() {
    let target = target("gfx942");
    let refusal = |callee: Callee, arguments: &[Argument]| {
        message(kernel(target, |k, _| {
            Ok(k.call(&callee, arguments)?.unwrap())
        }))
    };
    let plain = |signature| callee(target, "f", signature, Needs::empty());
    assert_eq!(refusal(plain("i32"), &[]), "`f` has 1 arguments, not 0");
    assert!(
        refusal(plain("i64"), &[reg!(v[0]).into()])
            .starts_with("value 0 of `f` takes a register of 2 dwords")
    );
    assert!(
        refusal(callee(target, "f", "", Needs::DISPATCH_PTR), &[])
            .starts_with("the layout gives the kernel no ")
    );
    let other = callee(amdgpu_tests::target("gfx90a"), "f", "", Needs::empty());
    assert_eq!(
        refusal(other, &[]),
        "`f` is for another target than its caller"
    );
}
