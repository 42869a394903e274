"""Generates a kernel that replaces each float of a buffer by a polynomial's value there.

`python polynomial.py [TARGET [OUTPUT]]`, for gfx9 or later. The code names no register and has no wait.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import gfxq

WORKGROUP = 256


def polynomial(target: str, coefficients: Sequence[float], rows: int = 2) -> bytes:
    """`coefficients` start at the highest power. Each work-item takes `rows` rows of four floats."""
    k = gfxq.KernelBuilder("polynomial", target, "ptr addrspace(1)", workgroup=WORKGROUP)
    data, offset = k.sgprs(2), k.vgprs()
    k.s_load_dwordx2(data, k.input("kernargSegmentPtr"), k.layout.args[0].offset)
    k.v_lshl_add_u32(offset, k.input("workGroupIDX"), WORKGROUP.bit_length() - 1, k.input("workItemIDX"))
    k.v_mul_u32_u24(offset, 16 * rows, offset)

    # All the loads go first, so that they overlap. That costs registers, and in the end waves.
    inputs = [k.vgprs(4) for _ in range(rows)]
    for row, x in enumerate(inputs):
        k.global_load_dwordx4(x, offset, data, offset=16 * row)
    for row, x in enumerate(inputs):
        y = k.vgprs(4)
        for i in range(4):
            k.v_mov_b32(y[i], float(coefficients[0]))
            for coefficient in coefficients[1:]:
                k.v_mul_f32(y[i], x[i], y[i])
                k.v_add_f32(y[i], float(coefficient), y[i])
        k.global_store_dwordx4(offset, y, data, offset=16 * row)
    k.s_endpgm()
    return k.finish()


def main(target: str = "gfx942", output: str | None = None) -> None:
    code_object = polynomial(target, [0.5, -3.0, 1.0])
    if output is not None:
        Path(output).write_bytes(code_object)
    for instruction in gfxq.decode(code_object):
        print(f"{instruction.address:#06x}  {instruction.text}")
        if instruction.text == "s_endpgm":
            break
    (kernel,) = gfxq.kernels(code_object)
    print(f"{kernel.target}: {kernel.vgprs} VGPRs, {kernel.occupancy} waves per SIMD")


if __name__ == "__main__":
    main(*sys.argv[1:])
