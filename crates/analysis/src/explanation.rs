//! What a rule says of itself. Each explanation stands beside its rule's code.

use alloc::format;
use alloc::string::String;

use amdgpu_targets::{Features, Processor};

/// What an example's descriptor has unless the example says otherwise.
const DEFAULT_DIRECTIVES: [&str; 4] = [
    "user_sgpr_kernarg_segment_ptr 1",
    "group_segment_fixed_size 1024",
    "next_free_vgpr 64",
    "next_free_sgpr 48",
];

/// What a [`Rule`](crate::Rule) finds, and why that matters.
#[derive(Clone, Copy, Debug)]
pub struct Explanation {
    pub(crate) summary: &'static str,
    pub(crate) details: &'static str,
    pub(crate) evidence: &'static str,
    pub(crate) example: Example,
}

impl Explanation {
    /// When it is found, as a clause without a full stop.
    pub const fn summary(&self) -> &'static str {
        self.summary
    }

    /// What goes wrong and what to do, as a paragraph on one line.
    pub const fn details(&self) -> &'static str {
        self.details
    }

    /// The manuals and reports that the rule rests on.
    pub const fn evidence(&self) -> &'static str {
        self.evidence
    }

    /// A kernel with the fault, and its mended twin.
    pub const fn example(&self) -> &Example {
        &self.example
    }
}

/// Two kernels that differ in one place: the first has a fault, and the second has none.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    processor: Processor,
    directives: &'static [&'static str],
    code: &'static str,
    twins: [&'static str; 2],
}

impl Example {
    /// In `code`, `;` separates the statements, and `{}` stands for what differs.
    pub(crate) const fn new(processor: Processor, code: &'static str) -> Self {
        Self {
            processor,
            directives: &[],
            code,
            twins: [""; 2],
        }
    }

    pub(crate) const fn with_twins(self, faulty: &'static str, mended: &'static str) -> Self {
        Self {
            twins: [faulty, mended],
            ..self
        }
    }

    pub(crate) const fn with_directives(self, directives: &'static [&'static str]) -> Self {
        Self { directives, ..self }
    }

    /// The processor that it is for, at its default wave size.
    pub const fn processor(&self) -> Processor {
        self.processor
    }

    /// The descriptor's directives that matter to it, without `.amdhsa_`.
    pub const fn directives(&self) -> &'static [&'static str] {
        self.directives
    }

    /// The code with the fault, as lines of assembly.
    pub fn faulty(&self) -> String {
        self.lines(self.twins[0])
    }

    /// The code without it.
    pub fn mended(&self) -> String {
        self.lines(self.twins[1])
    }

    /// A whole source file, with `code` as the kernel `k`: [`faulty`](Self::faulty) or
    /// [`mended`](Self::mended).
    pub fn source(&self, code: &str) -> String {
        let name = |directive: &'static str| directive.split(' ').next();
        let is_unified = self.processor.target().has(Features::GFX90A_INSTS);
        let defaults = DEFAULT_DIRECTIVES
            .into_iter()
            .chain(is_unified.then_some("accum_offset 64"))
            .filter(|&default| self.directives.iter().all(|own| name(own) != name(default)));
        let directives = defaults.chain(self.directives.iter().copied());
        let directives = String::from_iter(directives.map(|it| format!("  .amdhsa_{it}\n")));
        format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--{}\"\n.globl k\n.p2align 8\nk:\n{code}\
             .rodata\n.p2align 6\n.amdhsa_kernel k\n{directives}.end_amdhsa_kernel\n",
            self.processor
        )
    }

    fn lines(&self, twin: &str) -> String {
        let code = self.code.replace("{}", twin);
        let statements = code.split(';').map(str::trim).filter(|it| !it.is_empty());
        String::from_iter(statements.map(|it| match it.split_once(": ") {
            Some((label, rest)) if !label.contains(' ') => format!("{label}:\n  {rest}\n"),
            _ if it.ends_with(':') => format!("{it}\n"),
            _ => format!("  {it}\n"),
        }))
    }
}
