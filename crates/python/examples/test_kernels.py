"""A check for a kernel library's CI: it fails on a new fault, and on a kernel that lost occupancy.

`KERNELS=build RELEASED=last-release pytest test_kernels.py`. Each is a folder, library, code object or
assembly file.
"""

import os
from pathlib import Path

import gfxq
import pytest


@pytest.fixture
def kernels() -> Path:
    return Path(os.environ["KERNELS"])


@pytest.fixture
def released() -> Path:
    return Path(os.environ["RELEASED"])


def test_no_new_fault(kernels: Path, released: Path) -> None:
    new = gfxq.lint(kernels, baseline=gfxq.lint(released))
    assert not new, "\n".join(f"{it.kernel}: {it.hazard or it.rule}: {it.message}" for it in new)


def test_no_lost_occupancy(kernels: Path, released: Path) -> None:
    lost = [
        f"{it.name} on {it.target}: from {it.old.occupancy} to {it.new.occupancy} waves"
        for it in gfxq.diff(released, kernels)
        if it.old and it.new and (it.new.occupancy or 0) < (it.old.occupancy or 0)
    ]
    assert not lost, "\n".join(lost)
