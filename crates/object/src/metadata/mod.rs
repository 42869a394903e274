//! What a code object's metadata note says of each kernel.
//!
//! The runtime reads the note and the hardware reads the descriptor. They state many of the same
//! facts, and nothing but the compiler keeps them equal.

mod msgpack;
mod parse;

use amdgpu_abi::KernelArg;
use amdgpu_targets::WorkgroupMode;

use crate::elf::DESCRIPTOR_SUFFIX;
pub(crate) use parse::read_note;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct ArgLabel<'a> {
    name: Option<&'a str>,
    type_name: Option<&'a str>,
}

macro_rules! metadata {
    (getters { $($(#[$doc:meta])+ $field:ident: $type:ty = $key:literal,)+ }) => {
        /// One kernel's entry in a metadata note, as it is written.
        ///
        /// Notes in assembly files leave out much, so a value is `None` where its key is absent.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Metadata<'a> {
            name: Option<&'a str>,
            symbol: Option<&'a str>,
            args: Vec<KernelArg>,
            /// As far as the last argument that has one.
            labels: Vec<ArgLabel<'a>>,
            wgp_mode: Option<bool>,
            $($field: Option<$type>,)+
        }

        impl Metadata<'_> {
            fn empty() -> Self {
                Self { name: None, symbol: None, args: Vec::new(), labels: Vec::new(), wgp_mode: None, $($field: None,)+ }
            }

            $(
                $(#[$doc])+
                #[doc = concat!("\n\nThe key is `.", $key, "`.")]
                pub fn $field(&self) -> Option<$type> {
                    self.$field
                }
            )+
        }
    };
}

metadata! {
    getters {
        /// The size of the kernarg segment, hidden arguments included.
        kernarg_bytes: u32 = "kernarg_segment_size",
        /// The alignment that the kernarg segment needs.
        kernarg_align_bytes: u32 = "kernarg_segment_align",
        /// A workgroup's LDS, before any that the dispatch adds.
        lds_bytes: u32 = "group_segment_fixed_size",
        /// A work-item's scratch, before any dynamic stack.
        scratch_bytes: u32 = "private_segment_fixed_size",
        /// The lanes of a wave.
        wave_lanes: u32 = "wavefront_size",
        /// The SGPRs in use, `vcc` and the like included.
        sgprs: u32 = "sgpr_count",
        /// The VGPRs in use. Compilers count AGPRs in, and assembly kernels often do not.
        vgprs: u32 = "vgpr_count",
        /// The AGPRs in use.
        agprs: u32 = "agpr_count",
        /// How many times an SGPR is spilled.
        sgpr_spills: u32 = "sgpr_spill_count",
        /// How many times a VGPR is spilled.
        vgpr_spills: u32 = "vgpr_spill_count",
        /// The most work-items that a workgroup may have.
        max_workgroup_size: u32 = "max_flat_workgroup_size",
        /// The only workgroup size that the kernel may be launched with.
        required_workgroup_size: [u32; 3] = "reqd_workgroup_size",
        /// Whether the stack can outgrow [`scratch_bytes`](Self::scratch_bytes).
        uses_dynamic_stack: bool = "uses_dynamic_stack",
    }
}

impl<'a> Metadata<'a> {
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

    pub(crate) fn name(&self) -> &'a str {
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
        let keys = [
            (".name", self.name.is_some()),
            (".symbol", self.symbol.is_some()),
            (".kernarg_segment_size", self.kernarg_bytes.is_some()),
            (".kernarg_segment_align", self.kernarg_align_bytes.is_some()),
            (".group_segment_fixed_size", self.lds_bytes.is_some()),
            (".private_segment_fixed_size", self.scratch_bytes.is_some()),
            (".wavefront_size", self.wave_lanes.is_some()),
            (".sgpr_count", self.sgprs.is_some()),
            (".vgpr_count", self.vgprs.is_some()),
            (
                ".max_flat_workgroup_size",
                self.max_workgroup_size.is_some(),
            ),
        ];
        keys.into_iter()
            .filter_map(|(key, is_present)| (!is_present).then_some(key))
    }
}
