//! The plan of a migration has one [`PlannedMigration`] for each package. The plan itself may settle a
//! package, by skipping or refusing it. Such a package has no output, and no worker takes it.

use std::path::{Path, PathBuf};

use crate::{
    collection::Package,
    model::{Code, Finding, MemberPath, Outcome},
    report::{Output, Report},
};

pub struct PlannedMigration<'c> {
    pub package: &'c Package,
    pub report: Report,
    /// The wrapper folder to lift. If nothing is to be lifted, this is the top of the container.
    pub wrapper_folder: MemberPath,
    /// Where the zip goes.
    pub output: Option<PathBuf>,
    /// In a dry run, the most bytes that the zip and its receipt can take.
    pub most_space: Option<u64>,
}

impl<'c> PlannedMigration<'c> {
    pub fn new(package: &'c Package, report: Report) -> Self {
        Self { package, report, wrapper_folder: MemberPath::default(), output: None, most_space: None }
    }

    pub fn is_settled(&self) -> bool {
        self.report.outcome().is_some()
    }

    pub fn refuse(&mut self, cause: impl Into<String>) {
        self.settle(Outcome::Refused, Finding::new(Code::Refused, cause));
    }

    pub fn skip(&mut self, cause: &str) {
        self.settle(Outcome::Skipped, Finding::new(Code::Skipped, cause));
    }

    fn settle(&mut self, outcome: Outcome, remark: Finding) {
        self.output = None;
        self.report.amend(|judgement| judgement.with_outcome(outcome, [remark]));
    }

    /// Returns the report of a package that is settled.
    pub fn into_report(self) -> Report {
        match self.output {
            Some(path) => self.report.with_output(Output::new(path, self.most_space)),
            None => self.report,
        }
    }

    /// Returns the key of the zip, given the output folder and that folder's key.
    pub fn output_key(&self, to: &Path, to_key: &Path) -> PathBuf {
        let output = self.output.as_deref().unwrap_or(to);
        to_key.join(output.strip_prefix(to).unwrap_or(output))
    }
}
