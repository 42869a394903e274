//! What each symbol and label is called in the source.

use std::borrow::Cow;
use std::collections::BTreeMap;

use amdgpu_body::{Item, Label, Layout};
use amdgpu_object::SymbolKind;
use amdgpu_object::write::{Binding, Visibility};
use amdgpu_targets::Excerpt;
use foldhash::{HashMap, HashSet};

use crate::lift::error::LiftError;
use crate::lift::image::is_printable;
use crate::lift::{Destination, Meaning, Module, Spot, Symbol};

pub(super) struct Names {
    /// For each symbol, as it is written: in quotes if need be, and apart from its namesakes.
    pub symbols: Vec<String>,
    /// The symbols at each label, by section.
    pub at_label: HashMap<(usize, Label), Vec<usize>>,
    /// For each section and label, its own name.
    labels: Vec<Vec<String>>,
    /// The variables that a distance may name, by section and offset.
    variables: BTreeMap<(usize, u64), usize>,
}

pub(super) fn quoted(name: &str) -> Cow<'_, str> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '.'))
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$'))
        && name != ".";
    if is_plain {
        name.into()
    } else {
        format!("\"{name}\"").into()
    }
}

/// Whether a linker may be given the distance to it, and a parser cannot take it for a register.
fn can_be_referred_to(symbol: &Symbol) -> bool {
    let it = &symbol.attributes;
    let is_bound_here = it.binding == Binding::Local || it.visibility != Visibility::Default;
    is_bound_here
        && it.name.len() > 2
        && it.name.parse::<amdgpu_regs::Reg>().is_err()
        && quoted(&it.name) == it.name
}

impl Names {
    pub fn new(module: &Module, layouts: &[Layout]) -> Result<Self, LiftError> {
        let shared = module
            .symbols
            .iter()
            .map(|it| &it.attributes)
            .filter(|it| it.binding != Binding::Local);
        let mut taken: HashSet<String> = shared.map(|it| it.name.clone()).collect();
        let mut repeats = HashMap::<String, usize>::default();
        let mut unique = |wanted: String| {
            let mut name = wanted.clone();
            while !taken.insert(name.clone()) {
                let count = repeats.entry(wanted.clone()).or_default();
                *count += 1;
                name = format!("{wanted}.{count}");
            }
            name
        };
        let mut names = Self {
            symbols: Vec::new(),
            at_label: HashMap::default(),
            labels: Vec::new(),
            variables: BTreeMap::new(),
        };
        for (index, symbol) in module.symbols.iter().enumerate() {
            let it = &symbol.attributes;
            if !is_printable(&it.name) {
                return Err(LiftError::Symbol {
                    name: Excerpt::new(&it.name),
                    reason: "its name has a control code, a quote or a backslash",
                });
            }
            let name = if it.binding == Binding::Local {
                unique(it.name.clone())
            } else {
                it.name.clone()
            };
            names.symbols.push(quoted(&name).into_owned());
            let Meaning::At(spot) = symbol.meaning else {
                continue;
            };
            names
                .at_label
                .entry((spot.section, spot.label))
                .or_default()
                .push(index);
            if it.kind == SymbolKind::Data
                && can_be_referred_to(symbol)
                && !it.name.ends_with(".kd")
            {
                names
                    .variables
                    .extend(offset(layouts, spot).map(|offset| ((spot.section, offset), index)));
            }
        }
        for (index, section) in module.sections.iter().enumerate() {
            let mut labels = vec![String::new(); section.body.label_count()];
            for line in section.body.lines() {
                if let Item::Label(label) = line.item {
                    labels[label.index()] =
                        unique(format!(".L_{:x}", module.address_of(index, line.origin)));
                }
            }
            names.labels.push(labels);
        }
        Ok(names)
    }

    /// The label's own name, which starts with `.L`.
    pub fn label(&self, section: usize, label: Label) -> &str {
        self.labels[section]
            .get(label.index())
            .map_or("", String::as_str)
    }

    /// The symbol that best stands for `spot`, and the bytes past it. `None` if only its label can.
    pub fn symbol_for(
        &self,
        module: &Module,
        layouts: &[Layout],
        spot: Spot,
    ) -> Option<(usize, i64)> {
        let here = self
            .at_label
            .get(&(spot.section, spot.label))
            .into_iter()
            .flatten();
        let is_exact = |&&index: &&usize| {
            let symbol = &module.symbols[index];
            symbol.meaning == Meaning::At(Spot { addend: 0, ..spot })
                && can_be_referred_to(symbol)
                && !symbol.attributes.name.ends_with(".kd")
        };
        if let Some(&index) = here.into_iter().find(is_exact) {
            return Some((index, spot.addend));
        }
        let offset = offset(layouts, spot)?;
        let (&(section, start), &index) = self
            .variables
            .range(..=(spot.section, offset))
            .next_back()?;
        let (symbol, past) = (&module.symbols[index], offset.wrapping_sub(start));
        let is_inside = section == spot.section && past < symbol.attributes.size_bytes;
        (is_inside && symbol.end.is_none()).then_some((index, past as i64))
    }

    /// What stands for `to` in an expression, and the bytes past that.
    pub fn of(&self, module: &Module, layouts: &[Layout], to: Destination) -> (&str, i64) {
        match to {
            Destination::Symbol(index) => (&self.symbols[index], 0),
            Destination::Spot(spot) => match self.symbol_for(module, layouts, spot) {
                Some((index, addend)) => (&self.symbols[index], addend),
                None => (self.label(spot.section, spot.label), spot.addend),
            },
        }
    }
}

fn offset(layouts: &[Layout], spot: Spot) -> Option<u64> {
    layouts[spot.section]
        .offset_of(spot.label)?
        .checked_add_signed(spot.addend)
}
