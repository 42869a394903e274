//! The symbols of a file: labels, variables, and names that are used but not yet defined.

use amdgpu_object::SymbolKind;
use amdgpu_object::write::{Binding, Visibility};
use amdgpu_operands::asm::assembler::{PREDEFINED, Pending, Term};
use amdgpu_operands::{Operand, OperandValue};
use amdgpu_regs::Bank;
use amdgpu_targets::Target;
use foldhash::HashMap;

use super::pieces::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SymbolId(pub usize);

/// The first symbols of every table.
const NEXT_FREE: [(&str, Bank); 2] = [
    (".amdgcn.next_free_vgpr", Bank::Vgpr),
    (".amdgcn.next_free_sgpr", Bank::Sgpr),
];

/// The parts of the processor's version: their names, and those of older assemblers.
const VERSION: [(&str, &str); 3] = [
    (
        ".amdgcn.gfx_generation_number",
        ".option.machine_version_major",
    ),
    (
        ".amdgcn.gfx_generation_minor",
        ".option.machine_version_minor",
    ),
    (
        ".amdgcn.gfx_generation_stepping",
        ".option.machine_version_stepping",
    ),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Definition {
    None,
    Label(Location),
    Variable(Term),
    /// A variable that may not be set again.
    Constant(Term),
    /// A variable of `.amdgpu_lds`, which has no address.
    Lds {
        align_bytes: u32,
    },
    /// It may have been set, under a condition that could not be worked out.
    Doubtful,
}

pub(super) struct Symbol {
    pub name: Box<str>,
    pub definition: Definition,
    /// The expression that is just this symbol, once one has been needed.
    pub node: Option<Pending>,
    /// Whether it goes in the symbol table.
    pub is_listed: bool,
    /// It is the first name of a `.weakref`, which stands for the second in every way.
    pub is_weak_reference: bool,
    /// It is the second name of a `.weakref`.
    pub has_weak_reference: bool,
    pub binding: Option<Binding>,
    pub visibility: Visibility,
    pub kind: SymbolKind,
    pub size_bytes: u64,
}

#[derive(Default)]
pub(super) struct SymbolTable {
    pub all: Vec<Symbol>,
    pub name_bytes: usize,
    ids: HashMap<Box<str>, SymbolId>,
    /// The last `1:`, and the next if `1f` has been used.
    numbered: HashMap<u64, [Option<SymbolId>; 2]>,
    /// For each bank, one past the highest register named since its symbol was last updated.
    named_registers: [u32; 8],
}

impl SymbolTable {
    /// The symbols that the assembler defines. Those of the version need a target.
    pub fn new(target: Option<Target>) -> Self {
        let mut table = Self::default();
        let mut predefine = |name, definition| {
            let id = table.id(name);
            (table[id].definition, table[id].is_listed) = (definition, false);
        };
        for (name, _) in NEXT_FREE {
            predefine(name, Definition::Variable(Term::Known(0)));
        }
        for (name, value) in PREDEFINED {
            predefine(name, Definition::Constant(Term::Known(value)));
        }
        if let Some(target) = target {
            let version = target.processor().isa_version();
            let parts = [version.major(), version.minor(), version.stepping()];
            for ((name, _), part) in VERSION.into_iter().zip(parts) {
                predefine(name, Definition::Constant(Term::Known(part.into())));
            }
        }
        table
    }

    /// What a name of older assemblers stands for, unless the file sets it. `.ifdef` does not see
    /// these, because files use that to tell which assembler they have.
    pub fn old_version_part(&self, name: &str) -> Option<SymbolId> {
        let (current, _) = VERSION.iter().find(|(_, old)| *old == name)?;
        self.find(current)
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<SymbolId> {
        self.ids.get(name).copied()
    }

    #[inline]
    pub fn definition(&self, name: &str) -> Definition {
        (self.find(name)).map_or(Definition::None, |id| self[id].definition)
    }

    pub fn defines(&self, name: &str) -> bool {
        self.definition(name) != Definition::None
    }

    /// The same as [`find`](Self::find), but for the symbols that change with each instruction.
    pub fn find_ordinary(&self, name: &str) -> Option<SymbolId> {
        self.find(name).filter(|id| id.0 >= NEXT_FREE.len())
    }

    /// The value of a symbol that is a plain number.
    #[inline]
    pub fn number(&self, id: SymbolId) -> Option<i64> {
        match self[id].definition {
            Definition::Variable(Term::Known(it)) | Definition::Constant(Term::Known(it)) => {
                Some(it)
            }
            _ => None,
        }
    }

    /// Gives a variable another number, if it has one that no expression is waiting for.
    #[inline]
    pub fn reset(&mut self, id: SymbolId, number: i64) -> Option<()> {
        let symbol = &mut self[id];
        match (&mut symbol.definition, symbol.node) {
            (Definition::Variable(Term::Known(old)), None) => *old = number,
            _ => return None,
        }
        Some(())
    }

    /// The symbol with this name, which is made if need be.
    #[inline]
    pub fn id(&mut self, name: &str) -> SymbolId {
        self.find(name).unwrap_or_else(|| {
            let id = self.unlisted(name, Definition::None);
            self[id].is_listed = !name.starts_with(".L");
            self.ids.insert(name.into(), id);
            id
        })
    }

    /// A symbol that no name leads to. `name` is for messages.
    pub fn unlisted(&mut self, name: &str, definition: Definition) -> SymbolId {
        self.name_bytes += name.len();
        self.all.push(Symbol {
            name: name.into(),
            definition,
            node: None,
            is_listed: false,
            is_weak_reference: false,
            has_weak_reference: false,
            binding: None,
            visibility: Visibility::Default,
            kind: SymbolKind::Untyped,
            size_bytes: 0,
        });
        SymbolId(self.all.len() - 1)
    }

    /// The label that `name` refers to, if it is like `1b` or `1f`.
    pub fn numbered_label(&mut self, name: &str) -> Option<SymbolId> {
        let number = name.strip_suffix(['b', 'f'])?.parse().ok()?;
        let is_forward = name.ends_with('f');
        let known = self.numbered.get(&number).copied().unwrap_or_default();
        let id = known[usize::from(is_forward)];
        let id = id.unwrap_or_else(|| self.unlisted(name, Definition::None));
        if is_forward {
            self.numbered.insert(number, [known[0], Some(id)]);
        }
        Some(id)
    }

    pub fn define_numbered_label(&mut self, number: u64, location: Location) {
        let awaited = self.numbered.get(&number).and_then(|known| known[1]);
        let id = awaited.unwrap_or_else(|| self.unlisted(&format!("{number}b"), Definition::None));
        self[id].definition = Definition::Label(location);
        self.numbered.insert(number, [Some(id), None]);
    }

    /// Notes the registers that an instruction names. This is done for every operand, and the
    /// symbols that count them are seldom read, so [`update`](Self::update) does the rest.
    #[inline]
    pub fn count_registers(&mut self, operands: &[Operand]) {
        for operand in operands {
            if let OperandValue::Reg(reg) = operand.value() {
                let count = &mut self.named_registers[reg.bank() as usize];
                *count = (*count).max(reg.index().unwrap_or(0) + reg.dwords());
            }
        }
    }

    /// The same, from one past the highest VGPR and SGPR.
    #[inline]
    pub fn raise_next_free(&mut self, counts: [u32; 2]) {
        for ((_, bank), count) in NEXT_FREE.into_iter().zip(counts) {
            let named = &mut self.named_registers[bank as usize];
            *named = count.max(*named);
        }
    }

    /// Brings a symbol up to date before it is read or set, if it counts registers.
    #[inline]
    pub fn update(&mut self, id: SymbolId) {
        let Some(&(_, bank)) = NEXT_FREE.get(id.0) else {
            return;
        };
        let named = std::mem::take(&mut self.named_registers[bank as usize]);
        if let Definition::Variable(Term::Known(count)) = &mut self[id].definition {
            *count = (*count).max(named.into());
        }
    }
}

impl std::ops::Index<SymbolId> for SymbolTable {
    type Output = Symbol;

    #[inline]
    fn index(&self, id: SymbolId) -> &Symbol {
        &self.all[id.0]
    }
}

impl std::ops::IndexMut<SymbolId> for SymbolTable {
    #[inline]
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.all[id.0]
    }
}
