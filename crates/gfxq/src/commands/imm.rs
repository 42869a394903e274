//! `gfxq imm`.

use std::ffi::OsString;
use std::io::{self, Write};

use amdgpu_operands::{
    Constant, ConstantError, EncodedConstant, InlineHint, LiteralWidth, Number, Target, ValueType,
};
use serde_json::{Value, json};

use crate::options::TargetOptions;
use crate::output::{ERROR, Output, Printable, Status};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: TargetOptions,
    /// The operand's type: i16 f16 bf16 i32 f32 i64 u64 f64 v2i16 v2f16 v2bf16 v2i32 v2f32, or
    /// v2f16-splat, whose float constants fill both halves from gfx11 on
    #[arg(long = "type", value_name = "T")]
    ty: ValueType,
    /// The encoding has no room for a 64-bit literal, as VOP3 on gfx1250
    #[arg(long)]
    vop3: bool,
    /// A float such as 0.5, or the operand's whole bit pattern as an integer such as -3 or 0x3c00
    #[arg(required = true, value_name = "VALUE")]
    values: Vec<String>,
}

/// The command line, with a blank before each negative value of `imm`.
///
/// clap takes `-0x10` and `-1e-3` for options, or else takes a later `--json` for a value.
pub fn shield_negative_values(
    arguments: impl Iterator<Item = OsString>,
) -> impl Iterator<Item = OsString> {
    let mut is_imm = false;
    arguments.map(move |argument| {
        is_imm |= argument == "imm";
        match argument.as_encoded_bytes() {
            [b'-', b'0'..=b'9' | b'.', ..] | b"-inf" | b"-nan" if is_imm => {
                format!(" {}", argument.display()).into()
            }
            _ => argument,
        }
    })
}

struct Answer<'a> {
    text: &'a str,
    ty: ValueType,
    encoding: Result<EncodedConstant, ConstantError>,
    hint: Option<InlineHint>,
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    let target = args.target.target()?;
    let room = if args.vop3 {
        LiteralWidth::Bits32
    } else {
        LiteralWidth::Bits64
    };
    let texts = args.values.iter().map(|text| text.trim());
    let numbers = texts
        .clone()
        .map(str::parse)
        .collect::<Result<Vec<Number>, _>>()?;
    for (text, number) in texts.zip(numbers) {
        let answer = Answer::new(text, number, args.ty, room, target);
        if answer.encoding.is_err() {
            output.raise_status(Status::Illegal);
        }
        if output.wants_json() {
            output.json_line(&answer.json())?;
        } else {
            answer.print(output)?;
        }
    }
    Ok(())
}

/// The object of `gfxq imm` for `number`, which was written as `text`.
pub fn json(
    text: &str,
    number: Number,
    ty: ValueType,
    room: LiteralWidth,
    target: Target,
) -> Value {
    Answer::new(text, number, ty, room, target).json()
}

fn hint(number: Number, ty: ValueType, target: Target) -> Option<InlineHint> {
    let bits = match (number.bits(ty), number) {
        (Ok(bits), _) => bits,
        // No constant holds two 32-bit elements, but modifiers can make the second.
        (Err(_), Number::Int(bits)) => bits as u64,
        (Err(_), Number::Float(_)) => return None,
    };
    InlineHint::find(bits, ty, target)
}

impl<'a> Answer<'a> {
    fn new(
        text: &'a str,
        number: Number,
        ty: ValueType,
        room: LiteralWidth,
        target: Target,
    ) -> Self {
        Self {
            text,
            ty,
            encoding: number.encode(ty, room, target),
            hint: hint(number, ty, target),
        }
    }

    fn literal(&self) -> Option<String> {
        match self.encoding.ok()?.constant() {
            Constant::Inline(_) => None,
            Constant::Literal32(literal) => Some(format!("{literal:#x}")),
            Constant::Literal64(literal) => Some(format!("{literal:#x}")),
        }
    }

    fn json(&self) -> Value {
        let encoded = self.encoding.ok();
        let constant = encoded.map(EncodedConstant::constant);
        let hint = self.hint.map(|hint| {
            json!({
                "inline": hint.constant().code(),
                "neg": hint.neg(),
                "neg_hi": hint.neg_hi(),
                "op_sel": hint.op_sel(),
                "op_sel_hi": hint.op_sel_hi(),
                "text": hint.to_string(),
            })
        });
        json!({
            "value": self.text,
            "type": self.ty.to_string(),
            "inline": constant.filter(|constant| matches!(constant, Constant::Inline(_))).map(Constant::code),
            "literal": self.literal(),
            "literal_bits": constant.and_then(literal_bits),
            "code": constant.map(Constant::code),
            "reads": encoded.map(|encoded| format!("{:#x}", encoded.value_read())),
            "warning": encoded.and_then(EncodedConstant::loss).map(|loss| loss.to_string()),
            "error": self.encoding.err().map(|error| error.to_string()),
            "hint": hint,
        })
    }

    fn print(&self, output: &mut Output) -> io::Result<()> {
        write!(output, "{}: ", Printable(self.text))?;
        match self.encoding {
            Ok(encoded) => {
                let constant = encoded.constant();
                match literal_bits(constant).zip(self.literal()) {
                    Some((bits, literal)) => write!(output, "{bits}-bit literal {literal}")?,
                    None => write!(output, "inline")?,
                }
                let digits = 2 + self.ty.constant_bit_width() as usize / 4;
                writeln!(
                    output,
                    ", code {}, reads {:#0digits$x}",
                    constant.code(),
                    encoded.value_read()
                )?;
                if let Some(loss) = encoded.loss() {
                    writeln!(
                        output,
                        "  warning: the value read is not the value written: {loss}"
                    )?;
                }
            }
            Err(error) => {
                let style = output.style(ERROR);
                writeln!(output, "{style}error:{style:#} {error}")?;
            }
        }
        self.hint.map_or(Ok(()), |hint| {
            writeln!(output, "  help: it is inline as {hint}")
        })
    }
}

fn literal_bits(constant: Constant) -> Option<u32> {
    match constant {
        Constant::Inline(_) => None,
        Constant::Literal32(_) => Some(32),
        Constant::Literal64(_) => Some(64),
    }
}
