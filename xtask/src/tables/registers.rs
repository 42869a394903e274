//! The tables of registers.

use super::Area;

pub const AREA: Area = Area {
    name: "registers",
    extract: |_| Ok(()),
    generate: |_| Ok(()),
};
