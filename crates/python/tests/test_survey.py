"""The jobs on every kernel of a file."""

import shutil
from pathlib import Path

import gfxq
import pytest
from common import FAULTY, FIXTURES, LIBRARY, SOUND, kernel


def test_kernels_come_from_a_path_or_bytes() -> None:
    for source in (LIBRARY, str(LIBRARY), LIBRARY.read_bytes(), memoryview(LIBRARY.read_bytes())):
        (saxpy,) = gfxq.kernels(source, "gfx942", kernel="^saxpy$")
        assert (saxpy.name, saxpy.target, saxpy.args[0].kind) == ("saxpy", "gfx942", "global_buffer")
    assert gfxq.kernels(LIBRARY, kernel="nothing has this name") == []


def test_lint_finds_the_fault_and_passes_its_twin() -> None:
    for source in (FAULTY, FAULTY.read_text(), FAULTY.read_bytes(), gfxq.assemble(FAULTY)):
        (finding,) = gfxq.lint(source)
        assert (finding.rule, finding.severity) == ("missing-wait", "error")
        assert finding.fix == ("s_waitcnt lgkmcnt(2)",)
    assert gfxq.lint(SOUND) == []


def test_a_policy_and_a_baseline() -> None:
    assert gfxq.lint(FAULTY, allow="missing-wait") == []
    moved = FAULTY.read_text().replace("\nk:\n", "\nk:\ns_nop 0\n")
    assert gfxq.lint(moved, baseline=gfxq.lint(FAULTY)) == []
    unset = kernel("v_mov_b32 v1, v2")
    assert [it.severity for it in gfxq.lint(unset)] == ["warning"]
    assert [it.severity for it in gfxq.lint(unset, deny=["register-unset"])] == ["error"]


def test_nothing_to_judge_is_no_pass(tmp_path: Path) -> None:
    with pytest.raises(gfxq.InputError, match="no kernel"):
        gfxq.lint(tmp_path)
    with pytest.raises(gfxq.InputError, match="no kernel is for that target"):
        gfxq.lint(LIBRARY, "gfx600")
    with pytest.raises(gfxq.AssemblyError) as caught:
        gfxq.lint(kernel("v_nonsense"))
    assert caught.value.diagnostics[0].text == "v_nonsense"


def test_what_was_not_read_is_said(tmp_path: Path) -> None:
    shutil.copy(SOUND, tmp_path)
    shutil.copy(FIXTURES / "bitcode.offload", tmp_path)
    with pytest.warns(gfxq.Notice, match="not read"):
        assert gfxq.lint(tmp_path) == []


def test_pressure() -> None:
    (found,) = gfxq.pressure(kernel("v_mov_b32 v99, 0\nds_write_b32 v0, v99", vgprs=128))
    assert (found.allocated_vgprs, found.used_vgprs, found.peak_vgprs) == (128, 100, 2)
    assert (found.occupancy, found.occupancy_at_peak) == (4, 8)
    assert {"v0", "v99"} <= {it.reg for it in found.live_at_peak}


def test_diff() -> None:
    (change,) = gfxq.diff(kernel("", vgprs=64), kernel("", vgprs=128))
    assert change.old
    assert change.new
    assert (change.old.occupancy, change.new.occupancy) == (8, 4)
    assert gfxq.diff(LIBRARY, LIBRARY) == []
