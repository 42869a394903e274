//! Choosing the registers of a body's virtual operands, with `amdgpu-regalloc`.

mod describe;
mod error;
mod flow;
mod masks;
mod moves;
mod relations;
mod report;
mod request;

use alloc::vec::Vec;
use core::mem;

use amdgpu_codec::{Operation, split_vgpr_page};
use amdgpu_regalloc::{Allocation, Location, Side};
use amdgpu_regs::Reg;
use smallvec::SmallVec;

use crate::body::{Body, Entry};
use crate::line::{Item, Line, Op};
use crate::virtuals::{Half, Virtual, VirtualOperand};
use describe::View;
pub use error::{AllocateError, Live, Obstacle};
use flow::Extents;
pub use report::Report;
pub use request::{Contract, Request, SpillBase};

/// What is to become of a body's lines, by index and in order.
#[derive(Default)]
struct Changes {
    registers: Vec<(usize, amdgpu_codec::Inst, u32)>,
    removed: Vec<usize>,
    inserted: Vec<(usize, Line)>,
}

impl Body {
    /// Gives every virtual operand a register, and inserts the copies and spills that this takes.
    /// The code is that of the first entry, or all of it if there is no entry.
    ///
    /// The result does what the code would if each virtual register had a physical one to itself,
    /// lane by lane. Named registers stay, and are shared with virtual ones while they hold nothing
    /// that is needed. [`mend`](Self::mend) afterwards, since waits depend on the registers.
    ///
    /// ```
    /// use amdgpu_body::{Bank, Body, Op, Request, VirtualOperand};
    /// use amdgpu_codec::{Inst, Operand, Processor, Statement, instruction, reg};
    ///
    /// let target = Processor::Gfx942.target();
    /// let mut body = Body::new(target);
    /// let at = body.new_virtual(Bank::Vgpr, 1)?;
    /// // Any register of the right bank and width stands in for `at`.
    /// let (stand_in, id) = (Operand::from(reg!(v[99])), Operand::from(reg!(v[0])));
    /// for (name, operands) in [
    ///     (instruction!(v_lshlrev_b32), &[stand_in, 2.into(), id][..]),
    ///     (instruction!(ds_write_b32), &[stand_in, id]),
    /// ] {
    ///     let mut op = Op::from(Inst::new(Statement::new(name, operands), target)?);
    ///     op.virtuals.push(VirtualOperand { position: 0, reg: at });
    ///     body.push(op);
    /// }
    ///
    /// let report = body.allocate(&Request::new(target))?;
    /// assert_eq!((report.register(at), report.vgprs), (Some(reg!(v[1])), 2));
    /// assert_eq!(body.lines()[1].op().unwrap().inst.to_string(), "ds_write_b32 v1, v0");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The limits cannot be met, or the code does something that cannot be followed. The body is
    /// then unchanged.
    pub fn allocate(&mut self, request: &Request) -> Result<Report, AllocateError> {
        let (extents, mut changes) = (Extents::new(self), Changes::default());
        let view = View::new(self, &extents, 0, request)?;
        let report = view.allocate(&mut changes)?;
        self.change(changes);
        Ok(report)
    }

    /// The same for each entry whose code has a virtual operand, with the request that `ask` gives
    /// for its index. The others get no report.
    ///
    /// # Errors
    ///
    /// As for [`allocate`](Self::allocate).
    pub fn allocate_with(
        &mut self,
        mut ask: impl FnMut(usize, &Entry) -> Request,
    ) -> Result<Vec<Option<Report>>, AllocateError> {
        self.allocate_asked(|index, entry, lines| {
            let mut ops = lines.iter().filter_map(Line::op);
            (ops.any(|op| !op.virtuals.is_empty())).then(|| ask(index, entry))
        })
    }

    /// The same for each entry for whose index and lines `ask` gives a request.
    pub(crate) fn allocate_asked(
        &mut self,
        mut ask: impl FnMut(usize, &Entry, &[Line]) -> Option<Request>,
    ) -> Result<Vec<Option<Report>>, AllocateError> {
        let (extents, mut changes) = (Extents::new(self), Changes::default());
        let mut reports = Vec::with_capacity(self.entries.len());
        for (index, entry) in self.entries.iter().enumerate() {
            let request = ask(index, entry, &self.lines[extents.lines(index)]);
            reports.push(match request.filter(|_| extents.is_first(index)) {
                Some(request) => {
                    Some(View::new(self, &extents, index, &request)?.allocate(&mut changes)?)
                }
                None => None,
            });
        }
        self.change(changes);
        Ok(reports)
    }

    /// Turns the named SGPRs, VGPRs and AGPRs of each kernel into virtual ones: one for each value,
    /// or for each set of values that form tuples. Only the values that the wave starts with stay,
    /// with the rest of their tuples, and whatever is in the SGPRs of preloaded arguments, which a
    /// second entry fills.
    ///
    /// Gives, for each entry, how many virtual registers it got. Their numbers follow each other.
    /// An entry that has no descriptor, that calls, or that indexes registers stays as it is, and
    /// gets the reason.
    pub fn make_virtual(&mut self) -> Vec<Result<usize, AllocateError>> {
        let extents = Extents::new(self);
        let entries = 0..self.entries.len();
        Vec::from_iter(entries.map(|entry| {
            let request = Request::new(self.target);
            let view = View::new(self, &extents, entry, &request)?;
            let (renaming, places) = view.rename(self.entries[entry].descriptor.is_some())?;
            let (first, first_number) = (self.virtuals.len() as u32, view.register_count as u32);
            let whole = |(number, it): (u32, &amdgpu_regalloc::Tuple)| {
                Virtual::whole(number, it.bank, it.dwords as u8)
            };
            self.virtuals
                .extend((first..).zip(renaming.registers()).map(whole));
            for (index, (line, mut positions)) in places.into_iter().enumerate() {
                let Item::Op(op) = &mut self.lines[line].item else {
                    continue;
                };
                for tuple in renaming
                    .operands(index)
                    .iter()
                    .take(positions.count_ones() as usize)
                {
                    let position = positions.trailing_zeros() as u8;
                    positions &= positions - 1;
                    let part = tuple.and_then(|it| {
                        let whole = self.virtuals[(first + it.register - first_number) as usize];
                        whole.subreg(it.first.into(), it.dwords.into())
                    });
                    let part = match op
                        .inst
                        .register(position.into())
                        .filter(|reg| reg.is_16_bit())
                    {
                        Some(half) if half.is_hi16() => {
                            part.and_then(|it| it.with_half(Half::High))
                        }
                        Some(_) => part.and_then(|it| it.with_half(Half::Low)),
                        None => part,
                    };
                    op.virtuals
                        .extend(part.map(|reg| VirtualOperand { position, reg }));
                }
            }
            Ok(renaming.registers().len())
        }))
    }

    fn change(&mut self, mut changes: Changes) {
        for (line, inst, pages) in changes.registers {
            if let Item::Op(op) = &mut self.lines[line].item {
                (op.inst, op.pages) = (inst, pages);
                op.virtuals.clear();
            }
        }
        if changes.removed.is_empty() && changes.inserted.is_empty() {
            return;
        }
        changes.removed.sort_unstable();
        changes.removed.dedup();
        changes.inserted.sort_by_key(|it| it.0);
        let (mut removed, mut inserted) = (
            changes.removed.into_iter().peekable(),
            changes.inserted.into_iter().peekable(),
        );
        self.rewrite(|index, line, lines| {
            while let Some((_, new)) = inserted.next_if(|it| it.0 == index) {
                lines.push(new);
            }
            lines.extend(removed.next_if_eq(&index).is_none().then_some(line));
        });
        self.lines.extend(inserted.map(|it| it.1));
    }
}

impl View<'_> {
    fn allocate(&self, changes: &mut Changes) -> Result<Report, AllocateError> {
        let options = self.request.options(self.target);
        let mut allocation =
            amdgpu_regalloc::allocate(self, &options).map_err(|error| self.explain(error))?;
        if self.request.is_checked {
            amdgpu_regalloc::check(self, &options, &allocation).map_err(AllocateError::Unsound)?;
        }
        let mut edits = allocation.edits.iter().peekable();
        // The line of an `s_clause`, and the last instruction that it covers.
        let mut clause: Option<(usize, usize)> = None;
        let mut removed_copies = 0;
        for (index, step) in self.steps.iter().enumerate() {
            let (op, origin) = (self.op(index), self.body.lines[step.line].origin);
            let registers = allocation.registers(index);
            let goes = registers.is_empty() && !op.virtuals.is_empty();
            let mut breaks_clause = goes;
            while let Some(edit) = edits.next_if(|edit| edit.instruction == index) {
                let line = if edit.side == Side::Before {
                    step.line
                } else {
                    self.line_after(index)
                };
                if step.is_indexed {
                    return Err(self.refuse(index, Obstacle::MoveWhileIndexed));
                }
                self.check_spill_base(edit, &allocation)?;
                let mut add = |op: Op| changes.inserted.push((line, Line::new(op, origin)));
                moves::write(edit, self.request, self.target, &mut add)?;
                breaks_clause |= edit.side == Side::Before || clause.is_some_and(|it| it.1 > index);
            }
            if let Some((line, _)) = clause.take_if(|it| breaks_clause && it.1 >= index) {
                changes.removed.push(line);
            }
            if op.inst.opcode().operation() == Some(Operation::Clause) {
                let length = op.inst.constant_bits(0).unwrap_or_default() % 64 + 1;
                clause = Some((step.line, index + length as usize));
            }
            if goes {
                changes.removed.push(step.line);
                removed_copies += 1;
            } else if !op.virtuals.is_empty() {
                let (inst, pages) = self.with_registers(index, registers)?;
                changes.registers.push((step.line, inst, pages));
            }
        }
        Ok(Report::new(
            mem::take(&mut allocation),
            self.first_virtual,
            self.target,
            removed_copies,
        ))
    }

    /// A kernel's own scratch offset is an input, which its code may have taken for a spare register.
    fn check_spill_base(
        &self,
        edit: &amdgpu_regalloc::Edit,
        allocation: &Allocation,
    ) -> Result<(), AllocateError> {
        let is_store = matches!(edit.to, Location::Scratch(_));
        match self.request.spill_base {
            Some(SpillBase::Buffer { resource, offset }) if is_store && self.is_kernel => {
                let mut written = [resource, offset]
                    .into_iter()
                    .filter(|&reg| allocation.written.overlaps(reg));
                written.next().map_or(Ok(()), |reg| {
                    Err(self.refuse(edit.instruction, Obstacle::SpillBaseWritten(reg)))
                })
            }
            _ => Ok(()),
        }
    }

    /// An instruction with its registers in place of the stand-ins, and its pages.
    fn with_registers(
        &self,
        index: usize,
        registers: &[Reg],
    ) -> Result<(amdgpu_codec::Inst, u32), AllocateError> {
        let (op, positions) = (self.op(index), self.steps[index].positions.get());
        let (mut chosen, mut paged) = (SmallVec::<[(usize, Reg); 4]>::new(), Op::from(op.inst));
        paged.pages = op.pages;
        for operand in &op.virtuals {
            let position = usize::from(operand.position);
            let place = 1_u32
                .checked_shl(operand.position.into())
                .filter(|bit| positions & bit != 0);
            let whole =
                place.and_then(|bit| registers.get((positions & (bit - 1)).count_ones() as usize));
            let reg = whole.and_then(|&whole| match operand.reg.half() {
                None => Some(whole),
                Some(Half::Low) => whole.lo16(),
                Some(Half::High) => whole.hi16(),
            });
            let (reg, page) = split_vgpr_page(
                reg.ok_or_else(|| self.refuse(index, Obstacle::NoStandIn(operand.reg)))?,
            );
            chosen.push((position, reg));
            paged.set_vgpr_page(position, page);
        }
        let inst = op
            .inst
            .with_registers(&chosen)
            .map_err(|error| self.refuse(index, Obstacle::Unencodable(error)))?;
        Ok((inst, paged.pages))
    }

    /// The new registers, and for each instruction its line and the positions of its operands.
    fn rename(
        &self,
        is_kernel: bool,
    ) -> Result<(amdgpu_regalloc::Renaming, Vec<(usize, u32)>), AllocateError> {
        let mut kept = self.preloaded;
        for index in 0..self.steps.len() {
            let op = self.op(index);
            kept.extend(self.trap_input(op));
            let is_image =
                op.inst.opcode().encoding() == amdgpu_operands::InstructionEncoding::Image;
            if !is_kernel {
                return Err(self.refuse(index, Obstacle::NoDescriptor));
            } else if is_image && op.inst.effects().widest_address().is_some() {
                return Err(self.refuse(index, Obstacle::AddressOfUnknownWidth));
            } else if self.steps[index].contract.is_some() {
                return Err(self.refuse(index, Obstacle::UnknownJump));
            }
        }
        let renaming = amdgpu_regalloc::rename(self, &kept, u8::MAX.into())
            .map_err(|error| self.explain(error))?;
        Ok((
            renaming,
            Vec::from_iter(
                self.steps
                    .iter()
                    .map(|step| (step.line, step.positions.get())),
            ),
        ))
    }
}
