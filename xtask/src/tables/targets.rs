//! The tables of targets.

use super::Area;

pub const AREA: Area = Area {
    name: "targets",
    extract: |_| Ok(()),
    generate: |_| Ok(()),
};
