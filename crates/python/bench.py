"""`gfxq.assemble` beside `llvm-mc` and `ld.lld` as subprocesses, on a kernel of 200 instructions.

`cargo xtask bench python` runs this, with the paths of the two tools.
"""

import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import gfxq

INSTRUCTIONS = 200
ROUNDS = 21
CALLS = 100


def source(target: str) -> str:
    """A whole file, with its waits, descriptor and metadata."""
    k = gfxq.KernelBuilder("k", target, "ptr addrspace(1)")
    k.s_load_dwordx2("s[8:9]", k.input("kernargSegmentPtr"), 0)
    k.v_lshlrev_b32("v1", 4, k.input("workItemIDX"))
    for row in range(18):
        k.global_load_dwordx4("v[4:7]", "v1", "s[8:9]", offset=16 * row)
        for i in range(4):
            k.v_fma_f32(f"v{8 + i}", f"v{4 + i}", f"-v{4 + i}", 1.0)
        for i in range(4):
            k.v_mul_f32(f"v{8 + i}", row + 0.25, f"v{8 + i}")
        k.global_store_dwordx4("v1", "v[8:11]", "s[8:9]", offset=16 * row)
    k.s_endpgm()
    return gfxq.disassemble(k.finish())


def with_llvm(text: str, target: str, llvm_mc: str, lld: str, folder: Path) -> bytes:
    relocatable, linked = folder / "k.o", folder / "k.co"
    flags = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={target}", "-filetype=obj"]
    subprocess.run([llvm_mc, *flags, "-o", relocatable], input=text.encode(), check=True)
    subprocess.run([lld, "-shared", relocatable, "-o", linked], check=True)
    return linked.read_bytes()


def kernel_code(code_object: bytes) -> list[bytes]:
    code = gfxq.decode(code_object)
    return [it.bytes for it in code[: [it.text for it in code].index("s_endpgm") + 1]]


def compare(target: str, llvm_mc: str, lld: str, folder: Path) -> None:
    text = source(target)
    code = kernel_code(gfxq.assemble(text, target))
    assert code == kernel_code(with_llvm(text, target, llvm_mc, lld, folder))
    assert len(code) >= INSTRUCTIONS, len(code)
    rounds = [
        (
            timeit.timeit(lambda: gfxq.assemble(text, target), number=CALLS) / CALLS,
            timeit.timeit(lambda: with_llvm(text, target, llvm_mc, lld, folder), number=1),
        )
        for _ in range(ROUNDS)
    ]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"{target}, {len(code)} instructions: gfxq.assemble {ours * 1e6:.0f} µs, "
        f"llvm-mc and ld.lld {theirs * 1e3:.1f} ms, {theirs / ours:.0f} times faster"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for target in ("gfx942", "gfx1100"):
            compare(target, sys.argv[1], sys.argv[2], Path(folder))
