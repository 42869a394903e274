//! A metadata note, put in place of the one in a sound code object.
#![no_main]

use amdgpu_object::CodeObject;

const OBJECT: &[u8] = include_bytes!("../../fixtures/demo-gfx942.co");
/// The note's size is at 516, and its contents start at 532.
const NOTE_SIZE: usize = 516;
const NOTE: usize = 532;

libfuzzer_sys::fuzz_target!(|note: &[u8]| {
    assert_eq!(&OBJECT[NOTE - 8..NOTE], b"AMDGPU\0\0");
    let room = usize::from(u16::from_le_bytes([
        OBJECT[NOTE_SIZE],
        OBJECT[NOTE_SIZE + 1],
    ]));
    let (mut file, note) = (OBJECT.to_vec(), &note[..note.len().min(room)]);
    file[NOTE..][..room].fill(0);
    file[NOTE..][..note.len()].copy_from_slice(note);
    amdgpu_fuzz::read_kernels(&CodeObject::parse(&file).expect("the header is untouched"));
});
