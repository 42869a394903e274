//! One kernel as a map of its entry registers and kernarg bytes.

use std::io::{self, Write};

use amdgpu_object::{EntryLayout, Kernel, KernelArg, Metadata};

use super::resources::{Resources, limited_by, or_dash, scratch_text};
use crate::map;
use crate::output::{HEADING, Output, Printable};
use crate::scan::demangled;

/// What is printed of a kernel, kept after its file is closed.
pub struct Detail {
    title: String,
    facts: Vec<String>,
    entry: Option<EntryLayout>,
    args: Vec<KernelArg>,
    labels: Vec<Option<String>>,
    kernarg_bytes: u32,
}

impl Detail {
    pub fn new(file: &str, kernel: &Kernel<'_>) -> Self {
        let (title, target, entry) = (
            demangled(kernel.name()).into_owned(),
            kernel.target(),
            kernel.entry_layout(),
        );
        let mut facts = Vec::from_iter((title != kernel.name()).then(|| kernel.name().to_owned()));
        let kind = match kernel.is_shader() {
            true => "a shader".to_owned(),
            false => format!("code object v{}", kernel.version()),
        };
        facts.push(format!(
            "{file}: {}, {}, {kind}",
            target.id(),
            target.wave_size()
        ));
        facts.extend(resource_lines(kernel));
        facts.extend(
            entry
                .as_ref()
                .err()
                .map(|error| format!("Entry registers are unknown: {error}.")),
        );
        facts.extend(
            kernel
                .metadata()
                .is_none()
                .then(|| "Arguments are unknown: the kernel has no metadata.".to_owned()),
        );
        Self {
            title,
            facts,
            entry: entry.ok(),
            args: kernel.args().to_vec(),
            labels: (0..kernel.args().len())
                .map(|index| label(kernel.metadata()?, index))
                .collect(),
            kernarg_bytes: kernel.kernarg_bytes().unwrap_or(0),
        }
    }

    pub fn print(&self, output: &mut Output) -> io::Result<()> {
        let style = output.style(HEADING);
        writeln!(output, "{style}{}{style:#}", Printable(&self.title))?;
        self.facts
            .iter()
            .try_for_each(|fact| writeln!(output, "  {}", Printable(fact)))?;
        writeln!(output)?;
        map::print_kernel(
            output,
            self.entry.as_ref(),
            &self.args,
            self.kernarg_bytes,
            |index| self.labels[index].clone(),
        )
    }
}

fn resource_lines(kernel: &Kernel<'_>) -> [String; 2] {
    let resources = Resources::of(kernel);
    let usage = resources.usage;
    let used = format!(
        "{} VGPRs, {} AGPRs, {} SGPRs, {} bytes of LDS, {} bytes of scratch, {} spills",
        usage.vgprs(),
        usage.agprs(),
        or_dash(usage.sgprs()),
        usage.lds_bytes(),
        scratch_text(&resources),
        resources.spills()
    );
    let (slots, limits) = (
        kernel.target().max_waves_per_simd(),
        limited_by(&resources).join(" and "),
    );
    let occupancy = match kernel
        .occupancy()
        .map(|occupancy| occupancy.waves_per_simd())
    {
        Ok(waves) if waves == slots => format!("{waves} of {slots} waves per SIMD"),
        Ok(waves) => format!("{waves} of {slots} waves per SIMD, limited by {limits}"),
        Err(error) => format!("No occupancy: {error}."),
    };
    [used, occupancy]
}

/// The argument as it was declared, as far as the metadata tells.
fn label(metadata: &Metadata<'_>, index: usize) -> Option<String> {
    let words: Vec<&str> = metadata
        .arg_type_name(index)
        .into_iter()
        .chain(metadata.arg_name(index))
        .collect();
    (!words.is_empty()).then(|| words.join(" "))
}
