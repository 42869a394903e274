//! Reading, printing and measuring IR types.

use amdgpu_abi::{Param, Signature, Type, TypeError, strategies};
use amdgpu_tests::seeded;
use proptest::prelude::*;

use crate::message;

#[test]
fn sizes_follow_the_data_layout() {
    for (text, size, align) in [
        ("i1", 1, 1),
        ("i24", 4, 4),
        ("i65", 16, 8),
        ("i128", 16, 8),
        ("ptr addrspace(3)", 4, 4),
        ("ptr addrspace(7)", 32, 32),
        ("ptr addrspace(8)", 16, 16),
        ("<3 x float>", 16, 16),
        ("<9 x i1>", 2, 2),
        ("<5 x i64>", 64, 64),
        ("[3 x i16]", 6, 2),
        ("[0 x double]", 0, 8),
        ("{}", 0, 1),
        ("{double, i8}", 16, 8),
        ("<{i8, i32}>", 5, 1),
        ("<{i8, <3 x i8>}>", 5, 1),
    ] {
        let ty: Type = text.parse().unwrap();
        assert_eq!(
            (ty.size_bytes(), ty.align_bytes(), ty.to_string()),
            (size, align, text.to_owned())
        );
    }
}

#[test]
fn a_list_can_be_pasted_from_a_definition() {
    let pasted = "ptr addrspace(1) noundef readonly align 4 captures(none) %in.coerce, ; The input.\r\n\
                  \ti32 inreg range(i32 -1, 5) %0,\r\n ptr addrspace(4) byref({ i8, i64 }) align 16 %s\r\n";
    assert_eq!(
        pasted.parse::<Signature>().unwrap().to_string(),
        "ptr addrspace(1) align 4, i32 inreg, ptr addrspace(4) byref({i8, i64}) align 16"
    );
    assert_eq!(" \n".parse(), Ok(Signature::default()));
}

#[test]
fn an_error_points_at_its_place() {
    for (text, culprit, says) in [
        ("i32, flaot", "flaot", "expected a type"),
        ("i32 i64", "i64", "expected `,`"),
        ("i32,", "", "the text ends"),
        (", i32", ",", "expected a type"),
        ("{i8, i16", "", "`,` or `}`"),
        ("<4 float>", "float", "expected `x`"),
        ("<0 x i8>", "<0 x i8>", "at least one element"),
        (
            "i8, <2 x [1 x i8]>",
            "<2 x [1 x i8]>",
            "integers, floats or pointers",
        ),
        ("[4294967296 x i8]", "4294967296", "below 2^32"),
        (
            "[4294967295 x i64]",
            "[4294967295 x i64]",
            "34359738360 bytes is over the limit of 1048576",
        ),
        ("[1048576 x i8], i16", "i16", "1048578 bytes"),
        ("i0", "i0", "1 to 1024 bits"),
        ("ptr addrspace(10)", "10", "from 0 to 9"),
        ("float*", "*", "is written `ptr`"),
        ("%struct.S", "%struct.S", "write out its fields"),
        ("i32 align 4", "align 4", "only a pointer"),
        ("ptr align 3", "align 3", "power of two"),
        ("i32 byref(i8)", "byref(i8)", "only a pointer"),
        (
            "ptr inreg byref(i8)",
            "ptr inreg byref(i8)",
            "cannot be `inreg`",
        ),
        ("ptr captures(none", "", "expected `)`"),
        ("é\u{1b}", "é", "found `é`"),
        ("\u{1b}", "\u{1b}", "found `\\u{1b}`"),
    ] {
        let error = text.parse::<Signature>().unwrap_err();
        assert_eq!(&text[error.span()], culprit, "{text}");
        assert!(error.to_string().contains(says), "{text}: {error}");
    }
}

#[test]
fn depth_and_length_are_limited() {
    let nested = |depth| format!("{}i8{}", "{".repeat(depth), "}".repeat(depth)).parse::<Type>();
    assert_eq!(Type::array(1, nested(32).unwrap()), Err(TypeError::TooDeep));
    assert_eq!(nested(33).unwrap_err().span(), 32..33);
    assert_eq!(message(nested(100_000)), "types nest at most 32 deep");
    assert!(Signature::new(vec![Type::I8; 4096]).is_ok());
    assert_eq!(
        Signature::new(std::iter::repeat(Param::new(Type::I8))),
        Err(TypeError::TooManyParams)
    );
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_signature_reads_back(signature in strategies::signature()) {
        prop_assert_eq!(signature.to_string().parse(), Ok(signature.clone()));
        prop_assert_eq!(serde_json::from_value::<Signature>(serde_json::to_value(&signature).unwrap()).unwrap(), signature);
    }

    #[test]
    fn any_text_reads_back_or_has_a_place(text in r"(i8|ptr|[<>\[\]{}(),;é]| x |4|0| inreg| align | byref){0,12}") {
        match text.parse::<Signature>() {
            Ok(signature) => prop_assert_eq!(signature.to_string().parse(), Ok(signature)),
            Err(error) => prop_assert!(text.get(error.span()).is_some()),
        }
    }
}

#[test]
fn quoted_names_are_passed_over() {
    let pasted: Signature = r#"ptr %"a, b.coerce", i32 %"""#.parse().unwrap();
    assert_eq!(pasted, "ptr, i32".parse().unwrap());
}

#[test]
fn an_alignment_is_stated_or_not() {
    let signature: Signature = "ptr align 16, ptr".parse().unwrap();
    assert!(
        signature
            .params()
            .iter()
            .map(|it| it.stated_align_bytes())
            .eq([Some(16), None])
    );
}
