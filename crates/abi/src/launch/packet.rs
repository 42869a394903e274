//! A runtime starts a kernel by writing an AQL packet of 64 bytes to a queue.

use super::{Dispatch, DispatchMemory, LaunchError};
use crate::KernelDescriptor;

/// A kernel dispatch that waits for the packets before it, and that acquires and releases memory
/// for the whole system. Nothing that a kernel does can need more.
const HEADER: u16 = KERNEL_DISPATCH | BARRIER | SYSTEM_SCOPE << 9 | SYSTEM_SCOPE << 11;
const KERNEL_DISPATCH: u16 = 2;
const BARRIER: u16 = 1 << 8;
const SYSTEM_SCOPE: u16 = 2;

const DESCRIPTOR_ALIGN_BYTES: u32 = 64;

/// The packet that asks a queue to run a kernel. The kernel can read it through its dispatch pointer.
///
/// ```
/// use amdgpu_abi::{Dispatch, DispatchPacket, KernelDescriptor, Processor};
///
/// let dispatch = Dispatch::from_workgroups(Processor::Gfx942.target(), [4, 1, 1], [256, 1, 1])?;
/// let packet = DispatchPacket::new(&KernelDescriptor::default(), &dispatch, 0x7f00_0040, 0x7f00_1000)?;
/// assert_eq!(packet.to_bytes()[12..16], 1024_u32.to_le_bytes()); // The grid's size in X.
/// # Ok::<(), amdgpu_abi::LaunchError>(())
/// ```
///
/// Its header sets the barrier bit and asks for fences at system scope, which is right for any
/// kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "hsa_kernel_dispatch_packet_t")]
pub struct DispatchPacket {
    dispatch: Dispatch,
    memory: DispatchMemory,
    descriptor_address: u64,
    kernarg_address: u64,
    completion_signal: u64,
}

impl DispatchPacket {
    /// The least alignment of a kernarg buffer, whatever its kernel's metadata says.
    pub const KERNARG_ALIGN_BYTES: u32 = 16;

    /// The packet for `descriptor`, which is loaded at `descriptor_address`.
    ///
    /// # Errors
    ///
    /// An address is misaligned, the [memory](DispatchMemory::new) does not fit, or the dispatch has
    /// clusters, for which this packet has no fields.
    pub fn new(
        descriptor: &KernelDescriptor,
        dispatch: &Dispatch,
        descriptor_address: u64,
        kernarg_address: u64,
    ) -> Result<Self, LaunchError> {
        if dispatch.has_clusters() {
            return Err(LaunchError::ClustersInPacket {
                size: dispatch.cluster_size,
            });
        }
        for (what, address, align_bytes) in [
            ("descriptor", descriptor_address, DESCRIPTOR_ALIGN_BYTES),
            ("kernarg buffer", kernarg_address, Self::KERNARG_ALIGN_BYTES),
        ] {
            if !address.is_multiple_of(align_bytes.into()) {
                return Err(LaunchError::Misaligned {
                    what,
                    address,
                    align_bytes,
                });
            }
        }
        Ok(Self {
            dispatch: *dispatch,
            memory: DispatchMemory::new(descriptor, dispatch)?,
            descriptor_address,
            kernarg_address,
            completion_signal: 0,
        })
    }

    /// Names the signal that is decremented when the kernel has ended. Otherwise there is none.
    #[must_use]
    pub const fn with_completion_signal(self, completion_signal: u64) -> Self {
        Self {
            completion_signal,
            ..self
        }
    }

    /// The packet as it lies in the queue. Write its first four bytes last, in one atomic store.
    pub fn to_bytes(&self) -> [u8; 64] {
        let mut bytes = [0; 64];
        let mut put =
            |offset: usize, field: &[u8]| bytes[offset..][..field.len()].copy_from_slice(field);
        put(0, &HEADER.to_le_bytes());
        put(2, &(self.dispatch.dimensions() as u16).to_le_bytes());
        for axis in 0..3 {
            put(
                4 + 2 * axis,
                &(self.dispatch.workgroup_size()[axis] as u16).to_le_bytes(),
            );
            put(
                12 + 4 * axis,
                &self.dispatch.grid_size()[axis].to_le_bytes(),
            );
        }
        put(24, &self.memory.scratch_bytes_per_lane().to_le_bytes());
        put(28, &self.memory.lds_bytes().to_le_bytes());
        put(32, &self.descriptor_address.to_le_bytes());
        put(40, &self.kernarg_address.to_le_bytes());
        put(56, &self.completion_signal.to_le_bytes());
        bytes
    }
}
