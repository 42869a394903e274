//! Text that spills, in a kernel that asked for no scratch and names its inputs.

use amdgpu_asm::Assembler;
use amdgpu_object::CodeObject;

use crate::{ITEMS, rows_of};

/// Multiplies the work-item's ID by each of 3 to 26, and then stores all the products.
const SPILLER: &str = r"
.globl k
.p2align 8
.type k,@function
k:
  .legalize_operands
  .sgprs out, 2
  .sgprs carry, MASK
  .vgprs products, 24
  s_load_b64 out, s[0:1], 0
  .rept 24
    v_mul_lo_u32 products[\+], v0, \+ + 3
  .endr
  .macro store row
    .vgprs index
    .vgprs address, 2
    v_mov_b32 index, \row * 80
    v_mad_u64_u32 address, carry, index, 4, out
    v_mad_u64_u32 address, carry, v0, 4, address
    flat_store_b32 address, products[\row]
  .endm
  .rept 24
    store \+
  .endr
  s_endpgm
.size k, . - k
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_user_sgpr_count USER
  .amdhsa_kernarg_size 8
  .amdhsa_next_free_vgpr 12
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .args: [{.size: 8, .offset: 0, .value_kind: global_buffer, .address_space: global}]
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: LANES
    .max_flat_workgroup_size: 128
.end_amdgpu_metadata
";

#[test]
fn spills_get_scratch_and_the_named_inputs_stay() {
    let wanted =
        Vec::from_iter((3..27).flat_map(|factor| (0..ITEMS).map(move |item| factor * item)));
    for name in [
        "gfx803", "gfx900", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1200",
    ] {
        let lanes = amdgpu_tests::target(name).wave_size().lanes();
        let text = SPILLER.replace("LANES", &lanes.to_string());
        let text = text.replace("MASK", &(lanes / 32).to_string());
        let text = text.replace("USER", if name == "gfx1100" { "15" } else { "2" });
        let assembler = Assembler::new().with_target(name.parse().unwrap());
        let assembly = assembler.assemble("k.s", text.as_bytes()).unwrap();
        assert_eq!(rows_of(assembly.object(), "k", 24), wanted, "{name}");

        let kernel = CodeObject::parse(assembly.object())
            .unwrap()
            .kernel("k")
            .unwrap();
        let (metadata, report) = (
            kernel.metadata().unwrap(),
            assembly.allocations()[0].report(),
        );
        assert!(
            report.spill_bytes >= 4 * (24 - 12) && metadata.vgprs() <= Some(12),
            "{name}: {report}"
        );
        assert_eq!(
            kernel.descriptor().unwrap().scratch_bytes(),
            report.spill_bytes
        );
        assert_eq!(metadata.scratch_bytes(), Some(report.spill_bytes));
        assert_eq!(metadata.vgpr_spills(), Some(report.spilled_vgprs));
    }
}
