//! Random types, signatures and needs, from a seeded generator.

use amdgpu_abi::{AddressSpace, Needs, Param, Signature, Type};
use fastrand::Rng;

const WITHIN_LIMITS: &str = "random types are small";

/// Up to 12 parameters for a kernel, some `byref` and none `inreg`.
pub fn kernel(rng: &mut Rng) -> Signature {
    let params = (0..rng.usize(..=12)).map(|_| match rng.u32(..10) {
        0 => sometimes_aligned(Param::by_ref(ty(rng)), rng),
        1 | 2 => sometimes_aligned(Param::new(Type::pointer(address_space(rng))), rng),
        _ => Param::new(ty(rng)),
    });
    Signature::new(params).expect(WITHIN_LIMITS)
}

/// Up to 12 parameters for a function: none, some or all of its values are `inreg`.
pub fn function(rng: &mut Rng) -> Signature {
    let inreg_in_ten = [0, 3, 3, 10][rng.usize(..4)];
    let params = (0..rng.usize(..=12)).map(|_| match rng.u32(..20) {
        0 => sometimes_aligned(Param::by_val(ty(rng)), rng),
        1 => sometimes_aligned(Param::by_ref(ty(rng)), rng),
        _ if rng.u32(..10) < inreg_in_ten => Param::new(ty(rng)).with_inreg(),
        _ => Param::new(ty(rng)),
    });
    Signature::new(params).expect(WITHIN_LIMITS)
}

/// Needs that are all, none, few, about half or most.
pub fn needs(rng: &mut Rng) -> Needs {
    Needs::from_bits_truncate(match rng.u32(..10) {
        0 => u32::MAX,
        1 => 0,
        2 | 3 => rng.u32(..) & rng.u32(..),
        4 | 5 => rng.u32(..) | rng.u32(..),
        _ => rng.u32(..),
    })
}

/// A scalar, a vector or an aggregate, which may be empty.
pub fn ty(rng: &mut Rng) -> Type {
    nested(rng, 2)
}

fn nested(rng: &mut Rng, depth: u32) -> Type {
    let fields = |rng: &mut Rng| {
        (0..rng.usize(..=4))
            .map(|_| nested(rng, depth - 1))
            .collect::<Vec<_>>()
    };
    let built = match rng.u32(..if depth == 0 { 15 } else { 20 }) {
        0..11 => Ok(scalar(rng)),
        11..15 => Type::vector(vector_len(rng), scalar(rng)),
        15 | 16 => Type::structure(fields(rng)),
        17 => Type::packed_structure(fields(rng)),
        _ => Type::array(rng.u32(..=4), nested(rng, depth - 1)),
    };
    built.expect(WITHIN_LIMITS)
}

fn vector_len(rng: &mut Rng) -> u32 {
    if rng.u32(..4) == 0 {
        rng.u32(1..=17)
    } else {
        rng.u32(2..=4)
    }
}

fn scalar(rng: &mut Rng) -> Type {
    match rng.u32(..20) {
        0 => Type::I1,
        1 | 2 => Type::I8,
        3 | 4 => Type::I16,
        5..8 => Type::I32,
        8 | 9 => Type::I64,
        10 => Type::HALF,
        11 => Type::BFLOAT,
        12 | 13 => Type::FLOAT,
        14 => Type::DOUBLE,
        15 => Type::int([2, 4, 7, 12, 24, 33, 48, 65, 96, 128, 256][rng.usize(..11)])
            .expect(WITHIN_LIMITS),
        _ => Type::pointer(address_space(rng)),
    }
}

/// Not a buffer pointer, which LLVM rewrites into other types before it lays them out.
fn address_space(rng: &mut Rng) -> AddressSpace {
    if rng.bool() {
        AddressSpace::Global
    } else {
        AddressSpace::ALL[rng.usize(..7)]
    }
}

fn sometimes_aligned(param: Param, rng: &mut Rng) -> Param {
    if rng.bool() {
        param
            .with_align_bytes(1 << rng.u32(..8))
            .expect("it is a pointer")
    } else {
        param
    }
}
