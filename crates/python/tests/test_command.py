"""The package brings the command, and its results say what the command's JSON says."""

import dataclasses
import json
import subprocess
import sysconfig
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import gfxq
import pytest
from common import FAULTY, FIXTURES, LIBRARY, OBJECT, SOUND

COMMAND = Path(sysconfig.get_path("scripts")) / "gfxq"
# The question is not repeated, and a register that is not valid raises.
LEFT_OUT = {gfxq.RegisterInfo: {"name", "valid"}}


def run(*args: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([COMMAND, *args], capture_output=True, text=True)


def assert_same(result: Any, printed: Any) -> None:
    if dataclasses.is_dataclass(result):
        left_out = next((keys for kind, keys in LEFT_OUT.items() if isinstance(result, kind)), set())
        for key in printed.keys() - left_out:
            assert_same(getattr(result, key), printed[key])
    elif isinstance(result, Mapping):
        assert list(result) == list(printed)
        assert_same(list(result.values()), list(printed.values()))
    elif isinstance(result, list | tuple):
        for pair in zip(result, printed, strict=True):
            assert_same(*pair)
    elif isinstance(result, bytes):
        assert result.hex() == printed
    else:
        assert (hex(result) if isinstance(result, int) and isinstance(printed, str) else result) == printed


CASES: list[tuple[list[str | Path], Callable[[], object]]] = [
    (["target"], gfxq.targets),
    (["reg", "-t", "gfx90a", "v[1:2]"], lambda: [gfxq.register("v[1:2]", "gfx90a")]),
    (
        ["imm", "-t", "gfx942", "--type", "v2f16", "0x44004400"],
        lambda: [gfxq.constant("0x44004400", "v2f16", "gfx942")],
    ),
    (
        ["occupancy", "-t", "gfx90a", "--vgprs=100", "--lds=16384", "--workgroup=256"],
        lambda: [gfxq.occupancy("gfx90a", vgprs=100, lds=16384, workgroup=256)],
    ),
    (["kernel", "-t", "gfx942", "i32 inreg"], lambda: [gfxq.kernel_layout("gfx942", "i32 inreg")]),
    (["function", "-t", "gfx942", "[40 x i32]"], lambda: [gfxq.function_layout("gfx942", "[40 x i32]")]),
    (["check", "-t", "gfx1100", SOUND], lambda: gfxq.check(SOUND, "gfx1100")),
    (["inspect", LIBRARY], lambda: gfxq.kernels(LIBRARY)),
    (["disasm", OBJECT], lambda: gfxq.decode(OBJECT)),
    (["lint", FAULTY], lambda: gfxq.lint(FAULTY)),
    (
        ["explain", "missing-wait", "valu-then-dpp"],
        lambda: [gfxq.explain("missing-wait"), gfxq.explain("valu-then-dpp")],
    ),
    (["pressure", "--kernel=saxpy", LIBRARY], lambda: gfxq.pressure(LIBRARY, kernel="saxpy")),
    (["diff", OBJECT, FIXTURES / "gemm-gfx942.co"], lambda: gfxq.diff(OBJECT, FIXTURES / "gemm-gfx942.co")),
]


@pytest.mark.parametrize(("args", "ask"), CASES, ids=[str(args[0]) for args, _ in CASES])
def test_each_key_is_an_attribute(args: list[str | Path], ask: Callable[[], object]) -> None:
    printed = [json.loads(line) for line in run("--json", *args).stdout.splitlines()]
    assert printed
    assert_same(ask(), printed)


def test_fix_writes_the_same_object(tmp_path: Path) -> None:
    printed, fixed = run("--json", "fix", FAULTY, "-o", tmp_path / "k.co").stdout, gfxq.fix(FAULTY)
    assert_same(fixed.fixes, [json.loads(printed)])
    assert (tmp_path / "k.co").read_bytes() == fixed.code_object


def test_its_findings_serve_as_a_baseline(tmp_path: Path) -> None:
    (tmp_path / "known.json").write_text(run("--json", "lint", FAULTY).stdout)
    assert gfxq.lint(FAULTY, baseline=tmp_path / "known.json") == []


def test_status_and_version() -> None:
    assert [run("lint", it).returncode for it in (SOUND, FAULTY, "no such file")] == [0, 1, 2]
    assert run("--version").stdout == f"gfxq {gfxq.__version__}\n"
