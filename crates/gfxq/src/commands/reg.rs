//! `gfxq reg`.

use std::io::{self, Write};

use amdgpu_regs::{Encoding, Reg, RegClass, RegError, Target};
use serde::Serialize;

use crate::options::TargetOptions;
use crate::output::{ERROR, HEADING, Output, Printable, Status};

/// The width that the list of classes wraps at.
const COLUMNS: usize = 80;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: TargetOptions,
    #[arg(
        required = true,
        value_name = "NAME",
        help = "Registers as in assembly (v1, 's[4:5]', v1.h, vcc) or MIR ('$sgpr4_sgpr5')"
    )]
    names: Vec<String>,
}

#[derive(Serialize)]
struct Answer<'a> {
    name: &'a str,
    valid: bool,
    #[serde(flatten)]
    description: Option<Description>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize)]
struct Description {
    bits: u32,
    aligned: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    misalignment: Option<String>,
    encoding: Option<u16>,
    low_byte: Option<u8>,
    high_bits: Option<u8>,
    classes: Vec<&'static str>,
    smallest_class: Option<&'static str>,
    bank: String,
    assembly: String,
    mir: String,
    dwarf: Option<u32>,
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    let target = args.target.target()?;
    for name in &args.names {
        let found = look_up(name, target);
        if found.is_err() {
            output.raise_status(Status::Illegal);
        }
        match found {
            _ if output.wants_json() => output.json_line(&Answer {
                name,
                valid: found.is_ok(),
                description: found.ok().map(|reg| describe(reg, target)),
                error: found.err().map(|error| error.to_string()),
            })?,
            Ok(reg) => print(reg, target, output)?,
            Err(error) => {
                let (heading, red) = (output.style(HEADING), output.style(ERROR));
                writeln!(
                    output,
                    "{heading}{}{heading:#}: {red}not valid{red:#}\n  {error}",
                    Printable(name)
                )?;
            }
        }
    }
    Ok(())
}

/// The keys that `gfxq reg` has for a valid register.
///
/// # Errors
///
/// The processor has no register of this name.
pub fn json(name: &str, target: Target) -> Result<impl Serialize + use<>, RegError> {
    Ok(describe(look_up(name, target)?, target))
}

/// The register with this name, if the processor has it, aligned or not.
fn look_up(name: &str, target: Target) -> Result<Reg, RegError> {
    let reg: Reg = name.parse()?;
    match reg.check(target) {
        Err(error) if !reg.exists_on(target) => Err(error),
        _ => Ok(reg),
    }
}

fn describe(reg: Reg, target: Target) -> Description {
    let encoding = reg.encoding(target);
    Description {
        bits: reg.bit_width(),
        aligned: reg.is_aligned_on(target),
        misalignment: reg.check(target).err().map(|error| error.to_string()),
        encoding: encoding.map(Encoding::source_code),
        low_byte: encoding.map(Encoding::low_byte),
        high_bits: encoding.map(Encoding::high_bits),
        classes: reg.classes().map(RegClass::name).collect(),
        smallest_class: reg.smallest_class().map(RegClass::name),
        bank: reg.bank().to_string(),
        assembly: reg.to_string(),
        mir: reg.mir().to_string(),
        dwarf: reg.dwarf_number(target.wave_size()),
    }
}

fn print(reg: Reg, target: Target, output: &mut Output) -> io::Result<()> {
    let (heading, red) = (output.style(HEADING), output.style(ERROR));
    writeln!(
        output,
        "{heading}{reg}{heading:#}: {}-bit {}",
        reg.bit_width(),
        reg.bank()
    )?;
    if let Err(error) = reg.check(target) {
        writeln!(output, "  aligned   {red}no{red:#}: {error}")?;
    }
    match reg.encoding(target) {
        Some(encoding) => writeln!(output, "  encoding  {encoding}")?,
        None => writeln!(output, "  encoding  none: no operand can name it")?,
    }
    writeln!(output, "  MIR       {}", reg.mir())?;
    if let Some(number) = reg.dwarf_number(target.wave_size()) {
        writeln!(output, "  DWARF     {number}")?;
    }
    print_classes(reg, output)
}

/// Smallest first.
fn print_classes(reg: Reg, output: &mut Output) -> io::Result<()> {
    let mut classes: Vec<RegClass> = reg.classes().collect();
    classes.sort_by_key(|class| class.member_count());
    let mut line = String::from("  classes  ");
    let indent = line.len();
    for class in &classes {
        if line.len() + class.name().len() >= COLUMNS {
            writeln!(output, "{line}")?;
            line = " ".repeat(indent);
        }
        line = line + " " + class.name();
    }
    writeln!(
        output,
        "{line}{}",
        if classes.is_empty() { " none" } else { "" }
    )
}
