//! Makes a loadable AMD GPU code object from assembly text, or from instructions built in Rust.
//!
//! ```
//! use amdgpu_asm::{Assembler, AssemblyError};
//!
//! let text = r#"
//!     .amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
//!     .macro square x
//!         v_mul_f64 v[\x:\x+1], v[\x:\x+1], v[\x:\x+1]
//!     .endm
//!     square 2
//!     s_endpgm
//! "#;
//! let assembly = Assembler::new().assemble("square.s", text.as_bytes())?;
//! assert!(assembly.object().starts_with(b"\x7fELF"));
//! assert_eq!(assembly.code().len(), 12);
//!
//! let odd = text.replace("square 2", "square 3");
//! let Err(AssemblyError::Refused(errors)) = Assembler::new().assemble("square.s", odd.as_bytes())
//! else {
//!     panic!("gfx90a needs even pairs")
//! };
//! let (rule, place) = (errors[0].rule(), errors[0].place());
//! assert_eq!((rule, place.line(), place.outermost().line()), ("alignment", 4, 6));
//! # Ok::<(), AssemblyError>(())
//! ```

#![forbid(unsafe_code)]

pub mod builder;
mod fix;
pub mod lift;
mod text;

pub use amdgpu_body::Report;
pub use amdgpu_operands::Verdict;
pub use amdgpu_targets::{
    CodeObjectVersion, Processor, Severity, TargetId, WaveSize, WorkgroupMode,
};
pub use fix::{Fix, FixOptions, Fixed};
pub use text::{
    Allocation, Assembler, Assembly, AssemblyError, CheckedStatement, Diagnostic, InputError,
    SourcePlace, Via, limits,
};
