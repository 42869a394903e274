//! Mending the code of a module.

use amdgpu_body::Mend;
use amdgpu_object::SymbolKind;
use foldhash::HashMap;

use super::error::LiftError;
use super::{Meaning, Module};
use crate::fix::{Action, Fix, FixOptions, Site};

impl Module {
    /// Inserts each wait and hazard remedy that the code lacks, and says what it did, in order of
    /// address. A wait that only the memory model needs is not seen to be missing.
    ///
    /// # Errors
    ///
    /// Code would have to move that an unfollowed address depends on.
    pub fn fix(&mut self, options: FixOptions) -> Result<Vec<Fix>, LiftError> {
        let mut fixes = Vec::new();
        for section in 0..self.sections.len() {
            let body = &mut self.sections[section].body;
            if body.entries().is_empty() {
                continue;
            }
            let mended = body.mend_with(|_, program| program.edits_for(options.least));
            let (_, mut mends) = mended.map_err(|error| self.explain(section, error))?;
            if options.trims {
                mends.append(&mut self.trim_nops(section)?);
                fixes.append(&mut self.trim_descriptors(section)?);
            }
            fixes.extend(self.describe(section, &mends));
        }
        fixes.sort_by_key(Fix::address);
        Ok(fixes)
    }

    fn describe(&self, section: usize, mends: &[Mend]) -> Vec<Fix> {
        let functions = self
            .symbols
            .iter()
            .filter_map(|symbol| match symbol.meaning {
                Meaning::At(spot)
                    if spot.section == section
                        && symbol.attributes.kind == SymbolKind::Function =>
                {
                    Some((spot.label, &*symbol.attributes.name))
                }
                _ => None,
            });
        let entries = self.sections[section].body.entries();
        let kernels = self.kernels.iter().filter(|it| it.section == section);
        let kernels = kernels.map(|kernel| (entries[kernel.entry].start, &*kernel.name));
        let names: HashMap<_, _> = functions.chain(kernels).collect();
        let fix = |mend: &Mend| Fix {
            function: names.get(&entries[mend.entry].start).map(|&it| it.into()),
            site: Site::Address(self.address_of(section, mend.origin)),
            action: Action::Edit(mend.edit, mend.at),
        };
        mends.iter().map(fix).collect()
    }
}
