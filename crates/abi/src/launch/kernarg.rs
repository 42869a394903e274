//! A kernarg segment holds the caller's values, facts of the dispatch, and the runtime's services.

use super::{ArgValue, Dispatch, LaunchError};
use crate::{ArgKind, HiddenArg, KernelArg};

/// The hidden arguments that only a runtime can supply.
const SERVICES: [HiddenArg; 9] = [
    HiddenArg::PrintfBuffer,
    HiddenArg::HostcallBuffer,
    HiddenArg::MultigridSyncArg,
    HiddenArg::HeapV1,
    HiddenArg::DefaultQueue,
    HiddenArg::CompletionAction,
    HiddenArg::PrivateBase,
    HiddenArg::SharedBase,
    HiddenArg::QueuePtr,
];

/// Fills kernarg buffers for one kernel, from a `KernelLayout` or a code object's argument list.
///
/// ```
/// use amdgpu_abi::{ArgKind, Dispatch, HiddenArg, KernargWriter, KernelArg, Processor};
///
/// let args = [
///     KernelArg::new(ArgKind::GlobalBuffer, 0, 8),
///     KernelArg::new(ArgKind::ByValue, 8, 4),
///     KernelArg::new(ArgKind::Hidden(HiddenArg::BlockCountX), 16, 4),
///     KernelArg::new(ArgKind::Hidden(HiddenArg::HostcallBuffer), 96, 8),
/// ];
/// let writer = KernargWriter::new(&args, 272)?;
/// assert!(writer.missing_services().eq([&args[3]]));
///
/// let writer = writer.with_service(HiddenArg::HostcallBuffer, 0x7f00_2000)?;
/// let dispatch = Dispatch::new(Processor::Gfx942.target(), [1024, 1, 1], [256, 1, 1])?;
/// let mut buffer = [0; 272];
/// writer.fill(&mut buffer, &[0x7f00_1000_u64.into(), 2.5_f32.into()], &dispatch)?;
/// assert_eq!(buffer[16..20], 4_u32.to_le_bytes());
/// # Ok::<(), amdgpu_abi::LaunchError>(())
/// ```
///
/// The hidden arguments get these values.
///
/// | Hidden argument | Value |
/// |---|---|
/// | block counts | whole workgroups in each dimension; a partial one is not counted |
/// | group sizes, remainders | the size of a whole workgroup, and of a partial one or 0 |
/// | global offsets, grid dimensions, dynamic LDS size | as the dispatch states them |
/// | printf and hostcall buffers, heap, multigrid sync, default queue, completion action, queue pointer, aperture bases | *services*, which the runtime gives to `with_service` |
#[derive(Clone, Copy, Debug)]
pub struct KernargWriter<'a> {
    args: &'a [KernelArg],
    kernarg_bytes: u32,
    /// For each of [`SERVICES`].
    services: [Option<u64>; SERVICES.len()],
}

impl<'a> KernargWriter<'a> {
    /// A writer for a segment of `kernarg_bytes` that holds `args`, explicit and hidden.
    ///
    /// # Errors
    ///
    /// An argument lies outside the segment or over another, or a hidden one has the wrong size.
    pub fn new(args: &'a [KernelArg], kernarg_bytes: u32) -> Result<Self, LaunchError> {
        let mut furthest_bytes = 0;
        for (index, arg) in args.iter().enumerate() {
            let (kind, end_bytes) = (arg.kind(), arg.end_bytes());
            if end_bytes > kernarg_bytes.into() {
                return Err(LaunchError::ArgOutside {
                    index,
                    kind,
                    end_bytes,
                    kernarg_bytes,
                });
            }
            // Lists come in order, so this search is rare.
            if u64::from(arg.offset_bytes()) < furthest_bytes
                && let Some(other) = args[..index].iter().position(|other| overlap(arg, other))
            {
                return Err(LaunchError::ArgOverlap { index, kind, other });
            }
            check_hidden_size(index, arg)?;
            furthest_bytes = furthest_bytes.max(end_bytes);
        }
        Ok(Self {
            args,
            kernarg_bytes,
            services: [None; SERVICES.len()],
        })
    }

    /// Supplies a runtime service, such as the address of the hostcall buffer. A kernel need not use it.
    ///
    /// # Errors
    ///
    /// `arg` is padding or comes from the dispatch, or `value` is too large for it.
    pub fn with_service(mut self, arg: HiddenArg, value: u64) -> Result<Self, LaunchError> {
        let index = service_index(arg).ok_or(LaunchError::NotAService { arg })?;
        if value.unbounded_shr(arg.size_bytes() * 8) != 0 {
            return Err(LaunchError::ServiceTooLarge { arg, value });
        }
        self.services[index] = Some(value);
        Ok(self)
    }

    /// The hidden arguments that the kernel may read and that have no value: services not yet
    /// supplied, and kinds that this crate does not know.
    pub fn missing_services(&self) -> impl Iterator<Item = &'a KernelArg> + Clone + use<'a> {
        let services = self.services;
        self.args.iter().filter(move |arg| match arg.kind() {
            ArgKind::Hidden(hidden) => {
                service_index(hidden).is_some_and(|index| services[index].is_none())
            }
            kind => kind.is_hidden(),
        })
    }

    /// Requires the aperture bases, which a kernel takes before gfx9. A null pointer says that a
    /// service is absent, but a base of 0 would be used as an address.
    ///
    /// # Errors
    ///
    /// The kernel takes one that has not been supplied.
    pub fn check_apertures(&self) -> Result<(), LaunchError> {
        self.missing_services().try_for_each(|it| match it.kind() {
            ArgKind::Hidden(arg @ (HiddenArg::PrivateBase | HiddenArg::SharedBase)) => {
                Err(LaunchError::MissingAperture { arg })
            }
            _ => Ok(()),
        })
    }

    /// Writes the segment to the start of `buffer`, with `values` for the explicit arguments in order.
    ///
    /// Padding and [missing services](Self::missing_services) become zero. The rest of a longer buffer is untouched.
    ///
    /// # Errors
    ///
    /// The buffer is too small, the values differ from the arguments in count or size, a float is
    /// given for an address, or an [aperture base](Self::check_apertures) is missing. Nothing has
    /// then been written.
    pub fn fill(
        &self,
        buffer: &mut [u8],
        values: &[ArgValue<'_>],
        dispatch: &Dispatch,
    ) -> Result<(), LaunchError> {
        self.check(values)?;
        self.check_apertures()?;
        let too_small = LaunchError::BufferTooSmall {
            given_bytes: buffer.len(),
            needed_bytes: self.kernarg_bytes,
        };
        let segment = buffer
            .get_mut(..self.kernarg_bytes as usize)
            .ok_or(too_small)?;
        segment.fill(0);
        let mut write = |arg: &KernelArg, bytes: &[u8]| {
            let size = arg.size_bytes() as usize;
            segment[arg.offset_bytes() as usize..][..size].copy_from_slice(&bytes[..size]);
        };
        for (arg, value) in self.explicit().zip(values) {
            write(arg, value.bytes());
        }
        for arg in self.args {
            if let Some(value) = self.hidden_value(arg.kind(), dispatch) {
                write(arg, &value.to_le_bytes());
            }
        }
        Ok(())
    }

    fn check(&self, values: &[ArgValue<'_>]) -> Result<(), LaunchError> {
        let (given, expected) = (values.len(), self.explicit().count());
        if given != expected {
            return Err(LaunchError::ArgCount { given, expected });
        }
        self.explicit()
            .zip(values)
            .enumerate()
            .try_for_each(|(index, (arg, value))| {
                let (kind, given_bytes, expected_bytes) =
                    (arg.kind(), value.bytes().len(), arg.size_bytes());
                if value.lds_allocation_bytes().is_some() {
                    Err(LaunchError::UnplacedLds { index, kind })
                } else if value.is_float()
                    && !matches!(kind, ArgKind::ByValue | ArgKind::Unknown(_))
                {
                    Err(LaunchError::FloatAddress { index, kind })
                } else if given_bytes != expected_bytes as usize {
                    Err(LaunchError::ArgSize {
                        index,
                        kind,
                        given_bytes,
                        expected_bytes,
                    })
                } else {
                    Ok(())
                }
            })
    }

    fn explicit(&self) -> impl Iterator<Item = &'a KernelArg> {
        self.args.iter().filter(|arg| !arg.kind().is_hidden())
    }

    fn hidden_value(&self, kind: ArgKind, dispatch: &Dispatch) -> Option<u64> {
        let ArgKind::Hidden(arg) = kind else {
            return None;
        };
        dispatch
            .hidden_value(arg)
            .or_else(|| self.services[service_index(arg)?])
    }
}

#[cfg(feature = "alloc")]
impl<'a> From<&'a crate::KernelLayout> for KernargWriter<'a> {
    fn from(layout: &'a crate::KernelLayout) -> Self {
        Self {
            args: layout.args(),
            kernarg_bytes: layout.kernarg_bytes(),
            services: [None; SERVICES.len()],
        }
    }
}

fn service_index(arg: HiddenArg) -> Option<usize> {
    SERVICES.iter().position(|&service| service == arg)
}

fn overlap(one: &KernelArg, other: &KernelArg) -> bool {
    u64::from(one.offset_bytes().max(other.offset_bytes())) < one.end_bytes().min(other.end_bytes())
}

/// An unused slot may have any size.
fn check_hidden_size(index: usize, arg: &KernelArg) -> Result<(), LaunchError> {
    match arg.kind() {
        kind @ ArgKind::Hidden(hidden)
            if hidden != HiddenArg::None && hidden.size_bytes() != arg.size_bytes() =>
        {
            Err(LaunchError::ArgSize {
                index,
                kind,
                given_bytes: arg.size_bytes() as usize,
                expected_bytes: hidden.size_bytes(),
            })
        }
        _ => Ok(()),
    }
}
