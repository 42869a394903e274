//! Changing one thing in a sample line, to see whether it still assembles to the same opcode.

use super::operands::{Slot, Words};

/// What a trial shows if the assembler takes it.
#[derive(Clone, Copy)]
pub enum Finding {
    /// The instruction takes this `ModifierKind`.
    Takes(&'static str),
    /// It does without the sample's modifier of this kind.
    DoesWithout(&'static str),
    /// It takes this bit of `op_sel`, `neg_lo`, `neg_hi` or `index_key`; each has four.
    ListBit(u32),
    /// This operand takes a source modifier, or a negative number.
    Operand(usize, &'static str),
    /// This operand takes a literal, whatever its type says.
    Literal(usize),
    /// Its `vcc` operands, or an immediate that has a default, can be left out.
    Short,
}

const SCALAR_MEMORY: &str = "Offset=offset:4 Glc=glc Dlc=dlc Nv=nv ScaleOffset=scale_offset \
    ThLoad=th:TH_LOAD_NT Scope=scope:SCOPE_SE";
const DS: &str = "Offset=offset:4 Offset0=offset0:4 Offset1=offset1:4 Gds=gds \
    Swizzle=offset:swizzle(SWAP,1)";
const MEMORY: &str = "Offset=offset:0 Glc=glc Slc=slc Dlc=dlc Scc=scc Sc0=sc0 Sc1=sc1 Nt=nt Nv=nv \
    ScaleOffset=scale_offset ThLoad=th:TH_LOAD_NT ThStore=th:TH_STORE_NT ThAtomic=th:TH_ATOMIC_NT \
    Scope=scope:SCOPE_SE Offen=offen Idxen=idxen Addr64=addr64 Lds=lds Tfe=tfe";
const FORMAT: &str = "Format=format:1";
const OUTPUT: &str = "Clamp=clamp Mul=mul:2 Div=div:2";
const LISTS: &str =
    "OpSel=op_sel:[0,0] OpSelHi=op_sel_hi:[1,1,1] NegLo=neg_lo:[0,0] NegHi=neg_hi:[0,0]";
const CONVERSION: &str = "ByteSel=byte_sel:1 Bitop3=bitop3:1 ScaleSel=scale_sel:1";
const MFMA: &str = "Cbsz=cbsz:1 Abid=abid:1 Blgp=blgp:1 Neg=neg:[1,0,0]";
const WMMA: &str = "IndexKey=index_key:1 MatrixAFmt=matrix_a_fmt:1 MatrixBFmt=matrix_b_fmt:1 \
    MatrixAScale=matrix_a_scale:1 MatrixBScale=matrix_b_scale:1 MatrixAScaleFmt=matrix_a_scale_fmt:0 \
    MatrixBScaleFmt=matrix_b_scale_fmt:0 MatrixAReuse=matrix_a_reuse MatrixBReuse=matrix_b_reuse";
const SDWA: &str = "DstSel=dst_sel:WORD_1 DstUnused=dst_unused:UNUSED_PAD Src0Sel=src0_sel:WORD_1 \
    Src1Sel=src1_sel:WORD_1";
const DPP_CONTROLS: &str = "QuadPerm=quad_perm:[0,1,2,3] RowShl=row_shl:1 RowShr=row_shr:1 \
    RowRor=row_ror:1 WaveShl=wave_shl:1 WaveShr=wave_shr:1 WaveRol=wave_rol:1 WaveRor=wave_ror:1 \
    RowMirror=row_mirror RowHalfMirror=row_half_mirror RowBcast=row_bcast:15 \
    RowNewbcast=row_newbcast:1 RowShare=row_share:1 RowXmask=row_xmask:1";
const DPP: &str = "RowMask=row_mask:1 BankMask=bank_mask:1 BoundCtrl=bound_ctrl:1 Fi=fi:1";
const DPP8: &str = "Dpp8=dpp8:[0,1,2,3,4,5,6,7] Fi=fi:1";

/// The modifiers worth trying on an encoding, as a `ModifierKind` and a spelling.
fn candidates(encoding: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let groups: &[&str] = match encoding {
        "Smem" => &[SCALAR_MEMORY],
        "Ds" => &[DS],
        "Flat" | "Global" | "Scratch" | "Buffer" | "Tensor" => &[MEMORY],
        "TypedBuffer" => &[FORMAT, MEMORY],
        "Vop3" | "Vop3p" => &[OUTPUT, LISTS, CONVERSION, WMMA, DPP],
        "Vopd3" => &[CONVERSION],
        "Mfma" => &[MFMA, LISTS],
        "Wmma" => &[OUTPUT, LISTS, WMMA],
        "Sdwa" => &[OUTPUT, SDWA],
        "Dpp" => &[DPP_CONTROLS, DPP],
        "Dpp8" => &[DPP8],
        "Vop3Dpp" => &[OUTPUT, LISTS, CONVERSION, DPP_CONTROLS, DPP],
        "Vop3Dpp8" => &[OUTPUT, LISTS, CONVERSION, DPP8],
        _ => &[],
    };
    groups
        .iter()
        .flat_map(|group| group.split_whitespace())
        .filter_map(|pair| pair.split_once('='))
}

/// The `ModifierKind` of one of a sample's own modifiers.
pub fn kind(encoding: &str, word: &str) -> Option<&'static str> {
    let name = |word: &str| word.split(':').next().map(str::to_owned);
    let mut named = candidates(encoding).filter(|(_, spelling)| name(spelling) == name(word));
    if word.starts_with("th:") {
        Some("ThAtomic")
    } else {
        named.next().map(|(kind, _)| kind)
    }
}

pub fn is_dpp_control(kind: &str) -> bool {
    DPP_CONTROLS.contains(&format!("{kind}=")) && kind.starts_with(['Q', 'R', 'W'])
}

/// The assembler insists on an order, so a modifier is tried in every place.
fn with_modifier(words: &Words, modifier: &str) -> impl Iterator<Item = Words> {
    (0..=words.modifiers.len()).map(move |place| {
        let mut changed = words.clone();
        changed.modifiers.insert(place, modifier.to_owned());
        changed
    })
}

fn modifier_trials(words: &Words, encoding: &str) -> Vec<(Finding, Words)> {
    let mut trials = Vec::new();
    let own: Vec<_> = words
        .modifiers
        .iter()
        .filter_map(|word| kind(encoding, word))
        .collect();
    for (place, kind) in own.iter().enumerate() {
        let mut changed = words.clone();
        changed.modifiers.remove(place);
        trials.extend([
            (Finding::Takes(kind), words.clone()),
            (Finding::DoesWithout(kind), changed),
        ]);
    }
    for (kind, spelling) in candidates(encoding).filter(|(kind, _)| !own.contains(kind)) {
        if is_dpp_control(kind) {
            trials.push((
                Finding::Takes(kind),
                Words {
                    modifiers: vec![spelling.to_owned()],
                    ..words.clone()
                },
            ));
        } else {
            trials.extend(
                with_modifier(words, spelling).map(|changed| (Finding::Takes(kind), changed)),
            );
        }
    }
    if encoding == "Wmma" {
        for (bit, key) in [(12, "index_key:1"), (13, "index_key:2")] {
            trials
                .extend(with_modifier(words, key).map(|changed| (Finding::ListBit(bit), changed)));
        }
    }
    if candidates(encoding).any(|(kind, _)| kind == "OpSel") {
        for bit in 0..12 {
            let list = ["[1,0,0,0]", "[0,1,0,0]", "[0,0,1,0]", "[0,0,0,1]"][bit % 4];
            let modifier = format!("{}:{list}", ["op_sel", "neg_lo", "neg_hi"][bit / 4]);
            // `op_sel` must agree with the halves that the operands name.
            let halves = (0..words.operands.len())
                .filter(|&place| bit < 4 && words.operands[place].ends_with(".l"));
            let raised = halves.map(|place| {
                let mut changed = words.clone();
                changed.operands[place] = words.operands[place].replace(".l", ".h");
                changed
            });
            for words in raised.chain([words.clone()]) {
                trials.extend(
                    with_modifier(&words, &modifier)
                        .map(|changed| (Finding::ListBit(bit as u32), changed)),
                );
            }
        }
    }
    trials
}

fn operand_trials(words: &Words, slots: &[Slot]) -> Vec<(Finding, Words)> {
    let mut trials = Vec::new();
    for (place, slot) in slots.iter().enumerate() {
        let word = &words.operands[place];
        // A modifier on a constant would be folded into it.
        let register = if word.parse::<u32>().is_ok() {
            "s0"
        } else {
            word
        };
        let spellings = if slot.holds.parse::<u32>().is_ok() {
            vec![("signed", "-1".to_owned())]
        } else if words.mnemonic.starts_with("v_") && slot.name.starts_with("src") {
            ["neg", "abs", "sext"]
                .map(|name| (name, format!("{name}({register})")))
                .to_vec()
        } else {
            Vec::new()
        };
        for (detail, spelling) in spellings {
            let mut changed = words.clone();
            changed.operands[place] = spelling;
            trials.push((Finding::Operand(place, detail), changed));
        }
    }
    trials
}

/// Whether the operand at `place` is one that a short spelling leaves out.
pub fn is_omissible(slots: &[Slot], place: usize) -> bool {
    let holds = slots[place].holds.as_str();
    matches!(holds, "vcc" | "offset") || holds == "16" && place + 1 == slots.len()
}

pub fn trials(words: &Words, slots: &[Slot], encoding: &str) -> Vec<(Finding, Words)> {
    let mut trials = modifier_trials(words, encoding);
    trials.extend(operand_trials(words, slots));
    for (place, slot) in slots
        .iter()
        .enumerate()
        .filter(|_| matches!(encoding, "Vop3" | "Vop3p"))
    {
        if slot
            .details
            .iter()
            .any(|detail| detail.starts_with("REG_INLINE_C"))
        {
            let mut changed = words.clone();
            changed.operands[place] = "0x1234".to_owned();
            trials.push((Finding::Literal(place), changed));
        }
    }
    let kept = (0..slots.len()).filter(|&place| !is_omissible(slots, place));
    let operands: Vec<_> = kept.map(|place| words.operands[place].clone()).collect();
    if operands.len() < slots.len() {
        trials.push((
            Finding::Short,
            Words {
                operands,
                ..words.clone()
            },
        ));
    }
    trials
}
