//! Hidden arguments: what the runtime writes after a kernel's own.
//!
//! They form a block that starts at the explicit size rounded up to 8, and each has a fixed place
//! in it. Code object v4 has seven slots of 8 bytes. Version 5 rearranged the block and grew it to
//! 256 bytes, most of them reserved.

use core::fmt;

use amdgpu_targets::CodeObjectVersion;

macro_rules! hidden_args {
    ($($(#[$attribute:meta])+ $arg:ident = $name:literal, $size:literal, $v4:expr, $v5:expr;)+) => {
        /// An argument that the runtime supplies. Prints as the metadata note's `.value_kind`.
        ///
        /// With the need `implicitarg-ptr`, a block of 56 bytes (v4) or 256 (v5, v6) follows at the
        /// explicit size rounded up to 8. Without it there are no hidden arguments, whatever else is
        /// needed. `HiddenArg::offset_bytes` gives these offsets within the block:
        ///
        /// | `hidden_`... | Size | v4 | v5, v6 | Present |
        /// |---|---|---|---|---|
        /// | `block_count_x`, `_y`, `_z` | 4 | | 0, 4, 8 | always |
        /// | `group_size_x`, `_y`, `_z` | 2 | | 12, 14, 16 | always |
        /// | `remainder_x`, `_y`, `_z` | 2 | | 18, 20, 22 | always |
        /// | `global_offset_x`, `_y`, `_z` | 8 | 0, 8, 16 | 40, 48, 56 | always |
        /// | `grid_dims` | 2 | | 64 | always |
        /// | `printf_buffer` | 8 | 24 | 72 | `with_printf`; in v4 it displaces the hostcall buffer |
        /// | `hostcall_buffer` | 8 | 24 | 80 | `hostcall-ptr` |
        /// | `multigrid_sync_arg` | 8 | 48 | 88 | `multigrid-sync-arg` |
        /// | `heap_v1` | 8 | | 96 | `heap-ptr` |
        /// | `default_queue` | 8 | 32 | 104 | `default-queue` |
        /// | `completion_action` | 8 | 40 | 112 | `completion-action` |
        /// | `dynamic_lds_size` | 4 | | 120 | `with_dynamic_lds`, or an argument that points to LDS |
        /// | `private_base`, `shared_base` | 4 | | 192, 196 | before gfx9 |
        /// | `queue_ptr` | 8 | | 200 | `queue-ptr` |
        ///
        /// Version 4 lists an unused slot as `hidden_none`. Generic processors need version 6.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[doc(alias = "ImplicitArg")]
        #[non_exhaustive]
        pub enum HiddenArg {
            $($(#[$attribute])+ $arg,)+
        }

        impl HiddenArg {
            /// Every hidden argument, in the order of code object v5.
            pub const ALL: &[Self] = &[$(Self::$arg),+];

            /// The argument that a metadata note calls `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$arg),)+
                    _ => None,
                }
            }

            /// Its name in a metadata note.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$arg => $name,)+
                }
            }

            /// Its size, which is also its alignment.
            #[inline]
            pub const fn size_bytes(self) -> u32 {
                match self {
                    $(Self::$arg => $size,)+
                }
            }

            /// Where it lies from the start of the hidden block, if `version` has it.
            ///
            /// In version 4 the printf and hostcall buffers share a slot.
            ///
            /// ```
            /// use amdgpu_abi::{CodeObjectVersion, HiddenArg};
            ///
            /// assert_eq!(HiddenArg::HostcallBuffer.offset_bytes(CodeObjectVersion::V4), Some(24));
            /// assert_eq!(HiddenArg::HostcallBuffer.offset_bytes(CodeObjectVersion::V5), Some(80));
            /// assert_eq!(HiddenArg::HeapV1.offset_bytes(CodeObjectVersion::V4), None);
            /// ```
            #[doc(alias = "getHostcallImplicitArgPosition")]
            #[doc(alias = "getDefaultQueueImplicitArgPosition")]
            #[doc(alias = "getCompletionActionImplicitArgPosition")]
            #[doc(alias = "getMultigridSyncArgImplicitArgPosition")]
            #[inline]
            pub const fn offset_bytes(self, version: CodeObjectVersion) -> Option<u32> {
                let is_v4 = matches!(version, CodeObjectVersion::V4);
                match self {
                    $(Self::$arg => if is_v4 { $v4 } else { $v5 },)+
                }
            }
        }
    };
}

// Name, size, offset in version 4, offset in later versions.
hidden_args! {
    /// Whole workgroups in the grid's X dimension.
    BlockCountX = "hidden_block_count_x", 4, None, Some(0);
    /// Whole workgroups in the grid's Y dimension.
    BlockCountY = "hidden_block_count_y", 4, None, Some(4);
    /// Whole workgroups in the grid's Z dimension.
    BlockCountZ = "hidden_block_count_z", 4, None, Some(8);
    /// Work-items in a workgroup's X dimension.
    GroupSizeX = "hidden_group_size_x", 2, None, Some(12);
    /// Work-items in a workgroup's Y dimension.
    GroupSizeY = "hidden_group_size_y", 2, None, Some(14);
    /// Work-items in a workgroup's Z dimension.
    GroupSizeZ = "hidden_group_size_z", 2, None, Some(16);
    /// Work-items in the X dimension of a last, partial workgroup, or 0.
    RemainderX = "hidden_remainder_x", 2, None, Some(18);
    /// Work-items in the Y dimension of a last, partial workgroup, or 0.
    RemainderY = "hidden_remainder_y", 2, None, Some(20);
    /// Work-items in the Z dimension of a last, partial workgroup, or 0.
    RemainderZ = "hidden_remainder_z", 2, None, Some(22);
    /// OpenCL's offset of the grid in X.
    GlobalOffsetX = "hidden_global_offset_x", 8, Some(0), Some(40);
    /// OpenCL's offset of the grid in Y.
    GlobalOffsetY = "hidden_global_offset_y", 8, Some(8), Some(48);
    /// OpenCL's offset of the grid in Z.
    GlobalOffsetZ = "hidden_global_offset_z", 8, Some(16), Some(56);
    /// How many dimensions the grid has.
    GridDims = "hidden_grid_dims", 2, None, Some(64);
    /// The address of the buffer that `printf` writes.
    PrintfBuffer = "hidden_printf_buffer", 8, Some(24), Some(72);
    /// The address of the buffer through which the kernel calls the host.
    HostcallBuffer = "hidden_hostcall_buffer", 8, Some(24), Some(80);
    /// The address of the state that synchronises several grids.
    MultigridSyncArg = "hidden_multigrid_sync_arg", 8, Some(48), Some(88);
    /// The address of the heap behind device-side `malloc`.
    HeapV1 = "hidden_heap_v1", 8, None, Some(96);
    /// The address of OpenCL's default device queue.
    DefaultQueue = "hidden_default_queue", 8, Some(32), Some(104);
    /// The address that links an enqueued kernel to its parent.
    CompletionAction = "hidden_completion_action", 8, Some(40), Some(112);
    /// Bytes of LDS that the dispatch adds.
    DynamicLdsSize = "hidden_dynamic_lds_size", 4, None, Some(120);
    /// The high half of the private aperture's base, where no register holds it.
    PrivateBase = "hidden_private_base", 4, None, Some(192);
    /// The high half of the shared aperture's base, where no register holds it.
    SharedBase = "hidden_shared_base", 4, None, Some(196);
    /// The address of the queue.
    QueuePtr = "hidden_queue_ptr", 8, None, Some(200);
    /// A slot that the kernel does not read. It has no place of its own.
    None = "hidden_none", 8, None, None;
}

impl HiddenArg {
    pub(super) const BLOCK_ALIGN_BYTES: u32 = 8;

    /// Where the hidden block starts, after explicit arguments that end at `explicit_bytes`.
    #[doc(alias = "getImplicitParameterOffset")]
    #[inline]
    pub const fn block_offset_bytes(explicit_bytes: u64) -> u64 {
        let slack = Self::BLOCK_ALIGN_BYTES as u64 - 1;
        explicit_bytes.saturating_add(slack) & !slack
    }

    /// The size of the whole hidden block.
    #[doc(alias = "getImplicitArgNumBytes")]
    #[inline]
    pub const fn block_size_bytes(version: CodeObjectVersion) -> u32 {
        if matches!(version, CodeObjectVersion::V4) {
            56
        } else {
            256
        }
    }
}

impl fmt::Display for HiddenArg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
