//! A whole metadata note.

use std::borrow::Cow;

use amdgpu_targets::{CodeObjectVersion, TargetId};

use super::keys::{named, root};
use super::model::Metadata;
use super::parse::read_note;
use super::value::MetadataValue;
use crate::error::ObjectError;
use crate::limits;

/// A metadata note: what a runtime needs to know of some kernels. It loses no key of any tool's.
///
/// ```
/// use amdgpu_object::{CodeObject, MetadataNote};
///
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/demo-gfx942.co");
/// let file = std::fs::read(path)?;
/// let object = CodeObject::parse(&file)?;
/// let note = &object.metadata_notes()?[0];
///
/// let kernels = note.kernels()?;
/// let saxpy = kernels[0].to_value()?;
/// assert_eq!(saxpy.get(".symbol").and_then(|it| it.as_str()), Some("saxpy.kd"));
/// assert_eq!(&MetadataNote::new(object.target_id(), object.version(), &kernels)?, note);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MetadataNote<'a>(Cow<'a, [u8]>);

impl MetadataNote<'static> {
    /// The note that describes `kernels` in a code object of this target and version.
    ///
    /// # Errors
    ///
    /// A kernel was read with a string that is not UTF-8.
    pub fn new(
        target_id: TargetId,
        version: CodeObjectVersion,
        kernels: &[Metadata<'_>],
    ) -> Result<Self, ObjectError> {
        let kernels = kernels.iter().map(Metadata::to_value);
        let minor = if version == CodeObjectVersion::V4 {
            1
        } else {
            2
        };
        let kernels = MetadataValue::Array(kernels.collect::<Result<_, _>>()?);
        let target = MetadataValue::text(format!("amdgcn-amd-amdhsa--{target_id}"));
        let version = MetadataValue::Array([1, minor].map(MetadataValue::Unsigned).into());
        let note = MetadataValue::map([
            (named!(root::KERNELS), Some(kernels)),
            (named!(root::TARGET), Some(target)),
            (named!(root::VERSION), Some(version)),
        ]);
        Ok(Self::from_value(&note))
    }

    /// The note that holds `value`. Nothing is checked.
    pub fn from_value(value: &MetadataValue<'_>) -> Self {
        Self(value.to_bytes().into())
    }
}

impl<'a> MetadataNote<'a> {
    /// The note that this MessagePack spells. Nothing is read until it is asked for.
    pub fn from_bytes(bytes: &'a [u8]) -> Self {
        Self(bytes.into())
    }

    /// The same note, with its own copy of the bytes.
    pub fn into_owned(self) -> MetadataNote<'static> {
        MetadataNote(self.0.into_owned().into())
    }

    /// Its MessagePack.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Each kernel's entry.
    ///
    /// # Errors
    ///
    /// The note is damaged, or passes one of the [`limits`].
    pub fn kernels(&self) -> Result<Vec<Metadata<'_>>, ObjectError> {
        let mut kernels = Vec::new();
        read_note(&self.0, &mut kernels, limits::KERNELS)?;
        Ok(kernels)
    }

    /// The whole note as a tree.
    ///
    /// # Errors
    ///
    /// The note is not MessagePack, is nested too deeply, or has a string that is not UTF-8.
    pub fn to_value(&self) -> Result<MetadataValue<'_>, ObjectError> {
        MetadataValue::parse(&self.0)
    }
}
