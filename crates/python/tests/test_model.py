"""Expected values are those of AMD's manuals and LLVM's AMDGPUUsage."""

import copy
import dataclasses
import pickle

import gfxq
import pytest


def test_a_target_has_its_limits_and_serves_as_an_argument() -> None:
    wide = gfxq.target("gfx1100", wave=64, cu_mode=True)
    assert (wide.wave_sizes, wide.wave_size, wide.workgroup_mode) == ((32, 64), 64, "cu")
    assert (wide.elf_machine, wide.limits.vgprs) == (0x41, 256)
    assert wide == gfxq.target("gfx1100 wave64 cu")
    assert gfxq.occupancy(wide, vgprs=256).wave_size == 64
    assert gfxq.target("fiji").name == "gfx803"
    assert all(gfxq.target(it) == it for it in gfxq.targets())


def test_registers_and_classes() -> None:
    odd = gfxq.register("$vgpr7_vgpr8", "gfx90a")
    assert (odd.assembly, odd.bits, odd.encoding, odd.aligned) == ("v[7:8]", 64, 263, False)
    assert gfxq.register("v[7:8]", "gfx908").aligned
    even = gfxq.register_class("VReg_64_Align2")
    assert (even.bits, even.members[:2]) == (64, ("v[0:1]", "v[2:3]"))
    assert even.name in gfxq.register_classes()
    with pytest.raises(gfxq.InputError, match="s102 does not exist on gfx90a"):
        gfxq.register("s102", "gfx90a")


def test_constants() -> None:
    one = gfxq.constant(1.0, "f16", "gfx942")
    assert (one.inline, one.reads, one.literal) == (242, 0x3C00, None)
    assert gfxq.constant(-16, "i32", "gfx942").inline == 208
    assert gfxq.constant(2.5, "f32", "gfx942").literal == 0x40200000
    assert gfxq.constant(1e300, "f32", "gfx942").error


def test_occupancy() -> None:
    found = gfxq.occupancy("gfx90a", vgprs=100)
    assert (found.waves_per_simd, found.limited_by) == (512 // 104, ("vgprs",))
    assert found.next_step == gfxq.OccupancyStep(waves_per_simd=5, vgprs=96)
    assert gfxq.occupancy("gfx908", vgprs=10, agprs=100).waves_per_simd == 2
    assert gfxq.occupancy("gfx90a", lds=65536, workgroup=256).workgroups == 1


def test_layouts() -> None:
    kernel = gfxq.kernel_layout("gfx942", "i8, ptr addrspace(1), half", needs=["dispatch-ptr"])
    assert [(it.offset, it.size) for it in kernel.args] == [(0, 1), (8, 8), (16, 2)]
    assert kernel.inputs["kernargSegmentPtr"].reg == "s[2:3]"
    function = gfxq.function_layout("gfx942", "i32, double", returns="i64")
    assert [[it.reg for it in arg.parts] for arg in function.args] == [["v0"], ["v1", "v2"]]
    assert [it.reg for it in function.returns] == ["v0", "v1"]
    graphics = gfxq.function_layout("gfx1100", "i32 inreg", convention="amdgpu_gfx")
    assert graphics.args[0].parts[0].reg == "s4"


def test_a_result_is_a_value() -> None:
    layout = gfxq.kernel_layout("gfx942", "i32", needs="none")
    with pytest.raises(dataclasses.FrozenInstanceError):
        layout.kernarg_size = 0  # type: ignore[misc]
    with pytest.raises(TypeError):
        layout.inputs["dispatchPtr"] = gfxq.Place()  # type: ignore[index]
    assert {layout, pickle.loads(pickle.dumps(layout)), copy.deepcopy(layout)} == {layout}
    assert "KernelArg(kind='by_value', offset=0, size=4)" in repr(layout)
