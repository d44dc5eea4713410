//! A [`RepairLog`] says what was done for one package, and what could not be done. The package's row is
//! written from it, and the ledger's event from a log of what is about to be done.

use std::path::{Path, PathBuf};

use crate::{
    engine::reading::UnjudgedReading,
    model::{Code, Fault, Finding, MemberPath, text},
};

#[derive(Default)]
pub struct RepairLog {
    /// A note for each change to the package. In a dry run, these are the changes that would be made.
    pub steps: Vec<Finding>,
    /// The first copy that gives bytes.
    pub source: Option<PathBuf>,
    pub remarks: Vec<Finding>,
    /// The ledger has been told that the package is being changed, so an audit must follow.
    pub has_begun: bool,
    /// A step was ended by a fault.
    pub has_failed: bool,
    /// The package as it is after the steps.
    pub reading: Option<UnjudgedReading>,
}

impl RepairLog {
    pub fn of_fault(fault: Fault) -> Self {
        let mut log = Self::default();
        log.fail(fault);
        log
    }

    /// Notes a change to the package or one of its members. `kept` is where the old file now lies.
    pub fn add_step(&mut self, member: Option<&MemberPath>, mut message: String, kept: Option<PathBuf>) {
        if let Some(kept) = kept {
            message += &format!("; the old file is kept as {}", text::from_path(&kept));
        }
        self.steps.push(Finding { member: member.cloned(), ..Finding::new(Code::PutBack, message) });
    }

    pub fn note_source(&mut self, copy: &Path) {
        self.source.get_or_insert_with(|| copy.into());
    }

    pub fn refuse(&mut self, cause: impl Into<String>) {
        self.remarks.push(Finding::new(Code::NotRepaired, cause));
    }

    pub fn refuse_member(&mut self, member: &MemberPath, cause: impl Into<String>) {
        self.remarks.push(Finding::new(Code::NotRepaired, cause).about(member));
    }

    /// Says why something was left alone that the user has not asked to have repaired.
    pub fn warn(&mut self, cause: impl Into<String>) {
        self.remarks.push(Finding::new(Code::NotRepaired, cause).as_warning());
    }

    pub fn fail(&mut self, fault: Fault) {
        self.has_failed = true;
        self.refuse(fault.message);
    }
}
