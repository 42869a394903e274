"""Assembling, checking, decoding and fixing. Expected bytes are those of `llvm-mc`."""

import array
import pickle
from pathlib import Path

import gfxq
import pytest
from common import FAULTY, OBJECT, SOUND

ADD = bytes.fromhex("01050002")


def test_text_may_be_a_string_a_buffer_or_a_path() -> None:
    expected = gfxq.assemble(SOUND.read_text())
    assert expected.startswith(b"\x7fELF")
    for text in (SOUND, SOUND.read_bytes(), bytearray(SOUND.read_bytes().replace(b"\n", b"\r\n"))):
        assert gfxq.assemble(text) == expected


def test_symbols_and_included_files(tmp_path: Path) -> None:
    (tmp_path / "add.s").write_text("v_add_f32 v0, v1, v[second]\n")
    assert (
        gfxq.assemble('.include "add.s"', "gfx942", raw=True, include=tmp_path, symbols={"second": 2}) == ADD
    )


def test_the_target_may_name_the_wave_size() -> None:
    text = "v_cmp_eq_u32 vcc, v0, v1"
    assert gfxq.check(text, "gfx1100 wave64")[0].verdict == "ok"
    assert gfxq.check(text, "gfx1100")[0].verdict == "error"


def test_an_error_carries_every_diagnostic() -> None:
    with pytest.raises(gfxq.AssemblyError, match=r":2:27: v\[7:8\] must start") as caught:
        gfxq.assemble("s_nop 0\nv_mul_f64 v[2:3], v[4:5], v[7:8]\nv_nonsense", "gfx90a")
    first, second = caught.value.diagnostics
    assert (first.line, first.column, first.rule, first.neighbour) == (2, 27, "alignment", "v[6:7]")
    assert second.line == 3
    assert pickle.loads(pickle.dumps(caught.value)).diagnostics == (first, second)


def test_a_warning_is_issued_at_the_call() -> None:
    with pytest.warns(gfxq.Notice, match="mind this") as issued:
        gfxq.assemble('.warning "mind this"\ns_endpgm', "gfx942")
    assert issued[0].filename == __file__


def test_a_listing_gives_only_bare_code() -> None:
    listing = "k:\n    v_add_f32_e32 v0, v1, v2    ; 00001000: 02000501\n"
    assert gfxq.assemble(listing, "gfx942", raw=True) == ADD
    for call in (gfxq.assemble, gfxq.fix):
        with pytest.raises(gfxq.AssemblyError):
            call(listing, "gfx942")


def test_fix_inserts_the_wait() -> None:
    text = "s_load_dword s2, s[0:1], 0\nv_mov_b32 v0, s2\ns_endpgm"
    assert len(gfxq.decode(gfxq.assemble(text, "gfx942"))) == 3
    for mended in (gfxq.assemble(text, "gfx942", fix=True), bytes(gfxq.fix(text, "gfx942"))):
        assert gfxq.decode(mended)[1].text == "s_waitcnt lgkmcnt(0)"


def test_decode_takes_any_buffer() -> None:
    for code in (ADD, bytearray(ADD), array.array("I", ADD), memoryview(b"\1.\5.\0.\2")[::2]):
        (add,) = gfxq.decode(code, "gfx942")
        assert (add.text, add.bytes) == ("v_add_f32_e32 v0, v1, v2", ADD)
        assert (add.reads, add.writes) == (("v1", "v2", "exec"), ("v0",))


def test_what_is_no_instruction_is_refused_or_marked() -> None:
    code = ADD + b"\xff" * 4 + ADD
    with pytest.raises(gfxq.InputError, match="at 0x4"):
        gfxq.decode(code, "gfx942")
    assert [it.text is None for it in gfxq.decode(code, "gfx942", strict=False)] == [False, True, False]
    with pytest.raises(gfxq.InputError, match="is for gfx942"):
        gfxq.decode(OBJECT, "gfx1100")


def test_fix_mends_source_and_objects() -> None:
    for source in (FAULTY, FAULTY.read_text(), gfxq.assemble(FAULTY)):
        fixed = gfxq.fix(source)
        assert [it.rule for it in fixed.fixes] == ["missing-wait"]
        assert not fixed.errors
        assert gfxq.lint(fixed.code_object) == []
    assert gfxq.fix(FAULTY).fixes[0].line == 20


def test_fix_reports_what_it_cannot_mend() -> None:
    fixed = gfxq.fix(FAULTY.with_name("register-unallocated.bad.s"))
    assert {it.rule for it in fixed.errors} == {"register-unallocated"}


def test_disassembled_text_assembles_to_the_same_code() -> None:
    original = gfxq.assemble(SOUND)
    assert gfxq.assemble(gfxq.disassemble(original), raw=True) == gfxq.assemble(SOUND, raw=True)


def test_virtual_registers_in_text() -> None:
    text = gfxq.disassemble(gfxq.assemble(FAULTY), virtual=True)
    assert ".vgprs" in text
    assert gfxq.lint(gfxq.assemble(text)) == []
