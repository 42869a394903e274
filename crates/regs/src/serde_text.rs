//! Values are stored in their text form, which outlasts any change to their layout in memory.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Reg, RegClass, RegSet};

amdgpu_targets::serde_as_text!(RegClass, RegSet);

/// As in assembly, or as in MIR where assembly would lose the width.
impl Serialize for Reg {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{self:?}"))
    }
}

impl<'de> Deserialize<'de> for Reg {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        amdgpu_targets::deserialize_text(deserializer)
    }
}
