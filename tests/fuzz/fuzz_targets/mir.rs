//! MIR files and their `argumentInfo` blocks. Seeds are a line each, so `|` also ends a line.
#![no_main]

use amdgpu_abi::{ArgumentInfo, MirFunction};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for text in [text, &text.replace('|', "\n")] {
        MirFunction::read_all(text)
            .filter_map(Result::err)
            .for_each(|error| drop(error.to_string()));
        if let Ok(info) = ArgumentInfo::from_mir(text) {
            let printed = info.mir().to_string();
            let again = ArgumentInfo::from_mir(&printed).expect("what is printed can be read");
            assert_eq!(again.mir().to_string(), printed);
        }
    }
});
