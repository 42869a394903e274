//! Hazards and their remedies, on whole kernels.

mod catalogue;
mod edits;
mod paths;
mod properties;

use amdgpu_analysis::{Finding, Program, Rule, Severity, Target};
use amdgpu_asm::Assembler;
use amdgpu_object::CodeObject;
use amdgpu_targets::{Features, Generation, WaveSize};

/// A kernel with 64 VGPRs and 96 SGPRs.
struct Kernel {
    source: String,
}

impl Kernel {
    /// `target` may end in `/64` for a wave size. Lines and `;` separate the statements of `code`.
    fn new(target: &str, code: &str) -> Self {
        let (name, lanes) = target.split_once('/').unwrap_or((target, ""));
        let target = amdgpu_tests::target(name);
        let target = if lanes == "64" {
            target.with_wave_size(WaveSize::Wave64).unwrap()
        } else {
            target
        };
        Self::with_directive(target, code, "")
    }

    /// `directive` takes the place of any of its name.
    fn with_directive(target: Target, code: &str, directive: &str) -> Self {
        let is_wave32 = format!(
            "wavefront_size32 {}",
            u8::from(target.wave_size() == WaveSize::Wave32)
        );
        let usual = [
            Some("user_sgpr_kernarg_segment_ptr 1"),
            Some("group_segment_fixed_size 1024"),
            Some("next_free_vgpr 64"),
            Some("next_free_sgpr 96"),
            target
                .has(Features::GFX90A_INSTS)
                .then_some("accum_offset 64"),
            (target.generation() >= Generation::Gfx10).then_some(&is_wave32),
        ];
        let kept = usual
            .into_iter()
            .flatten()
            .filter(|it| it.split(' ').next() != directive.split(' ').next());
        let directives = kept.chain([directive]).filter(|it| !it.is_empty());
        let source = format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--{}\"\n.globl k\n.p2align 8\nk:\n{}\ns_endpgm\n\
             .rodata\n.p2align 6\n.amdhsa_kernel k\n{}.end_amdhsa_kernel\n",
            target.id(),
            code.replace(';', "\n"),
            String::from_iter(directives.map(|it| format!(".amdhsa_{it}\n"))),
        );
        Self { source }
    }

    fn assembled(&self, assembler: Assembler) -> Program {
        let is_wave64 = self.source.contains("wavefront_size32 0");
        let assembler = if is_wave64 {
            assembler.with_wave_size(WaveSize::Wave64)
        } else {
            assembler
        };
        let assembly = assembler.assemble("k.s", self.source.as_bytes());
        let assembly = assembly.unwrap_or_else(|error| panic!("{}\n{error}", self.source));
        let object = CodeObject::parse(assembly.object()).unwrap();
        object.kernel("k").unwrap().program().unwrap()
    }

    fn program(&self) -> Program {
        self.assembled(Assembler::new())
    }

    fn mended(&self) -> Program {
        self.assembled(Assembler::new().with_fixes())
    }

    /// The name and severity of each hazard that it has.
    fn hazards(&self) -> Vec<(&'static str, Severity)> {
        hazards(&self.program())
    }
}

fn hazards(program: &Program) -> Vec<(&'static str, Severity)> {
    let named = |finding: &Finding| Some((finding.hazard()?.name(), finding.severity()));
    program.lint().iter().filter_map(named).collect()
}

/// The errors and warnings of any rule, apart from registers that these short kernels do not set.
fn alarms(program: &Program) -> Vec<String> {
    let is_alarm =
        |it: &Finding| it.severity() > Severity::Note && it.rule() != Rule::RegisterUnset;
    program
        .lint()
        .into_iter()
        .filter(is_alarm)
        .map(|it| it.to_string())
        .collect()
}

/// Its instructions, without the last `s_endpgm`.
fn text(program: &Program) -> String {
    let lines = Vec::from_iter(program.steps().iter().map(|step| step.inst().to_string()));
    lines[..lines.len() - 1].join("; ")
}
