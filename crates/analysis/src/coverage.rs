//! How much of the code was judged.

use alloc::collections::BTreeMap;

use crate::code::Code;
use crate::program::{Exit, Program, Reason};

/// Zeros, `s_nop 0` and `s_code_end`, with which assemblers fill gaps.
const PADDING: [u32; 3] = [0, 0xbf80_0000, 0xbf9f_0000];

/// How many bytes of a kernel, and of the functions that it calls, the rules have seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    judged_bytes: u64,
    unjudged_bytes: u64,
}

impl Coverage {
    /// The size of the instructions that were reached.
    pub fn judged_bytes(self) -> u64 {
        self.judged_bytes
    }

    /// The size of what was not reached, in each kernel or function that has undecodable bytes or
    /// an unknown jump on some path. Padding is left out, and so is data in code that was followed
    /// to every end. A function that an unknown call leads to is not counted.
    pub fn unjudged_bytes(self) -> u64 {
        self.unjudged_bytes
    }
}

impl Program {
    /// How much of the code [`lint`](Self::lint) and [`pressure`](Self::pressure) speak for.
    pub fn coverage(&self) -> Coverage {
        let sizes = self.blocks.iter().map(|block| {
            self.steps[block.steps.end - 1].end() - self.steps[block.steps.start].address
        });
        Coverage {
            judged_bytes: sizes.sum(),
            unjudged_bytes: self.unjudged_bytes,
        }
    }
}

pub(crate) fn unjudged_bytes(program: &Program, code: &Code<'_>) -> u64 {
    let is_jump = |address| {
        let block = program.index_at(address).map(|step| program.block_of(step));
        block.is_some_and(|block| program.blocks[block].exit == Exit::Unknown)
    };
    let blind = program.dead_ends.iter().filter(|it| match it.reason {
        Reason::Undecodable(_) | Reason::Inside { .. } => true,
        Reason::UnknownTarget => is_jump(it.address),
        Reason::RunsOn | Reason::Outside { .. } => false,
    });
    let extents = blind.map(|it| code.extent_around(it.address));
    let extents = BTreeMap::from_iter(extents.map(|it| (it.end, it.start)));
    let mut bytes = 0;
    for (end, mut start) in extents {
        let first = program.steps.partition_point(|step| step.address < start);
        for step in program.steps[first..]
            .iter()
            .take_while(|it| it.address < end)
        {
            bytes += without_padding(code, start, step.address);
            start = step.end();
        }
        bytes += without_padding(code, start, end);
    }
    bytes
}

/// The size of the gap from `start` to `end`, less the padding at its end.
fn without_padding(code: &Code<'_>, start: u64, end: u64) -> u64 {
    let bytes = code.bytes_from(start);
    let mut gap = &bytes[..bytes.len().min(end.saturating_sub(start) as usize)];
    while let Some((rest, &word)) = gap.split_last_chunk()
        && PADDING.contains(&u32::from_le_bytes(word))
    {
        gap = rest;
    }
    gap.len() as u64
}
