"""The code of the manual, the docstrings and the examples runs."""

import doctest
import inspect
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import gfxq
import pytest
from common import CHECKOUT, kernel

EXAMPLES = CHECKOUT / "crates/python/examples"
PAGES = [CHECKOUT / "README.md", CHECKOUT / "crates/python/README.md", *sorted(CHECKOUT.glob("docs/**/*.md"))]


def blocks(page: Path) -> list[str]:
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [it for it in PAGES if blocks(it)], ids=lambda it: str(it.relative_to(CHECKOUT))
)
def test_a_page(page: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(CHECKOUT / "tests")
    names: dict[str, object] = {}
    for block in blocks(page):
        exec(compile(block, page, "exec"), names)


def test_docstrings() -> None:
    assert doctest.testmod(gfxq)[:2] == (0, 3)
    assert [name for name in gfxq.__all__ if not inspect.getdoc(getattr(gfxq, name))] == []


@pytest.mark.parametrize(
    "target", ["gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100 wave64", "gfx1200", "gfx1250"]
)
def test_the_generator(target: str, tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    runpy.run_path(str(EXAMPLES / "polynomial.py"))["main"](target, tmp_path / "k.co")
    assert "waves per SIMD" in capsys.readouterr().out
    assert gfxq.lint(tmp_path / "k.co") == []


DPP = "v_mov_b32 v1, 0\n{}\nv_mov_b32 v0, v1 row_shr:1"


@pytest.mark.parametrize(
    ("between", "vgprs", "failure"),
    [("s_nop 2", 8, None), ("", 8, "valu-then-dpp"), ("s_nop 1", 128, "from 8 to 4 waves")],
)
def test_the_check_for_ci(between: str, vgprs: int, failure: str | None, tmp_path: Path) -> None:
    (tmp_path / "old.s").write_text(kernel(DPP.format("s_nop 1")))
    (tmp_path / "new.s").write_text(kernel(DPP.format(between), vgprs))
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", str(EXAMPLES / "test_kernels.py")]
    paths = {"KERNELS": "new.s", "RELEASED": "old.s"}
    run = subprocess.run(command, cwd=tmp_path, env=os.environ | paths, capture_output=True, text=True)
    assert ("2 passed" if failure is None else "1 failed, 1 passed") in run.stdout
    assert (failure or "") in run.stdout
