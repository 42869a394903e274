//! The breaks that are meant. Each has a reason, and a step in the changelog.

use anyhow::{Result, bail, ensure};

use super::{Failures, shell};
use crate::files;

const LIST: &str = "tests/released/breaks.tsv";

pub struct Breaks(Vec<String>);

impl Breaks {
    pub fn read() -> Result<Self> {
        let shell = shell()?;
        Self::parse(&shell.read_file(LIST)?, &shell.read_file("CHANGELOG.md")?)
    }

    fn parse(list: &str, changelog: &str) -> Result<Self> {
        let sections = changelog.split("\n#").map(|it| it.trim_start_matches('#'));
        let steps = String::from_iter(sections.filter(|it| it.starts_with(" Upgrading")));
        let checked = |row: Vec<&str>| match row[..] {
            [what, step, reason] if !step.is_empty() && !reason.is_empty() => {
                ensure!(
                    steps.contains(step),
                    "CHANGELOG.md lacks `{step}` under Upgrading, for {what}"
                );
                Ok(what.to_owned())
            }
            _ => bail!("{LIST}: {row:?} needs what broke, its upgrade step and a reason"),
        };
        Ok(Self(files::rows(list).map(checked).collect::<Result<_>>()?))
    }

    pub fn lists(&self, what: &str) -> bool {
        self.0.iter().any(|it| it == what)
    }

    /// Fails unless the listed breaks are exactly those that were found.
    pub fn account_for(&self, failures: &Failures) -> Result<()> {
        let mut faults = 0;
        for (what, seen) in failures.iter().filter(|(what, _)| !self.lists(what)) {
            println!("broken: {what}\n{seen}\n");
            faults += 1;
        }
        for what in self.0.iter().filter(|it| !failures.contains_key(*it)) {
            println!("listed, but not broken: {what}");
            faults += 1;
        }
        ensure!(faults == 0, "{faults} to mend, or to correct in {LIST}");
        println!(
            "the releases' docs hold, but for {} breaks that are meant",
            self.0.len()
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHANGELOG: &str = "# Changes\n## 0.2\n### New\n- `new`\n### Upgrading\n- Call `step`.\n";

    #[test]
    fn a_break_needs_a_reason_and_an_upgrade_step() {
        assert!(Breaks::parse("a\t`step`\twhy", CHANGELOG).is_ok());
        for list in ["a\t`new`\twhy", "a\t`step`", "a\t\twhy", "a\t`step`\t"] {
            assert!(Breaks::parse(list, CHANGELOG).is_err(), "{list}");
        }
    }

    #[test]
    fn the_list_is_exactly_what_broke() {
        let breaks = Breaks::parse("a\t`step`\twhy", CHANGELOG).unwrap();
        let passes = |names: &[&str]| {
            let failures = names.iter().map(|&it| (it.to_owned(), String::new()));
            breaks.account_for(&failures.collect()).is_ok()
        };
        assert_eq!(
            [&["a"][..], &[], &["a", "b"]].map(passes),
            [true, false, false]
        );
    }
}
