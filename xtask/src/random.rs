//! Seeded choices.

use amdgpu_targets::{Processor, Target};
use fastrand::Rng;

/// The choices for a target's instructions. A new processor without any changes none of them.
pub fn for_target(target: Target) -> Rng {
    let earlier = Processor::iter().take_while(|it| *it != target.processor());
    let place = earlier.filter(|it| it.instructions_are_modelled()).count() as u64;
    Rng::with_seed(place * 100 + u64::from(target.wave_size().lanes()))
}

pub fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}
