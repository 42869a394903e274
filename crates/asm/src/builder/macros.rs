//! Instructions written much as assembly writes them.

/// Adds instructions to a [`KernelBuilder`](crate::builder::KernelBuilder), and gives the first error.
///
/// Each line is a mnemonic, its operands and a semicolon. An operand is any Rust expression that
/// gives a register, a number, an [`Operand`](crate::builder::Operand) or a label. Trailing modifiers
/// follow `=>`, named as in [`ModifierKind`](crate::builder::ModifierKind). `@label:` binds a label.
///
/// The lines and labels before an error stay in the builder. The first argument is evaluated for each of them.
///
/// ```
/// # use amdgpu_asm::builder::*;
/// # let layout = KernelLayout::new(Processor::Gfx90a.target(), &"".parse()?, KernelOptions::new())?;
/// # let mut builder = KernelBuilder::new("k", layout);
/// let (value, address, poll) = (builder.vgprs(1)?, builder.vgprs(2)?, builder.label());
/// emit!(builder,
/// @poll:
///     global_load_dword value, address, Operand::OFF => Offset(16), Glc;
///     v_cmp_eq_u32 Special::Vcc, 0, value;
///     s_cbranch_vccnz poll;
/// )?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A misspelt mnemonic does not compile:
///
/// ```compile_fail,E0080
/// # use amdgpu_asm::builder::*;
/// # let layout = KernelLayout::new(Processor::Gfx90a.target(), &"".parse()?, KernelOptions::new())?;
/// # let mut builder = KernelBuilder::new("k", layout);
/// emit!(builder, s_endprogram;)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __emit {
    (@modifier $kind:ident) => {
        $crate::builder::Modifier::flag($crate::builder::ModifierKind::$kind)
    };
    (@modifier $kind:ident $value:expr) => {
        $crate::builder::Modifier::new($crate::builder::ModifierKind::$kind, ::core::convert::Into::into($value))
    };
    ($builder:expr, $(
        $(@$label:ident:)*
        $mnemonic:ident $($operand:expr),* $(=> $($kind:ident $(($value:expr))?),+)?;
    )+) => {
        'emit: {
            $(
                $(if let ::core::result::Result::Err(error) = $builder.bind($label) {
                    break 'emit ::core::result::Result::Err(error);
                })*
                let operands = [$($crate::builder::Argument::from($operand)),*];
                let modifiers = [$($($crate::__emit!(@modifier $kind $($value)?)),+)?];
                let instruction = $crate::builder::instruction!($mnemonic);
                if let ::core::result::Result::Err(error) = $builder.emit(instruction, &operands, &modifiers) {
                    break 'emit ::core::result::Result::Err(error);
                }
            )+
            ::core::result::Result::Ok(())
        }
    };
}
