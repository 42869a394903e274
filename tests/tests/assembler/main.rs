//! Assembly text: the language, its diagnostics, fragments and listings, and the limits.

mod diagnostics;
mod files;
mod fixes;
mod fragments;
mod language;
mod limits;
mod results;
mod shortcuts;
mod support;
mod virtuals;
