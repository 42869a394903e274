//! The user SGPRs hold addresses and numbers that only the runtime knows.

use crate::Input;

/// What the runtime has set up for a dispatch. Give what the kernel's descriptor enables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct RuntimeValues<'a> {
    private_segment_buffer: Option<[u32; 4]>,
    dispatch_ptr: Option<u64>,
    queue_ptr: Option<u64>,
    kernarg_ptr: Option<u64>,
    dispatch_id: Option<u64>,
    flat_scratch_init: Option<u64>,
    pub(super) kernarg: &'a [u8],
}

impl<'a> RuntimeValues<'a> {
    /// No values yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The buffer resource of the queue's scratch.
    pub const fn with_private_segment_buffer(self, dwords: [u32; 4]) -> Self {
        Self {
            private_segment_buffer: Some(dwords),
            ..self
        }
    }

    /// The address of the dispatch packet.
    pub const fn with_dispatch_ptr(self, address: u64) -> Self {
        Self {
            dispatch_ptr: Some(address),
            ..self
        }
    }

    /// The address of the queue.
    pub const fn with_queue_ptr(self, address: u64) -> Self {
        Self {
            queue_ptr: Some(address),
            ..self
        }
    }

    /// The address of the kernarg segment, and its bytes, from which any preloaded SGPRs are copied.
    pub const fn with_kernarg(self, address: u64, bytes: &'a [u8]) -> Self {
        Self {
            kernarg_ptr: Some(address),
            kernarg: bytes,
            ..self
        }
    }

    /// The dispatch's index in its queue.
    pub const fn with_dispatch_id(self, id: u64) -> Self {
        Self {
            dispatch_id: Some(id),
            ..self
        }
    }

    /// The address of the queue's scratch; on gfx7 and gfx8, its 32-bit offset with a lane's size above it.
    pub const fn with_flat_scratch_init(self, value: u64) -> Self {
        Self {
            flat_scratch_init: Some(value),
            ..self
        }
    }

    /// The value of `input`, with its first register lowest.
    pub(super) fn get(&self, input: Input) -> Option<u128> {
        let join = |dwords: [u32; 4]| {
            dwords
                .into_iter()
                .rfold(0, |high, dword| high << 32 | u128::from(dword))
        };
        match input {
            Input::PrivateSegmentBuffer => self.private_segment_buffer.map(join),
            Input::DispatchPtr => self.dispatch_ptr.map(u128::from),
            Input::QueuePtr => self.queue_ptr.map(u128::from),
            Input::KernargSegmentPtr => self.kernarg_ptr.map(u128::from),
            Input::DispatchId => self.dispatch_id.map(u128::from),
            Input::FlatScratchInit => self.flat_scratch_init.map(u128::from),
            _ => None,
        }
    }
}
