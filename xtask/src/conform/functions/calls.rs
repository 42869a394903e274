//! The caller's side: LLVM's code is run beside our plan, and both must hand over the same values.

use amdgpu_abi::{CallPlan, CallStep, CallingConvention, Input, Location, Needs, Reg, Transfer};
use amdgpu_operands::ValueType;
use amdgpu_regs::{Bank, reg};
use anyhow::{Context, Result};

use super::case::Case;
use super::listing::Listing;
use super::machine::{Machine, entry_value};
use crate::conform::Report;
use crate::conform::ir::attributes;

/// A kernel or function that passes constants to a declaration of the case's function.
pub fn caller(case: &Case) -> String {
    let (index, ty, site) = (case.index, case.return_type(), &case.caller);
    let values = case.signature.params().iter().zip(&case.arguments);
    let values: Vec<_> = values
        .map(|(param, value)| format!("{param} {}", value.text))
        .collect();
    let head = site
        .kernel
        .as_ref()
        .map_or(format!("void @c{index}()"), |params| {
            format!("amdgpu_kernel void @c{index}({params})")
        });
    let id = site.lds_kernel_id.map_or(String::new(), |id| {
        format!(" !llvm.amdgcn.lds.kernel.id !{{i32 {id}}}")
    });
    format!(
        "declare {ty} @g{index}({}){}\ndefine {head}{}{id} {{\n  call {ty} @g{index}({})\n  ret void\n}}\n",
        case.signature,
        attributes(case.needs),
        attributes(site.needs),
        values.join(", ")
    )
}

pub fn compare(case: &Case, listing: &Listing<'_>, report: &mut Report) -> Result<()> {
    let has_packed_ids = listing.argument_info().contains("'$vgpr0', mask");
    let entry = |reg| {
        entry_value(if has_packed_ids && reg == reg!(v[0]) {
            reg!(v[31])
        } else {
            reg
        })
    };
    let machine = Machine::run_to("SI_CALL", listing, entry)?;
    let plan = CallPlan::new(case.caller.ours, case.needs);
    let site = &case.caller;
    let about = |what: &str| {
        format!(
            "{what} of a call to {case} from {:?} needing {}",
            site.kernel, site.needs
        )
    };

    let in_ttmp = |step: &CallStep| {
        step.destination()
            .as_reg()
            .is_some_and(|reg| reg.bank() == Bank::Ttmp)
    };
    let values = plan
        .steps()
        .filter(|step| !in_ttmp(step))
        .map(|step| handed_over(step, case, &machine, entry));
    let (ours, theirs): (Vec<_>, Vec<_>) = values.unzip();
    report.compare(ours, theirs, || about("inputs"));

    if overwrites_scratch_buffer(case, &machine) {
        report.exception("inreg-over-scratch-buffer");
        return Ok(());
    }
    report.compare(
        passed_regs(case, &plan),
        llvm_passed_regs(&plan, &machine),
        || about("registers"),
    );
    let args = case
        .layout
        .args()
        .enumerate()
        .filter(|&(index, _)| case.is_direct(index));
    let (ours, theirs): (Vec<_>, Vec<_>) = args
        .map(|(index, parts)| machine.beside(parts, &case.arguments[index]))
        .unzip();
    let end = listing
        .instructions()
        .find(|it| it.opcode == "ADJCALLSTACKDOWN")
        .context("the call has no end")?;
    report.compare(
        (ours, case.layout.stack_bytes()),
        (theirs, end.operands[1].parse()?),
        || about("arguments"),
    );
    Ok(())
}

type Handed = (Input, Option<u128>);

/// What the callee reads for one input, by our step and by LLVM's code.
fn handed_over(
    step: CallStep,
    case: &Case,
    machine: &Machine<'_>,
    entry: impl Fn(Reg) -> u128,
) -> (Handed, Handed) {
    let (input, destination) = (step.input(), step.destination());
    let whole = |location: Location| location.as_reg().map(&entry);
    let ours = match step.transfer() {
        Transfer::Copy(from) => whole(from),
        Transfer::KernargOffset {
            kernarg_ptr,
            offset_bytes,
        } => Some(entry(kernarg_ptr) + u128::from(offset_bytes)),
        Transfer::Constant(constant) => {
            Some(constant.bits(ValueType::I32, case.layout.target()).into())
        }
        Transfer::Pack { from, shift_bits } => {
            whole(from).map(|dword| (from.extract(dword as u32) << shift_bits).into())
        }
        // LLVM passes whatever is at hand, so what counts is that the caller did disclaim the input.
        Transfer::Unavailable if is_disclaimed(input, case) => {
            return ((input, None), (input, None));
        }
        _ => Some(u128::MAX),
    };
    let theirs = destination
        .as_reg()
        .and_then(|reg| machine.read(reg.into()));
    let field = |value: u128| {
        destination
            .mask()
            .map_or(value, |mask| value & u128::from(mask))
    };
    ((input, ours.map(field)), (input, theirs.map(field)))
}

fn is_disclaimed(input: Input, case: &Case) -> bool {
    let has = |needs: Needs| {
        CallingConvention::new(case.layout.target())
            .inputs(needs)
            .get(input)
            .is_some()
    };
    match input {
        Input::LdsKernelId if case.caller.kernel.is_some() => case.caller.lds_kernel_id.is_none(),
        _ => !has(case.caller.needs),
    }
}

/// LLVM 22's callers start `inreg` arguments at `s0` even where its callees have the scratch buffer there.
fn overwrites_scratch_buffer(case: &Case, machine: &Machine<'_>) -> bool {
    let is_passed = |reg| machine.passed.contains(&reg);
    let has_inreg = case
        .layout
        .args()
        .flatten()
        .any(|part| part.location().as_reg().is_some_and(Reg::is_scalar));
    has_inreg && is_passed(reg!(s[0:3])) && is_passed(reg!(s[0]))
}

fn passed_regs(case: &Case, plan: &CallPlan) -> Vec<Reg> {
    let inputs = plan.steps().map(CallStep::destination);
    let regs = case
        .layout
        .args()
        .flatten()
        .map(|part| part.location())
        .chain(inputs)
        .filter_map(Location::as_reg);
    in_order(
        regs.chain(case.layout.return_pointer())
            .filter(|reg| reg.bank() != Bank::Ttmp),
    )
}

/// LLVM also fills the fixed SGPR of an ID that stays in a trap temporary, and no callee reads it.
fn llvm_passed_regs(plan: &CallPlan, machine: &Machine<'_>) -> Vec<Reg> {
    let in_ttmp = plan.steps().filter(|step| {
        step.destination()
            .as_reg()
            .is_some_and(|reg| reg.bank() == Bank::Ttmp)
    });
    let idle: Vec<_> = in_ttmp
        .filter_map(|step| {
            amdgpu_abi::ArgumentInfo::FIXED_FUNCTION
                .get(step.input())?
                .as_reg()
        })
        .collect();
    in_order(
        machine
            .passed
            .iter()
            .map(|reg| reg.whole())
            .filter(|reg| !idle.contains(reg)),
    )
}

fn in_order(regs: impl Iterator<Item = Reg>) -> Vec<Reg> {
    Vec::from_iter(std::collections::BTreeSet::from_iter(regs))
}
