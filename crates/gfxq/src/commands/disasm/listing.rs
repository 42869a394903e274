//! Cutting a code object's code at each kernel and function. Decoding starts afresh there, so data
//! before one cannot hide its first instruction.

use std::collections::BTreeMap;

use amdgpu_object::{CodeObject, Kernel, Location, ObjectError, Symbol, SymbolKind};
use amdgpu_survey::Contents;
use amdgpu_targets::{Target, TargetId};

/// The code of one code object. It is kept, so that it can be printed as it is decoded.
pub struct Listing {
    pub file: String,
    pub id: TargetId,
    pub pieces: Vec<Piece>,
    /// The index of the piece that starts at each place.
    starts: BTreeMap<Location, usize>,
}

/// Code that runs in one wave size, or data among the code.
pub struct Piece {
    /// The name of the section that it starts, if there are several.
    pub new_section: Option<String>,
    pub symbol: Option<String>,
    pub target: Target,
    pub address: u64,
    /// `None` in a file that holds only code.
    pub location: Option<Location>,
    pub bytes: Contents,
    pub is_data: bool,
}

/// Where a piece starts.
#[derive(Clone, Copy)]
struct Cut<'a> {
    symbol: Option<&'a str>,
    target: Target,
    is_data: bool,
}

impl<'a> Cut<'a> {
    fn code(symbol: Option<&'a str>, target: Target) -> Self {
        Self {
            symbol,
            target,
            is_data: false,
        }
    }

    fn piece(self, location: Option<Location>, bytes: Contents) -> Piece {
        Piece {
            new_section: None,
            symbol: self.symbol.map(str::to_owned),
            target: self.target,
            address: location.map_or(0, Location::address),
            location,
            bytes,
            is_data: self.is_data,
        }
    }
}

impl Piece {
    /// The offset from which all dwords are zero. An instruction that starts before it may end after it.
    pub fn padding_start(&self) -> usize {
        match self.bytes.as_chunks() {
            (_, rest) if rest.iter().any(|&byte| byte != 0) => self.bytes.len(),
            (dwords, _) => {
                (dwords.iter().rposition(|&it| it != [0; 4])).map_or(0, |last| 4 * last + 4)
            }
        }
    }
}

impl Listing {
    fn new(file: &str, id: TargetId, pieces: Vec<Piece>) -> Self {
        let starts = pieces
            .iter()
            .enumerate()
            .filter_map(|(index, piece)| Some((piece.location?, index)));
        Self {
            file: file.to_owned(),
            id,
            starts: starts.collect(),
            pieces,
        }
    }

    /// The name of the piece that starts `offset` bytes from the start of `from`.
    pub fn symbol_at(&self, from: &Piece, offset: i64) -> Option<&str> {
        let location = from
            .location?
            .with_address(from.address.checked_add_signed(offset)?);
        let index = self.starts.get(&location)?;
        self.pieces[*index].symbol.as_deref()
    }

    pub fn of_raw(file: &str, bytes: Vec<u8>, target: Target) -> Self {
        Self::new(
            file,
            target.id(),
            vec![Cut::code(None, target).piece(None, Contents::new(bytes))],
        )
    }

    pub fn of_kernels(
        file: &str,
        object: &CodeObject<'_>,
        kernels: &[Kernel<'_>],
        keep: impl Fn(&[u8]) -> Contents,
    ) -> Result<Self, ObjectError> {
        let piece = |kernel: &Kernel<'_>| {
            let (code, cut) = (
                kernel.code()?,
                Cut::code(Some(kernel.name()), kernel.target()),
            );
            Ok(cut.piece(Some(code.location()), keep(code.bytes())))
        };
        let pieces = kernels
            .iter()
            .map(piece)
            .collect::<Result<_, ObjectError>>()?;
        Ok(Self::new(file, object.target_id(), pieces))
    }

    /// All its code sections, with the padding after each function.
    pub fn of_object(
        file: &str,
        object: &CodeObject<'_>,
        kernels: &[Kernel<'_>],
        keep: impl Fn(&[u8]) -> Contents,
    ) -> Result<Self, ObjectError> {
        // A function has no descriptor, and runs in the wave size of the kernels that call it.
        let shared = kernels
            .first()
            .map_or(Target::new(object.target_id()), Kernel::target);
        let (symbols, sections) = (object.symbols()?, object.code_sections()?);
        let mut cuts = symbol_cuts(&symbols, shared);
        // `lint` reports a kernel whose entry is not in the code; the code is listed all the same.
        cuts.extend(kernels.iter().filter_map(|it| {
            Some((
                it.code().ok()?.location(),
                Cut::code(Some(it.name()), it.target()),
            ))
        }));

        let mut pieces = Vec::new();
        for section in &sections {
            let (code, first) = (section.code(), pieces.len());
            cuts.entry(code.location())
                .or_insert(Cut::code(None, shared));
            let within = cuts
                .range(code.location()..)
                .map_while(|(&at, cut)| Some((code.offset_of(at)?, at, cut)));
            let ends = within
                .clone()
                .skip(1)
                .map(|it| it.0)
                .chain([code.bytes().len()]);
            pieces.extend(within.zip(ends).map(|((start, at, cut), end)| {
                cut.piece(Some(at), keep(&code.bytes()[start..end]))
            }));
            pieces[first].new_section = (sections.len() > 1).then(|| section.name().to_owned());
        }
        Ok(Self::new(file, object.target_id(), pieces))
    }
}

/// Code starts at each function and each label that is not local, and again after data of a stated size.
fn symbol_cuts<'a>(symbols: &'a [Symbol<'_>], target: Target) -> BTreeMap<Location, Cut<'a>> {
    let mut cuts = BTreeMap::new();
    let placed = symbols
        .iter()
        .filter_map(|symbol| Some((symbol.location()?, symbol)));
    for (start, symbol) in placed.clone().filter(|it| it.1.kind() == SymbolKind::Data) {
        let end = start.address().checked_add(symbol.size_bytes());
        if let Some(end) = end.and_then(|it| it.checked_next_multiple_of(4)) {
            cuts.entry(start.with_address(end))
                .or_insert(Cut::code(None, target));
        }
        cuts.insert(
            start,
            Cut {
                is_data: true,
                ..Cut::code(Some(symbol.name()), target)
            },
        );
    }
    let is_code = |symbol: &Symbol<'_>| {
        symbol.kind() == SymbolKind::Function
            || symbol.kind() == SymbolKind::Untyped && !symbol.is_local()
    };
    cuts.extend(
        placed
            .filter(|it| is_code(it.1))
            .map(|(start, symbol)| (start, Cut::code(Some(symbol.name()), target))),
    );
    cuts
}
