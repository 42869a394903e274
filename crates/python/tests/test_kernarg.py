"""Kernarg buffers, against `struct` and the offsets of AMDGPUUsage."""

import ctypes
import struct

import gfxq
import pytest
from common import OBJECT


def test_numbers_take_the_width_of_their_arguments() -> None:
    layout = gfxq.kernel_layout("gfx942", "i8, ptr addrspace(1), float, double, half, i32", needs="none")
    values = (-1, 1 << 63, 2.5, 0.1, struct.pack("<e", 1.5), ctypes.c_int32(7))
    packed = gfxq.pack_kernarg(layout, values, workgroups=1, workgroup=64)
    assert packed == struct.pack("<b7xQf4xde2xi8x", -1, 1 << 63, 2.5, 0.1, 1.5, 7)


def test_hidden_arguments_follow_the_launch() -> None:
    (saxpy,) = gfxq.kernels(OBJECT, kernel="saxpy")
    packed = gfxq.pack_kernarg(saxpy, [16, 32, 2.0, 1000], workgroups=(4, 2), workgroup=256)
    assert struct.unpack_from("<QQfI3I3H", packed) == (16, 32, 2.0, 1000, 4, 2, 1, 256, 1, 1)
    services = {"hidden_hostcall_buffer": 9}
    packed = gfxq.pack_kernarg(
        gfxq.kernel_layout("gfx942", ""), [], workgroups=1, workgroup=1, services=services
    )
    assert packed[80:88] == struct.pack("<Q", 9)


@pytest.mark.parametrize(
    ("signature", "values", "cause"),
    [
        ("i8", [256], "256 does not fit argument 0"),
        ("i32", [-(2**31) - 1], "does not fit"),
        ("float", [1e300], "does not fit"),
        ("half", [1.0], "does not fit"),
        ("ptr addrspace(1)", [1.0], "float"),
        ("i32", [b"12"], "bytes"),
        ("i32", [], "1"),
        ("i32", [1, 2], "2"),
    ],
)
def test_a_value_that_does_not_suit_is_refused(
    signature: str, values: list[float | bytes], cause: str
) -> None:
    with pytest.raises(gfxq.InputError, match=cause):
        gfxq.pack_kernarg(gfxq.kernel_layout("gfx942", signature), values, workgroups=1, workgroup=64)
