//! The limits that keep a small file from taking much time or memory. A release may raise them.

/// How deep macros may call each other, as in `llvm-mc`.
pub const MACRO_DEPTH: usize = 20;

/// How deep macros, repeats and includes may nest in all.
pub const NESTING: usize = 100;

/// The lines that macros, repeats and includes may add to a file.
pub const EXPANDED_LINES: u64 = 1 << 23;

/// The bytes that macros, repeats and includes may add to a file.
pub const EXPANDED_BYTES: u64 = 1 << 29;

/// The bytes that the arguments of one call may add to a macro.
pub const SUBSTITUTED_BYTES: usize = 1 << 24;

/// The symbols, fix-ups, findings and parts of unsettled expressions that expansions may make.
pub const KEPT_ITEMS: usize = 1 << 21;

/// The bytes that names and long messages may take before expansions stop.
pub const NAME_BYTES: usize = 1 << 25;

/// The findings that are given for the items of one line.
pub const FINDINGS_A_LINE: usize = 16;

/// The errors that expansions may give before the run stops.
pub const EXPANDED_ERRORS: usize = 1000;

/// The bytes that data, fills and alignment may put in a code object, in all its sections.
pub const OUTPUT_BYTES: u64 = 1 << 28;

/// The bytes of a section of zeros, which take no room in the file.
pub const ZEROED_BYTES: u64 = i32::MAX as u64;

/// The bytes of a file that has directives, and so is read whole.
pub const FILE_BYTES: u64 = 1 << 30;

/// The bytes of a line, unless it is a directive.
pub const LINE_BYTES: usize = 1 << 20;

/// The virtual tuples that a file may declare.
pub const VIRTUAL_REGISTERS: usize = 1 << 22;
