//! Scripts rely on the JSON keys that `docs/command-line.md` lists, so none may go.

mod common;

#[test]
fn each_documented_key_is_there() {
    #[rustfmt::skip]
    let cases: [(&[&str], &str); 4] = [
        (&["target", "fiji"],
         "name id aliases generation isa_version generic members elf_machine elf_flags xnack sramecc \
          wave_sizes wave_size workgroup_mode features limits"),
        (&["reg", "-t", "gfx90a", "v[1:2]"],
         "name valid bits bank assembly mir aligned misalignment encoding low_byte high_bits classes \
          smallest_class dwarf"),
        (&["imm", "-t", "gfx942", "--type", "v2f16", "0x44004400"],
         "value type inline literal literal_bits code reads warning error hint"),
        (&["function", "-t", "gfx942", "i32"],
         "target wave_size inputs args returns return_pointer stack_size stack_pointer frame_pointer \
          return_address callee_saved reserved"),
    ];
    for (args, keys) in cases {
        let answer = common::gfxq(&[args, &["--json"]].concat()).json().remove(0);
        for key in keys.split(' ') {
            assert!(answer.get(key).is_some(), "{key} of {}", args[0]);
        }
    }
}
