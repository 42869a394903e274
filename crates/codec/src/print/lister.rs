//! From code straight to text, for a listing.

use core::fmt;

use super::{TextBuffer, plain};
use crate::plan::{self, Plan};
use crate::{DecodeError, Decoder};

/// Writes the text of one instruction after another. It gives what [`Decoder::iter`] and
/// [`Inst::write_text`](crate::Inst::write_text) would, in less time.
///
/// ```
/// use amdgpu_codec::{Decoder, Processor, TextBuffer};
///
/// let mut lister = Decoder::new(Processor::Gfx942.target())?.lister(&[0x02, 0x06, 0x02, 0x76]);
/// let mut room = [0; TextBuffer::BYTES];
/// let listed = lister.write_next(&mut room).unwrap()?;
/// assert_eq!(&room[..listed.text_len], b"v_fmac_f32_e32 v1, s2, v3");
/// assert_eq!((listed.bytes.len(), listed.branch_offset), (4, None));
/// assert!(lister.write_next(&mut room).is_none());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Lister<'a> {
    decoder: Decoder,
    rest: &'a [u8],
    /// The route of the instruction that `rest` starts with.
    plan: Option<&'static Plan>,
}

/// What a listing needs of an instruction besides its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listed<'a> {
    /// The length of its text.
    pub text_len: usize,
    /// Its encoding, with any literal.
    pub bytes: &'a [u8],
    /// The [distance](crate::Inst::branch_offset) that it holds, if it is a branch or a call.
    pub branch_offset: Option<i16>,
}

impl Decoder {
    /// A lister that starts with the first instruction of `code`.
    #[inline]
    pub fn lister(self, code: &[u8]) -> Lister<'_> {
        Lister {
            decoder: self,
            rest: code,
            plan: self.route(code),
        }
    }
}

impl<'a> Lister<'a> {
    /// Writes the next instruction's text at the start of `room`, whose rest may change too. After
    /// an error it goes on a dword later. `None` at the end of the code.
    #[inline(always)]
    pub fn write_next(
        &mut self,
        room: &mut [u8; TextBuffer::BYTES],
    ) -> Option<Result<Listed<'a>, DecodeError>> {
        let Self {
            decoder,
            rest,
            plan,
        } = *self;
        if let Some((plan, bytes)) = plan.zip(rest.first_chunk())
            && let Some(plain) = plan.plain_text()
        {
            // Finding a plan is a long chain of loads, so the next one's starts before this one's work.
            let mut size = usize::from(plan.opcode_bytes % 16);
            self.plan = decoder.route(&rest[size..]);
            if let Some((text_len, has_literal)) =
                plain::write(plan, plain, bytes, decoder.target(), room)
            {
                if has_literal {
                    size += 4;
                    self.plan = decoder.route(&rest[size..]);
                }
                self.rest = &rest[size..];
                return Some(Ok(Listed {
                    text_len,
                    bytes: &rest[..size],
                    branch_offset: plan.has_distance.then_some(plan::bits(bytes) as i16),
                }));
            }
        }
        let listed = (!rest.is_empty()).then(|| write_any(decoder, rest, room))?;
        let size = listed.as_ref().map_or(4, |it| it.bytes.len());
        *self = decoder.lister(rest.get(size..).unwrap_or_default());
        Some(listed)
    }
}

#[inline(never)]
fn write_any<'a>(
    decoder: Decoder,
    code: &'a [u8],
    room: &mut [u8; TextBuffer::BYTES],
) -> Result<Listed<'a>, DecodeError> {
    let inst = decoder.decode(code)?;
    Ok(Listed {
        text_len: inst.write_text(room),
        bytes: &code[..inst.size_bytes()],
        branch_offset: inst.branch_offset(),
    })
}

impl fmt::Debug for Lister<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lister")
            .field("decoder", &self.decoder)
            .field("bytes_left", &self.rest.len())
            .finish_non_exhaustive()
    }
}
