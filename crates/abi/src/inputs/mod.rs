//! The values that a kernel or function is given besides its own arguments, and where they are.

mod error;
mod info;
mod input;
mod location;
mod needs;

pub use error::InputError;
pub use info::{ArgumentInfo, InputValue};
pub use input::{Input, LowLevelType};
pub use location::Location;
pub use needs::Needs;
