//! Runs a kernel of a code object, a workgroup at a time.

mod access;
mod execute;
mod memory;
mod wave;

use std::error::Error;

use amdgpu_abi::{ArgValue, Dispatch, Features, RuntimeValues};
use amdgpu_codec::Decoder;
use amdgpu_object::CodeObject;

use execute::Then;
pub use memory::Memory;
use wave::Wave;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// So that a kernel that never ends is reported.
const MAX_STEPS: u64 = 10_000_000;
/// What a kernel with recursion gets for each work-item.
const DYNAMIC_STACK_BYTES: u32 = 1024;
/// The bits of a scratch buffer's description that have lanes take turns, dword by dword.
const SWIZZLED: u32 = 1 << 31;

/// Runs so many workgroups of such a size, and counts the instructions.
pub fn run(
    object: &CodeObject<'_>,
    name: &str,
    [workgroups, size]: [[u32; 3]; 2],
    args: &[ArgValue],
    memory: &mut Memory,
) -> Result<u64> {
    let mut image = Vec::new();
    for segment in object.segments()? {
        image.resize(segment.address() as usize, 0);
        image.extend(segment.bytes());
    }
    let (kernel, loaded_at) = (object.kernel(name)?, memory.allocate(image));
    let (target, decoder) = (kernel.target(), Decoder::new(kernel.target())?);
    let mut dispatch = Dispatch::from_workgroups(target, workgroups, size)?;
    if kernel
        .descriptor()
        .is_some_and(|it| it.uses_dynamic_stack())
    {
        dispatch = dispatch.with_dynamic_stack_bytes(DYNAMIC_STACK_BYTES);
    }
    let launch = kernel.launch(&dispatch, args)?;
    let kernarg = memory.allocate(launch.kernarg().to_vec());
    let (lanes, wave_bytes) = (
        target.wave_size().lanes(),
        launch.memory().scratch_bytes_per_wave(),
    );
    let slots = size.iter().product::<u32>().div_ceil(lanes);
    let scratch = memory.allocate(vec![0xa5; (slots * wave_bytes) as usize]);
    let runtime = RuntimeValues::new()
        .with_private_segment_buffer([scratch as u32, (scratch >> 32) as u32 | SWIZZLED, 0, 0])
        .with_flat_scratch_init(scratch);
    let states = launch.waves(kernarg, runtime)?;

    let mut steps = 0;
    for workgroup in dispatch.workgroups() {
        let lds = memory.allocate(vec![0xa5; launch.memory().lds_bytes() as usize]);
        let mut waves = Vec::new();
        for index in 0..states.wave_count(workgroup)? {
            let mut wave = Wave::new(
                &states.wave(workgroup, index, index)?,
                lanes,
                loaded_at + launch.start_address(),
                lds,
            );
            if target.has(Features::ARCHITECTED_FLAT_SCRATCH) {
                wave.set(wave::FLAT_SCRATCH, scratch + u64::from(index * wave_bytes));
            }
            waves.push(wave);
        }
        // Each wave in turn runs to its next barrier.
        while !waves.is_empty() {
            let mut waiting = Vec::new();
            for mut wave in waves {
                let mut then = Then::Next;
                while then == Then::Next {
                    let (pc, inst) = (wave.pc - loaded_at, decoder.decode(memory.bytes(wave.pc)?)?);
                    then = execute::execute(&inst, &mut wave, memory)
                        .map_err(|error| format!("{pc:#x}: `{inst}`: {error}"))?;
                    steps += 1;
                    if steps == MAX_STEPS {
                        return Err(format!("no end after {steps} instructions").into());
                    }
                }
                waiting.extend((then == Then::Wait).then_some(wave));
            }
            waves = waiting;
        }
    }
    Ok(steps)
}
