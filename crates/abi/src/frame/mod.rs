//! Stack frames: where each thing lies, what is saved where, and the steps that enter and leave one.
//!
//! The stack grows upward. From its base, a function's frame holds:
//!
//! | What | Saved in |
//! |---|---|
//! | the stack arguments that it was given | |
//! | callee-saved VGPRs and AGPRs, the highest first | the active lanes |
//! | objects and spill slots, in the order that they were added | |
//! | VGPRs that it writes in every lane | all lanes if callee-saved, or else the inactive ones |
//! | the emergency slot, if there is one | |
//!
//! The arguments of its own calls lie above it, at the stack pointer, and are the start of the callee's
//! frame. SGPRs are kept in the lanes of VGPRs, since there is no scalar store to scratch.

mod builder;
mod error;
mod graph;
mod layout;
mod steps;

pub use builder::{FrameBuilder, Slot};
pub use error::FrameError;
pub use graph::{CallGraph, Node};
pub use layout::{Frame, Lane};
pub use steps::{FrameStep, Lanes};
