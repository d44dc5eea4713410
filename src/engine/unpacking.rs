//! `extract` and `cat` take members out of a package, and verify them on the way. The steps here are those
//! that both commands share. Their report has the outcome `extracted` only if every byte that was asked for
//! was right.

use super::{
    error::Error, instance::Engine, knowledge::Knowledge, name_glob::NameGlob, reading::PreparedReading,
};
use crate::{
    audit::{Depth, Examined, Survey},
    judge::{Judgement, ReadContent, Reading},
    model::{Code, Fault, FaultKind, Finding, Kind, Member, MemberPath, Outcome, Verdict},
    report::Report,
    threads::Control,
};

/// A package from which members have been taken.
pub struct UnpackedPackage {
    pub reading: Reading,
    pub examined: Examined,
}

/// A request for some or all members of one package.
pub struct Unpacking<'a> {
    pub engine: &'a Engine,
    pub knowledge: &'a Knowledge,
    pub prepared: &'a PreparedReading<'a>,
    /// The names that the user gave. Without any, the whole package is meant.
    pub names: &'a [MemberPath],
    /// A name that no member has is taken as a glob.
    pub takes_globs: bool,
    pub control: &'a Control,
}

impl Unpacking<'_> {
    pub fn is_of_whole_package(&self) -> bool {
        self.names.is_empty()
    }

    /// Reads the members that were asked for. `depth` says where their bytes go.
    pub fn read(&self, depth: Depth) -> Result<UnpackedPackage, Fault> {
        self.engine.run_alone(self.prepared.package.size(), self.control, |meter| {
            let examined = self.engine.examine(self.prepared, depth, meter)?;
            let mut reading = self.prepared.reading_of(&examined, meter);
            if !self.is_of_whole_package() && !examined.survey.contents.broken_off {
                let members = examined.members_asked_for();
                let mut asked_for = self.paths_asked_for(&examined);
                if !examined.survey.contents.stored_names.is_empty() {
                    // The baseline holds the members under their stored names.
                    asked_for.extend(members.items().map(|member| member.path));
                }
                reading.content = ReadContent::Part { asked_for, members };
            }
            Ok(UnpackedPackage { reading, examined })
        })
    }

    /// Returns the paths in the container that the names mean. A name that means nothing is left out.
    pub fn paths_asked_for(&self, examined: &Examined) -> Vec<MemberPath> {
        let (survey, root) = (&examined.survey, examined.root());
        let mut paths = Vec::new();
        for name in self.names {
            match path_meant_by(name, survey, root) {
                Some(path) => paths.push(path),
                None if self.takes_globs => {
                    let matching = self.members_matching(name, survey, root).unwrap_or_default();
                    paths.extend(matching.iter().map(|member| member.path.clone()));
                }
                None => {}
            }
        }
        paths
    }

    pub fn glob_of(&self, name: &MemberPath) -> Result<NameGlob, Error> {
        NameGlob::new(&name.text(), self.engine.settings.name_encoding)
    }

    /// Returns the members that a name matches as a glob, apart from folders. Fails if it is no glob.
    pub fn members_matching<'s>(
        &self,
        name: &MemberPath,
        survey: &'s Survey,
        root: &MemberPath,
    ) -> Result<Vec<&'s Member>, Error> {
        let glob = self.glob_of(name)?;
        let matches =
            |member: &&Member| member.kind != Kind::Folder && glob.matches_member(&member.path, root);
        Ok(survey.members().iter().filter(matches).collect())
    }

    /// Judges what was read, and makes the report. `refusals` name the members that were not unpacked.
    pub fn report(
        &self,
        result: Result<UnpackedPackage, Fault>,
        refusals: Vec<Finding>,
    ) -> Result<Report, Error> {
        let unjudged = match result {
            Ok(UnpackedPackage { reading, examined }) => {
                self.engine.finish_reading(self.prepared.package, reading, examined)
            }
            // These faults say nothing about the package.
            Err(fault) if matches!(fault.kind, FaultKind::Output | FaultKind::Cancelled) => {
                return Err(fault.into());
            }
            Err(fault) => self.prepared.ended_by(fault),
        };
        let judgement = self.engine.judge_and_keep_failures(self.knowledge, &unjudged)?;
        let is_complete = refusals.is_empty() && are_bytes_right(&judgement);
        let outcome = if is_complete { Outcome::Extracted } else { Outcome::Refused };
        let judgement = judgement.with_outcome(outcome, refusals);
        let mut report = unjudged.report;
        if self.is_of_whole_package() {
            return Ok(report.audited(judgement));
        }
        // Reading a part is no audit of the package.
        report.audit.coverage = None;
        report.listing = None;
        Ok(report.with(judgement.of_a_part()))
    }
}

fn are_bytes_right(judgement: &Judgement) -> bool {
    judgement.verdict.is_some_and(|verdict| verdict > Verdict::Changed)
        && !judgement.has(Code::DuplicateConflict)
        && !judgement.has(Code::NotReached)
}

pub fn is_at_or_in(path: &MemberPath, place: &MemberPath) -> bool {
    path == place || path.inside(place).is_some()
}

/// Finds the path that a name means. A name starts at the package's root, or else at the top of its
/// container.
pub fn path_meant_by(name: &MemberPath, survey: &Survey, root: &MemberPath) -> Option<MemberPath> {
    let exists = |path: &MemberPath| survey.members().iter().any(|member| is_at_or_in(&member.path, path));
    [root.join(name.bytes()), name.clone()].into_iter().find(exists)
}
