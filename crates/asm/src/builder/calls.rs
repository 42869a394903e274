//! Calls, and the addresses of functions and of data.

use std::ops::Range;
use std::sync::Arc;

use amdgpu_abi::{
    CallPlan, Caller, CallingConvention, Extension, FunctionLayout, Input, Part, Transfer,
};
use amdgpu_body::{Contract, Item, Line, Op, Part as Bits, Symbol, Value};
use amdgpu_operands::{Immediate, LiteralWidth, Operand, OperandValue, instruction};
use amdgpu_regs::{Bank, Reg};
use amdgpu_targets::{Features, Generation};

use super::argument::Argument;
use super::error::BuildError;
use super::frames::Direction;
use super::inputs::{bits_of, dword_of};
use super::shared::Builder;
use super::virtuals::VirtualReg;

/// A function as its callers know it: its symbol, and where it takes its arguments and inputs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Callee(Arc<(String, FunctionLayout)>);

impl Callee {
    /// The function with this symbol. It may be built later, or by a compiler.
    pub fn new(name: impl Into<String>, layout: FunctionLayout) -> Self {
        Self(Arc::new((name.into(), layout)))
    }

    /// Its symbol.
    pub fn name(&self) -> &str {
        &self.0.0
    }

    /// Its arguments, inputs and result.
    pub fn layout(&self) -> &FunctionLayout {
        &self.0.1
    }

    pub(super) fn refuse(&self, reason: &'static str) -> BuildError {
        BuildError::Function {
            function: self.name().to_owned(),
            reason,
        }
    }

    pub(super) fn check(&self) -> Result<(), BuildError> {
        match self.layout() {
            layout if !layout.convention().kind().is_callable() => {
                Err(self.refuse("has a convention that cannot be called"))
            }
            layout if layout.return_pointer().is_some() => {
                Err(self.refuse("returns its result in memory, which the builder does not model"))
            }
            layout if layout.variadic_pointer().is_some() => {
                Err(self.refuse("is variadic, which the builder does not model"))
            }
            _ => Ok(()),
        }
    }
}

/// Bytes that code may read. A code object holds them once, however many clones its code refers to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ReadOnly {
    pub(super) bytes: Arc<[u8]>,
    pub(super) align_bytes: u32,
}

impl ReadOnly {
    /// These bytes, at a multiple of 16.
    pub fn new(bytes: impl Into<Arc<[u8]>>) -> Self {
        Self {
            bytes: bytes.into(),
            align_bytes: 16,
        }
    }

    /// The same, at a multiple of this power of two.
    #[must_use]
    pub fn with_align_bytes(self, align_bytes: u32) -> Self {
        Self {
            align_bytes,
            ..self
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Referent {
    Function(Callee),
    Data(ReadOnly),
}

/// What the code refers to outside itself, and where it leaves.
#[derive(Clone, Debug, Default)]
pub(super) struct References {
    pub referents: Vec<Referent>,
    /// The lines of each call and return, whose named registers are the convention's, in order.
    fixed: Vec<Range<usize>>,
    contracts: Vec<(usize, Contract)>,
    /// The inputs that calls pass on, as they were at the start.
    inputs: Vec<(Reg, VirtualReg)>,
}

impl References {
    pub fn callees(&self) -> impl Iterator<Item = &Callee> {
        callees(&self.referents)
    }

    pub fn is_fixed(&self, line: usize) -> bool {
        let next = self.fixed.partition_point(|it| it.end <= line);
        self.fixed.get(next).is_some_and(|it| it.contains(&line))
    }

    /// The contracts, once so many lines stand before the code.
    pub fn contracts(&self, lines_before: usize) -> Vec<(usize, Contract)> {
        Vec::from_iter(
            self.contracts
                .iter()
                .map(|&(line, it)| (line + lines_before, it)),
        )
    }
}

pub(super) fn callees(referents: &[Referent]) -> impl Iterator<Item = &Callee> {
    referents.iter().filter_map(|it| match it {
        Referent::Function(callee) => Some(callee),
        Referent::Data(_) => None,
    })
}

/// The lines of a call or a return.
#[derive(Default)]
pub(super) struct Handover {
    /// What copies the caller's values aside, so that no move overwrites the source of another.
    staging: Vec<Op>,
    pub fixed: Vec<Item>,
}

/// The layouts that a [`Builder`] can have.
pub trait Calling {
    /// What its calls can pass on.
    fn caller(&self) -> Caller;
}

impl Calling for amdgpu_abi::KernelLayout {
    fn caller(&self) -> Caller {
        self.into()
    }
}

impl Calling for FunctionLayout {
    fn caller(&self) -> Caller {
        self.into()
    }
}

impl<L: Calling> Builder<L> {
    /// Calls a function, and gives new virtual VGPRs with its result if it has one.
    ///
    /// Each argument is a register with a dword for each of its [parts](FunctionLayout::args), or a
    /// constant. The inputs that the callee needs are passed on. SGPRs, VGPRs and AGPRs keep their
    /// values, whether virtual or named; `scc`, `vcc` and `m0` do not.
    ///
    /// # Errors
    ///
    /// The arguments do not suit the callee, it needs an input that this code lacks, it is for
    /// another target, or it is variadic or returns its result in memory.
    pub fn call(
        &mut self,
        callee: &Callee,
        arguments: &[Argument],
    ) -> Result<Option<VirtualReg>, BuildError> {
        callee.check()?;
        let (layout, mut handover) = (callee.layout(), Handover::default());
        let plan = CallPlan::to_inputs(self.layout.caller(), layout.inputs());
        if layout.target() != self.target() {
            return Err(callee.refuse("is for another target than its caller"));
        } else if let Some(input) = plan.missing().next() {
            return Err(BuildError::NoInput { input });
        }
        self.pass_values(
            callee,
            ("arguments", &Vec::from_iter(layout.args())),
            arguments,
            &mut handover,
        )?;
        self.pass_inputs(&plan, &mut handover.fixed)?;
        let address = self.address(&mut handover.fixed)?;
        let call = self.op(
            instruction!(s_swappc_b64),
            &[CallingConvention::RETURN_ADDRESS.into(), address.into()],
        )?;
        let place = handover.fixed.len();
        handover.fixed.push(call.into());

        let parts = layout
            .returns()
            .iter()
            .filter_map(|it| it.location().as_reg());
        let result = (!layout.returns().is_empty())
            .then(|| self.virtual_vgprs(layout.returns().len() as u32));
        let result = result.transpose()?;
        for (dword, from) in result
            .into_iter()
            .flat_map(|it| (0..).map(move |index| it.at(index)))
            .zip(parts)
        {
            handover
                .fixed
                .push(self.copy(dword.into(), from.into())?.into());
        }
        let contract = Contract {
            reads: layout.entry_registers(),
            writes: layout.result_registers(),
            clobbers: layout.convention().clobbered(),
        };
        self.references
            .referents
            .push(Referent::Function(callee.clone()));
        self.hand_over(handover, place, contract);
        Ok(result)
    }
}

impl<L> Builder<L> {
    /// Works out where `data` is loaded, and gives new virtual SGPRs with that address. It changes `scc`.
    ///
    /// # Errors
    ///
    /// The processor's instructions are not modelled.
    pub fn address_of(&mut self, data: &ReadOnly) -> Result<VirtualReg, BuildError> {
        let mut items = Vec::new();
        let address = self.address(&mut items)?;
        self.references.referents.push(Referent::Data(data.clone()));
        self.code.push_group(items);
        Ok(address)
    }

    /// Adds what works out the address of the next referent.
    fn address(&mut self, items: &mut Vec<Item>) -> Result<VirtualReg, BuildError> {
        let (address, after) = (self.virtual_sgprs(2)?, self.code.body.label());
        let [low, high] = [0, 1].map(|dword| Argument::from(address.at(dword)));
        items.extend([
            self.op(instruction!(s_getpc_b64), &[address.into()])?
                .into(),
            after.into(),
        ]);
        // gfx12 fills the bits above the 48 of its program counter with zeros.
        if self.target().generation() == Generation::Gfx12
            && !self.target().has(Features::GFX1250_INSTS)
        {
            items.push(self.op(instruction!(s_sext_i32_i16), &[high, high])?.into());
        }
        let literal =
            Operand::from(Immediate::from(1 << 20).as_literal(LiteralWidth::Bits32)).into();
        let to = Symbol(self.references.referents.len() as u32).into();
        for (add, dword, part) in [
            (instruction!(s_add_u32), low, Bits::Low),
            (instruction!(s_addc_u32), high, Bits::High),
        ] {
            let op = self.op(add, &[dword, dword, literal])?;
            let mut linked = Op::with_literal(
                op.inst,
                Value {
                    to,
                    addend: 0,
                    from: Some(after),
                    part,
                },
            );
            linked.virtuals = op.virtuals;
            items.push(linked.into());
        }
        Ok(address)
    }

    /// Adds a call or a return, whose jump is at `place` among its fixed lines.
    pub(super) fn hand_over(&mut self, handover: Handover, place: usize, contract: Contract) {
        let (first, count) = (
            self.code.body.lines().len() + handover.staging.len(),
            handover.fixed.len(),
        );
        self.references.fixed.push(first..first + count);
        self.references.contracts.push((first + place, contract));
        self.code.push_group(
            handover
                .staging
                .into_iter()
                .map(Item::from)
                .chain(handover.fixed),
        );
        let added = self.code.body.lines()[first..].iter().filter_map(Line::op);
        added.for_each(|op| self.registers.note(op));
    }

    /// Puts each of `values` in its parts.
    pub(super) fn pass_values(
        &mut self,
        function: &Callee,
        (what, parts): (&'static str, &[&[Part]]),
        values: &[Argument],
        handover: &mut Handover,
    ) -> Result<(), BuildError> {
        let name = || function.name().to_owned();
        if parts.len() != values.len() {
            return Err(BuildError::ValueCount {
                function: name(),
                what,
                wanted: parts.len(),
                given: values.len(),
            });
        }
        for (index, (&parts, &value)) in parts.iter().zip(values).enumerate() {
            let misfit = || BuildError::ValueShape {
                function: name(),
                index,
                dwords: parts.len(),
            };
            for (part, dword) in parts
                .iter()
                .zip(dwords_of(value, parts).ok_or_else(misfit)?)
            {
                let place = part.location().as_reg();
                let is_scalar = place.is_some_and(|it| !it.is_vector());
                let staged = self
                    .code
                    .new_virtual(if is_scalar { Bank::Sgpr } else { Bank::Vgpr }, 1)?
                    .into();
                handover.staging.push(self.copy(staged, dword)?);
                if let Some(extension) = part.extension().filter(|_| part.bit_width() < u32::BITS) {
                    let op = self.extract(
                        [staged; 2],
                        [0, part.bit_width()],
                        extension == Extension::Sign,
                    )?;
                    handover.staging.push(op);
                }
                let slot = (
                    CallingConvention::STACK_POINTER,
                    part.location().stack_offset_bytes().unwrap_or(0),
                );
                handover.fixed.push(match place {
                    Some(reg) => self.copy(reg.into(), staged)?.into(),
                    None => self
                        .stack_access(
                            Direction::Store,
                            staged,
                            slot,
                            function.layout().convention(),
                        )?
                        .into(),
                });
            }
        }
        Ok(())
    }

    fn pass_inputs(&mut self, plan: &CallPlan, items: &mut Vec<Item>) -> Result<(), BuildError> {
        let (mut ops, mut filled) = (Vec::new(), Vec::new());
        // The scratch buffer is reserved, and so already there.
        for step in plan
            .steps()
            .filter(|it| it.input() != Input::PrivateSegmentBuffer)
        {
            let lacking = || BuildError::NoInput {
                input: step.input(),
            };
            let to = step.destination().as_reg().ok_or_else(lacking)?;
            let is_first = !filled.contains(&to);
            filled.push(to);
            match step.transfer() {
                Transfer::Stays => {}
                Transfer::Copy(_) if !is_first => {}
                Transfer::Copy(from) => {
                    let saved = self.saved_input(from.as_reg().ok_or_else(lacking)?)?;
                    for dword in 0..to.dwords() {
                        let pair = [dword_of(to, dword).into(), saved.at(dword).into()];
                        ops.push(match from.mask() {
                            Some(mask) => self.extract(pair, bits_of(mask), false)?,
                            None => self.copy(pair[0], pair[1])?,
                        });
                    }
                }
                Transfer::KernargOffset {
                    kernarg_ptr,
                    offset_bytes,
                } => {
                    let saved = self.saved_input(kernarg_ptr)?;
                    for (dword, add, addend) in [
                        (0, instruction!(s_add_u32), offset_bytes),
                        (1, instruction!(s_addc_u32), 0),
                    ] {
                        ops.push(self.op(
                            add,
                            &[
                                dword_of(to, dword).into(),
                                saved.at(dword).into(),
                                addend.into(),
                            ],
                        )?);
                    }
                }
                Transfer::Pack { from, shift_bits } => {
                    let saved = self.saved_input(from.as_reg().ok_or_else(lacking)?)?.into();
                    let field = self.virtual_vgprs(1)?.into();
                    ops.push(match from.mask() {
                        Some(mask) => self.extract([field, saved], bits_of(mask), false)?,
                        None => self.copy(field, saved)?,
                    });
                    if shift_bits != 0 {
                        ops.push(self.op(
                            instruction!(v_lshlrev_b32),
                            &[field, shift_bits.into(), field],
                        )?);
                    }
                    ops.push(match is_first {
                        true => self.copy(to.into(), field)?,
                        false => self.op(instruction!(v_or_b32), &[to.into(), to.into(), field])?,
                    });
                }
                // A constant is a kernel's row in a table of LDS variables, which no built kernel has.
                _ => return Err(lacking()),
            }
        }
        items.extend(ops.into_iter().map(Item::from));
        Ok(())
    }

    fn saved_input(&mut self, reg: Reg) -> Result<VirtualReg, BuildError> {
        if let Some(&(_, saved)) = self.references.inputs.iter().find(|it| it.0 == reg) {
            return Ok(saved);
        }
        let saved = self.copy_at_start(reg)?;
        self.references.inputs.push((reg, saved));
        Ok(saved)
    }
}

/// What each of `parts` is copied from, if `value` suits them.
fn dwords_of(value: Argument, parts: &[Part]) -> Option<Vec<Argument>> {
    let (count, all) = (parts.len() as u32, 0..parts.len() as u32);
    let is_whole = parts.iter().all(|it| it.bit_width() == u32::BITS);
    (value.operand.modifiers().is_empty() && value.label.is_none()).then_some(())?;
    Some(
        match (value.reg, value.operand.value(), value.operand.integer()) {
            (Some(reg), ..) if reg.dwords() == count => all.map(|it| reg.at(it).into()).collect(),
            (None, OperandValue::Reg(reg), _) if reg.dwords() == count => {
                all.map(|it| dword_of(reg, it).into()).collect()
            }
            (None, OperandValue::Imm(_), integer)
                if count == 1 && (is_whole || integer.is_some()) =>
            {
                vec![value]
            }
            (None, OperandValue::Imm(_), Some(integer)) if count == 2 && is_whole => all
                .map(|it| ((integer >> (32 * it)) as i32).into())
                .collect(),
            _ => return None,
        },
    )
}
