"""Kernels from method calls."""

import gfxq
import pytest


def listing(k: gfxq.KernelBuilder) -> list[str | None]:
    k.s_endpgm()
    texts = [it.text for it in gfxq.decode(k.finish())]
    return texts[: texts.index("s_endpgm")]


def test_strings_and_keywords_are_read_as_assembly() -> None:
    k = gfxq.KernelBuilder("k", "gfx90a")
    k.v_mov_b32("v1", gfxq.Bits(0x7F800000))
    k.s_waitcnt("vmcnt(1) lgkmcnt(2)")
    k.v_add_f32("v2", -abs(k.input("workItemIDX")), 2.0, clamp=True)
    k.v_mov_b32("v3", "v0", quad_perm=(0, 1, 3, 2))
    k.global_load_dword("v4", "v[2:3]", "off", offset=-16, glc=True, slc=False)
    found = listing(k)
    assert {"v_mov_b32_e32 v1, 0x7f800000", "s_waitcnt vmcnt(1) lgkmcnt(2)"} <= set(found)
    assert any(it and it.startswith("v_add_f32_e64 v2, -|v") and it.endswith("|, 2.0 clamp") for it in found)
    assert "v_mov_b32_dpp v3, v0 quad_perm:[0,1,3,2] row_mask:0xf bank_mask:0xf" in found
    assert found[-1] == "global_load_dword v4, v[2:3], off offset:-16 glc"


def test_a_loop() -> None:
    k = gfxq.KernelBuilder("k", "gfx942")
    count, again = k.sgprs(), k.label()
    k.s_mov_b32(count, 1000)
    k.bind(again)
    k.s_sub_u32(count, count, 1)
    k.s_cbranch_scc0(again)
    assert listing(k)[-1] == "s_cbranch_scc0 65534"


def test_registers_are_used_again() -> None:
    k = gfxq.KernelBuilder("k", "gfx942", lds=4096)
    for value in range(1000):
        x = k.vgprs()
        k.v_mov_b32(x, value)
        k.ds_write_b32(k.input("workItemIDX"), x)
    k.s_endpgm()
    assert gfxq.kernels(k.finish())[0].vgprs <= 64


def crowded(k: gfxq.KernelBuilder) -> bytes:
    """Keeps 100 values live at once."""
    values, at = [k.vgprs() for _ in range(100)], k.input("workItemIDX")
    for index, value in enumerate(values):
        k.ds_read_b32(value, at, offset=4 * index)
    for index, value in enumerate(values):
        k.ds_write_b32(at, value, offset=4 * index + 4)
    k.s_endpgm()
    return k.finish()


@pytest.mark.parametrize("target", ["gfx900", "gfx942", "gfx1030", "gfx1200"])
def test_a_budget_is_kept_by_spilling_or_refused(target: str) -> None:
    code_object = crowded(gfxq.KernelBuilder("k", target, lds=4096, max_vgprs=32))
    (kernel,) = gfxq.kernels(code_object)
    assert kernel.vgprs <= 32
    assert kernel.scratch >= 4 * (100 - 32)
    assert gfxq.lint(code_object) == []
    with pytest.raises(gfxq.BuildError):
        crowded(gfxq.KernelBuilder("k", target, lds=4096, max_vgprs=32, spill=False))


def test_occupancy_is_a_budget() -> None:
    assert gfxq.kernels(crowded(gfxq.KernelBuilder("k", "gfx942", lds=4096, occupancy=8)))[0].occupancy == 8


@pytest.mark.parametrize(
    ("target", "expected"), [("gfx1100", "s_and_b32 exec_lo"), ("gfx942", "s_and_b64 exec")]
)
def test_masks_have_the_width_of_the_wave(target: str, expected: str) -> None:
    k = gfxq.KernelBuilder("k", target)
    low = k.mask()
    k.v_cmp_gt_u32(low, 8, k.input("workItemIDX"))
    k.s_and_mask(k.exec, k.exec, low)
    assert str(listing(k)[-1]).startswith(expected)


def test_legalize_moves_a_literal() -> None:
    k = gfxq.KernelBuilder("k", "gfx90a", legalize=True)
    x = k.input("workItemIDX")
    k.v_fma_f32(x, x, 2.5, x)
    assert str(listing(k)[0]).endswith("0x40200000")


def test_parts_are_counted_as_in_a_list() -> None:
    row = gfxq.KernelBuilder("k", "gfx1100").vgprs(4)
    assert (len(row), len(row[1:3]), row[-1], list(row)[2]) == (4, 2, row[3], row[2:][0])
    assert row[0].low != row[0].high
    with pytest.raises(IndexError):
        row[4]
    for part in (slice(2, 2), slice(0, 4, 2)):
        with pytest.raises(gfxq.InputError, match="no such part"):
            row[part]


def test_a_refused_call_adds_nothing() -> None:
    k = gfxq.KernelBuilder("k", "gfx90a")
    x = k.vgprs()
    with pytest.raises(gfxq.BuildError, match=r"write 2\.0"):
        k.v_add_f32(x, 2, x)
    with pytest.raises(gfxq.BuildError, match="literal"):
        k.v_fma_f32(x, x, 2.5, x)
    with pytest.raises(gfxq.BuildError, match="bogus"):
        k.v_mov_b32(x, 0, bogus=True)
    with pytest.raises(gfxq.BuildError, match="on its own"):
        k.v_add_f32("v1, v2", x)
    with pytest.raises(gfxq.BuildError, match="no comment"):
        k.v_mov_b32(x, "v0 ; first", clamp=True)
    with pytest.raises(gfxq.BuildError, match="did you mean v_add_f32"):
        k.v_add_f3(x, x, x)
    with pytest.raises(gfxq.BuildError, match="another builder"):
        k.s_branch(gfxq.KernelBuilder("other", "gfx90a").label())
    with pytest.raises(gfxq.BuildError, match="another builder"):
        k.v_mov_b32(gfxq.KernelBuilder("other", "gfx90a").vgprs(), 0)
    assert not hasattr(k, "v_add_f3")
    assert listing(k) == []


def test_without_inserted_waits_a_missing_one_is_refused() -> None:
    k = gfxq.KernelBuilder("k", "gfx942", "i32", insert_waits=False)
    value = k.sgprs()
    k.s_load_dword(value, k.input("kernargSegmentPtr"), 0)
    k.v_mov_b32(k.vgprs(), value)
    with pytest.raises(gfxq.BuildError, match="missing-wait"):
        listing(k)


def test_several_kernels_share_a_code_object() -> None:
    first = gfxq.KernelBuilder("first", "gfx1100 wave64", lds=512, workgroup=(8, 8))
    second = gfxq.KernelBuilder("second", "gfx1100", max_workgroup=128)
    first.s_endpgm()
    second.s_endpgm()
    found = [
        (it.name, it.wave_size, it.lds, it.workgroup) for it in gfxq.kernels(gfxq.code_object(first, second))
    ]
    assert found == [("first", 64, 512, 64), ("second", 32, 0, 128)]
    assert (first.vcc, second.exec) == ("vcc", "exec_lo")
