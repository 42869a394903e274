//! How values are stored: as their text, or as maps and tuples of such text.

use core::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::{
    ArgKind, ArgumentInfo, Excerpt, HiddenArg, Input, KernelArg, KernelDescriptor, Location, Needs,
};

amdgpu_targets::serde_as_text!(Input, Location, Needs);
#[cfg(feature = "alloc")]
amdgpu_targets::serde_as_text!(crate::Type, crate::Signature);

/// A map from each input's name to its location.
impl Serialize for ArgumentInfo {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.iter().count()))?;
        self.iter()
            .try_for_each(|(input, location)| map.serialize_entry(&input, &location))?;
        map.end()
    }
}

impl<'de> Deserialize<'de> for ArgumentInfo {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Slots)
    }
}

struct Slots;

impl<'de> Visitor<'de> for Slots {
    type Value = ArgumentInfo;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map from inputs to locations")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<ArgumentInfo, A::Error> {
        let mut info = ArgumentInfo::EMPTY;
        while let Some((input, location)) = map.next_entry()? {
            if info.get(input).is_some() {
                return Err(de::Error::duplicate_field(input.name()));
            }
            info.set(input, location).map_err(de::Error::custom)?;
        }
        Ok(info)
    }
}

/// Its name in a metadata note.
impl Serialize for ArgKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for ArgKind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(KindName)
    }
}

struct KindName;

impl Visitor<'_> for KindName {
    type Value = ArgKind;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a kind of argument")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<ArgKind, E> {
        Ok(ArgKind::from_name(name))
    }
}

/// Its name in a metadata note.
impl Serialize for HiddenArg {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for HiddenArg {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match ArgKind::deserialize(deserializer)? {
            ArgKind::Hidden(hidden) => Ok(hidden),
            other => Err(de::Error::custom(format_args!(
                "`{}` is not a hidden argument",
                Excerpt::new(other.name())
            ))),
        }
    }
}

/// The tuple of its kind, offset and size.
impl Serialize for KernelArg {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.kind(), self.offset_bytes(), self.size_bytes()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for KernelArg {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (kind, offset_bytes, size_bytes) = Deserialize::deserialize(deserializer)?;
        Ok(Self::new(kind, offset_bytes, size_bytes))
    }
}

/// Its 16 dwords.
impl Serialize for KernelDescriptor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bytes = self.to_bytes();
        let (dwords, _) = bytes.as_chunks();
        core::array::from_fn::<_, 16, _>(|index| u32::from_le_bytes(dwords[index]))
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for KernelDescriptor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let dwords = <[u32; 16]>::deserialize(deserializer)?.map(u32::to_le_bytes);
        Self::try_from(dwords.as_flattened()).map_err(de::Error::custom)
    }
}
