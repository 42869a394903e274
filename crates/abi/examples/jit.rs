//! Compiles `data[i] = data[i] * 2.5 + 0.5` to assembly: allocates registers, picks each constant's
//! encoding, checks every instruction and builds the descriptor.
//!
//! `cargo run --example jit -- [gfx942|gfx1100]`

use std::error::Error;

use amdgpu_abi::{Input, KernelDescriptor, KernelLayout, KernelOptions, Needs, Resources};
use amdgpu_operands::{InlineConstant, Operand, Statement, ValueType, Verdict};
use amdgpu_regs::{Bank, Features, Reg, RegClass, RegSet, Target};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WORKGROUP_SIZE: u32 = 256;

struct Jit {
    target: Target,
    free: RegSet,
    code: Vec<String>,
}

impl Jit {
    fn allocate(&mut self, bank: Bank, bit_width: u32) -> Result<Reg> {
        let class = RegClass::for_bank(bank, bit_width, self.target).ok_or("no such class")?;
        Ok(self.free.take(class).ok_or("out of registers")?)
    }

    fn emit(&mut self, mnemonic: &str, operands: &[Operand]) -> Result<()> {
        let statement = Statement::new(mnemonic.parse()?, operands);
        let report = statement.check(self.target);
        if report.verdict() != Verdict::Ok {
            return Err(report
                .violations()
                .map(|violation| format!("{statement}: {violation}\n"))
                .collect::<String>()
                .into());
        }
        self.code.push(statement.to_string());
        Ok(())
    }

    /// `value` as a VOP3 source: inline or a literal where it can be, and otherwise in an SGPR.
    fn constant(&mut self, value: f32) -> Result<Operand> {
        let inline = InlineConstant::exists(value.to_bits().into(), ValueType::F32, self.target);
        let constant = Operand::from(f64::from(value));
        if inline || self.target.has(Features::VOP3_LITERAL) {
            return Ok(constant);
        }
        let sgpr = self.allocate(Bank::Sgpr, 32)?.into();
        self.emit("s_mov_b32", &[sgpr, constant])?;
        Ok(sgpr)
    }

    fn compile(&mut self, layout: &KernelLayout) -> Result<()> {
        let mut input = |input| -> Result<Operand> {
            let reg = layout
                .entry()
                .inputs()
                .get(input)
                .and_then(|at| at.as_reg())
                .ok_or("no such input")?;
            self.free.remove(reg);
            Ok(reg.into())
        };
        let (kernarg, group, item) = (
            input(Input::KernargSegmentPtr)?,
            input(Input::WorkgroupIdX)?,
            input(Input::WorkitemIdX)?,
        );
        let data = self.allocate(Bank::Sgpr, 64)?.into();
        let offset = self.allocate(Bank::Vgpr, 32)?.into();
        let value = self.allocate(Bank::Vgpr, 32)?.into();
        let (scale, bias) = (self.constant(2.5)?, self.constant(0.5)?);

        self.emit(
            "s_load_dwordx2",
            &[data, kernarg, layout.args()[0].offset_bytes().into()],
        )?;
        self.emit(
            "v_lshl_add_u32",
            &[offset, group, WORKGROUP_SIZE.ilog2().into(), item],
        )?;
        self.emit("v_lshlrev_b32", &[offset, 2.into(), offset])?;
        self.emit("s_waitcnt", &[0.into()])?;
        self.emit("global_load_dword", &[value, offset, data])?;
        self.emit("s_waitcnt", &[0.into()])?;
        self.emit("v_fma_f32", &[value, value, scale, bias])?;
        self.emit("global_store_dword", &[offset, value, data])?;
        self.emit("s_endpgm", &[])
    }
}

fn main() -> Result<()> {
    let target: Target = std::env::args()
        .nth(1)
        .as_deref()
        .unwrap_or("gfx942")
        .parse()?;
    let needs = Needs::WORKGROUP_ID_X | Needs::WORKITEM_ID_X;
    let layout = KernelLayout::new(
        target,
        &"ptr addrspace(1)".parse()?,
        KernelOptions::new().with_needs(needs),
    )?;

    let mut jit = Jit {
        target,
        free: RegSet::allocatable(target),
        code: Vec::new(),
    };
    jit.compile(&layout)?;
    let used = RegSet::allocatable(target) - jit.free;
    let descriptor = layout.descriptor(&Resources::new().with_registers(&used))?;

    println!(
        ".text\n.globl scale\n.p2align 8\n.type scale,@function\nscale:\n  {}",
        jit.code.join("\n  ")
    );
    println!(
        ".rodata\n.p2align 6\n{}",
        descriptor.directives("scale", target)?
    );
    print_metadata(&layout, &descriptor, target);
    Ok(())
}

/// The note from which a runtime learns the kernel's arguments.
fn print_metadata(layout: &KernelLayout, descriptor: &KernelDescriptor, target: Target) {
    println!(
        ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:\n- .name: scale\n  .symbol: scale.kd"
    );
    for (key, value) in [
        ("kernarg_segment_size", layout.kernarg_bytes()),
        ("kernarg_segment_align", layout.kernarg_align_bytes()),
        ("group_segment_fixed_size", descriptor.lds_bytes()),
        ("private_segment_fixed_size", descriptor.scratch_bytes()),
        ("wavefront_size", target.wave_size().lanes()),
        (
            "sgpr_count",
            descriptor
                .sgprs(target)
                .unwrap_or(layout.entry().sgpr_count()),
        ),
        ("vgpr_count", descriptor.vgprs(target)),
        ("max_flat_workgroup_size", WORKGROUP_SIZE),
    ] {
        println!("  .{key}: {value}");
    }
    println!("  .args:");
    for arg in layout.args() {
        println!(
            "  - {{.value_kind: {}, .offset: {}, .size: {}}}",
            arg.kind(),
            arg.offset_bytes(),
            arg.size_bytes()
        );
    }
    println!(".end_amdgpu_metadata");
}
