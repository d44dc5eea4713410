//! Takes members out of a package, verifying on the way.

use std::{io::Write, path::Path};

use super::{Engine, Error, discover::keep_out, knowledge::Knowledge, reading::Attempt};
use crate::{
    audit::{Consumer, Depth, Examined, Survey},
    collection::{Collection, Package},
    judge::{Content, Judgement, Reading},
    ledger::PackageState,
    migrate::extract::Extractor,
    model::{
        Code, Fault, FaultKind, Finding, Inventory, Item, Kind, Member, MemberPath, Outcome, Set, Verdict,
        text,
    },
    report::{Output, Report},
    store::Location,
    threads::Control,
};

fn is_at_or_in(path: &MemberPath, place: &MemberPath) -> bool {
    path == place || path.inside(place).is_some()
}

/// A name starts at the package's root, or else at the top of its container.
fn path_meant_by(name: &MemberPath, survey: &Survey, root: &MemberPath) -> Option<MemberPath> {
    let exists = |path: &MemberPath| survey.members().iter().any(|member| is_at_or_in(&member.path, path));
    [root.join(name.bytes()), name.clone()].into_iter().find(exists)
}

/// The members that a name means: itself and what lies inside it.
fn meant_by(name: &MemberPath, survey: &Survey, root: &MemberPath) -> Vec<usize> {
    let Some(path) = path_meant_by(name, survey, root) else { return Vec::new() };
    survey
        .members()
        .iter()
        .filter(|member| is_at_or_in(&member.path, &path))
        .map(|member| member.ordinal)
        .collect()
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
        let collection = Collection::only(vec![package.clone()]);
        keep_out(&collection, to, "the output")?;
        let knowledge = self.knowledge_of_one(&collection, control)?;
        let attempt = Attempt::new(package, &knowledge, None);
        let objections = self.objections_to_unpacking(&attempt, names, to, &knowledge, control)?;
        if !objections.is_empty() {
            return Ok(package
                .blank_report()
                .with(Judgement::default().with_outcome(Outcome::Refused, objections)));
        }
        let mut extractor = Extractor::new(to).map_err(|fault| Error::about(to, fault))?;
        let (mut chosen, mut refusals) = (Set::default(), Vec::new());
        let mut choose = |survey: &Survey, root: &MemberPath| {
            for name in names {
                let found = meant_by(name, survey, root);
                if found.is_empty() {
                    refusals.push(Finding::new(Code::Refused, "the package has no such member").about(name));
                }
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
        let read = self.read_part(&attempt, depth, names, control).and_then(|(reading, examined)| {
            let not_unpacked = extractor.finish(&examined, (!names.is_empty()).then_some(&chosen))?;
            refusals.extend(not_unpacked.into_iter().map(|finding| finding.seen_from(examined.root())));
            Ok((reading, examined))
        });
        let report = self.unpacking_report(&attempt, &knowledge, read, refusals, names.is_empty())?;
        Ok(report.with_output(Output::new(to, None)))
    }

    /// Writes one member's bytes. Whether they were right is known only from the report.
    pub fn cat(
        &self,
        package: &Package,
        name: &MemberPath,
        output: &mut dyn Write,
        control: &Control,
    ) -> Result<Report, Error> {
        let knowledge = self.knowledge_of_one(&Collection::only(vec![package.clone()]), control)?;
        let attempt = Attempt::new(package, &knowledge, None);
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
        let read = self.read_part(&attempt, depth, std::slice::from_ref(name), control);
        let refusals = Vec::from_iter(refusal.map(|cause| Finding::new(Code::Refused, cause).about(name)));
        self.unpacking_report(&attempt, &knowledge, read, refusals, false)
    }

    /// Reads the members of these names, or all if there is none.
    fn read_part(
        &self,
        attempt: &Attempt,
        depth: Depth,
        names: &[MemberPath],
        control: &Control,
    ) -> Result<(Reading, Examined), Fault> {
        self.alone(attempt.package.size(), control, |meter| {
            let examined = self.examine(attempt, depth, meter)?;
            let mut reading = attempt.reading_of(&examined, meter);
            if !names.is_empty() && !examined.survey.contents.broken_off {
                let members = examined.members_asked_for();
                let asked_for =
                    names.iter().filter_map(|name| path_meant_by(name, &examined.survey, examined.root()));
                reading.content = Content::Part { asked_for: asked_for.collect(), members };
            }
            Ok((reading, examined))
        })
    }

    /// Nothing is written to a known path that is absent, unless that restores its baseline.
    fn objections_to_unpacking(
        &self,
        attempt: &Attempt,
        names: &[MemberPath],
        to: &Path,
        knowledge: &Knowledge,
        control: &Control,
    ) -> Result<Vec<Finding>, Error> {
        let (Some(ledger), to) = (&knowledge.ledger, self.known_name(to)) else { return Ok(Vec::new()) };
        let mut absent = Vec::new();
        ledger.for_each_state_under(&to, |state| {
            if state.is_expected() && state.baseline.is_some() && Location::of(&state.path).is_gone() {
                absent.push(state);
            }
            Ok::<_, Error>(())
        })?;
        if absent.is_empty() {
            return Ok(Vec::new());
        }
        // If the package cannot be read, unpacking it will say so.
        let Ok((_, examined)) = self.read_part(attempt, Depth::Verify, &[], control) else {
            return Ok(Vec::new());
        };
        let asked_for: Vec<_> =
            names.iter().filter_map(|name| path_meant_by(name, &examined.survey, examined.root())).collect();
        let is_asked_for =
            |item: &Item| names.is_empty() || asked_for.iter().any(|path| is_at_or_in(&item.path, path));
        let items: Vec<Item> = examined.survey.inventory().items().filter(is_asked_for).collect();
        let objection = |state: &PackageState| {
            let place = MemberPath::new(state.path.strip_prefix(&to).ok()?.as_os_str().as_encoded_bytes());
            let cause = format!(
                "{} is missing, and this would not restore it; accept its loss first",
                text::from_path(&state.path)
            );
            would_not_restore(state, &place, &items).then(|| Finding::new(Code::Refused, cause))
        };
        Ok(absent.iter().filter_map(objection).collect())
    }

    fn unpacking_report(
        &self,
        attempt: &Attempt,
        knowledge: &Knowledge,
        read: Result<(Reading, Examined), Fault>,
        refusals: Vec<Finding>,
        is_whole: bool,
    ) -> Result<Report, Error> {
        let read = match read {
            Ok((reading, examined)) => self.finish_reading(attempt.package, reading, examined),
            Err(fault) if matches!(fault.kind, FaultKind::Output | FaultKind::Cancelled) => {
                return Err(fault.into());
            }
            Err(fault) => attempt.ended_by(fault),
        };
        let judgement = self.consult_judge(knowledge, &read)?;
        let is_wrong = judgement.verdict <= Some(Verdict::Changed)
            || judgement.has(Code::DuplicateConflict)
            || judgement.has(Code::NotReached)
            || !refusals.is_empty();
        let judgement =
            judgement.with_outcome(if is_wrong { Outcome::Refused } else { Outcome::Extracted }, refusals);
        let mut report = read.report;
        if is_whole {
            return Ok(report.audited(judgement));
        }
        report.audit.coverage = None;
        report.listing = None;
        Ok(report.with(judgement.of_a_part()))
    }
}

/// Whether these members would put something else at the place of a known package or loose file.
fn would_not_restore(state: &PackageState, place: &MemberPath, items: &[Item]) -> bool {
    let there: Vec<&Item> = items.iter().filter(|item| is_at_or_in(&item.path, place)).collect();
    match there[..] {
        [] => false,
        [file] if file.path == *place && state.is_loose => Some(file.blake3) != state.baseline,
        // An archive's baseline is that of its members, so here only its size can tell. Its next audit tells the rest.
        [archive] if archive.path == *place => archive.size != state.size,
        _ => {
            let paths: Vec<MemberPath> = there.iter().map(|item| item.path.seen_from(place)).collect();
            let members =
                paths.iter().zip(&there).map(|(path, item)| (path, item.kind, item.size, item.blake3));
            Some(Inventory::new(members.collect()).fingerprint()) != state.baseline
        }
    }
}
