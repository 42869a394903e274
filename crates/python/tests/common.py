"""What several tests use."""

from pathlib import Path

CHECKOUT = Path(__file__).parents[3]
FIXTURES = CHECKOUT / "tests/fixtures"
LIBRARY = FIXTURES / "libdemo.so"
OBJECT = FIXTURES / "demo-gfx942.co"
FAULTY = FIXTURES / "faults/missing-wait.bad.s"
SOUND = FIXTURES / "faults/missing-wait.good.s"


def kernel(body: str, vgprs: int = 8) -> str:
    """The sound fixture with another body and count of VGPRs."""
    head, rest = SOUND.read_text().split("\nk:\n")
    tail = rest[rest.index("  s_endpgm") :]
    tail = tail.replace("next_free_vgpr 6", f"next_free_vgpr {vgprs}")
    tail = tail.replace(".vgpr_count: 6", f".vgpr_count: {vgprs}")
    return f"{head}\nk:\n{body}\n{tail.replace('accum_offset 8', f'accum_offset {vgprs}')}"
