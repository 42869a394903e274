//! Arguments, results and inputs in every convention, for PAL and Mesa, with a buffer and with flat scratch.

use amdgpu_abi::{
    CallingConvention, Convention, Extension, FunctionLayout, FunctionOptions, Location, Needs,
    Param, Part, PixelInputs, Reg, ScratchMode, Signature, Target, Type, TypeKind,
};
use amdgpu_regs::Generation;
use anyhow::{Result, ensure};
use fastrand::Rng;

use super::constant::Constant;
use super::listing::{Listing, mir_after};
use super::machine::{Machine, entry_value};
use super::{flow, predicates, registers, tail_calls, variadics};
use crate::conform::ir::attributes;
use crate::conform::{Args, Report, signatures};

pub fn compare(args: &Args) -> Result<Report> {
    let rounds = if args.full { 20 } else { 1 };
    let mut report = super::seeded_on_each_target(rounds, compare_module)?;
    report.note(format!(
        "a random function of each convention and some tail calls, in {} modules",
        rounds * crate::llvm::targets().count() as u64
    ));
    report.merge(predicates::compare()?);
    report.merge(registers::compare_conventions()?);
    report.merge(variadics::compare()?);
    Ok(report)
}

/// The C convention, half of the time with flat scratch where that is a choice.
pub fn random_scratch(target: Target, rng: &mut Rng) -> CallingConvention {
    let usual = CallingConvention::new(target);
    let flat = usual.with_scratch(ScratchMode::Flat);
    flat.ok().filter(|_| rng.bool()).unwrap_or(usual)
}

fn compare_module(target: Target, rng: &mut Rng) -> Result<Report> {
    let base = random_scratch(target, rng);
    let base = if rng.u32(..3) == 0 {
        base.with_mesa()
    } else {
        base
    };
    // With flat scratch as a choice, LLVM gives a shader user SGPRs that no driver loads.
    let is_chosen = base.scratch() != ScratchMode::default_on(target);
    let has_chains = target.generation().is_at_least(Generation::Gfx10);
    let kinds = Convention::iter()
        .chain([Convention::Ps, Convention::Gfx])
        .filter(|kind| !kind.is_kernel() && (has_chains || !kind.is_chain()))
        .filter(|kind| !(is_chosen && kind.is_entry()));
    let cases = Vec::from_iter(kinds.map(|kind| Case::random(base.with_kind(kind), rng)));
    let ir: String = (cases.iter().enumerate())
        .map(|(index, case)| case.definition(index) + &case.caller(index))
        .collect();
    let text = mir_after("finalize-isel", base, &ir)?;
    let (listings, mut report) = (Listing::all(&text)?, Report::default());
    ensure!(listings.len() == cases.len() * 2, "llc left out a function");
    for (case, pair) in cases.iter().zip(listings.chunks(2)) {
        case.compare_entry(&pair[0], &mut report)?;
        case.compare_result(&pair[0], &mut report)?;
        case.compare_call(&pair[1], &mut report)?;
    }
    report.merge(tail_calls::compare(base, rng)?);
    Ok(report)
}

struct Case {
    signature: Signature,
    arguments: Vec<Constant>,
    /// Whether the body reads each argument.
    reads: Vec<bool>,
    result: Option<Constant>,
    result_extension: Option<Extension>,
    pixel_address: PixelInputs,
    needs: Needs,
    layout: FunctionLayout,
}

impl Case {
    /// LLVM crashes on what we refuse, so only what we take is compared.
    fn random(convention: CallingConvention, rng: &mut Rng) -> Self {
        loop {
            if let Ok(case) = Self::attempt(convention, rng) {
                return case;
            }
        }
    }

    fn attempt(convention: CallingConvention, rng: &mut Rng) -> Result<Self> {
        let is_pixel = convention.kind() == Convention::Ps;
        let signature = Signature::new(random_params(is_pixel, rng)?)?;
        let returns = match rng.u32(..8) {
            0 => None,
            1 => Some(Type::array(rng.u32(28..140), Type::FLOAT)?),
            2 => Some(Type::int(rng.u32(1..40))?),
            _ => Some(signatures::ty(rng)),
        };
        let is_integer = (returns.as_ref()).is_some_and(|ty| matches!(ty.kind(), TypeKind::Int(_)));
        let result_extension = random_extension(rng).filter(|_| is_integer);
        let mut few = || PixelInputs::from_bits_retain(rng.u16(..) & rng.u16(..) & rng.u16(..));
        let (pixel_address, pixel_reads) = (few(), few());
        let needs = signatures::needs(rng);
        let options = FunctionOptions::new()
            .with_needs(needs)
            .with_pixel_address(pixel_address)
            .with_pixel_reads(pixel_reads);
        let options = result_extension.map_or(options, |it| options.with_result_extension(it));
        let mut inputs = PixelInputs::all().iter();
        let is_read = |param: &Param| {
            !is_pixel || param.is_inreg() || inputs.next().is_none_or(|it| pixel_reads.contains(it))
        };
        let params = signature.params().iter();
        Ok(Self {
            layout: FunctionLayout::in_convention(
                convention,
                &signature,
                returns.as_ref(),
                options,
            )?,
            reads: params.clone().map(is_read).collect(),
            arguments: params.map(|it| Constant::random(it.ty(), rng)).collect(),
            result: returns.map(|ty| Constant::random(&ty, rng)),
            signature,
            result_extension,
            pixel_address,
            needs,
        })
    }

    /// The convention and the result, as they stand before a function's name.
    fn head(&self) -> String {
        let extension = self.result_extension.map(|it| it.to_string());
        let ty = self.result.as_ref().map(|result| result.ty.to_string());
        format!(
            "{} {} {}",
            self.layout.convention().kind(),
            extension.unwrap_or_default(),
            ty.unwrap_or("void".to_owned())
        )
    }

    fn about(&self, what: &str) -> String {
        let (convention, head) = (self.layout.convention(), self.head());
        let (target, scratch) = (convention.target(), convention.scratch());
        format!(
            "{what} of {head} ({}) on {target} with {scratch}",
            self.signature
        )
    }

    fn definition(&self, name: usize) -> String {
        let params = self.signature.params().iter().enumerate();
        let named = Vec::from_iter(params.clone().map(|(at, param)| format!("{param} %a{at}")));
        let stores: String = params
            .filter(|&(at, _)| self.reads[at])
            .map(|(at, param)| flow::store(&format!("{} %a{at}", param.ty()), at))
            .collect();
        let result = self.result.as_ref();
        format!(
            "define {} @f{name}({}){} \"InitialPSInputAddr\"=\"{}\" {{\n{stores}  ret {}\n}}\n",
            self.head(),
            named.join(", "),
            attributes(self.needs),
            self.pixel_address.bits(),
            result.map_or("void".to_owned(), |it| format!("{} {}", it.ty, it.text)),
        )
    }

    /// LLVM's callers put a C function's `inreg` arguments over the scratch buffer, as `functions` counts.
    fn is_called(&self) -> bool {
        let (convention, mut params) = (self.layout.convention(), self.signature.params().iter());
        let is_misplaced = !convention.kind().is_graphics()
            && convention.scratch() == ScratchMode::Buffer
            && params.any(Param::is_inreg);
        convention.kind().is_callable() && !is_misplaced
    }

    fn caller(&self, name: usize) -> String {
        if !self.is_called() {
            return format!("define void @c{name}() {{\n  ret void\n}}\n");
        }
        let values = self.signature.params().iter().zip(&self.arguments);
        let values = Vec::from_iter(values.map(|(param, it)| format!("{param} {}", it.text)));
        let (head, values, needs) = (self.head(), values.join(", "), attributes(self.needs));
        format!(
            "declare {head} @g{name}({}){needs}\ndefine void @c{name}() {{\n  call {head} @g{name}({values})\n  ret void\n}}\n",
            self.signature
        )
    }

    fn compare_entry(&self, listing: &Listing<'_>, report: &mut Report) -> Result<()> {
        let (layout, sources) = (&self.layout, flow::sources(listing));
        let read = layout.args().enumerate().filter(|&(at, _)| self.reads[at]);
        let (ours, theirs): (Vec<_>, Vec<_>) = read
            .map(|(at, parts)| (sorted(parts), sources.get(&at).cloned().unwrap_or_default()))
            .unzip();
        let stack_bytes = listing.value("bytesInStackArgArea")?.parse()?;
        report.compare((ours, layout.stack_bytes()), (theirs, stack_bytes), || {
            self.about("arguments")
        });
        if let Some(masks) = layout.pixel_masks() {
            let theirs = [
                listing.value("psInputAddr")?,
                listing.value("psInputEnable")?,
            ];
            let ours = [masks.address, masks.enable].map(|mask| Ok(mask.bits()));
            report.compare(ours, theirs.map(str::parse), || self.about("masks"));
        }
        if layout.convention().kind().is_shader() {
            let ours = layout.inputs();
            let lines = |block: String| Vec::from_iter(block.lines().skip(1).map(str::to_owned));
            report.compare(
                lines(ours.mir().to_string()),
                lines(listing.argument_info()),
                || self.about("inputs"),
            );
        }
        Ok(())
    }

    fn compare_result(&self, listing: &Listing<'_>, report: &mut Report) -> Result<()> {
        let last = listing.instructions().last().map(|it| it.opcode);
        let machine = Machine::run_to(last.unwrap_or_default(), listing, entry_value)?;
        let parts = self.layout.returns();
        let theirs = machine.passed.iter().map(|&reg| Reg::whole(reg).into());
        let ours = Vec::from_iter(parts.iter().map(|part| part.location()));
        report.compare(ours, theirs.collect(), || self.about("result"));
        if let Some(result) = &self.result {
            let (ours, theirs) = machine.beside(parts, result);
            report.compare(ours, theirs, || self.about("pieces of the result"));
        }
        Ok(())
    }

    fn compare_call(&self, listing: &Listing<'_>, report: &mut Report) -> Result<()> {
        if !self.is_called() {
            return Ok(());
        }
        let machine = Machine::run_to("SI_CALL", listing, entry_value)?;
        let all = (self.signature.params().iter()).zip(self.layout.args().zip(&self.arguments));
        let (ours, theirs): (Vec<_>, Vec<_>) = all
            .filter(|(param, _)| param.pointee().is_none())
            .map(|(_, (parts, value))| machine.beside(parts, value))
            .unzip();
        report.compare(ours, theirs, || self.about("pieces of a call"));
        Ok(())
    }
}

/// Now and then enough to fill a bank. Each of a pixel shader's is one input.
fn random_params(is_pixel: bool, rng: &mut Rng) -> Result<Vec<Param>> {
    let mut params = signatures::function(rng).params().to_vec();
    if is_pixel {
        params.extend_from_slice(signatures::function(rng).params());
        params.retain(|param| param.is_inreg() || !param.ty().is_aggregate());
    } else if rng.u32(..3) == 0 {
        let (len, is_inreg) = [
            (20..44, true),
            (90..104, true),
            (25..136, false),
            (230..248, false),
        ][rng.usize(..4)]
        .clone();
        let array = Param::new(Type::array(rng.u32(len), Type::I32)?);
        params.insert(0, if is_inreg { array.with_inreg() } else { array });
    }
    let extended = |param: Param| match random_extension(rng) {
        Some(extension) => param.with_extension(extension),
        None => param,
    };
    // The verifier has rules of its own for what a shader's `byref` may point at.
    params.retain(|param| param.passing() != amdgpu_abi::Passing::ByRef);
    Ok(params.into_iter().map(extended).collect())
}

fn random_extension(rng: &mut Rng) -> Option<Extension> {
    [None, Some(Extension::Zero), Some(Extension::Sign)][rng.usize(..3)]
}

fn sorted(parts: &[Part]) -> Vec<Location> {
    let mut locations = parts.iter().map(|part| part.location()).collect();
    flow::tidy(&mut locations);
    locations
}
