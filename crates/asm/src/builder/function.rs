//! The builder of one callable function.

use std::mem::take;

use amdgpu_abi::{CallingConvention, Frame, FrameBuilder, FunctionLayout, Resources};
use amdgpu_analysis::{Finding, Program};
use amdgpu_body::{Body, Contract, Line, Location, Op, Report, SpillBase};
use amdgpu_operands::{Flow, instruction};
use amdgpu_regs::{Bank, Reg, RegSet};

use super::argument::Argument;
use super::calls::{Callee, Handover};
use super::code::{insert, open};
use super::error::BuildError;
use super::frames::Direction;
use super::inputs::bank_for;
use super::registers::Registers;
use super::routine::{Routine, mend};
use super::shared::Builder;
use super::virtuals::VirtualReg;

/// The frame depends on the allocation, and the allocation on where the frame puts spills. The second
/// round settles that, unless the spills then lie so far off that they need other registers.
const MOST_ROUNDS: usize = 8;

/// Takes the instructions of one function that kernels and other functions can call.
///
/// ```
/// use amdgpu_asm::builder::*;
///
/// let target = Processor::Gfx942.target();
/// let layout = FunctionLayout::new(target, &"float".parse()?, Some(&"float".parse()?), Needs::empty())?;
/// let square = Callee::new("square", layout);
/// let mut f = FunctionBuilder::new(&square)?;
/// let x = f.argument(0)?;
/// emit!(f, v_mul_f32 x, x, x;)?;
/// f.return_with(&[x.into()])?;
///
/// let layout = KernelLayout::new(target, &"".parse()?, KernelOptions::new())?;
/// let mut k = KernelBuilder::new("k", layout);
/// k.call(&square, &[3.0.into()])?;
/// emit!(k, s_endpgm;)?;
///
/// let library = Library::new().with_function(f.finish()?).with_kernel(k.finish()?);
/// assert!(library.code_object()?.starts_with(b"\x7fELF"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub type FunctionBuilder = Builder<FunctionLayout>;

/// A function's code, with its prologue and epilogue.
#[derive(Clone, Debug)]
pub struct BuiltFunction {
    pub(super) routine: Routine,
    pub(super) layout: FunctionLayout,
}

/// The places in a frame that the body's instructions name.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Places {
    incoming: Reg,
    spills: (Reg, u32),
}

impl FunctionBuilder {
    /// An empty function with the name and the layout of `function`.
    ///
    /// # Errors
    ///
    /// It cannot be called, is variadic, or returns its result in memory.
    pub fn new(function: &Callee) -> Result<Self, BuildError> {
        function.check()?;
        let (name, layout) = (function.name().to_owned(), function.layout());
        Ok(Self::empty(
            name,
            layout.clone(),
            *layout.inputs(),
            Registers::new(layout.target(), 0, 0),
        ))
    }

    fn itself(&self) -> Callee {
        Callee::new(&self.name, self.layout.clone())
    }

    /// New virtual registers with a dword for each [part](FunctionLayout::args) of an argument. They
    /// are SGPRs if all its parts are, and hold it before your first instruction runs.
    ///
    /// # Errors
    ///
    /// There is no such argument, or it is empty.
    pub fn argument(&mut self, index: usize) -> Result<VirtualReg, BuildError> {
        let parts = self.layout.args().nth(index).map(<[_]>::to_vec);
        let parts = parts.ok_or_else(|| BuildError::ValueCount {
            function: self.name.clone(),
            what: "arguments",
            wanted: self.layout.args().len(),
            given: index.saturating_add(1),
        })?;
        let is_scalar =
            (parts.iter()).all(|it| it.location().as_reg().map(bank_for) == Some(Bank::Sgpr));
        let value = self.code.new_virtual(
            if is_scalar { Bank::Sgpr } else { Bank::Vgpr },
            parts.len() as u32,
        )?;
        for (dword, part) in (0..).zip(parts) {
            let (to, location) = (value.at(dword).into(), part.location());
            // `finish` puts in the real base.
            let slot = (
                CallingConvention::STACK_POINTER,
                location.stack_offset_bytes().unwrap_or(0),
            );
            let op = match location.as_reg() {
                Some(reg) => self.copy(to, reg.into())?,
                None => self.stack_access(Direction::Load, to, slot, self.layout.convention())?,
            };
            self.opening.push(op);
        }
        Ok(value)
    }

    /// Returns, with one value if the function has a result and none if not. `exec` must be as it
    /// was at the start.
    ///
    /// # Errors
    ///
    /// The value does not suit the result, as an argument of a [call](Self::call) must.
    pub fn return_with(&mut self, result: &[Argument]) -> Result<(), BuildError> {
        let (itself, mut handover) = (self.itself(), Handover::default());
        let parts = Vec::from_iter(Some(itself.layout().returns()).filter(|it| !it.is_empty()));
        self.pass_values(&itself, ("results", &parts), result, &mut handover)?;
        let place = handover.fixed.len();
        handover.fixed.push(
            self.op(
                instruction!(s_setpc_b64),
                &[CallingConvention::RETURN_ADDRESS.into()],
            )?
            .into(),
        );
        let reads = self.layout.result_registers();
        self.hand_over(
            handover,
            place,
            Contract {
                reads,
                ..Contract::default()
            },
        );
        Ok(())
    }

    /// Chooses the registers, adds the prologue and the epilogues, and inserts what the code lacks.
    ///
    /// # Errors
    ///
    /// As for a kernel's `finish`.
    pub fn finish(mut self) -> Result<BuiltFunction, BuildError> {
        self.code.check()?;
        let mut asked = FrameBuilder::function(&self.layout)?;
        self.references
            .callees()
            .try_for_each(|it| asked.call(it.layout()))?;
        if self.references.callees().next().is_some() {
            self.keep_named_registers(self.layout.entry_registers(), self.reserved(&asked))?;
        }
        let (mut body, report, frame) = self.allocate_in_frame(&asked)?;

        let mut prologue = self.wait_for_loads()?;
        prologue.extend(self.frame_code(&frame, frame.prologue())?);
        let mut epilogue = self.frame_code(&frame, frame.epilogue())?;
        epilogue.extend(self.wait_for_loads()?);
        body.rewrite(|_, line, lines| {
            if line.op().is_some_and(is_return) {
                lines.extend(epilogue.iter().map(|op| Line::new(op.clone(), line.origin)));
            }
            lines.push(line);
        });
        insert(&mut body, 1, prologue);
        let routine = Routine {
            layout: mend(&mut body, &self.settings, |it| it)?,
            entry: body.entries()[0],
            resources: self
                .registers
                .allocated(&report)
                .resources()
                .union(frame.resources()),
            name: self.name,
            referents: self.references.referents,
            report: Some(report),
            stamps: self.code.stamps,
        };
        Ok(BuiltFunction {
            routine,
            layout: self.layout,
        })
    }

    fn allocate_in_frame(
        &mut self,
        asked: &FrameBuilder,
    ) -> Result<(Body, Report, Frame), BuildError> {
        let (convention, opening) = (self.layout.convention(), take(&mut self.opening));
        let mut request = self.settings.request(self.target())?;
        request.reserved = self.reserved(asked);
        request.entry = Some(self.layout.entry_registers() | request.reserved);
        request.contracts = self.references.contracts(1 + opening.len());
        let stack_pointer = CallingConvention::STACK_POINTER;
        let mut places = Places {
            incoming: stack_pointer,
            spills: (stack_pointer, 0),
        };
        for _ in 0..MOST_ROUNDS {
            let mut body = self.code.body.clone();
            open(
                &mut body,
                opening
                    .iter()
                    .map(|op| with_base(op.clone(), places.incoming)),
            );
            body.entries_mut()[0].is_function = true;
            let offset = places.spills.0;
            request.own_scratch_bytes = places.spills.1;
            request.spill_base = Some(convention.scratch_buffer().map_or(
                SpillBase::Pointer(offset),
                |resource| SpillBase::Buffer { resource, offset },
            ));
            let report = body.allocate(&request)?;

            let mut asked = asked.clone();
            let slot = (report.spill_bytes != 0)
                .then(|| asked.spill_slot(report.spill_bytes / 4))
                .transpose()?;
            report
                .written_in_all_lanes()
                .iter()
                .try_for_each(|reg| asked.whole_wave(reg))?;
            let frame = asked.finish(&(*report.written() & RegSet::allocatable(self.target())))?;
            let found = Places {
                incoming: frame
                    .incoming_base()
                    .filter(|_| self.layout.stack_bytes() != 0)
                    .unwrap_or(places.incoming),
                spills: slot
                    .and_then(|it| frame.base().zip(frame.offset_bytes(it)))
                    .unwrap_or(places.spills),
            };
            if found == places {
                return Ok((body, report, frame));
            }
            places = found;
        }
        Err(self
            .itself()
            .refuse("has a frame whose layout never settles"))
    }
}

fn is_return(op: &Op) -> bool {
    matches!(op.inst.opcode().flow(), Flow::Jump | Flow::Return)
        && op.virtuals.is_empty()
        && op.inst.register(0) == Some(CallingConvention::RETURN_ADDRESS)
}

/// `op`, with `base` in place of the stack pointer if it loads an argument from there.
fn with_base(mut op: Op, base: Reg) -> Op {
    let is_pointer = |&it: &usize| {
        op.virtual_at(it).is_none()
            && op.inst.register(it) == Some(CallingConvention::STACK_POINTER)
    };
    if let Some(position) = (0..op.inst.operands().count()).find(is_pointer) {
        op.inst = op.inst.with_register(position, base).unwrap_or(op.inst);
    }
    op
}

impl BuiltFunction {
    /// The machine code. Its distance from another function or from data is 0 here.
    pub fn code(&self) -> &[u8] {
        self.routine.code()
    }

    /// Its registers and its frame, without those of its callees.
    pub fn resources(&self) -> Resources {
        self.routine.resources
    }

    /// The counts and spills of its allocation.
    pub fn report(&self) -> Option<&Report> {
        self.routine.report.as_ref()
    }

    /// The register of `reg`, if it is always in that one.
    pub fn register(&self, reg: VirtualReg) -> Option<Reg> {
        self.routine.register(reg)
    }

    /// Every place that the first dword of `reg` is ever in.
    pub fn places(&self, reg: VirtualReg) -> impl Iterator<Item = Location> {
        self.routine.places(reg)
    }

    /// The code's control flow. Addresses count from its start.
    ///
    /// # Errors
    ///
    /// The processor's instructions cannot be decoded.
    pub fn program(&self) -> Result<Program, BuildError> {
        Ok(self.routine.layout.program(&self.routine.entry)?)
    }

    /// What the rules of `gfxq lint` find in the code.
    ///
    /// # Errors
    ///
    /// As for [`program`](Self::program).
    pub fn lint(&self) -> Result<Vec<Finding>, BuildError> {
        Ok(self.program()?.lint())
    }
}
