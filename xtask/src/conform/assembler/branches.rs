//! Random code for gfx101x in which padding one branch can move another onto the faulty offset.

use amdgpu_targets::Processor;
use fastrand::Rng;

use super::case::Case;

const PROCESSORS: [Processor; 3] = [Processor::Gfx1010, Processor::Gfx1012, Processor::Gfx1013];
const LINES: usize = 240;

pub fn random(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let mut text = String::from(".globl f\n.type f,@function\nf:\n");
    for line in 0..LINES {
        let ahead = (line + rng.usize(61..=65)).min(LINES);
        let statement = match rng.u8(..100) {
            0..3 => format!("s_cbranch_execz .L{ahead}"),
            3..5 => format!("s_branch .L{ahead}"),
            5 => format!("s_cbranch_scc1 .L{}", rng.usize(..=line)),
            6 => format!(".long .L{ahead} - f"),
            _ => "s_nop 1".to_owned(),
        };
        text += &format!(".L{line}: {statement}\n");
    }
    text += &format!(".L{LINES}: s_endpgm\n.size f, . - f\n.p2align 6\nafter: .long after - f\n");
    let processor = PROCESSORS[seed as usize % PROCESSORS.len()];
    Case::new(format!("branches {seed}"), text, processor.target())
}
