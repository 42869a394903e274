//! Signatures of LLVM IR types, and the layouts made from them.
#![no_main]

use amdgpu_abi::{FunctionLayout, KernelLayout, KernelOptions, Needs, Signature};

libfuzzer_sys::fuzz_target!(|text: &str| {
    match text.parse::<Signature>() {
        Ok(signature) => {
            assert_eq!(
                signature.to_string().parse::<Signature>().ok().as_ref(),
                Some(&signature)
            );
            let target = amdgpu_fuzz::target_for(text);
            let _ = KernelLayout::new(target, &signature, KernelOptions::new());
            let returns = signature.params().first().map(|param| param.ty());
            let _ = FunctionLayout::new(target, &signature, returns, Needs::all());
        }
        Err(error) => drop(error.to_string()),
    }
});
