"""Bad input gives an `Error`, and long calls let other threads run."""

import inspect
import random
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gfxq
import pytest
from common import FAULTY, LIBRARY, OBJECT, kernel

pytestmark = pytest.mark.filterwarnings("ignore::gfxq.Notice")

ODD = [None, -1, 2**32, 10**40, 0.5, "", "\0", "\ud800", "x\x1b[2J", b"\xff", [None], {"a": 2**70}, object()]
CALLS: dict[Callable[..., object], dict[str, object]] = {
    gfxq.target: {"id": "gfx942"},
    gfxq.register: {"name": "v0", "target": "gfx942"},
    gfxq.register_class: {"name": "VGPR_32"},
    gfxq.constant: {"value": 1, "type": "i32", "target": "gfx942"},
    gfxq.occupancy: {"target": "gfx942"},
    gfxq.kernel_layout: {"target": "gfx942", "signature": "i32"},
    gfxq.function_layout: {"target": "gfx942", "signature": "i32"},
    gfxq.assemble: {"text": "s_nop 0", "target": "gfx942"},
    gfxq.check: {"text": "s_nop 0", "target": "gfx942"},
    gfxq.decode: {"code": bytes(4), "target": "gfx942"},
    gfxq.disassemble: {"source": FAULTY},
    gfxq.fix: {"source": FAULTY},
    gfxq.kernels: {"source": OBJECT},
    gfxq.lint: {"source": FAULTY},
    gfxq.pressure: {"source": FAULTY},
    gfxq.diff: {"old": OBJECT, "new": OBJECT},
    gfxq.explain: {"name": "missing-wait"},
    gfxq.pack_kernarg: {
        "kernel": gfxq.kernel_layout("gfx942", "i32"),
        "values": [1],
        "workgroups": 1,
        "workgroup": 1,
    },
    gfxq.KernelBuilder: {"name": "k", "target": "gfx942"},
}


def assert_answers_or_refuses(call: Callable[..., object], *args: object, **kwargs: object) -> None:
    refusal = None
    try:
        call(*args, **kwargs)
    except gfxq.Error as error:
        refusal = error
    assert not isinstance(refusal, gfxq.InternalError), (args, kwargs)
    assert "\x1b" not in str(refusal)


@pytest.mark.parametrize("call", CALLS, ids=lambda it: it.__name__)
def test_any_value_for_any_argument(call: Callable[..., object]) -> None:
    for name in inspect.signature(call).parameters:
        for value in ODD:
            assert_answers_or_refuses(call, **{**CALLS[call], name: value})


def test_any_value_for_the_builder() -> None:
    k = gfxq.KernelBuilder("k", "gfx942")
    for value in [*ODD, 0, 256, float("nan")]:
        for method in (k.input, k.sgprs, k.vgprs, k.agprs, k.bind, k.emit, k.s_branch, gfxq.code_object):
            assert_answers_or_refuses(method, value)
        assert_answers_or_refuses(k.v_mov_b32, "v1", value)
        assert_answers_or_refuses(k.ds_read_b32, "v1", "v0", offset=value)
    assert_answers_or_refuses(k.finish)


def test_damaged_objects() -> None:
    chance, whole = random.Random(1), gfxq.assemble(FAULTY)
    for _ in range(100):
        damaged = bytearray(whole[: chance.choice([len(whole), chance.randrange(1, len(whole))])])
        for _ in range(4):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        for call in (gfxq.kernels, gfxq.lint, gfxq.pressure, gfxq.decode, gfxq.disassemble, gfxq.fix):
            assert_answers_or_refuses(call, damaged)


def test_deep_nesting_is_refused() -> None:
    for text in (".long " + "(" * 100_000, ".macro m\nm\n.endm\nm"):
        with pytest.raises(gfxq.AssemblyError):
            gfxq.assemble(text, "gfx942")
    with pytest.raises(gfxq.InputError):
        gfxq.kernel_layout("gfx942", "{" * 100_000)


@pytest.mark.parametrize("call", [gfxq.assemble, gfxq.decode, gfxq.kernels, gfxq.lint, gfxq.fix])
def test_a_missing_file_is_the_usual_exception(call: Callable[[Path], object], tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError, match="absent") as caught:
        call(tmp_path / "absent")
    assert isinstance(caught.value, gfxq.Error)


LONG = kernel("v_add_f32 v0, v0, v0\n" * 20_000)


@pytest.mark.parametrize(
    ("call", "source"),
    [(gfxq.assemble, LONG), (gfxq.lint, LONG), (gfxq.kernels, LIBRARY)],
    ids=["assemble", "lint", "kernels"],
)
def test_another_thread_runs_during_a_call(call: Any, source: object) -> None:
    # With so long an interval, this thread gets its turn only if the other gives it up.
    done, interval = threading.Event(), sys.getswitchinterval()
    seen = threading.Event()

    def work() -> None:
        deadline = time.monotonic() + 20
        while not seen.is_set() and time.monotonic() < deadline:
            call(source)
        done.set()

    sys.setswitchinterval(1000)
    try:
        worker = threading.Thread(target=work)
        worker.start()
        ran_meanwhile = not done.is_set()
        seen.set()
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert ran_meanwhile
