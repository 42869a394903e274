//! `Body::allocate` on real instructions: their rules, and the spill code of each processor.

use std::fmt::Write;

use amdgpu_asm::Assembler;
use amdgpu_body::{
    Bank, Body, Contract, Half, Inst, Limits, Line, Op, Reg, RegSet, Report, Request, SpillBase,
    Spilling, Target, VirtualOperand,
};
use amdgpu_codec::{Decoder, Special, reg};
use amdgpu_tests::{message, target};

/// The code of `text`, in which `;` also ends a line. Registers from number 16 on are virtual:
/// each run of `width` of them is one tuple.
fn body(target: Target, width: u32, text: &str) -> Body {
    let assembler = Assembler::new()
        .with_target(target.id())
        .with_wave_size(target.wave_size());
    let assembly = assembler
        .assemble("test.s", text.replace(';', "\n").as_bytes())
        .unwrap();
    let (mut code, mut body, mut tuples) = (
        assembly.code(),
        Body::new(target),
        std::collections::BTreeMap::new(),
    );
    while !code.is_empty() {
        let mut op = Op::from(Decoder::new(target).unwrap().decode(code).unwrap());
        code = &code[op.inst.size_bytes()..];
        for (position, reg) in (0..)
            .zip(op.inst.operands())
            .filter_map(|it| Some((it.0, it.1.reg()?)))
        {
            let Some(number) = reg.index().and_then(|index| index.checked_sub(16)) else {
                continue;
            };
            let whole = tuples
                .entry((reg.bank(), number / width))
                .or_insert_with(|| body.new_virtual(reg.bank(), width).unwrap());
            let part = whole.subreg(number % width, reg.dwords()).unwrap();
            let half = part.with_half(if reg.is_hi16() { Half::High } else { Half::Low });
            let reg = half.filter(|_| reg.is_16_bit()).unwrap_or(part);
            op.virtuals.push(VirtualOperand { position, reg });
        }
        body.push(op);
    }
    body
}

fn code(body: &Body) -> Vec<Inst> {
    Vec::from_iter(body.lines().iter().filter_map(Line::op).map(|op| op.inst))
}

/// The allocated code, of which each instruction is legal.
fn allocated(mut body: Body, request: &Request) -> (Vec<Inst>, Report) {
    let report = body.allocate(&request.clone().checked()).unwrap();
    body.select_vgpr_pages().unwrap();
    code(&body).iter().for_each(|inst| inst.check().unwrap());
    (code(&body), report)
}

fn plainly(name: &str, width: u32, text: &str) -> (Vec<Inst>, Report) {
    allocated(body(target(name), width, text), &Request::new(target(name)))
}

fn listing(code: &[Inst]) -> String {
    Vec::from_iter(code.iter().map(Inst::to_string)).join("; ")
}

fn limited(target: Target, sgprs: u32, vgprs: u32, agprs: u32) -> Request {
    Request::new(target).with_limits(
        Limits::of(target)
            .with_sgprs(sgprs)
            .with_vgprs(vgprs)
            .with_agprs(agprs),
    )
}

/// Twelve values of each bank, live between a comparison and the use of its `scc` and `vcc`.
fn crowded(target: Target) -> Body {
    let mut text = String::from("s_cmp_eq_u32 0, 1;");
    let has_agprs = Bank::Agpr.register_count(target) != 0;
    for n in 16..28 {
        write!(text, "s_cselect_b32 s{n}, 1, 2; v_not_b32 v{n}, s{n};").unwrap();
        text += &format!("v_accvgpr_write_b32 a{n}, v{n};").repeat(has_agprs.into());
    }
    for n in 16..28 {
        write!(text, "v_readlane_b32 vcc_lo, v{n}, s{n};").unwrap();
        text += &format!("v_accvgpr_read_b32 v{n}, a{n};").repeat(has_agprs.into());
    }
    body(target, 1, &text)
}

#[test]
fn spill_code_is_legal_on_every_processor_and_keeps_the_flags() {
    let buffer = SpillBase::Buffer {
        resource: reg!(s[0:3]),
        offset: reg!(s[4]),
    };
    for target in Target::all().filter(|it| it.processor().instructions_are_modelled()) {
        let flat = Request::new(target).spill_base;
        let bases = [
            flat,
            flat.and(Some(SpillBase::Pointer(reg!(s[4])))),
            Some(buffer),
        ];
        for (spill_base, own_scratch_bytes) in bases
            .into_iter()
            .flatten()
            .flat_map(|base| [(Some(base), 6), (Some(base), 1 << 24)])
        {
            let mut request = limited(
                target,
                if spill_base == Some(buffer) { 14 } else { 10 },
                6,
                4,
            );
            (request.spill_base, request.own_scratch_bytes) = (spill_base, own_scratch_bytes);
            let (code, report) = allocated(crowded(target), &request);
            assert!(
                report.spill_bytes > 0 && report.spilled_sgprs > 0,
                "{target}: {report}"
            );

            let writes = |inst: &Inst, special: Special| {
                inst.effects()
                    .writes()
                    .any(|it| it.reg().overlaps(special.reg()))
            };
            let count = |special| code.iter().filter(|inst| writes(inst, special)).count();
            assert_eq!(
                (
                    count(Special::Vcc),
                    count(Special::M0),
                    count(Special::Exec) % 2
                ),
                (12, 0, 0),
                "{target}"
            );
            let mnemonics = Vec::from_iter(code[1..].iter().map(|it| it.opcode().mnemonic()));
            let kept = mnemonics
                .windows(3)
                .filter(|it| *it == ["s_cselect_b32", mnemonics_add(target), "s_cmp_lg_u32"]);
            assert_eq!(count(Special::Scc), 1 + 2 * kept.count(), "{target}");
        }
    }
}

fn mnemonics_add(target: Target) -> &'static str {
    code(&body(target, 1, "s_add_u32 s0, s0, s0"))[0]
        .opcode()
        .mnemonic()
}

#[test]
fn a_spill_moves_the_lanes_that_its_operand_touches() {
    let gfx942 = target("gfx942");
    let text = "v_not_b32 v16, 1; v_not_b32 v17, 2; v_readlane_b32 vcc_lo, v16, 9; ds_write_addtid_b32 v17";
    let mut request = limited(gfx942, 8, 1, 0);
    request.own_scratch_bytes = 30;
    assert_eq!(
        listing(&allocated(body(gfx942, 1, text), &request).0).replace(":36", ":32"),
        "v_not_b32_e32 v0, 1; scratch_store_dword off, v0, off offset:32; \
         v_not_b32_e32 v0, 2; scratch_store_dword off, v0, off offset:32; \
         s_mov_b64 s[0:1], exec; s_mov_b64 exec, -1; scratch_load_dword v0, off, off offset:32; s_mov_b64 exec, s[0:1]; \
         v_readlane_b32 vcc_lo, v0, 9; scratch_load_dword v0, off, off offset:32; ds_write_addtid_b32 v0"
    );
}

#[test]
fn vgprs_past_255_are_named_through_their_page() {
    let gfx1250 = target("gfx1250");
    let mut body = Body::new(gfx1250);
    let values = Vec::from_iter((0..600).map(|_| body.new_virtual(Bank::Vgpr, 1).unwrap()));
    for (text, width) in [
        ("v_not_b32 v1, 0", 1),
        ("v_dual_add_f32 v0, v1, v2 :: v_dual_mul_f32 v3, v4, v7", 6),
    ] {
        let inst = code(&self::body(gfx1250, 1, text))[0];
        for parts in values.chunks(width) {
            let mut op = Op::from(inst);
            op.virtuals.extend(
                (0..)
                    .zip(parts)
                    .map(|(position, &reg)| VirtualOperand { position, reg }),
            );
            body.push(op);
        }
    }
    let (code, report) = allocated(
        body,
        &Request::new(gfx1250).with_spilling(Spilling::Forbidden),
    );
    assert!((400..420).contains(&report.vgprs), "{report}");
    assert!(listing(&code).contains("s_set_vgpr_msb"));
}

#[test]
fn a_dual_pair_gets_other_banks_even_for_one_value() {
    let text = "v_not_b32 v16, 0; v_dual_add_f32 v18, v16, v17 :: v_dual_mul_f32 v19, v21, v22; ds_store_b32 v18, v19";
    let mut body = body(target("gfx1100"), 1, text);
    let value = body.virtuals()[0];
    if let amdgpu_body::Item::Op(op) = &mut body.lines_mut()[1].item {
        op.virtuals
            .iter_mut()
            .filter(|it| it.position % 3 != 0)
            .for_each(|it| it.reg = value);
    }
    assert_ne!(
        allocated(body, &Request::new(target("gfx1100")))
            .1
            .added_moves,
        0
    );
}

#[test]
fn results_lie_apart_from_the_sources_that_are_read_late() {
    let sources = "ds_read_b128 v[16:19], v0; ds_read_b128 v[20:23], v0;";
    for (name, text) in [
        ("gfx1100", "v_mad_u64_u32 v[32:33], null, v16, v20, 0"),
        (
            "gfx942",
            "v_mfma_f32_32x32x8_f16 v[32:47], v[16:17], v[20:21], 0",
        ),
        (
            "gfx1200",
            "v_wmma_f32_16x16x16_f16 v[32:39], v[16:19], v[20:23], 0",
        ),
        ("gfx900", "v_qsad_pk_u16_u8 v[32:33], v[16:17], v20, 0"),
        (
            "gfx90a:xnack+",
            "global_load_dword v33, v[16:17], off; global_load_dword v32, v[20:21], off",
        ),
    ] {
        let code = plainly(name, 16, &format!("{sources} s_waitcnt 0; {text}")).0;
        let effects = Vec::from_iter(code[3..].iter().map(Inst::effects));
        let written =
            RegSet::from_iter(effects.iter().flat_map(|it| it.writes()).map(|it| it.reg()));
        assert!(
            effects
                .iter()
                .flat_map(|it| it.reads())
                .all(|it| !written.overlaps(it.reg())),
            "{}",
            listing(&code)
        );
    }
}

#[test]
fn a_shift_count_is_never_the_last_of_eight_vgprs() {
    let mut text = String::from_iter((16..24).map(|n| format!("v_not_b32 v{n}, 0;")));
    text += "v_lshlrev_b64 v[0:1], v23, 1;";
    text.extend((16..22).map(|n| format!("ds_write_addtid_b32 v{n};")));
    let shift = plainly("gfx90a", 1, &text).0[8];
    assert_ne!(shift.register(1).and_then(Reg::index).unwrap() % 8, 7);
}

#[test]
fn halves_are_set_apart_and_read_together() {
    let text = "v_mov_b16 v16.h, 1; v_not_b32 v17, 0; ds_store_addtid_b32 v17; v_mov_b16 v16.l, 2; ds_store_addtid_b32 v16";
    assert_eq!(
        listing(&plainly("gfx1100", 1, text).0),
        "v_mov_b16_e32 v0.h, 1; v_not_b32_e32 v1, 0; ds_store_addtid_b32 v1; v_mov_b16_e32 v0.l, 2; ds_store_addtid_b32 v0"
    );
}

#[test]
fn an_indexed_tuple_stays_whole() {
    let text = "v_not_b32 v19, 0; v_not_b32 v17, 1; v_not_b32 v20, 2; v_movrels_b32 v24, v16; ds_write_b32 v20, v24";
    let code = plainly("gfx1030", 4, text).0;
    let number =
        |index: usize, position| code[index].register(position).and_then(Reg::index).unwrap();
    assert_eq!(
        [number(0, 0), number(1, 0)],
        [3, 1].map(|dword| number(3, 1) + dword)
    );
}

#[test]
fn a_call_keeps_to_its_contract() {
    let gfx942 = target("gfx942");
    let text = "v_not_b32 v16, 0; v_not_b32 v17, 1; v_mov_b32 v0, v17; s_swappc_b64 s[4:5], s[4:5]; v_mov_b32 v18, v0; ds_write_b32 v16, v18";
    let mut request = Request::new(gfx942);
    assert!(
        message(body(gfx942, 1, text).allocate(&request))
            .contains("nothing says which registers the callee uses")
    );
    let argument = RegSet::from([reg!(v[0])]);
    request.contracts.push((
        3,
        Contract {
            reads: argument,
            writes: argument,
            clobbers: RegSet::from([reg!(v[0:7])]),
        },
    ));
    assert_eq!(
        listing(&allocated(body(gfx942, 1, text), &request).0),
        "v_not_b32_e32 v8, 0; v_not_b32_e32 v0, 1; s_swappc_b64 s[4:5], s[4:5]; ds_write_b32 v8, v0"
    );
}

#[test]
fn what_cannot_be_followed_is_refused_and_left_as_it_is() {
    for (name, text, why) in [
        ("gfx900", "s_branch 0; v_not_b32 v16, 0", "use a label"),
        ("gfx1030", "v_movrels_b32 v16, v2", "it indexes from v2"),
        (
            "gfx1250",
            "s_set_vgpr_msb 1; v_not_b32 v16, 0",
            "sets the high bits",
        ),
        (
            "gfx803",
            "ds_read_b64 v[16:17], v0",
            "`ds_read_b64` needs 2 VGPRs, and the budget on gfx803 leaves 1; live there: %v0[0:1]",
        ),
    ] {
        let (mut body, request) = (body(target(name), 2, text), limited(target(name), 8, 1, 0));
        let before = body.clone();
        let text = message(body.allocate(&request));
        assert!(text.contains(why) && body == before, "{text}");
    }
}
