//! The pieces of LLVM IR that kernels and functions are both written with.

use amdgpu_abi::{CodeObjectVersion, Needs, Type, TypeKind};

pub fn module(functions: &str, version: CodeObjectVersion) -> String {
    let flag = format!(
        "!{{i32 1, !\"amdhsa_code_object_version\", i32 {}}}",
        version.number() * 100
    );
    format!("{functions}!llvm.module.flags = !{{!0}}\n!0 = {flag}\n")
}

pub fn attributes(needs: Needs) -> String {
    needs
        .attributes()
        .map(|name| format!(" \"{name}\""))
        .collect()
}

pub fn bit_width(scalar: &Type) -> u32 {
    match scalar.kind() {
        TypeKind::Int(bits) => *bits,
        _ => scalar.store_size_bytes() * 8,
    }
}
