//! Takes members out of a package, verifying on the way.

use std::{io::Write, path::Path};

use super::{Collection, Engine, Error, Package};
use crate::{
    audit::{Consumer, Depth, Examined, Survey},
    migrate::extract::Extractor,
    model::{Code, Fault, FaultKind, Finding, Kind, Member, MemberPath, Set, Verdict},
    report::{Outcome, Report},
    threads::Control,
};

/// The members that a name means: itself and what lies inside it, from the root or else from the top.
fn meant_by(name: &MemberPath, survey: &Survey, root: &MemberPath) -> Vec<usize> {
    let below = |path: &MemberPath| {
        survey
            .members()
            .iter()
            .filter(|member| member.path == *path || member.path.inside(path).is_some())
            .map(|member| member.ordinal)
            .collect::<Vec<_>>()
    };
    Some(below(&root.join(name.bytes()))).filter(|found| !found.is_empty()).unwrap_or_else(|| below(name))
}

/// Whether a path could be meant by one of the names, before the root is known.
fn may_be_meant(names: &[MemberPath], path: &MemberPath) -> bool {
    names.iter().any(|name| memchr::memmem::find(path.bytes(), name.bytes()).is_some())
}

/// Passes on the bytes of its members.
struct Pipe<'a>(&'a mut dyn Write);

impl Consumer for Pipe<'_> {
    fn begin(&mut self, _: &Member) -> Result<(), Fault> {
        Ok(())
    }

    fn data(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        self.0.write_all(bytes).map_err(Fault::output)
    }

    fn end(&mut self) -> Result<(), Fault> {
        self.0.flush().map_err(Fault::output)
    }
}

impl Engine {
    /// Unpacks these members, or all, into `to`. Nothing is overwritten, and nothing is written outside it.
    pub fn extract(
        &self,
        package: &Package,
        names: &[MemberPath],
        to: &Path,
        control: &Control,
    ) -> Result<Report, Error> {
        Collection::only(vec![package.clone()]).keep_out(to, "the output")?;
        let mut extractor = Extractor::new(to).map_err(|fault| Error::about(to, fault))?;
        let (mut chosen, mut absent) = (Set::default(), Vec::new());
        let mut choose = |survey: &Survey, root: &MemberPath| {
            for name in names {
                let found = meant_by(name, survey, root);
                absent.extend(
                    found
                        .is_empty()
                        .then(|| Finding::new(Code::Refused, "the package has no such member").about(name)),
                );
                chosen.extend(found);
            }
            chosen.iter().copied().collect()
        };
        let candidates = |path: &MemberPath| may_be_meant(names, path);
        let depth = if names.is_empty() {
            Depth::Copy(&mut extractor)
        } else {
            Depth::Choose { candidates: &candidates, choose: &mut choose, consumer: &mut extractor }
        };
        let read = self.alone(package.size(), control, |meter| self.examine(package, None, depth, meter));
        let unpacked = read.and_then(|mut examined| {
            let refusals = extractor.finish(&examined, (!names.is_empty()).then_some(&chosen))?;
            examined.audit.add(refusals);
            Ok(examined)
        });
        Ok(Report {
            output: Some(to.into()),
            ..self.unpacking_report(package, unpacked, absent, names.is_empty())?
        })
    }

    /// Writes one member's bytes. Whether they were right is known only from the report.
    pub fn cat(
        &self,
        package: &Package,
        name: &MemberPath,
        output: &mut dyn Write,
        control: &Control,
    ) -> Result<Report, Error> {
        let mut refusal = None;
        let mut choose = |survey: &Survey, root: &MemberPath| {
            let last = |path: &MemberPath| survey.members().iter().rfind(|member| member.path == *path);
            let found = last(&root.join(name.bytes())).or_else(|| last(name));
            refusal = match found.map(|member| member.kind) {
                Some(Kind::File | Kind::HardLink) => None,
                Some(kind) => Some(format!("it is a {kind}, not a file")),
                None => Some("the package has no such member".into()),
            };
            found.filter(|_| refusal.is_none()).map(|member| member.ordinal).into_iter().collect()
        };
        let candidates = |path: &MemberPath| path.bytes().ends_with(name.bytes());
        let depth =
            Depth::Choose { candidates: &candidates, choose: &mut choose, consumer: &mut Pipe(output) };
        let read = self.alone(package.size(), control, |meter| self.examine(package, None, depth, meter));
        self.unpacking_report(
            package,
            read,
            refusal.map(|cause| Finding::new(Code::Refused, cause).about(name)).into_iter().collect(),
            false,
        )
    }

    fn unpacking_report(
        &self,
        package: &Package,
        read: Result<Examined, Fault>,
        refusals: Vec<Finding>,
        is_whole: bool,
    ) -> Result<Report, Error> {
        let mut report = match read {
            Ok(examined) => self.reading(package, examined).report,
            Err(fault) if matches!(fault.kind, FaultKind::Output | FaultKind::Cancelled) => {
                return Err(fault.into());
            }
            Err(fault) => package.failed_reading(fault).report,
        };
        report.add(refusals);
        let is_wrong = |finding: &Finding| {
            finding.verdict() <= Verdict::Damaged
                || matches!(finding.code, Code::Refused | Code::DuplicateConflict | Code::NotReached)
        };
        report.outcome =
            Some(if report.findings.iter().any(is_wrong) { Outcome::Refused } else { Outcome::Extracted });
        if !is_whole {
            // A part of a package says nothing of its verdict.
            (report.verdict, report.content, report.verified, report.listing) = (None, None, None, None);
        }
        Ok(report)
    }
}
