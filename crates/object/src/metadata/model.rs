//! One kernel's entry in a note, with the keys that a runtime acts on as typed values.

use std::fmt;

use amdgpu_abi::{ArgKind, KernelArg, KernelDescriptor, KernelLayout};
use amdgpu_targets::{CodeObjectVersion, Generation, WorkgroupMode};

use super::keys::{self, arg, kernel as key, named};
use super::value::MetadataValue;
use crate::elf::DESCRIPTOR_SUFFIX;
use crate::error::ObjectError;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ArgLabel<'a> {
    pub name: Option<&'a str>,
    pub type_name: Option<&'a str>,
    pub pointee_align_bytes: Option<u32>,
}

/// The MessagePack that an entry was read from, which holds the keys that have no field.
///
/// It plays no part in equality, so a weak kernel that two compilers described is still one kernel.
#[derive(Clone, Copy, Default, Eq)]
pub(super) struct Source<'a>(pub &'a [u8]);

impl PartialEq for Source<'_> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.0.len())
    }
}

macro_rules! metadata {
    ($($(#[$doc:meta])+ $field:ident, $with:ident: $type:ty = $key:ident,)+) => {
        /// One kernel's entry in a metadata note, as it is written.
        ///
        /// Notes in assembly files leave out much, so a value is `None` where its key is absent.
        /// Keys that have no method here are kept too: see [`to_value`](Self::to_value).
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Metadata<'a> {
            pub(super) name: Option<&'a str>,
            pub(super) symbol: Option<&'a str>,
            pub(super) args: Vec<KernelArg>,
            /// As far as the last argument that has one.
            pub(super) labels: Vec<ArgLabel<'a>>,
            pub(super) wgp_mode: Option<bool>,
            pub(super) source: Source<'a>,
            $(pub(super) $field: Option<$type>,)+
        }

        impl Metadata<'_> {
            pub(crate) fn empty() -> Self {
                Self {
                    name: None, symbol: None, args: Vec::new(), labels: Vec::new(), wgp_mode: None,
                    source: Source::default(), $($field: None,)+
                }
            }

            /// Each of these keys, with its value if it has one.
            fn figures(&self) -> impl Iterator<Item = (&'static str, Option<MetadataValue<'static>>)> + use<> {
                [$((named!(key::$key), self.$field.map(Figure::to_value)),)+].into_iter()
            }

            $(
                $(#[$doc])+
                #[doc = concat!("\n\nThe key is `.", stringify!($key), "`, in lower case.")]
                pub fn $field(&self) -> Option<$type> {
                    self.$field
                }

                #[doc = concat!("Sets [`", stringify!($field), "`](Self::", stringify!($field), ").")]
                #[must_use]
                pub fn $with(mut self, value: $type) -> Self {
                    self.$field = Some(value);
                    self
                }
            )+
        }
    };
}

metadata! {
    /// The size of the kernarg segment, hidden arguments included.
    kernarg_bytes, with_kernarg_bytes: u32 = KERNARG_SEGMENT_SIZE,
    /// The alignment that the kernarg segment needs.
    kernarg_align_bytes, with_kernarg_align_bytes: u32 = KERNARG_SEGMENT_ALIGN,
    /// A workgroup's LDS, before any that the dispatch adds.
    lds_bytes, with_lds_bytes: u32 = GROUP_SEGMENT_FIXED_SIZE,
    /// A work-item's scratch, before any dynamic stack.
    scratch_bytes, with_scratch_bytes: u32 = PRIVATE_SEGMENT_FIXED_SIZE,
    /// The lanes of a wave.
    wave_lanes, with_wave_lanes: u32 = WAVEFRONT_SIZE,
    /// The SGPRs in use, `vcc` and the like included.
    sgprs, with_sgprs: u32 = SGPR_COUNT,
    /// The VGPRs in use. Compilers count AGPRs in, and assembly kernels often do not.
    vgprs, with_vgprs: u32 = VGPR_COUNT,
    /// The AGPRs in use.
    agprs, with_agprs: u32 = AGPR_COUNT,
    /// How many times an SGPR is spilled.
    sgpr_spills, with_sgpr_spills: u32 = SGPR_SPILL_COUNT,
    /// How many times a VGPR is spilled.
    vgpr_spills, with_vgpr_spills: u32 = VGPR_SPILL_COUNT,
    /// The most work-items that a workgroup may have.
    max_workgroup_size, with_max_workgroup_size: u32 = MAX_FLAT_WORKGROUP_SIZE,
    /// The only workgroup size that the kernel may be launched with.
    required_workgroup_size, with_required_workgroup_size: [u32; 3] = REQD_WORKGROUP_SIZE,
    /// Whether the stack can outgrow [`scratch_bytes`](Self::scratch_bytes).
    uses_dynamic_stack, with_uses_dynamic_stack: bool = USES_DYNAMIC_STACK,
    /// Whether each size of the grid must be a multiple of the workgroup's.
    uniform_workgroups, with_uniform_workgroups: bool = UNIFORM_WORK_GROUP_SIZE,
}

/// It suits the widest access to LDS.
const LDS_POINTER_ALIGN_BYTES: u32 = 16;

impl<'a> Metadata<'a> {
    /// The entry of a kernel with this layout and descriptor.
    ///
    /// The register counts are the descriptor's whole blocks and the workgroup is the processor's
    /// largest, until they are set. LDS that the dispatch allocates is aligned to 16 bytes.
    pub fn new(name: &'a str, layout: &KernelLayout, descriptor: &KernelDescriptor) -> Self {
        let (target, has_modes) = (
            layout.entry().target(),
            layout.version() >= CodeObjectVersion::V5,
        );
        let is_lds_pointer = |arg: &KernelArg| arg.kind() == ArgKind::DynamicSharedPointer;
        let labelled = layout
            .args()
            .iter()
            .rposition(is_lds_pointer)
            .map_or(0, |last| last + 1);
        let labels = layout.args()[..labelled].iter().map(|arg| ArgLabel {
            pointee_align_bytes: is_lds_pointer(arg).then_some(LDS_POINTER_ALIGN_BYTES),
            ..ArgLabel::default()
        });
        let has_wgp = has_modes && target.generation().is_at_least(Generation::Gfx10);
        Self {
            name: Some(name),
            args: layout.args().to_vec(),
            labels: labels.collect(),
            wgp_mode: has_wgp.then(|| target.workgroup_mode() == WorkgroupMode::Wgp),
            kernarg_bytes: Some(layout.kernarg_bytes()),
            kernarg_align_bytes: Some(layout.kernarg_align_bytes()),
            lds_bytes: Some(descriptor.lds_bytes()),
            scratch_bytes: Some(descriptor.scratch_bytes()),
            wave_lanes: Some(target.wave_size().lanes()),
            sgprs: Some(
                descriptor
                    .sgprs(target)
                    .unwrap_or(layout.entry().sgpr_count()),
            ),
            vgprs: Some(descriptor.vgprs(target)),
            max_workgroup_size: Some(target.max_workgroup_size()),
            uses_dynamic_stack: has_modes.then(|| descriptor.uses_dynamic_stack()),
            ..Self::empty()
        }
    }

    /// The arguments, hidden ones included, in the order of the note.
    pub fn args(&self) -> &[KernelArg] {
        &self.args
    }

    /// The name in the source of the argument at `index`.
    pub fn arg_name(&self, index: usize) -> Option<&'a str> {
        self.labels.get(index)?.name
    }

    /// The type in the source of the argument at `index`.
    pub fn arg_type_name(&self, index: usize) -> Option<&'a str> {
        self.labels.get(index)?.type_name
    }

    /// The alignment of the LDS that the argument at `index` points to, if the dispatch allocates it.
    #[doc(alias = "pointee_align")]
    pub fn arg_pointee_align_bytes(&self, index: usize) -> Option<u32> {
        self.labels.get(index)?.pointee_align_bytes
    }

    /// CU or WGP mode.
    ///
    /// The key is `.workgroup_processor_mode`.
    #[doc(alias = "workgroup_processor_mode")]
    pub fn workgroup_mode(&self) -> Option<WorkgroupMode> {
        self.wgp_mode.map(|wgp| {
            if wgp {
                WorkgroupMode::Wgp
            } else {
                WorkgroupMode::Cu
            }
        })
    }

    pub(crate) fn with_workgroup_mode(mut self, mode: WorkgroupMode) -> Self {
        self.wgp_mode = Some(mode == WorkgroupMode::Wgp);
        self
    }

    pub(crate) fn with_name(mut self, name: &'a str) -> Self {
        self.name = Some(name);
        self
    }

    /// The kernel's `.name`, or else its `.symbol` without the `.kd`.
    pub fn name(&self) -> &'a str {
        self.name.unwrap_or_else(|| self.symbol_stem())
    }

    /// The descriptor's symbol, without its `.kd`.
    pub(crate) fn symbol_stem(&self) -> &'a str {
        match self.symbol {
            Some(symbol) => symbol.strip_suffix(DESCRIPTOR_SUFFIX).unwrap_or(symbol),
            None => self.name.unwrap_or_default(),
        }
    }

    /// The keys that every kernel must have, and this one lacks.
    pub(crate) fn missing_keys(&self) -> impl Iterator<Item = &'static str> + use<> {
        let names = [
            (named!(key::NAME), self.name.is_some()),
            (named!(key::SYMBOL), self.symbol.is_some()),
        ];
        let figures = self.figures().map(|(key, value)| (key, value.is_some()));
        (names.into_iter().chain(figures))
            .filter(|&(key, is_present)| {
                !is_present && keys::is_required(key::KEYS, key.as_bytes())
            })
            .map(|(key, _)| key)
    }

    /// The whole entry as a map: every key that it was read with, and the values set since.
    ///
    /// # Errors
    ///
    /// It was read with a string that is not UTF-8.
    pub fn to_value(&self) -> Result<MetadataValue<'a>, ObjectError> {
        let mut entry = match self.source.0 {
            [] => self.new_entry(),
            source => MetadataValue::parse(source)?,
        };
        for (key, value) in self.figures() {
            let Some(value) = value else { continue };
            // A flag keeps the spelling that it was read with. LLVM wants one of them as a number.
            let was_number = || entry.get(key).map(|old| old.as_u64().is_some());
            let value = match value {
                MetadataValue::Bool(flag)
                    if was_number().unwrap_or(key.as_bytes() == key::UNIFORM_WORK_GROUP_SIZE) =>
                {
                    MetadataValue::Unsigned(flag.into())
                }
                value => value,
            };
            entry.set(key, value);
        }
        Ok(entry)
    }

    /// What [`figures`](Self::figures) leaves out, for an entry that was not read.
    fn new_entry(&self) -> MetadataValue<'a> {
        let args = self.args.iter().enumerate().map(|(index, it)| {
            let space = match it.kind() {
                ArgKind::GlobalBuffer => Some("global"),
                ArgKind::DynamicSharedPointer => Some("local"),
                _ => None,
            };
            let align = self.arg_pointee_align_bytes(index);
            MetadataValue::map([
                (named!(arg::ADDRESS_SPACE), space.map(MetadataValue::text)),
                (named!(arg::OFFSET), Some(it.offset_bytes().to_value())),
                (named!(arg::POINTEE_ALIGN), align.map(Figure::to_value)),
                (named!(arg::SIZE), Some(it.size_bytes().to_value())),
                (
                    named!(arg::VALUE_KIND),
                    Some(MetadataValue::text(it.kind().name().to_owned())),
                ),
            ])
        });
        let symbol = [self.name(), DESCRIPTOR_SUFFIX].concat();
        let mut entry = MetadataValue::Map(Vec::with_capacity(key::KEYS.len()));
        entry.set(named!(key::ARGS), MetadataValue::Array(args.collect()));
        entry.set(named!(key::NAME), MetadataValue::text(self.name()));
        entry.set(named!(key::SYMBOL), MetadataValue::text(symbol));
        if let Some(wgp) = self.wgp_mode {
            let mode = MetadataValue::Unsigned(wgp.into());
            entry.set(named!(key::WORKGROUP_PROCESSOR_MODE), mode);
        }
        entry
    }
}

trait Figure {
    fn to_value(self) -> MetadataValue<'static>;
}

impl Figure for u32 {
    fn to_value(self) -> MetadataValue<'static> {
        MetadataValue::Unsigned(self.into())
    }
}

impl Figure for bool {
    fn to_value(self) -> MetadataValue<'static> {
        MetadataValue::Bool(self)
    }
}

impl Figure for [u32; 3] {
    fn to_value(self) -> MetadataValue<'static> {
        MetadataValue::Array(self.map(u32::to_value).into())
    }
}
