//! Loose files that a list beside them names. They are no packages, so they get a row only if they fail.

use std::path::Path;

use jiff::Timestamp;

use super::{Engine, Error, Package};
use crate::{
    audit::check_loose_file,
    model::{Finding, Map},
    report::{Report, Summary},
    threads::Control,
};

impl Engine {
    /// Returns the reports of those that fail, and says of the others in the summary that they match.
    pub(super) fn check_loose(
        &self,
        files: &[&Package],
        control: &Control,
        summary: &mut Summary,
    ) -> Result<Vec<Report>, Error> {
        let (mut failures, mut has_matched) = (Vec::new(), Map::<&Path, bool>::default());
        self.workers(control).run(
            files,
            |file| file.size(),
            |file, meter| check_loose_file(&file.path, file.subject()?.beside, meter),
            |batch| {
                for (&file, result) in batch {
                    let (is_confirmed, mut findings) =
                        result.unwrap_or_else(|fault| (false, vec![fault.into()]));
                    findings.sort();
                    let verdict =
                        findings.iter().map(Finding::verdict).min().filter(|verdict| verdict.is_failure());
                    if verdict.is_some() {
                        failures.push(Report {
                            verdict,
                            audited: Some(Timestamp::now()),
                            findings,
                            ..file.blank_report()
                        });
                    }
                    if verdict.is_some() || is_confirmed {
                        has_matched.insert(&file.path, verdict.is_none());
                    }
                }
                Ok(())
            },
        )?;
        summary.passed_over.retain(|item| has_matched.get(&*item.path) != Some(&false));
        for item in summary.passed_over.iter_mut().filter(|item| has_matched.contains_key(&*item.path)) {
            item.reason = "a loose file, which matches its checksum";
        }
        Ok(failures)
    }
}
