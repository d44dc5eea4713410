//! Nothing known is lost. A package or a loose file that should be at a path, and is not, is `missing` unless
//! it is shown to have been moved or migrated, or the user accepts its loss. The engine finds out where it
//! may have gone, and [`judge_absence`] decides whether that accounts for it.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{
    judgement::{Judgement, Purpose},
    origin::{Origin, move_events},
};
use crate::{
    ledger::{Event, EventFacts, EventKind, Fate, PackageState, Trust},
    model::{Code, Fault, Finding, Outcome, Verdict, text},
    standard::{Check, outside::FileClaim},
};

/// A path at which something should be, and nothing is.
pub struct Absence<'a> {
    pub key: &'a Path,
    pub is_loose: bool,
    /// The state of the path, even if its package has since been moved or retired.
    pub state: Option<&'a PackageState>,
    pub expectation: &'a Expectation,
    /// The claims of the outside records that name the path.
    pub claims: &'a [FileClaim],
    pub whereabouts: Whereabouts,
}

/// Why a package should be at the path.
#[derive(Clone, Debug)]
pub enum Expectation {
    /// The package was seen there.
    Known,
    /// A record names the path.
    Named,
    /// A record named the path in an earlier audit, and has not been corrected.
    NamedBefore,
    /// The package had this state in an old folder, which the path's folder continues.
    Relocated(Box<PackageState>),
}

/// What was found out about an absent package.
#[derive(Clone, Debug, PartialEq)]
pub enum Whereabouts {
    Unknown,
    /// This file under the same PATH has the package's content, and is not the heir of another package.
    Heir(PathBuf),
    /// The package went to this path under the same PATH, and has been accounted for from there.
    PassedOn(PathBuf),
    /// The very zip that was made of the package is at this path, and was just found whole.
    Zip(PathBuf),
    /// The zip that was made of the package is gone from this path, or is not as it was made.
    BadZip(PathBuf),
    /// The zip that was made of the package is at this path, but lies in cold storage and cannot be checked.
    ColdZip(PathBuf),
    /// A file under other folders has the name and the digest that the record gives.
    UnderOtherFolders,
    /// This file has the package's content, and has turned up since the package was last seen. It may be the
    /// package itself, moved out of the PATH.
    Twin(PathBuf),
    /// This file has the package's content, and was known while the package was still there.
    Replica(PathBuf),
    /// This file has the package's name, but not its digest.
    Namesake(PathBuf),
    /// The user said that the package has moved to this path, and it has not.
    NotAt(PathBuf),
}

impl<'a> Absence<'a> {
    /// The state of the path, if the ledger still expects a package there.
    fn expected_state(&self) -> Option<&'a PackageState> {
        self.state.filter(|state| state.is_expected())
    }

    /// An event at the absent path that points to another path.
    fn event_towards(&self, kind: EventKind, other_path: &Path) -> Event {
        Event { other_path: Some(other_path.into()), ..Event::new(self.key, kind) }
    }
}

/// Judges an absence. If it is accounted for, it gets neither a verdict nor an outcome, and so no row.
pub fn judge_absence(absence: &Absence, purpose: Purpose) -> Judgement {
    if let Some(events) = account_for(absence) {
        if purpose == Purpose::Audit && leaves_a_line_unanswered(absence) {
            // The events vacate the path, so it is the next audit that enters this loss.
            let named =
                Absence { expectation: &Expectation::Named, whereabouts: Whereabouts::Unknown, ..*absence };
            return Judgement::new(Verdict::Missing, vec![missing_finding(&named)], events);
        }
        return Judgement::only_events(events);
    }
    // The first audit that can read the zip decides.
    if let Whereabouts::ColdZip(zip) = &absence.whereabouts
        && purpose == Purpose::Audit
        && absence.expected_state().is_some_and(may_retire_as_migrated)
    {
        let fault = Fault::cold_storage(format!("it is gone, and its zip {}", text::from_path(zip)));
        return Judgement::new(Verdict::Unreadable, vec![fault.into()], Vec::new());
    }
    match purpose {
        Purpose::Audit => missing(absence),
        Purpose::Accept { is_confirmed: true } => retired(absence),
        Purpose::Accept { is_confirmed: false } => refused(absence),
    }
}

/// The events that settle the absence, which may be none at all. Returns `None` if the absence is a loss.
fn account_for(absence: &Absence) -> Option<Vec<Event>> {
    let expected = absence.expected_state();
    let was_expected_by_ledger = matches!(absence.expectation, Expectation::Known | Expectation::NamedBefore);
    if was_expected_by_ledger && expected.is_none() {
        // Another process has moved or retired the package since this job began.
        return Some(Vec::new());
    }
    match &absence.whereabouts {
        Whereabouts::Heir(heir) => expected.map(|state| move_events(state, heir)),
        Whereabouts::PassedOn(path) => Some(vec![absence.event_towards(EventKind::MovedTo, path)]),
        Whereabouts::Zip(zip) => {
            if !expected.is_some_and(may_retire_as_migrated) {
                return None;
            }
            Some(vec![absence.event_towards(EventKind::RetiredMigrated, zip)])
        }
        Whereabouts::UnderOtherFolders => match expected {
            Some(_) => Some(vec![Event::new(absence.key, EventKind::Release)]),
            None => Some(Vec::new()),
        },
        Whereabouts::Unknown
        | Whereabouts::BadZip(_)
        | Whereabouts::ColdZip(_)
        | Whereabouts::Twin(_)
        | Whereabouts::Replica(_)
        | Whereabouts::Namesake(_)
        | Whereabouts::NotAt(_) => None,
    }
}

/// Whether a record names another file at the path from which a known package has just moved or been migrated.
/// The package that has left does not account for that file.
fn leaves_a_line_unanswered(absence: &Absence) -> bool {
    matches!(absence.expectation, Expectation::Known)
        && absence.whereabouts != Whereabouts::UnderOtherFolders
        && absence.state.is_some_and(|state| is_named_by_digest(state, absence.claims) == Some(false))
}

/// Whether the zip of a migrated package holds all that is lost with the package. Only the audit that first
/// finds the package gone may decide so.
pub fn may_retire_as_migrated(state: &PackageState) -> bool {
    let was_found_missing_before = state.verdict == Some(Verdict::Missing);
    !was_found_missing_before && !state.has_changed && state.trust != Trust::Contradicted
}

/// Whether these claims are about a package that has left the path on record, and so report no loss.
/// Another file may have been put at the path since then, and the loss of that file must be reported.
pub fn is_excused(state: &PackageState, claims: &[FileClaim]) -> bool {
    if let Some(is_named) = is_named_by_digest(state, claims) {
        return is_named;
    }
    // The digests cannot tell. A record that was written before the package left is about that package.
    let has_left = matches!(state.fate, Fate::Moved | Fate::Migrated | Fate::Disposed | Fate::Removed);
    let is_older = |modified| is_certainly_before(modified, state.last_event());
    has_left && claims.iter().all(|claim| claim.record.modified.is_none_or(is_older))
}

/// Object stores and some disks cut a file's time to the second, so such a time stands for all of that second.
fn is_certainly_before(modified: Timestamp, event: Timestamp) -> bool {
    if modified.subsec_nanosecond() == 0 {
        modified.as_second() < event.as_second()
    } else {
        modified <= event
    }
}

/// Whether these claims are about the package of `state`. Returns `None` if their digests cannot tell.
fn is_named_by_digest(state: &PackageState, claims: &[FileClaim]) -> Option<bool> {
    let mut is_named = None;
    for digest in claims.iter().filter_map(FileClaim::digest) {
        if state.checksums.contains(digest) {
            return Some(true);
        }
        if state.checksums.iter().any(|known| known.algorithm == digest.algorithm) {
            is_named = Some(false);
        }
    }
    is_named
}

fn missing(absence: &Absence) -> Judgement {
    let expected = absence.expected_state();
    let mut events = Vec::new();
    // A package that has not come along with its folder is expected in the new folder from here on.
    if let Expectation::Relocated(old_state) = absence.expectation
        && expected.is_none()
    {
        events = Origin::SamePlace(PackageState::clone(old_state)).events(absence.key);
    }
    let facts = EventFacts {
        is_loose: absence.is_loose,
        is_new: expected.is_none(),
        failed: checks_to_open(absence),
        ..EventFacts::default()
    };
    events.push(Event {
        verdict: Some(Verdict::Missing),
        facts,
        ..Event::new(absence.key, EventKind::Audit)
    });
    Judgement::new(Verdict::Missing, vec![missing_finding(absence)], events)
}

/// Without a baseline, only the record can tell whether the right file turns up. So its claims are kept as
/// failed checks.
fn checks_to_open(absence: &Absence) -> Vec<Check> {
    let checks = absence.claims.iter().map(FileClaim::to_check);
    match absence.expected_state() {
        Some(state) if state.baseline.is_some() => Vec::new(),
        Some(state) => checks.filter(|check| !state.open_checks.contains(check)).collect(),
        None => checks.collect(),
    }
}

/// Accepts the loss. The event keeps each digest that a record gave for the file, so that a list which still
/// has one of them is excused.
fn retired(absence: &Absence) -> Judgement {
    let mut digests: Vec<_> = absence.claims.iter().filter_map(FileClaim::digest).cloned().collect();
    if let Some(state) = absence.state {
        let of_whole_file = state.open_checks.iter().filter(|check| check.member.is_none());
        digests.extend(of_whole_file.filter_map(|check| check.digest.clone()));
    }
    let facts = EventFacts { is_loose: absence.is_loose, passed: digests, ..EventFacts::default() };
    let event = Event { facts, ..Event::new(absence.key, EventKind::Retire) };
    let remaining = match &absence.whereabouts {
        Whereabouts::Twin(path) | Whereabouts::Replica(path) => {
            Some(Finding::new(Code::CopyRemains, format!("a copy still lies at {}", text::from_path(path))))
        }
        _ => None,
    };
    Judgement::only_events(vec![event]).with_outcome(Outcome::Retired, remaining)
}

/// Refuses to accept the loss, since the folder may only be unmounted. Nothing is entered in the ledger.
fn refused(absence: &Absence) -> Judgement {
    let refusal = Finding::new(Code::Refused, "everything known in its folder is gone, so it takes --yes");
    Judgement::new(Verdict::Missing, vec![missing_finding(absence)], Vec::new())
        .with_outcome(Outcome::Refused, [refusal])
}

/// The finding says why the package was expected, what is known of its whereabouts, and which record names
/// it.
fn missing_finding(absence: &Absence) -> Finding {
    let mut message = why_expected(absence);
    if let Some(hint) = hint_of(&absence.whereabouts) {
        message = format!("{message}; {hint}");
    }
    if let Expectation::Named = absence.expectation
        && let Some(line) = absence.claims.first()
    {
        return line.claim().place.finding(line.record.name(), Code::PackageMissing, message);
    }
    let finding = Finding::new(Code::PackageMissing, message);
    if let Expectation::NamedBefore = absence.expectation
        && let Some(check) = absence.state.and_then(|state| state.open_checks.first())
    {
        return finding.in_record(&check.record);
    }
    finding
}

fn why_expected(absence: &Absence) -> String {
    match absence.expectation {
        Expectation::Known => {
            let what = if absence.is_loose { "a loose file" } else { "a package" };
            format!("the ledger knows {what} here, and it is gone")
        }
        Expectation::Named => "a record names it, and it is not there".into(),
        Expectation::NamedBefore => "a record named it, and it has not turned up".into(),
        Expectation::Relocated(old_state) => {
            let old_path = text::from_path(&old_state.path);
            format!("the ledger knew it as {old_path}, and it has not come along with its folder")
        }
    }
}

fn hint_of(whereabouts: &Whereabouts) -> Option<String> {
    let hint = match whereabouts {
        Whereabouts::Twin(path) => {
            format!(
                "its content lies at {}, and `fonds accept --moved-to` settles a move",
                text::from_path(path)
            )
        }
        Whereabouts::Replica(path) => format!("a copy lies at {}", text::from_path(path)),
        Whereabouts::Zip(path) => {
            format!("its zip, {}, is whole, but does not settle this by itself", text::from_path(path))
        }
        Whereabouts::ColdZip(path) => format!("its zip, {}, lies in cold storage", text::from_path(path)),
        Whereabouts::BadZip(path) => {
            format!("its zip, {}, is gone or is not as it was made", text::from_path(path))
        }
        Whereabouts::Namesake(path) => format!("{} has its name, but not its digest", text::from_path(path)),
        Whereabouts::NotAt(path) => {
            format!("{} does not match its baseline, or stands for another package", text::from_path(path))
        }
        Whereabouts::Unknown
        | Whereabouts::Heir(_)
        | Whereabouts::PassedOn(_)
        | Whereabouts::UnderOtherFolders => {
            return None;
        }
    };
    Some(hint)
}
