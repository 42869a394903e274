//! Notes as assemblers, linkers and other tools leave them.

use amdgpu_object::CodeObject;
use serde_json::json;

use crate::build::{note, object_with_notes};
use crate::contents;

#[test]
fn notes_are_merged_and_a_weak_kernel_is_listed_once() {
    let gemm = note(json!([{".name": "gemm", ".symbol": "gemm.kd"}]));
    let other = note(json!([{".name": "other"}]));
    let file = object_with_notes(&[other, gemm.clone(), note(json!([])), gemm]);
    assert_eq!(contents(&file), ["gfx942: other gemm"]);
}

#[test]
fn a_descriptor_is_found_by_symbol_by_name_or_with_no_note() {
    for (notes, name) in [
        (
            vec![note(json!([{".name": "alias", ".symbol": "gemm.kd"}]))],
            "alias",
        ),
        (vec![note(json!([{".symbol": "gemm.kd"}]))], "gemm"),
        (vec![note(json!([{".name": "gemm"}]))], "gemm"),
        (vec![], "gemm"),
    ] {
        let file = object_with_notes(&notes);
        assert_eq!(contents(&file), [format!("gfx942: {name}")]);
        let kernel = CodeObject::parse(&file).unwrap().kernel(name).unwrap();
        assert_eq!(kernel.usage().agprs(), 128);
        assert_eq!(kernel.kernarg_bytes(), None);
    }
}

#[test]
fn unknown_keys_of_every_type_are_passed_over() {
    let extra = json!([null, -1, -70_000, 1.5, 1_i64 << 40, "x".repeat(300), {"a": [[], {}]}]);
    let file = object_with_notes(&[note(json!([{
        ".a": extra,
        ".name": "gemm",
        ".args": [{".a": extra, ".name": true, ".value_kind": "by_value", ".offset": 70_000, ".size": 4}],
        ".reqd_workgroup_size": [8, 4, 2],
        ".uses_dynamic_stack": 1,
    }]))]);
    let kernel = CodeObject::parse(&file).unwrap().kernel("gemm").unwrap();
    let metadata = kernel.metadata().unwrap();
    assert_eq!(metadata.args()[0].offset_bytes(), 70_000);
    assert_eq!(metadata.arg_name(0), None);
    assert_eq!(metadata.uses_dynamic_stack(), Some(true));
    assert_eq!(metadata.required_workgroup_size(), Some([8, 4, 2]));
    assert_eq!(kernel.usage().workgroup_size(), Some(64));
}

#[test]
fn a_wrong_value_is_named_with_its_key() {
    for (kernel, message) in [
        (json!(7), "a kernel is 7, not a map"),
        (json!({}), "a kernel has neither .name nor .symbol"),
        (json!({".name": 7}), ".name is 7, not a UTF-8 string"),
        (json!({".args": {}}), ".args is a map, not an array"),
        (
            json!({".args": [{".value_kind": "by_value", ".size": 4}]}),
            "an argument has no .offset",
        ),
        (
            json!({".vgpr_count": -1}),
            ".vgpr_count is a negative number, not an unsigned 32-bit number",
        ),
        (
            json!({".vgpr_count": 1_i64 << 32}),
            ".vgpr_count is 4294967296, not an unsigned 32-bit number",
        ),
        (
            json!({".uses_dynamic_stack": 2}),
            ".uses_dynamic_stack is 2, not a boolean",
        ),
        (
            json!({".reqd_workgroup_size": [1]}),
            ".reqd_workgroup_size is an array of 1, not an array of 3",
        ),
    ] {
        let file = object_with_notes(&[note(json!([kernel]))]);
        assert_eq!(contents(&file), [format!("damaged metadata: {message}")]);
    }
}

#[test]
fn a_note_that_is_cut_anywhere_is_refused() {
    let whole = note(json!([{".name": "gemm", ".other": [1.5, 300], ".vgpr_count": 300}]));
    for length in 0..whole.len() {
        assert_eq!(
            contents(&object_with_notes(&[whole[..length].to_vec()])),
            ["damaged metadata: the note ends in the middle of a value"]
        );
    }
}
