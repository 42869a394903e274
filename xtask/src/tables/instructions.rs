//! The tables of instructions.

use super::Area;

pub const AREA: Area = Area {
    name: "instructions",
    extract: |_| Ok(()),
    generate: |_| Ok(()),
};
