//! A [`PackJob`] holds what a packing needs whatever it makes, and the steps that both kinds of package share.

use std::path::{Path, PathBuf};

use crate::{
    audit::{self, AuditOptions, Depth, Examined, Subject},
    judge::{self, Judgement},
    migrate::{deflate::Effort, failure::refusal},
    model::{Algorithms, Code, Fault, Finding, Fingerprint, Severity, Verdict, text},
    standard::{
        bagit::{DECLARATION, PAYLOAD_FOLDER},
        outside::OutsideClaims,
    },
    store::Location,
    threads::Meter,
};

pub const NO_FILES: &str = "the folder holds no files";
pub const UNREADABLE_RECORD: &str = "a record in the folder cannot be read";
pub const UNUSABLE_ID: &str = "the identifier cannot serve as a file name";

pub enum PackOutcome {
    /// The fields are the path of the new zip, and the audit of that zip.
    Packed(PathBuf, Box<Examined>),
    Refused(Vec<Finding>),
}

impl PackOutcome {
    /// The refusal is followed by the errors among the findings, which explain it.
    pub(super) fn refused(cause: impl Into<String>, findings: &[Finding]) -> Self {
        let mut reasons = vec![refusal(cause)];
        reasons.extend(findings.iter().filter(|finding| finding.severity == Severity::Error).cloned());
        Self::Refused(reasons)
    }

    pub(super) fn taken(output: &Path) -> Self {
        Self::refused(format!("{} exists", text::from_path(output)), &[])
    }
}

pub struct PackJob<'a> {
    pub folder: &'a Path,
    pub to: &'a Path,
    pub smallest: bool,
    /// The digests that it takes to repeat the checks which the folder has failed before.
    pub recheck_algorithms: Algorithms,
    /// The new zip must pass an audit with these options, which carry the user's profile or schema.
    pub options: AuditOptions<'a>,
    pub referee: &'a dyn PackReferee,
    pub meter: &'a Meter,
}

/// Answers the questions of a packing that need the ledger.
pub trait PackReferee {
    fn judge(&self, folder: &Examined) -> Result<Judgement, Fault>;

    fn known_package_around(&self, folder: &Path) -> Result<Option<PathBuf>, Fault>;

    /// Says why a zip of this content must not be written to this path.
    fn objection_to(&self, output: &Path, content: &Fingerprint) -> Result<Option<Finding>, Fault>;
}

impl PackJob<'_> {
    /// Reads the folder, and takes these digests of each member for the new records.
    pub(super) fn examine_folder(&self, algorithms: Algorithms, depth: Depth) -> Result<Examined, Fault> {
        let options =
            AuditOptions { of_members: self.recheck_algorithms | algorithms, ..AuditOptions::default() };
        let subject =
            Subject { path: self.folder, is_folder: true, outside_claims: &OutsideClaims::default() };
        audit::examine(&subject, options, depth, self.meter)
    }

    pub(super) fn examine_zip(&self, path: &Path) -> Result<Examined, Fault> {
        let subject = Subject { path, is_folder: false, outside_claims: &OutsideClaims::default() };
        audit::examine(&subject, self.options, Depth::Verify, self.meter)
    }

    /// New checksums would vouch for whatever the folder holds, so it must first pass its old ones.
    pub(super) fn objection_to_folder(&self, folder: &Examined) -> Result<Option<PackOutcome>, Fault> {
        let judgement = self.referee.judge(folder)?;
        if let Some(verdict) = judgement.verdict
            && verdict <= Verdict::Changed
        {
            return Ok(Some(PackOutcome::refused(format!("the folder is {verdict}"), &judgement.findings)));
        }
        if folder.audit.has(Code::RecordMalformed) {
            return Ok(Some(PackOutcome::refused(UNREADABLE_RECORD, &folder.audit.findings)));
        }
        self.objection_to_package_around()
    }

    /// The old checksums of a folder inside a package, such as a bag's payload, lie above that folder.
    fn objection_to_package_around(&self) -> Result<Option<PackOutcome>, Fault> {
        let known = self.referee.known_package_around(self.folder)?;
        let Some(path) = known.as_deref().or_else(|| self.bag_around()) else { return Ok(None) };
        let subject = Subject { path, is_folder: true, outside_claims: &OutsideClaims::default() };
        let audit = audit::examine(&subject, AuditOptions::default(), Depth::Verify, self.meter)?.audit;
        let verdict = judge::by_records(&audit);
        if verdict <= Verdict::Changed {
            let cause = format!("the folder lies in {}, which is {verdict}", text::from_path(path));
            return Ok(Some(PackOutcome::refused(cause, &audit.findings)));
        }
        Ok(None)
    }

    /// The nearest bag whose payload holds the folder.
    fn bag_around(&self) -> Option<&Path> {
        let payloads = self.folder.ancestors().filter(|folder| folder.ends_with(PAYLOAD_FOLDER));
        payloads.filter_map(Path::parent).find(|bag| Location::of(&bag.join(DECLARATION)).is_taken())
    }

    pub(super) fn effort(&self) -> Effort {
        if self.smallest { Effort::Smallest } else { Effort::Usual }
    }
}
