use amdgpu_operands::Processor::*;
use amdgpu_operands::{EncodedOffset, OffsetKind, Target, strategies};
use amdgpu_targets::strategies::target;
use amdgpu_tests::{recorded, seeded};
use proptest::prelude::*;

#[test]
fn ranges_and_encodings_are_llvms() {
    for row in recorded("offsets.tsv") {
        let target: Target = row[0].parse().unwrap();
        let kind = OffsetKind::iter()
            .find(|kind| kind.to_string() == row[1])
            .unwrap();
        for case in row[2].split(' ') {
            let offset = case.split('=').next().unwrap().parse().unwrap();
            let answer = match kind.encode(offset, target) {
                Ok(EncodedOffset::Field(field)) => format!("{offset}={field:x}"),
                Ok(EncodedOffset::Literal(literal)) => format!("{offset}=literal:{literal:x}"),
                Err(_) => offset.to_string(),
            };
            assert_eq!(answer, case, "{kind} on {target}");
        }
    }
}

#[test]
fn an_error_names_the_range_and_the_nearest_offset() {
    let error = OffsetKind::Buffer
        .encode(4096, Gfx1100.target())
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "offset 4096 is out of range: buffer offsets on gfx1100 go from 0 to 4095 bytes"
    );
    assert_eq!(error.nearest(), Some(4095));
    let error = OffsetKind::Global.encode(0, Gfx803.target()).unwrap_err();
    assert_eq!(error.to_string(), "gfx803 has no global instructions");
}

#[test]
fn widths_signs_and_units() {
    let widths = [Gfx900, Gfx1010, Gfx1100, Gfx1200]
        .map(|processor| OffsetKind::Global.bit_width(processor.target()));
    assert_eq!(widths, [13, 12, 13, 24].map(Some));
    assert!(
        !OffsetKind::Flat.is_signed(Gfx1100.target())
            && OffsetKind::Flat.is_signed(Gfx1200.target())
    );
    assert_eq!(
        [Gfx700, Gfx803].map(|processor| OffsetKind::Smem.unit_bytes(processor.target())),
        [Some(4), Some(1)]
    );
}

proptest! {
    #![proptest_config(seeded(4096))]

    #[test]
    fn encoding_then_decoding_gives_the_offset(
        kind in strategies::offset_kind(), target in target(), bits: i64, shift in 24..64_u32,
    ) {
        let offset = bits >> shift;
        let decoded = kind.encode(offset, target).ok().and_then(|encoded| kind.decode(encoded, target));
        let is_legal = kind.range(target).is_some_and(|range| range.contains(&offset));
        prop_assert_eq!(decoded, is_legal.then_some(offset));
    }

    #[test]
    fn any_field_decodes_to_an_offset_that_has_it(
        kind in strategies::offset_kind(), target in target(), bits: u32, shift in 0..32_u32,
    ) {
        let field = EncodedOffset::Field(bits >> shift);
        if let Some(offset) = kind.decode(field, target) {
            prop_assert_eq!(kind.encode(offset, target), Ok(field));
        }
    }
}
