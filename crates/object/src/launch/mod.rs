//! A launch of a compiled kernel: all that a runtime writes, checked against the metadata.

mod error;
mod rules;

use amdgpu_abi::{
    ArgKind, ArgValue, Dispatch, DispatchMemory, DispatchPacket, HiddenArg, KernargWriter,
    KernelArg, KernelDescriptor, Launch, Preload, RuntimeValues,
};

use crate::Kernel;
pub use error::KernelLaunchError;

/// Far more than a runtime allows, and little enough to allocate for any file.
const MAX_KERNARG_BYTES: u32 = 1 << 24;

/// A kernel with its grid and arguments, ready to be put in a queue or an emulator.
///
/// It holds no address of a GPU's, so one launch serves wherever the code and the buffer are put.
#[derive(Clone, Debug)]
pub struct KernelLaunch<'a> {
    descriptor: KernelDescriptor,
    dispatch: Dispatch,
    memory: DispatchMemory,
    args: &'a [KernelArg],
    writer: KernargWriter<'a>,
    kernarg: Vec<u8>,
    kernarg_align_bytes: u32,
    descriptor_address: u64,
    start_address: u64,
}

impl Kernel<'_> {
    /// Prepares to run the kernel over `dispatch`, with `values` for its explicit arguments.
    ///
    /// A pointer to LDS takes an [`ArgValue::lds_allocation`], which is placed at the alignment that
    /// the metadata states.
    ///
    /// Such allocations lie in order after the kernel's own LDS and the dispatch's, at multiples of
    /// 16 if the metadata states no alignment. The kernarg buffer is padded to a multiple of 16.
    ///
    /// # Errors
    ///
    /// The kernel lacks its descriptor or metadata, is not linked, or is for another processor; the
    /// metadata forbids the grid; the values do not suit the arguments; or a workgroup does not fit.
    pub fn launch(
        &self,
        dispatch: &Dispatch,
        values: &[ArgValue<'_>],
    ) -> Result<KernelLaunch<'_>, KernelLaunchError> {
        let lacks = |part| KernelLaunchError::Incomplete { part };
        let descriptor = *self.descriptor().ok_or(lacks("descriptor"))?;
        let metadata = self.metadata().ok_or(lacks("metadata"))?;
        let descriptor_address = self
            .descriptor_address()
            .ok_or(lacks("address until it is linked"))?;
        let (code, device) = (self.target().id(), dispatch.target().id());
        if !code.may_run_on(device) {
            return Err(KernelLaunchError::OtherTarget { code, device });
        }
        rules::check_dispatch(metadata, dispatch)?;

        let mut values = values.to_vec();
        let dispatch = rules::place_lds(metadata, &descriptor, dispatch, &mut values)?;
        let (bytes, limit_bytes) = (self.kernarg_bytes().unwrap_or(0), MAX_KERNARG_BYTES);
        if bytes > limit_bytes {
            return Err(KernelLaunchError::KernargTooLarge { bytes, limit_bytes });
        }
        let writer = KernargWriter::new(self.args(), bytes)?;
        let mut kernarg =
            vec![0; bytes.next_multiple_of(DispatchPacket::KERNARG_ALIGN_BYTES) as usize];
        // Services come later. `packet` and `waves` require these two.
        (writer.with_service(HiddenArg::PrivateBase, 0)?)
            .with_service(HiddenArg::SharedBase, 0)?
            .fill(&mut kernarg, &values, &dispatch)?;

        let waves = Launch::new(&descriptor, &dispatch, &placeholders(&kernarg))?;
        let skipped_bytes = waves
            .entry()
            .preload()
            .map_or(0, |_| Preload::prologue_bytes(self.target()).into());
        let start_address = self
            .entry_address()
            .and_then(|entry| entry.checked_add(skipped_bytes));
        Ok(KernelLaunch {
            descriptor,
            dispatch,
            memory: waves.memory(),
            args: self.args(),
            writer,
            kernarg,
            kernarg_align_bytes: rules::kernarg_align_bytes(metadata)?,
            descriptor_address,
            start_address: start_address.ok_or(lacks("entry inside the address space"))?,
        })
    }
}

/// Whether the waves can start does not depend on where the runtime keeps things.
fn placeholders(kernarg: &[u8]) -> RuntimeValues<'_> {
    RuntimeValues::new()
        .with_kernarg(0, kernarg)
        .with_private_segment_buffer([0; 4])
        .with_dispatch_ptr(0)
        .with_queue_ptr(0)
        .with_dispatch_id(0)
        .with_flat_scratch_init(0)
}

impl<'a> KernelLaunch<'a> {
    /// Supplies a runtime service, such as the address of the hostcall buffer. A kernel need not use it.
    ///
    /// # Errors
    ///
    /// `arg` is padding or comes from the dispatch, or `value` is too large for it.
    pub fn with_service(mut self, arg: HiddenArg, value: u64) -> Result<Self, KernelLaunchError> {
        self.writer = self.writer.with_service(arg, value)?;
        for slot in self
            .args
            .iter()
            .filter(|it| it.kind() == ArgKind::Hidden(arg))
        {
            let bytes = &mut self.kernarg[slot.offset_bytes() as usize..slot.end_bytes() as usize];
            bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
        }
        Ok(self)
    }

    /// The hidden arguments that the kernel may read and that are still zero.
    pub fn missing_services(&self) -> impl Iterator<Item = &'a KernelArg> + Clone + use<'a> {
        self.writer.missing_services()
    }

    /// The filled kernarg buffer, padded with zeros to a multiple of 16 bytes.
    pub fn kernarg(&self) -> &[u8] {
        &self.kernarg
    }

    /// What the buffer's address must be a multiple of: 16, or more if the metadata asks.
    pub fn kernarg_align_bytes(&self) -> u32 {
        self.kernarg_align_bytes
    }

    /// The dispatch, with the LDS that the arguments add.
    pub fn dispatch(&self) -> &Dispatch {
        &self.dispatch
    }

    /// The LDS and scratch that it needs, and the buffer resource for that scratch.
    pub fn memory(&self) -> DispatchMemory {
        self.memory
    }

    /// Where each wave starts, from the load address: at the entry, or after the
    /// [prologue](Preload::prologue_bytes) of a kernel that preloads.
    pub fn start_address(&self) -> u64 {
        self.start_address
    }

    /// The packet, for a code object at `load_address` and the buffer at `kernarg_address`.
    ///
    /// # Errors
    ///
    /// An address is misaligned or too large, the dispatch has clusters, or an aperture base is missing.
    pub fn packet(
        &self,
        load_address: u64,
        kernarg_address: u64,
    ) -> Result<DispatchPacket, KernelLaunchError> {
        self.check_kernarg(kernarg_address)?;
        let descriptor_address = load_address.checked_add(self.descriptor_address).ok_or(
            KernelLaunchError::LoadAddress {
                address: load_address,
            },
        )?;
        Ok(DispatchPacket::new(
            &self.descriptor,
            &self.dispatch,
            descriptor_address,
            kernarg_address,
        )?)
    }

    /// The source of each wave's first registers, with the buffer at `kernarg_address`.
    ///
    /// # Errors
    ///
    /// The address is misaligned, an aperture base is missing, or the descriptor enables another
    /// input that `runtime` lacks.
    pub fn waves(
        &self,
        kernarg_address: u64,
        runtime: RuntimeValues<'_>,
    ) -> Result<Launch, KernelLaunchError> {
        self.check_kernarg(kernarg_address)?;
        let values = runtime.with_kernarg(kernarg_address, &self.kernarg);
        Ok(Launch::new(&self.descriptor, &self.dispatch, &values)?)
    }

    fn check_kernarg(&self, address: u64) -> Result<(), KernelLaunchError> {
        self.writer.check_apertures()?;
        let align_bytes = self.kernarg_align_bytes;
        if address.is_multiple_of(align_bytes.into()) {
            Ok(())
        } else {
            Err(KernelLaunchError::MisalignedKernarg {
                address,
                align_bytes,
            })
        }
    }
}
