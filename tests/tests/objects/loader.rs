//! The rules about what a loader would refuse, each on a sound object with one thing changed.

use amdgpu_object::{CodeObject, Severity};

use crate::build::{patched, with_descriptor};
use crate::{fixture, kernel};

const MACHINE: usize = 48;
const GENERIC_VERSION: usize = 51;
const PROGRAM_HEADER_COUNT: usize = 56;
/// The type and flags that start the program header of an executable segment.
const EXECUTABLE_SEGMENT: [u8; 8] = [1, 0, 0, 0, 5, 0, 0, 0];
/// The type and flags in the section header of `.text`.
const EXECUTABLE_SECTION: [u8; 12] = [1, 0, 0, 0, 6, 0, 0, 0, 0, 0, 0, 0];

/// The errors of the object and of its first kernel, as `rule: message`.
fn errors(file: &[u8]) -> Vec<String> {
    let object = CodeObject::parse(file).unwrap();
    let whole = object
        .lint()
        .unwrap()
        .into_iter()
        .map(|it| format!("{}: {it}", it.rule()));
    let own = object.kernels().unwrap()[0]
        .lint()
        .into_iter()
        .filter(|it| it.severity() == Severity::Error);
    whole
        .chain(own.map(|it| format!("{}: {it}", it.rule())))
        .collect()
}

#[track_caller]
fn assert_one_error(file: &[u8], rule: &str, value: &str) {
    let errors = errors(file);
    assert!(
        matches!(&errors[..], [error] if error.starts_with(rule) && error.contains(value)),
        "{errors:?}"
    );
}

fn position(file: &[u8], bytes: &[u8]) -> usize {
    file.windows(bytes.len())
        .position(|it| it == bytes)
        .unwrap()
}

#[test]
fn sound_objects_load() {
    for name in [
        "demo-gfx942.co",
        "no-sections.co",
        "no-symbols.co",
        "generic.o",
        "calls.o",
    ] {
        assert_eq!(errors(&fixture(name)), [""; 0], "{name}");
    }
}

#[test]
fn the_entry_must_be_in_an_executable_segment() {
    let file = fixture("demo-gfx942.co");
    let saxpy = kernel(&file, "saxpy");
    let (descriptor, entry) = (*saxpy.descriptor().unwrap(), saxpy.entry_address().unwrap());
    let moved = |bytes| {
        with_descriptor(
            &file,
            &descriptor,
            &descriptor.with_entry_offset_bytes(descriptor.entry_offset_bytes() + bytes),
        )
    };
    assert_one_error(
        &moved(1 << 20),
        "entry-outside-code",
        &format!("{:#x}", entry + (1 << 20)),
    );
    assert_one_error(&moved(-(1 << 20)), "entry-outside-code", "0xfffffffffff");
    assert_one_error(&moved(-(entry as i64)), "code-not-executable", "0x0");

    let read_only = patched(file.clone(), position(&file, &EXECUTABLE_SEGMENT) + 4, &[4]);
    assert_one_error(&read_only, "code-not-executable", &format!("{entry:#x}"));
}

#[test]
fn before_linking_the_entry_must_be_in_an_executable_section() {
    let file = fixture("demo-gfx90a.o");
    let read_only = patched(file.clone(), position(&file, &EXECUTABLE_SECTION) + 4, &[2]);
    assert_one_error(&read_only, "code-not-executable", "0x0");
}

#[test]
fn a_linked_object_needs_program_headers() {
    let file = patched(fixture("demo-gfx942.co"), PROGRAM_HEADER_COUNT, &[0, 0]);
    assert_one_error(&file, "no-program-headers", "segment");
}

#[test]
fn the_metadata_must_be_for_the_processor_of_the_header() {
    let gfx950 = amdgpu_object::Processor::Gfx950.elf_machine();
    let file = patched(fixture("demo-gfx942.co"), MACHINE, &[gfx950]);
    assert_one_error(
        &file,
        "metadata-target",
        "`gfx942`, but the ELF header is for gfx950",
    );
}

#[test]
fn a_generic_processor_needs_a_version() {
    assert_one_error(
        &patched(fixture("generic.o"), GENERIC_VERSION, &[0]),
        "generic-version",
        "gfx11-generic",
    );
}

#[test]
fn a_symbol_that_a_relocation_needs_must_be_defined() {
    for name in ["calls.co", "calls-no-sections.co"] {
        assert_one_error(&fixture(name), "undefined-symbol", "`outside`");
    }
}

#[test]
fn a_descriptor_must_be_exported() {
    for name in ["demo-gfx942.co", "demo-gfx90a.o"] {
        let file = fixture(name);
        let symbols = CodeObject::parse(&file).unwrap().symbols().unwrap();
        let symbol = symbols.iter().find(|it| it.name() == "saxpy.kd").unwrap();
        let value_and_size = [symbol.value(), 64].map(u64::to_le_bytes);
        let entries = (8..file.len())
            .step_by(8)
            .filter(|&at| file[at..].starts_with(value_and_size.as_flattened()));
        // Four bytes before a symbol's value are its binding and type, and then its visibility.
        let entries = Vec::from_iter(entries.map(|at| at - 4).filter(|&at| file[at] == 0x11));
        for local_or_hidden in [[0x01, 0], [0x11, 2]] {
            let hide = |file, &at| patched(file, at, &local_or_hidden);
            assert_one_error(
                &entries.iter().fold(file.clone(), hide),
                "descriptor-not-exported",
                ".globl",
            );
        }
    }
}
