use amdgpu_operands::Processor::*;
use amdgpu_operands::ValueType::*;
use amdgpu_operands::{LiteralWidth, Processor, Source, SourceError, Special, ValueType, reg};

#[test]
fn every_code_decodes_and_encodes_back_or_says_why_not() {
    for target in Processor::iter().map(Processor::target) {
        for (ty, code) in ValueType::iter().flat_map(|ty| (0..512).map(move |code| (ty, code))) {
            match Source::decode(code, ty, target) {
                Ok(Source::Reg(reg)) if !reg.is_aligned_on(target) => {
                    assert!(Source::Reg(reg).encode(ty, target).is_err());
                }
                Ok(source) => assert_eq!(
                    source.encode(ty, target),
                    Ok(code),
                    "{source} as {ty} on {target}"
                ),
                Err(error) => assert!(matches!(
                    error,
                    SourceError::Reserved { .. } | SourceError::Register(_)
                )),
            }
        }
    }
}

#[test]
fn codes_that_differ_between_processors() {
    for (code, processor, source) in [
        (124, Gfx1030, Some(Source::Reg(Special::M0.reg()))),
        (124, Gfx1100, Some(Source::Reg(Special::Null.reg()))),
        (233, Gfx900, None),
        (233, Gfx1010, Some(Source::Dpp8)),
        (248, Gfx700, None),
        (249, Gfx1030, Some(Source::Sdwa)),
        (249, Gfx1100, None),
        (250, Gfx700, None),
        (254, Gfx900, Some(Source::Reg(Special::LdsDirect.reg()))),
        (254, Gfx1200, None),
        (254, Gfx1250, Some(Source::Literal(LiteralWidth::Bits64))),
        (512, Gfx1250, None),
    ] {
        assert_eq!(
            Source::decode(code, F32, processor.target()).ok(),
            source,
            "{code} on {processor}"
        );
    }
}

#[test]
fn a_register_must_be_as_wide_as_the_type() {
    let error = Source::Reg(reg!(v[2]))
        .encode(F64, Gfx900.target())
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "v2 cannot be the 64-bit source that type f64 needs"
    );
    assert!(
        Source::Reg(reg!(s[2:3]))
            .encode(I32, Gfx900.target())
            .is_err()
    );
    assert!(Source::decode(3, U64, Gfx900.target()).is_err());
}

#[test]
fn a_half_is_no_32_bit_source() {
    let target = "gfx1100".parse().unwrap();
    let low = Source::Reg("v1.l".parse().unwrap());
    assert_eq!(low.encode(F16, target), Ok(257));
    assert!(low.encode(F32, target).is_err());
}
