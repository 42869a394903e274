//! The rules about what an object declares: each one's name, severity and explanation.

use amdgpu_targets::Severity;
use strum::VariantArray;

/// The rules that rest on one part of the format.
struct Group {
    title: &'static str,
    evidence: &'static str,
}

struct Row {
    group: Group,
    severity: Severity,
    summary: &'static str,
    faulty: &'static str,
    mended: &'static str,
}

macro_rules! rules {
    ($($title:literal, $evidence:literal {
        $($rule:ident: $severity:ident, $summary:literal, $faulty:literal => $mended:literal;)+
    })+) => {
        /// A rule about a code object's headers, descriptors or metadata. Prints and parses as its name.
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash,
            strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray,
        )]
        #[strum(serialize_all = "kebab-case")]
        #[non_exhaustive]
        pub enum ObjectRule {
            $($(#[doc = concat!("Found when ", $summary, ".")] $rule,)+)+
        }

        const ROWS: &[Row] = &[$($(Row {
            group: Group { title: $title, evidence: $evidence },
            severity: Severity::$severity,
            summary: $summary,
            faulty: $faulty,
            mended: $mended,
        },)+)+];
    };
}

impl ObjectRule {
    /// Every rule, with those of one [`group`](Self::group) together.
    pub fn iter() -> impl ExactSizeIterator<Item = Self> + Clone {
        Self::VARIANTS.iter().copied()
    }

    /// The name, in kebab case: `lds-size`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// How much a finding of this rule matters.
    pub const fn severity(self) -> Severity {
        ROWS[self as usize].severity
    }

    /// What it is about, as a heading.
    pub const fn group(self) -> &'static str {
        ROWS[self as usize].group.title
    }

    /// When it is found, as a clause of Markdown.
    pub const fn summary(self) -> &'static str {
        ROWS[self as usize].summary
    }

    /// What it rests on.
    pub const fn evidence(self) -> &'static str {
        ROWS[self as usize].group.evidence
    }

    /// The values of an object that breaks it, and of one that does not.
    pub const fn example(self) -> [&'static str; 2] {
        [ROWS[self as usize].faulty, ROWS[self as usize].mended]
    }

    /// Findings are named as their rules are, and a test holds them to that.
    pub(super) fn named(name: &str) -> Self {
        name.parse().unwrap_or(Self::UndefinedValue)
    }
}

rules! {
    "The two halves", "The hardware acts on the descriptor and the runtime on the metadata, as LLVM's AMDGPU user guide describes them. The compiler writes both from one set of figures" {
        MissingDescriptor: Error, "the metadata names a descriptor that the object does not define",
            ".symbol: k.kd, with no .amdhsa_kernel k" => "an .amdhsa_kernel k block";
        MissingMetadata: Warning, "no note describes a descriptor",
            ".amdhsa_kernel k alone" => "an .amdgpu_metadata block with .symbol: k.kd";
        MissingKey: Warning, "the metadata lacks a required key",
            "no .kernarg_segment_align" => ".kernarg_segment_align: 8";
        LdsSize: Error, "the descriptor and the metadata state different LDS sizes",
            ".amdhsa_group_segment_fixed_size 1024, with .group_segment_fixed_size: 2048" => "2048 in both";
        ScratchSize: Error, "the descriptor and the metadata state different scratch sizes",
            ".amdhsa_private_segment_fixed_size 16, with .private_segment_fixed_size: 32" => "32 in both";
        KernargSize: Error, "the descriptor and the metadata state different kernarg sizes",
            ".amdhsa_kernarg_size 16, with .kernarg_segment_size: 8" => "8 in both";
        KernargSizeUnstated: Note, "the descriptor leaves the kernarg size at 0",
            ".kernarg_segment_size: 8 alone" => ".amdhsa_kernarg_size 8 too";
        WaveSize: Error, "the descriptor and the metadata state different wave sizes, or the processor lacks the descriptor's",
            ".amdhsa_wavefront_size32 0, with .wavefront_size: 32" => ".wavefront_size: 64";
        WorkgroupMode: Warning, "one of the descriptor and the metadata says CU mode, and the other WGP mode",
            ".amdhsa_workgroup_processor_mode 0, with .workgroup_processor_mode: 1" => "0 in both";
        DynamicStack: Warning, "only one of the descriptor and the metadata says that the stack is dynamic",
            ".uses_dynamic_stack: true alone" => ".amdhsa_uses_dynamic_stack 1 too";
    }
    "Registers", "A wave is given the registers that the descriptor's `compute_pgm_rsrc` fields ask for, within the limits that LLVM's AMDGPU user guide gives for each processor" {
        VgprBlocks: Error, "the descriptor asks for fewer vector registers than the metadata uses",
            ".amdhsa_next_free_vgpr 16, with .vgpr_count: 17" => ".amdhsa_next_free_vgpr 17";
        SgprBlocks: Error, "the descriptor asks for fewer SGPRs than the metadata uses",
            ".amdhsa_next_free_sgpr 8, with .sgpr_count: 40" => ".amdhsa_next_free_sgpr 34";
        SpareRegisters: Note, "the descriptor asks for more blocks than are needed",
            ".amdhsa_next_free_vgpr 16, with .vgpr_count: 8" => ".amdhsa_next_free_vgpr 8";
        AccumOffset: Error, "`accum_offset` is past the allocation, or leaves too little room for the VGPRs or AGPRs",
            ".amdhsa_accum_offset 12 of 16 registers, with .agpr_count: 8" => ".amdhsa_accum_offset 8";
        UnsupportedAgprs: Error, "the metadata counts AGPRs on a processor that has none",
            ".agpr_count: 4 on gfx1100" => "no .agpr_count";
        VgprLimit: Error, "more VGPRs are asked for than a wave can have",
            "264 VGPRs on gfx1100" => "256";
        SgprLimit: Error, "more SGPRs are asked for than a wave can have",
            "128 SGPRs on gfx90a" => "112";
        FixedSgprCount: Error, "a processor with the SGPR-init bug is asked for other than 96",
            "16 SGPRs on gfx802" => "96";
        SharedVgprs: Error, "shared VGPRs are asked for in wave32",
            ".amdhsa_shared_vgpr_count 1 in wave32" => ".amdhsa_wavefront_size32 0";
        DynamicVgprs: Error, "dynamic VGPRs are asked for in wave64",
            "dynamic VGPRs in wave64 on gfx1200" => ".amdhsa_wavefront_size32 1";
        UserSgprCount: Error, "fewer user SGPRs are declared than are enabled",
            ".amdhsa_user_sgpr_count 1, with the kernarg pointer" => ".amdhsa_user_sgpr_count 2";
        UserSgprLimit: Error, "more user SGPRs are declared than the processor loads",
            ".amdhsa_user_sgpr_count 17 on gfx90a" => ".amdhsa_user_sgpr_count 16";
        UserSgprPadding: Error, "fewer than 16 SGPRs are set at entry on a processor that needs them in wave32",
            "2 user SGPRs and the workgroup's ID on gfx1100" => ".amdhsa_user_sgpr_count 15";
        EntrySgprs: Note, "`.sgpr_count` is less than the SGPRs that are set at entry",
            ".sgpr_count: 3, with 4 user SGPRs" => ".sgpr_count: 4";
    }
    "Memory and workgroups", "A workgroup starts only if one compute unit has room for all its waves and its LDS. The limits are those that LLVM enforces for each processor" {
        LdsLimit: Error, "more LDS is asked for than a workgroup can have",
            ".amdhsa_group_segment_fixed_size 65540 on gfx90a" => "65536";
        ScratchLimit: Error, "more scratch is asked for than a work-item can have",
            ".amdhsa_private_segment_fixed_size 131072 on gfx90a" => "131056";
        ScratchDisabled: Error, "there is scratch or a dynamic stack, but the private segment is not enabled",
            ".amdhsa_private_segment_fixed_size 16 alone on gfx942" => ".amdhsa_enable_private_segment 1 too";
        WorkgroupSize: Error, "the largest workgroup is 0 or over the processor's limit",
            ".max_flat_workgroup_size: 2048" => ".max_flat_workgroup_size: 1024";
        RequiredWorkgroupSize: Error, "the required workgroup is empty or over the kernel's largest",
            ".reqd_workgroup_size: [512, 1, 1], with .max_flat_workgroup_size: 256" => ".max_flat_workgroup_size: 512";
        WorkgroupFit: Warning, "the registers leave no room for a workgroup of the largest size",
            "256 VGPRs on gfx90a, with .max_flat_workgroup_size: 1024" => ".max_flat_workgroup_size: 512";
    }
    "Arguments", "A runtime fills the kernarg segment from the metadata's `.args`. LLVM's AMDGPU user guide lists their kinds, and the compiler keeps the hidden ones at fixed places" {
        ArgOverlap: Error, "two arguments share bytes",
            "8 bytes at .offset: 0, and the next at .offset: 4" => "the next at .offset: 8";
        ArgRange: Error, "an argument ends past the kernarg segment",
            "4 bytes at .offset: 8, with .kernarg_segment_size: 8" => ".kernarg_segment_size: 16";
        ArgKind: Warning, "an argument is of an unknown kind",
            ".value_kind: by_magic" => ".value_kind: by_value";
        PointerSize: Error, "a pointer has a size that none of its kind and address space can have",
            "a global_buffer of .size: 4" => ".size: 8";
        PointerAlignment: Warning, "a pointer's offset is no multiple of its size",
            "a global_buffer at .offset: 4" => ".offset: 8";
        ValueAlignment: Note, "the offset of a value of 2, 4 or 8 bytes is no multiple of its size",
            "a by_value of .size: 4 at .offset: 2" => ".offset: 4";
        HiddenArgOffset: Error, "a hidden argument is not at its fixed place after the explicit ones",
            "8 bytes of arguments, and hidden_block_count_y at .offset: 8" => ".offset: 12";
        HiddenArgSize: Error, "a hidden argument has the wrong size",
            "hidden_group_size_x of .size: 4" => ".size: 2";
        HiddenArgVersion: Error, "the code object version has no such hidden argument",
            "hidden_block_count_x in version 4" => ".amdhsa_code_object_version 5";
        PreloadRange: Error, "the preload reads past the kernarg segment",
            ".amdhsa_user_sgpr_kernarg_preload_length 3, with 8 bytes of arguments" => "a length of 2";
        KernargAlignment: Error, "the kernarg segment's alignment is not a power of 2",
            ".kernarg_segment_align: 6" => ".kernarg_segment_align: 8";
        KernargPadding: Note, "the kernarg segment's size is no multiple of its alignment",
            ".kernarg_segment_size: 8, with .kernarg_segment_align: 16" => ".kernarg_segment_align: 8";
        KernargTail: Note, "the kernarg segment goes on after its last argument",
            "8 bytes of arguments, with .kernarg_segment_size: 16" => ".kernarg_segment_size: 8";
    }
    "The descriptor's bytes", "LLVM's AMDGPU user guide gives each field of the descriptor, the processors that have it, and the bits that must be 0" {
        ReservedBits: Error, "bits that belong to no field are set",
            "bit 7 of the dword at byte 56 is 1" => "it is 0";
        UnsupportedField: Error, "a field of other processors is set, such as a preload on gfx1100",
            "a preload length of 1 on gfx1100" => "0";
        ReservedSgprField: Note, "SGPR blocks are counted on gfx10 or later",
            "an SGPR block count of 1 on gfx1100" => "0";
        DispatchField: Error, "a field that is filled in at dispatch is set",
            "a priority of 1" => "0";
        UndefinedValue: Error, "a field holds a value that means nothing",
            ".amdhsa_system_vgpr_workitem_id 3" => ".amdhsa_system_vgpr_workitem_id 2";
        DescriptorAlignment: Error, "the descriptor is not at a multiple of 64 bytes",
            ".amdhsa_kernel k after 8 bytes of data" => ".p2align 6 before it";
        EntryAlignment: Error, "the code is not at a multiple of 256 bytes, or before linking cannot be",
            "k: directly after another kernel" => ".p2align 8 before it";
    }
    "Loading", "ROCm's loader copies the segments that the program headers list, fills in the relocations, finds kernels among the symbols that are not local, and trusts each descriptor's entry offset" {
        DescriptorNotExported: Error, "the descriptor's symbol is local or hidden, so no runtime finds the kernel",
            ".amdhsa_kernel k, with k local" => ".globl k before it";
        EntryOutsideCode: Error, "the descriptor puts the code where the object loads nothing",
            "an entry offset that leads past the last segment" => "the distance from k.kd to k";
        CodeNotExecutable: Error, "the code is in a segment, or before linking in a section, that is not executable",
            "k: in .rodata" => ".text before it";
        MetadataTarget: Error, "`amdhsa.target` names another processor than the ELF header does",
            "amdhsa.target: amdgcn-amd-amdhsa--gfx90a, in an object for gfx942" => "amdhsa.target: amdgcn-amd-amdhsa--gfx942";
        NoProgramHeaders: Error, "a linked object has no segment to load",
            "an ELF type of ET_DYN, and no program header" => "the output of ld.lld -shared";
        GenericVersion: Error, "the ELF header gives a generic processor the version 0",
            "e_flags of 0x54, for gfx11-generic" => "e_flags of 0x01000054";
        UndefinedSymbol: Error, "a relocation of a linked object needs a symbol that the object does not define",
            "table@gotpcrel32@lo+4, with no table" => "a label table: in the same object";
        CodeNotRead: Note, "the kernel's instructions cannot be found, or those of its processor are not modelled",
            "a kernel for a processor that only LLVM 23 has" => "one for a processor whose instructions are modelled";
    }
}

#[cfg(test)]
mod tests {
    use amdgpu_abi::Violation;
    use strum::VariantNames;

    use super::*;
    use crate::{Finding, ObjectFinding};

    #[test]
    fn each_finding_has_a_rule_of_its_name() {
        let names = [
            Finding::VARIANTS,
            Violation::VARIANTS,
            ObjectFinding::VARIANTS,
        ]
        .concat();
        // A descriptor's findings go by the name of the violation.
        for name in names.into_iter().filter(|&it| it != "descriptor") {
            assert_eq!(ObjectRule::named(name).name(), name);
        }
    }
}
