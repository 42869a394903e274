//! What `--json` prints, for a program that gives the same answers under the same keys.
//!
//! The objects of `lint`, `pressure` and `diff` are types of `amdgpu-survey`.

pub use crate::commands::disasm::{object_json as instructions, raw_json as raw_instructions};
pub use crate::commands::explain::to_json as explanation;
pub use crate::commands::fix::json as fix;
pub use crate::commands::function::to_json as function_layout;
pub use crate::commands::imm::json as constant;
pub use crate::commands::inspect::json::lines as kernels;
pub use crate::commands::kernel::json as kernel_layout;
pub use crate::commands::occupancy::to_json as occupancy;
pub use crate::commands::reg::json as register;
pub use crate::commands::target::json as target;
pub use crate::source::json::statement;
