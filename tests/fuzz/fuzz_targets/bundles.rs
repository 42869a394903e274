//! Whole files: host libraries, bundles and code objects.
#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    for bundle in amdgpu_object::bundles(file).flatten() {
        for object in bundle.code_objects() {
            match object {
                Ok(object) => amdgpu_fuzz::read_kernels(&object),
                Err(error) => assert!(!error.to_string().contains(char::is_control)),
            }
        }
    }
});
