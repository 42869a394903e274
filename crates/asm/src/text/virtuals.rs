//! Virtual registers: their declarations and names, and the operands that use them.

use std::ops::Range;

use amdgpu_body::{
    Bank, Body, Half, Op, Reg, Virtual, VirtualOperand, name_stand_ins, place_stand_ins,
};
use amdgpu_operands::asm::assembler::Tuple;
use amdgpu_targets::{Excerpt, Target};
use foldhash::HashMap;

use super::fault::{Fault, Outcome, Rule, over_limit, refusal};
use super::limits;
use super::options::Goal;
use super::pieces::Location;
use super::place::SourcePlace;
use super::session::Session;
use super::tokens::{Scanner, Tokens};

pub(super) struct Declaration {
    /// It is empty if the assembler made the register, to hold an operand.
    pub name: Box<str>,
    pub place: SourcePlace,
    pub location: Location,
    pub last_use: Location,
}

pub(super) struct Virtuals {
    /// It only numbers the tuples, for the bodies that the file's code will become.
    pub numbering: Body,
    /// By the index of each tuple.
    pub declarations: Vec<Declaration>,
    /// Those of the kernel that is being read.
    names: HashMap<Box<str>, Virtual>,
    /// The parts in the line that is being read, by the byte at which each starts.
    written: Vec<(usize, Virtual)>,
    /// The same, by position.
    pub operands: Vec<VirtualOperand>,
}

impl Virtuals {
    pub fn new(target: Target) -> Self {
        Self {
            numbering: Body::new(target),
            declarations: Vec::new(),
            names: HashMap::default(),
            written: Vec::new(),
            operands: Vec::new(),
        }
    }

    #[inline]
    pub fn has_names(&self) -> bool {
        !self.names.is_empty()
    }

    pub fn end_kernel(&mut self) {
        if self.has_names() {
            self.names = HashMap::default();
        }
    }

    pub fn tuple(&self, name: &str) -> Option<Tuple> {
        self.names.get(name).map(|it| Tuple {
            number: it.index() as u32,
            bank: it.bank(),
            dwords: it.dwords(),
        })
    }

    pub fn use_part(&mut self, start: usize, tuple: Tuple, first: u32, reg: Reg) {
        let whole = self.numbering.virtuals()[tuple.number as usize];
        let part = whole.subreg(first, reg.whole().dwords());
        let part = match (reg.is_16_bit(), reg.is_hi16()) {
            (false, _) => part,
            (true, false) => part.and_then(|it| it.with_half(Half::Low)),
            (true, true) => part.and_then(|it| it.with_half(Half::High)),
        };
        // The parser looks at what follows a minus sign twice.
        if self.written.last().is_none_or(|last| last.0 != start) {
            self.written.extend(part.map(|part| (start, part)));
        }
    }

    /// A part as the text would write it.
    pub fn spell(&self, part: Virtual) -> String {
        let (name, whole) = (
            &self.declarations[part.index()].name,
            self.numbering.virtuals()[part.index()],
        );
        let name = match &**name {
            "" => return "a moved operand".to_owned(),
            name => Excerpt::new(name),
        };
        let half = match part.half() {
            None => "",
            Some(Half::Low) => ".l",
            Some(Half::High) => ".h",
        };
        match (part.first(), part.dwords()) {
            (_, dwords) if dwords == whole.dwords() => format!("{name}{half}"),
            (first, 1) => format!("{name}[{first}]{half}"),
            (first, dwords) => format!("{name}[{first}:{}]", first + dwords - 1),
        }
    }
}

impl Session<'_> {
    /// `.sgprs`, `.vgprs` or `.agprs`. A name that is declared again, as by a macro, is a new register.
    pub fn declare(&mut self, bank: Bank, line: &mut Scanner<'_>) -> Outcome {
        let (start, name) = (line.token_start(), line.name()?);
        let (span, shown) = (line.span_from(start), Excerpt::new(name));
        let dwords = match line.eat(b',') {
            true => self.number_up_to(line, "a count of registers", u8::MAX.into())? as u32,
            false => 1,
        };
        let is_word = name.starts_with(|it: char| it.is_ascii_alphabetic() || "_.$".contains(it))
            && Scanner::new(name).word() == name
            && !name.ends_with(".l")
            && !name.ends_with(".h");
        if !is_word || name == "off" || name.parse::<Reg>().is_ok() {
            return refusal(
                span,
                format_args!("`{shown}` would be read as another operand; choose another name"),
            );
        } else if self.unit.expressions.symbols.defines(name) {
            let message = format!("`{shown}` is already a symbol");
            return Err(Fault::new(Rule::Redefinition, span, message));
        } else if self.unit.virtuals.declarations.len() >= limits::VIRTUAL_REGISTERS {
            let most = limits::VIRTUAL_REGISTERS;
            return Err(over_limit(
                span,
                format_args!("a file may declare {most} virtual registers"),
            ));
        }
        self.require_gathering(span.clone())?;
        let tuple = self.unit.virtuals.numbering.new_virtual(bank, dwords);
        let tuple = tuple.or_else(|error| refusal(line.span_from(start), error))?;
        self.unit.virtuals.names.insert(name.into(), tuple);
        self.add_declaration(name, span);
        Ok(())
    }

    /// `.legalize_operands`, or the same with 0 or 1.
    pub fn set_legalizing(&mut self, span: Range<usize>, line: &mut Scanner<'_>) -> Outcome {
        self.code.legalizes = line.peek().is_none() || self.number_up_to(line, "this", 1)? == 1;
        match self.code.legalizes {
            true => self.require_gathering(span),
            false => Ok(()),
        }
    }

    /// Instructions that have become bytes cannot be allocated, so the file is read again. The
    /// fault is seen only if it cannot be.
    fn require_gathering(&mut self, span: Range<usize>) -> Outcome {
        if self.code.gathers || self.goal != Goal::Assemble {
            return Ok(());
        }
        (self.signs.needs_gathering, self.flow.has_stopped) = (true, true);
        refusal(
            span,
            "a file with no directive in its first 64 KiB is read as a bare list of instructions; start it with `.text`",
        )
    }

    fn add_declaration(&mut self, name: &str, span: Range<usize>) {
        let location = self.unit.sections.here();
        self.unit.virtuals.declarations.push(Declaration {
            name: name.into(),
            place: self.flow.reader.place(span),
            location,
            last_use: location,
        });
    }

    /// Gives the virtual operands of the line that was parsed their positions and stand-ins.
    #[inline]
    pub fn place_virtuals(&mut self) {
        let (virtuals, parser) = (&mut self.unit.virtuals, &mut self.code.parser);
        virtuals.operands.clear();
        if virtuals.written.is_empty() {
            return;
        }
        let here = self.unit.sections.here();
        for (start, reg) in virtuals.written.drain(..) {
            virtuals.declarations[reg.index()].last_use = here;
            let position = parser.position_at(start).map(|it| it as u8);
            (virtuals.operands).extend(position.map(|position| VirtualOperand { position, reg }));
        }
        parser.edit_operands(|operands, second| {
            place_stand_ins(operands, &virtuals.operands, second)
        });
    }

    /// What can take the place of the line that was parsed, which is not legal as it stands.
    #[cold]
    pub fn legal_ops(&mut self, span: Range<usize>) -> Option<Vec<Op>> {
        let (virtuals, parser) = (&mut self.unit.virtuals, &self.code.parser);
        let ops = (virtuals.numbering).make_legal(
            parser.single()?,
            &virtuals.operands,
            parser.target(),
        )?;
        for _ in virtuals.declarations.len()..virtuals.numbering.virtuals().len() {
            self.add_declaration("", span.clone());
        }
        Some(ops)
    }

    /// Has a fault of the line that was parsed speak of its virtual operands, not of their stand-ins.
    #[cold]
    pub fn name_virtuals(&self, fault: &mut Fault) {
        let (virtuals, operands) = (&self.unit.virtuals, self.code.parser.operands().concat());
        let named = virtuals.operands.iter().filter_map(|it| {
            Some((
                operands.get(usize::from(it.position))?.reg()?,
                virtuals.spell(it.reg),
            ))
        });
        let message = name_stand_ins(&fault.message, &Vec::from_iter(named));
        if message != fault.message {
            (fault.message, fault.neighbour) = (message, None);
        }
    }
}
