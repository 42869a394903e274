//! Instructions written much as assembly writes them.

/// Adds instructions to a [`Builder`](crate::builder::Builder), and gives the first error.
///
/// Each line is a mnemonic, its operands and a semicolon. An operand is any Rust expression that
/// gives a register, a number, an [`Operand`](crate::builder::Operand) or a label. Trailing modifiers
/// follow `=>`, named as in [`ModifierKind`](crate::builder::ModifierKind). `@label:` binds a label.
/// `s_and_mask` and the other [mask operations](crate::builder::MaskOp) suit the wave size.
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
    (@instruction $builder:expr, s_mov_mask) => { $crate::__emit!(@mask $builder, Move) };
    (@instruction $builder:expr, s_not_mask) => { $crate::__emit!(@mask $builder, Not) };
    (@instruction $builder:expr, s_and_mask) => { $crate::__emit!(@mask $builder, And) };
    (@instruction $builder:expr, s_or_mask) => { $crate::__emit!(@mask $builder, Or) };
    (@instruction $builder:expr, s_xor_mask) => { $crate::__emit!(@mask $builder, Xor) };
    (@instruction $builder:expr, s_andn2_mask) => { $crate::__emit!(@mask $builder, AndNot) };
    (@instruction $builder:expr, s_cselect_mask) => { $crate::__emit!(@mask $builder, Select) };
    (@instruction $builder:expr, s_and_saveexec_mask) => { $crate::__emit!(@mask $builder, AndSaveExec) };
    (@instruction $builder:expr, s_or_saveexec_mask) => { $crate::__emit!(@mask $builder, OrSaveExec) };
    (@instruction $builder:expr, s_xor_saveexec_mask) => { $crate::__emit!(@mask $builder, XorSaveExec) };
    (@instruction $builder:expr, s_bcnt1_i32_mask) => { $crate::__emit!(@mask $builder, Count) };
    (@instruction $builder:expr, s_ff1_i32_mask) => { $crate::__emit!(@mask $builder, First) };
    (@instruction $builder:expr, s_cmp_eq_mask) => { $crate::__emit!(@mask $builder, Equal) };
    (@instruction $builder:expr, s_cmp_lg_mask) => { $crate::__emit!(@mask $builder, NotEqual) };
    (@instruction $builder:expr, $mnemonic:ident) => { $crate::builder::instruction!($mnemonic) };
    (@mask $builder:expr, $operation:ident) => {
        $crate::builder::MaskOp::$operation.instruction($builder.target().wave_size())
    };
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
                let instruction = $crate::__emit!(@instruction $builder, $mnemonic);
                if let ::core::result::Result::Err(error) = $builder.emit(instruction, &operands, &modifiers) {
                    break 'emit ::core::result::Result::Err(error);
                }
            )+
            ::core::result::Result::Ok(())
        }
    };
}
