//! Telling the instructions of a section from its data and padding, and finding what cannot move.
//!
//! What a wave can reach is decoded first. Each gap is then padding, data that code points at, or
//! code that nothing is seen to reach, which it is taken for only if all of it decodes.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use amdgpu_abi::{DescriptorField, KernelDescriptor, Preload};
use amdgpu_codec::{Decoder, Flow, Inst, NotModelled, Operation, Target};
use amdgpu_object::SymbolKind;
use foldhash::HashSet;

use super::Meaning;
use super::distance::{self, Distance, Usage};
use super::error::Unfollowed;
use super::image::{Image, RawSection};

pub(super) const NOP: u32 = 0xbf80_0000;
const CODE_END: u32 = 0xbf9f_0000;
/// How far back the last write of a jump's register is looked for.
const MOST_STEPS_BACK: usize = 256;

pub(super) fn is_filler(dword: u32) -> bool {
    matches!(dword, NOP | CODE_END | 0)
}

/// Where firmware that preloads arguments enters the kernel, counted from its entry.
pub(super) fn second_entry_bytes(descriptor: &KernelDescriptor, target: Target) -> Option<u64> {
    let preloads = descriptor.get(DescriptorField::PreloadDwords, target)? > 0;
    Some(Preload::prologue_bytes(target).into()).filter(|&bytes| preloads && bytes > 0)
}

/// Code whose distances must stay as they are.
pub(super) struct Frozen {
    pub address: u64,
    pub why: Unfollowed,
    pub range: Range<u64>,
    pub ties_sections: bool,
}

#[derive(Default)]
pub(super) struct Swept {
    /// In order of address.
    pub instructions: Vec<(u64, Inst)>,
    pub distances: Vec<Distance>,
    pub frozen: Vec<Frozen>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dword {
    Unseen,
    Start,
    Inside,
    Data,
}

struct Sweep<'a> {
    image: &'a Image<'a>,
    section: &'a RawSection<'a>,
    /// The start of each function and variable, with its decoder if that is a kernel's.
    pieces: BTreeMap<u64, Option<Decoder>>,
    variables: HashSet<u64>,
    usual: Decoder,
    dwords: Vec<Dword>,
    unvisited: Vec<(u64, Decoder)>,
    /// The instructions of the sums that were followed.
    followed: HashSet<u64>,
    swept: Swept,
}

pub(super) fn sweep(image: &Image<'_>, index: usize) -> Result<Swept, NotModelled> {
    let section = &image.sections[index];
    let first = image
        .kernels
        .first()
        .map(|it| it.descriptor.target(image.target_id));
    let mut sweep = Sweep {
        image,
        section,
        pieces: BTreeMap::from([(section.header.address, None)]),
        variables: HashSet::default(),
        usual: Decoder::new(first.unwrap_or(Target::new(image.target_id)))?,
        dwords: vec![Dword::Unseen; section.bytes.len() / 4],
        unvisited: Vec::new(),
        followed: HashSet::default(),
        swept: Swept::default(),
    };
    sweep.swept.instructions.reserve(section.bytes.len() / 6);
    sweep.start(index)?;
    sweep.drain();
    sweep.sort();
    let computed = sweep.unknown_jumps();
    sweep.fill_gaps(&computed);
    sweep.sort();
    sweep.freeze_computed_jumps();
    Ok(sweep.swept)
}

impl Sweep<'_> {
    /// Kernels are visited first, so that a function gets the wave size of its caller.
    fn start(&mut self, index: usize) -> Result<(), NotModelled> {
        for symbol in &self.image.symbols {
            let Meaning::At((_, address)) = symbol.meaning else {
                continue;
            };
            if symbol.meaning != Meaning::At((index, address)) || !self.section.holds(address) {
                continue;
            }
            match symbol.attributes.kind {
                SymbolKind::Function => self.unvisited.push((address, self.usual)),
                SymbolKind::Data => {
                    let end = address.saturating_add(symbol.attributes.size_bytes.max(1));
                    self.variables.insert(address);
                    self.mark_data(address..end.min(self.section.end()));
                }
                _ => continue,
            }
            self.pieces.insert(address, None);
        }
        let kernels = self.image.kernels.iter();
        for kernel in kernels.rev().filter(|it| self.section.holds(it.entry)) {
            let target = kernel.descriptor.target(self.image.target_id);
            let decoder = Decoder::new(target)?;
            self.pieces.insert(kernel.entry, Some(decoder));
            let second = second_entry_bytes(&kernel.descriptor, target);
            self.unvisited
                .extend(second.map(|bytes| (kernel.entry + bytes, decoder)));
            self.unvisited.push((kernel.entry, decoder));
        }
        Ok(())
    }

    fn sort(&mut self) {
        self.swept.instructions.sort_by_key(|&(address, _)| address);
    }

    /// The index of the dword at `address`, if an instruction could start there.
    fn slot(&self, address: u64) -> Option<usize> {
        let offset = address.checked_sub(self.section.header.address)?;
        Some((offset / 4) as usize).filter(|&slot| offset % 4 == 0 && slot < self.dwords.len())
    }

    fn mark_data(&mut self, range: Range<u64>) {
        let slot = |address: u64| (address - self.section.header.address).div_ceil(4) as usize;
        let slots = self
            .dwords
            .iter_mut()
            .take(slot(range.end))
            .skip(slot(range.start));
        // Stopping at what is data already keeps symbols that overlap from costing more.
        slots
            .take_while(|it| **it != Dword::Data)
            .for_each(|it| *it = Dword::Data);
    }

    /// The function or variable that holds `address`, with the padding after it.
    fn piece(&self, address: u64) -> Range<u64> {
        let start = self.pieces.range(..=address).next_back();
        let end = self.pieces.range(address.saturating_add(1)..).next();
        start.map_or(self.section.header.address, |it| *it.0)
            ..end.map_or(self.section.end(), |it| *it.0)
    }

    fn freeze(&mut self, address: u64, why: Unfollowed, range: Range<u64>, ties_sections: bool) {
        self.swept.frozen.push(Frozen {
            address,
            why,
            range,
            ties_sections,
        });
    }

    fn freeze_all(&mut self, address: u64, why: Unfollowed) {
        self.freeze(
            address,
            why,
            self.section.header.address..self.section.end(),
            true,
        );
    }

    fn drain(&mut self) {
        while let Some((address, decoder)) = self.unvisited.pop() {
            self.run(address, decoder);
        }
    }

    /// The instructions from `address` on, up to the end of its piece or the first bytes that are none.
    fn decode_from(&self, mut address: u64, decoder: Decoder) -> impl Iterator<Item = (u64, Inst)> {
        let end = self.piece(address).end;
        std::iter::from_fn(move || {
            let inst = decoder
                .decode(self.section.bytes_from(address))
                .ok()
                .filter(|_| address < end)?;
            address += inst.size_bytes() as u64;
            Some((address - inst.size_bytes() as u64, inst))
        })
    }

    /// Decodes straight-line code, until it ends or meets what has been seen.
    fn run(&mut self, mut address: u64, decoder: Decoder) {
        let (piece, mut is_doubtful) = (self.piece(address), false);
        while let Some(slot) = self.slot(address)
            && self.dwords[slot] == Dword::Unseen
            && address < piece.end
        {
            let fits = |inst: &Inst| {
                let dwords = &self.dwords[slot..][..inst.size_bytes() / 4];
                dwords.iter().all(|&it| it == Dword::Unseen)
                    && address + inst.size_bytes() as u64 <= piece.end
            };
            let Some(inst) = decoder
                .decode(self.section.bytes_from(address))
                .ok()
                .filter(fits)
            else {
                if !std::mem::replace(&mut is_doubtful, true) {
                    self.freeze(address, Unfollowed::Undecodable, piece.clone(), false);
                }
                self.dwords[slot] = Dword::Data;
                address += 4;
                continue;
            };
            let opcode = inst.opcode();
            if opcode.operation() == Some(Operation::CodeEnd) {
                return;
            }
            self.dwords[slot..][..inst.size_bytes() / 4].fill(Dword::Inside);
            self.dwords[slot] = Dword::Start;
            self.swept.instructions.push((address, inst));
            let flow = opcode.flow();
            if flow != Flow::Next || opcode.operation() == Some(Operation::GetPc) {
                self.follow(address, &inst, decoder);
            }
            if !matches!(flow, Flow::Next | Flow::ConditionalBranch | Flow::Call) {
                return;
            }
            address += inst.size_bytes() as u64;
        }
    }

    fn is_relocated(&self, address: u64, inst: &Inst) -> bool {
        let fields = address..address + inst.size_bytes() as u64;
        self.image.pointers.range(fields).next().is_some()
    }

    fn follow(&mut self, address: u64, inst: &Inst, decoder: Decoder) {
        let distances = match (inst.opcode().operation(), inst.branch_target(address)) {
            (_, Some(_)) if self.is_relocated(address, inst) => return,
            (_, Some(target)) => return self.unvisited.push((target, decoder)),
            (Some(Operation::AddPc), _) => {
                let distance = distance::of_relative_jump(address, inst);
                self.followed.extend(distance.as_ref().map(|_| address));
                distance.into_iter().collect()
            }
            (Some(Operation::GetPc), _) => {
                let followed = distance::follow(self.decode_from(address, decoder));
                self.followed.extend(followed.steps);
                match followed.unfollowed {
                    Some(why @ Unfollowed::ComputedJump) => {
                        self.freeze(address, why, self.piece(address), false)
                    }
                    Some(why) => self.freeze_all(address, why),
                    None => {}
                }
                followed.distances
            }
            _ => return,
        };
        for distance in distances {
            self.add_distance(address, distance, decoder);
        }
    }

    fn add_distance(&mut self, address: u64, distance: Distance, decoder: Decoder) {
        let (pc, target) = (distance.pc, distance.target);
        let is_pending = |literal: &distance::Literal| {
            let fields = literal.inst + 4..literal.inst + 8;
            self.image.pointers.range(fields).next().is_some()
        };
        let is_near = (self.section.header.address..=self.section.end()).contains(&target);
        match (distance.literals.first(), distance.usage) {
            (Some(literal), _) if is_pending(literal) => {}
            (None, _) if !is_near => self.freeze_all(address, Unfollowed::FixedDistance),
            _ if !is_near => {}
            (literal, usage) => {
                let piece = self.piece(target);
                match usage {
                    Usage::Entered => self.unvisited.push((target, decoder)),
                    Usage::AddedTo
                        if self
                            .slot(target)
                            .is_some_and(|it| self.dwords[it] == Dword::Data) => {}
                    Usage::AddedTo if piece.start == target => {
                        self.freeze_all(address, Unfollowed::ComputedJump)
                    }
                    Usage::AddedTo => self.freeze(address, Unfollowed::ComputedJump, piece, false),
                    Usage::Other => {}
                }
                if literal.is_none() {
                    self.freeze(
                        address,
                        Unfollowed::FixedDistance,
                        pc.min(target)..pc.max(target),
                        false,
                    );
                }
            }
        }
        self.swept.distances.push(distance);
    }

    /// The indices of the jumps and calls whose targets are not known.
    fn unknown_transfers(&self) -> impl Iterator<Item = usize> {
        let instructions = self.swept.instructions.iter().enumerate();
        instructions.filter_map(|(index, (address, inst))| {
            let is_unknown = matches!(inst.opcode().flow(), Flow::Jump | Flow::Call)
                && inst.branch_offset().is_none()
                && !self.followed.contains(address);
            is_unknown.then_some(index)
        })
    }

    /// The starts of the pieces that have such a jump or call.
    fn unknown_jumps(&self) -> BTreeSet<u64> {
        let addresses = self
            .unknown_transfers()
            .map(|index| self.swept.instructions[index].0);
        addresses.map(|address| self.piece(address).start).collect()
    }

    fn fill_gaps(&mut self, unknown_jumps: &BTreeSet<u64>) {
        let start = self.section.header.address;
        let pointed = self
            .swept
            .distances
            .iter()
            .filter(|it| it.usage != Usage::Entered);
        let pointed: BTreeSet<u64> = pointed.map(|it| it.target).collect();
        let mut slot = 0;
        while let Some(skipped) = self.dwords[slot..]
            .iter()
            .position(|&it| it == Dword::Unseen)
        {
            slot += skipped;
            let address = start + 4 * slot as u64;
            let piece = self.piece(address);
            let most = (piece.end - address).div_ceil(4) as usize;
            let unseen = self.dwords[slot..]
                .iter()
                .take(most)
                .take_while(|&&it| it == Dword::Unseen)
                .count();
            let mut end = address + 4 * unseen as u64;
            // Only a jump that is not known could make code of what is pointed at.
            if !unknown_jumps.contains(&piece.start)
                && let Some(&data) = pointed.range(address..end).next()
            {
                end = data;
            }
            if !self.variables.contains(&piece.start) {
                self.take_if_code(address..end);
            }
            slot += unseen;
        }
    }

    /// Takes `gap` for code if all of it but its padding decodes, and branches only to instructions.
    fn take_if_code(&mut self, gap: Range<u64>) {
        let (dwords, _) =
            self.section.bytes_from(gap.start)[..(gap.end - gap.start) as usize].as_chunks();
        let Some(last) = dwords
            .iter()
            .rposition(|&it| !is_filler(u32::from_le_bytes(it)))
        else {
            return;
        };
        let piece = self.piece(gap.start).start;
        let decoder = self
            .pieces
            .get(&piece)
            .copied()
            .flatten()
            .unwrap_or(self.usual);
        let last = gap.start + 4 * last as u64;
        let code = Vec::from_iter(
            self.decode_from(gap.start, decoder)
                .take_while(|it| it.0 <= last),
        );
        let end = code
            .last()
            .map_or(0, |(address, inst)| address + inst.size_bytes() as u64);
        let is_start = |target: u64| match self.slot(target).map(|slot| self.dwords[slot]) {
            Some(Dword::Unseen) if gap.contains(&target) => {
                code.binary_search_by_key(&target, |it| it.0).is_ok()
            }
            Some(Dword::Start | Dword::Unseen) => true,
            _ => false,
        };
        let mut targets = code
            .iter()
            .filter_map(|(address, inst)| inst.branch_target(*address));
        if end > last && end <= gap.end && targets.all(is_start) {
            self.unvisited
                .extend(code.iter().rev().map(|&(address, _)| (address, decoder)));
            self.drain();
        }
    }

    fn freeze_computed_jumps(&mut self) {
        let computed = Vec::from_iter(
            self.unknown_transfers()
                .filter(|&index| self.is_computed(index)),
        );
        // A table in another section may hold distances from itself.
        let outward = self
            .swept
            .distances
            .iter()
            .filter(|it| !self.section.holds(it.target));
        let has_table = BTreeSet::from_iter(outward.map(|it| self.piece(it.pc).start));
        for index in computed {
            let (address, inst) = self.swept.instructions[index];
            let (piece, why) = (self.piece(address), Unfollowed::ComputedJump);
            if inst.opcode().flow() == Flow::Call {
                self.freeze_all(address, why);
            } else if has_table.contains(&piece.start) {
                self.freeze(address, why, self.section.header.address..piece.end, true);
            } else {
                self.freeze(address, why, piece, false);
            }
        }
    }

    /// Whether the target of a jump or call is a sum. A return address is not, nor a pointer that
    /// was loaded, which has a relocation.
    fn is_computed(&self, index: usize) -> bool {
        let (address, jump) = &self.swept.instructions[index];
        let named = jump.effects().reads().find(|read| read.operand().is_some());
        let Some(mut low) = named.and_then(|read| read.reg().subreg(0, 1)) else {
            return false;
        };
        if jump.opcode().operation() == Some(Operation::AddPc) {
            return true;
        }
        let start = self.piece(*address).start;
        let before = self.swept.instructions[..index]
            .iter()
            .rev()
            .take(MOST_STEPS_BACK);
        for (address, inst) in before.take_while(|it| it.0 >= start) {
            let Some(write) = inst.effects().writes().find(|it| it.reg().overlaps(low)) else {
                continue;
            };
            let copied = || inst.register(1)?.subreg(write.reg().lane_of(low)?, 1);
            match inst.opcode().operation() {
                Some(Operation::ScalarMove) if copied().is_some() => low = copied().unwrap_or(low),
                Some(Operation::ReadFirstLane) => return jump.opcode().flow() == Flow::Jump,
                _ => return distance::adds(inst) && !self.followed.contains(address),
            }
        }
        false
    }
}
