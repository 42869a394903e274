//! Kernels for `llc` to compile: small ones in which each wait is needed, and random large ones.

use std::fmt::Write;

use amdgpu_targets::{Features, Target};
use anyhow::{Result, ensure};
use fastrand::Rng;

use super::accesses::Access;
use crate::llvm;

/// The shapes of control flow around an access. `LOAD x` defines `%x`, and `USE x` reads it.
const SHAPES: [(&str, &str); 3] = [
    ("straight", "LOAD a; LOAD b; LOAD c; USE a; USE b; USE c"),
    (
        "join",
        "LOAD a; br i1 %test, label %side, label %join; side:; LOAD b; br label %join; \
         join:; %c = phi i32 [0, %entry], [%b, %side]; USE a; USE c",
    ),
    (
        "loop",
        "br label %loop; loop:; %a = phi i32 [0, %entry], [%b, %loop]; USE a; LOAD b; \
         %more = call i32 asm sideeffect \"s_mov_b32 $0, 0\", \"=s\"(); %again = icmp ne i32 %more, 0; \
         br i1 %again, label %loop, label %exit; exit:",
    ),
];

/// Defines `%name` in a register of a bank, with no wait of its own.
fn opaque(name: &str, bank: char) -> String {
    format!("%{name} = call i32 asm sideeffect \"{bank}_mov_b32 $0, 0\", \"={bank}\"()\n")
}

/// A kernel for each access in each shape, named after both.
pub fn small_kernels(target: Target) -> String {
    let mut module = String::new();
    for access in Access::on(target) {
        // Only the first read of LDS is known to need its load.
        let shapes = if access.name == "lds_fill" {
            &[("once", "LOAD a; USE a")]
        } else {
            &SHAPES[..]
        };
        for (shape, text) in shapes {
            module += &format!(
                "define amdgpu_kernel void @{}.{shape}() {{\nentry:\n",
                access.name
            );
            for name in ["a", "b", "c"] {
                module += &(opaque(&format!("v{name}"), 'v') + &opaque(&format!("s{name}"), 's'));
            }
            module += "%test = icmp ne i32 %sa, 0\n";
            for line in text.split("; ") {
                module += &match line.split_once(' ') {
                    Some(("LOAD", name)) => {
                        access.ir(name, &format!("%v{name}"), &format!("%s{name}"))
                    }
                    Some(("USE", name)) => format!(
                        "call void asm sideeffect \"v_mov_b32 v30, $0\", \"v,~{{v30}}\"(i32 %{name})\n"
                    ),
                    _ => format!("{line}\n"),
                };
            }
            module += "ret void\n}\n";
        }
    }
    module
}

/// The accesses are at made-up addresses, so a kernel asks for LDS by this, and for scratch by an `alloca`.
const LDS: &str = "\"amdgpu-lds-size\"=\"1024\"";

const HELPERS: &str = "\
define internal i32 @helper(i32 %x) noinline {
  %p = inttoptr i32 %x to ptr addrspace(1)
  %y = load i32, ptr addrspace(1) %p
  ret i32 %y
}
define internal void @fail() noinline noreturn {
  call void @llvm.trap()
  unreachable
}
";

/// A kernel of random accesses and arithmetic, in nested branches and loops.
struct Random<'a> {
    rng: &'a mut Rng,
    accesses: Vec<&'static Access>,
    text: String,
    names: usize,
    block: String,
}

impl Random<'_> {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn label(&mut self, name: String) {
        self.text += &format!("{name}:\n");
        self.block = name;
    }

    /// Adds statements that use `values`, and gives one value that depends on all their results.
    fn statements(&mut self, mut values: Vec<String>, depth: u32) -> Result<String> {
        let given = values.len();
        for _ in 0..self.rng.u32(2..8) {
            let (name, value) = (self.name(), values[self.rng.usize(..values.len())].clone());
            match self.rng.u32(..if depth < 3 { 16 } else { 12 }) {
                0 => writeln!(self.text, "%{name} = call i32 @helper(i32 {value})")?,
                1 => writeln!(
                    self.text,
                    "%{name}.i = and i32 %uniform, 15\n%{name} = extractelement <16 x i32> %table, i32 %{name}.i"
                )?,
                2 => writeln!(self.text, "%{name} = udiv i32 {value}, %lane")?,
                3..12 => {
                    self.text += &self.accesses[self.rng.usize(..self.accesses.len())]
                        .ir(&name, &value, "%uniform")
                }
                12 | 13 => self.branch(&name, &value, &values, depth)?,
                _ => self.repeat(&name, &value, &values, depth)?,
            }
            values.push(format!("%{name}"));
        }
        let mut sum = values[0].clone();
        for value in &values[given..] {
            let name = self.name();
            writeln!(self.text, "%{name} = xor i32 {sum}, {value}")?;
            sum = format!("%{name}");
        }
        Ok(sum)
    }

    /// A condition that is the same in all lanes, or one that is not.
    fn condition(&mut self, name: &str, value: &str) -> Result<()> {
        let (value, limit) = (if self.rng.bool() { value } else { "%uniform" }, self.names);
        Ok(writeln!(
            self.text,
            "%{name}.c = icmp ult i32 {value}, {limit}"
        )?)
    }

    fn branch(&mut self, name: &str, value: &str, values: &[String], depth: u32) -> Result<()> {
        self.condition(name, value)?;
        writeln!(
            self.text,
            "br i1 %{name}.c, label %{name}.then, label %{name}.else"
        )?;
        let mut incoming = Vec::new();
        for side in ["then", "else"] {
            self.label(format!("{name}.{side}"));
            if side == "else" && self.rng.u32(..6) == 0 {
                self.text += "call void @fail()\nunreachable\n";
                continue;
            }
            let result = if side == "then" || self.rng.bool() {
                self.statements(values.to_vec(), depth + 1)?
            } else {
                value.to_owned()
            };
            incoming.push(format!("[{result}, %{}]", self.block));
            writeln!(self.text, "br label %{name}.join")?;
        }
        self.label(format!("{name}.join"));
        Ok(writeln!(
            self.text,
            "%{name} = phi i32 {}",
            incoming.join(", ")
        )?)
    }

    fn repeat(&mut self, name: &str, value: &str, values: &[String], depth: u32) -> Result<()> {
        let before = self.block.clone();
        writeln!(self.text, "br label %{name}.loop")?;
        self.label(format!("{name}.loop"));
        writeln!(
            self.text,
            "%{name}.old = phi i32 [{value}, %{before}], [%{name}, %{name}.latch]"
        )?;
        let result = self.statements([&[format!("%{name}.old")], values].concat(), depth + 1)?;
        writeln!(
            self.text,
            "br label %{name}.latch\n{name}.latch:\n%{name} = add i32 {result}, 1"
        )?;
        self.condition(name, &format!("%{name}.old"))?;
        writeln!(
            self.text,
            "br i1 %{name}.c, label %{name}.loop, label %{name}.exit"
        )?;
        self.label(format!("{name}.exit"));
        Ok(())
    }
}

/// `count` random kernels, and one that spills or, on gfx1250, needs more than 256 VGPRs.
pub fn large_kernels(target: Target, count: usize, rng: &mut Rng) -> Result<String> {
    let mut module = HELPERS.to_owned();
    for index in 0..count {
        let accesses = Access::on(target);
        let mut kernel = Random {
            rng,
            accesses,
            text: String::new(),
            names: 0,
            block: "entry".to_owned(),
        };
        let result = kernel.statements(vec!["%lane".to_owned()], 0)?;
        write!(
            module,
            "define amdgpu_kernel void @random{index}(ptr addrspace(1) inreg %out, i32 inreg %uniform) {LDS} {{\nentry:\n\
             %slot = alloca i32, addrspace(5)\nstore volatile i32 0, ptr addrspace(5) %slot\n\
             %lane = call i32 @llvm.amdgcn.workitem.id.x()\n%row = getelementptr <16 x i32>, ptr addrspace(1) %out, i32 %lane\n\
             %table = load <16 x i32>, ptr addrspace(1) %row\n{}store i32 {result}, ptr addrspace(1) %out\nret void\n}}\n",
            kernel.text
        )?;
    }
    let (width, vgprs) = if target.has(Features::ADDRESSABLE_VGPRS_1024) {
        (512, 1024)
    } else {
        (64, 48)
    };
    write!(
        module,
        "define amdgpu_kernel void @crowded(ptr addrspace(1) %out, ptr addrspace(3) %lds) \"amdgpu-flat-work-group-size\"=\"1,64\" \"amdgpu-num-vgpr\"=\"{vgprs}\" {{\n\
         %lane = call i32 @llvm.amdgcn.workitem.id.x()\n%row = getelementptr <{width} x float>, ptr addrspace(1) %out, i32 %lane\n\
         %a = load <{width} x float>, ptr addrspace(1) %row\n%b = load <16 x float>, ptr addrspace(3) %lds\nfence syncscope(\"workgroup\") acq_rel\n\
         %c = shufflevector <16 x float> %b, <16 x float> poison, <{width} x i32> splat (i32 3)\n\
         %d = call <{width} x float> @llvm.fma(<{width} x float> %a, <{width} x float> splat (float 10.0), <{width} x float> %c)\n\
         store <{width} x float> %d, ptr addrspace(1) %row\nret void\n}}\n"
    )?;
    Ok(module)
}

/// Compiles and links `module`.
pub fn build(module: &str, target: Target, flags: &[&str]) -> Result<Vec<u8>> {
    let [cpu, features] = llvm::target_flags(target);
    let common = [
        "-mtriple=amdgcn-amd-amdhsa",
        "-filetype=obj",
        &cpu,
        &features,
    ];
    let compiled = llvm::run("llc", &[&common, flags].concat(), module)?;
    ensure!(
        compiled.succeeded,
        "llc failed on {target}: {}",
        compiled.stderr
    );
    llvm::link(&compiled.stdout)
}
