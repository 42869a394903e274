//! A plain second opinion on which waits are needed, from the text of straight-line code.
//!
//! It follows one counter from a point where that is known to be 0, and gives up at a label or at
//! any instruction that it is not sure of. So it judges only some waits, but those exactly.

use std::collections::BTreeSet;

use amdgpu_regs::Reg;
use amdgpu_targets::Generation;

use super::wait;

/// A kernel's instructions as text.
pub struct Listing {
    pub lines: Vec<String>,
    /// The positions of the lines that a branch leads to.
    pub labels: BTreeSet<usize>,
    pub generation: Generation,
}

/// What a line does to one counter.
enum Effect {
    None,
    InOrder(Option<Reg>),
    OutOfOrder(Option<Reg>),
    Unsure,
}

fn registers(line: &str) -> impl Iterator<Item = Reg> {
    let words = line.split([' ', ',', '|', '-', '(', ')']).skip(1);
    // An image's addresses stand in brackets of their own.
    words
        .map(|word| word.trim_start_matches('['))
        .filter_map(|word| {
            word.parse()
                .ok()
                .or_else(|| word.strip_suffix(']')?.parse().ok())
        })
}

impl Listing {
    fn effect(&self, line: &str, counter: &str) -> Effect {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|it| line.starts_with(it));
        let result = registers(line).next();
        let is_odd = line.contains("d16")
            || line.contains("lds")
            || line.contains("gds")
            || line.contains("async");
        let flat_is_global = self.generation < Generation::Gfx9;
        let is_vector = starts(&[
            "global_", "buffer_", "scratch_", "flat_", "image_", "tbuffer_",
        ]);
        match counter {
            _ if starts(&[
                "s_swap",
                "s_call",
                "s_set_vgpr_msb",
                "s_set_gpr_idx",
                "v_movrel",
                "s_movrel",
                "s_wait_idle",
            ]) =>
            {
                Effect::Unsure
            }
            _ if starts(&["flat_"]) && !flat_is_global => Effect::Unsure,
            "vmcnt" | "loadcnt" if is_vector => match line.split('_').nth(1) {
                Some("load") if !is_odd && !starts(&["image_"]) => Effect::InOrder(result),
                Some("store") if self.generation < Generation::Gfx10 => Effect::InOrder(None),
                Some("store") => Effect::None,
                _ => Effect::Unsure,
            },
            "lgkmcnt" | "dscnt"
                if starts(&["ds_read", "ds_load", "ds_bpermute", "ds_swizzle"]) && !is_odd =>
            {
                Effect::InOrder(result)
            }
            "lgkmcnt" | "dscnt" if starts(&["ds_write", "ds_store_"]) && !is_odd => {
                Effect::InOrder(None)
            }
            "lgkmcnt" | "dscnt" if starts(&["ds_"]) => Effect::Unsure,
            "lgkmcnt" | "kmcnt" if starts(&["s_load", "s_buffer_load"]) => {
                Effect::OutOfOrder(result)
            }
            "lgkmcnt" | "kmcnt"
                if starts(&[
                    "s_mem",
                    "s_sendmsg",
                    "s_barrier_signal_isfirst",
                    "s_get_barrier",
                ]) =>
            {
                Effect::Unsure
            }
            "vmcnt" | "loadcnt" | "lgkmcnt" | "dscnt" | "kmcnt" => Effect::None,
            _ => Effect::Unsure,
        }
    }

    fn count_at(&self, position: usize, counter: &str) -> Option<u16> {
        let counts = wait::counts(&self.lines[position], self.generation);
        counts
            .iter()
            .find(|it| it.counter == counter)
            .map(|it| it.value)
    }

    /// Whether the way to `position` depends on an SGPR that was tested before, and so may never be taken.
    fn may_be_ruled_out(&self, position: usize) -> bool {
        let start = self.labels.range(..=position).next_back();
        let (earlier, block) = self.lines[..position].split_at(start.copied().unwrap_or(0));
        let tested = |line: &String| line.starts_with("s_cmp").then(|| registers(line).next())?;
        block.iter().any(|it| it.starts_with("s_cbranch_scc"))
            && (block.iter().filter_map(tested))
                .any(|reg| earlier.iter().any(|it| tested(it) == Some(reg)))
    }

    /// The first line that touches a register too early, if the wait at `position` had `value` for
    /// `counter`. `None` means that none is certain to.
    pub fn first_too_early(&self, position: usize, counter: &str, value: u16) -> Option<usize> {
        if self.may_be_ruled_out(position) {
            return None;
        }
        let drained = (0..position)
            .rev()
            .find(|&it| self.count_at(it, counter) == Some(0));
        let start = drained.map_or(0, |it| it + 1);
        // Each outstanding result, and how many later operations are ordered after it.
        let mut outstanding: Vec<(Reg, Option<u16>)> = Vec::new();
        let mut has_written_lds = false;
        for (index, line) in self.lines.iter().enumerate().skip(start) {
            let effect = self.effect(line, counter);
            if self.labels.contains(&index) || matches!(effect, Effect::Unsure) {
                return None;
            }
            // Whether a barrier needs a write to be done depends on addresses, which are not followed.
            has_written_lds |= line.starts_with("ds_") && matches!(effect, Effect::InOrder(None));
            if has_written_lds && index > position && line.starts_with("s_barrier") {
                return None;
            }
            if let Some(count) = if index == position {
                Some(value)
            } else {
                self.count_at(index, counter)
            } {
                outstanding.retain(|&(_, later)| later.unwrap_or(0) < count);
            } else if index > position
                && registers(line).any(|reg| outstanding.iter().any(|(held, _)| held.overlaps(reg)))
            {
                // A later load may be ordered after it, and a 16-bit store may use the other half.
                return matches!(effect, Effect::None).then_some(index);
            }
            match effect {
                Effect::InOrder(result) => {
                    outstanding
                        .iter_mut()
                        .for_each(|(_, later)| *later = later.map(|it| it + 1));
                    // A counter of four bits has no room for more.
                    if outstanding.iter().any(|&(_, later)| later >= Some(15)) {
                        return None;
                    }
                    outstanding.extend(result.map(|reg| (reg, Some(0))));
                }
                Effect::OutOfOrder(result) => outstanding.extend(result.map(|reg| (reg, None))),
                _ => {}
            }
            // An instruction can use `vcc` without naming it.
            let holds_special = outstanding.iter().any(|(reg, _)| reg.index().is_none());
            let ends = ["s_branch", "s_endpgm", "s_setpc", "s_set_pc", "s_add_pc"]
                .iter()
                .any(|it| line.starts_with(it));
            if holds_special || ends || (index >= position && outstanding.is_empty()) {
                return None;
            }
        }
        None
    }
}
