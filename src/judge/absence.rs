//! Nothing known is lost: what should be at a path and is not, is missing, unless it was moved or migrated.

use std::path::{Path, PathBuf};

use super::{Judgement, Origin, Purpose, move_events};
use crate::{
    ledger::{Event, EventKind, Facts, Fate, PackageState, Trust},
    model::{Code, Finding, Fingerprint, Outcome, Verdict, text},
    standard::beside::FileClaim,
};

/// A path at which nothing is.
pub struct Absence<'a> {
    pub key: &'a Path,
    pub is_loose: bool,
    /// Of the path, whatever the fate.
    pub state: Option<&'a PackageState>,
    pub expectation: &'a Expectation,
    /// The lines that name it.
    pub claims: &'a [FileClaim],
    pub whereabouts: Whereabouts,
}

/// Why something should be there.
#[derive(Clone, Debug)]
pub enum Expectation {
    /// It was seen there.
    Known,
    /// A record names it.
    Named,
    /// A record named it, which has not been corrected.
    NamedBefore,
    /// It was known in the folder that its own folder continues.
    Relocated(Box<PackageState>),
}

/// What was found out about it.
#[derive(Clone, Debug, PartialEq)]
pub enum Whereabouts {
    Unknown,
    /// This file under the same PATH has its content, and is nobody's heir yet.
    Heir(PathBuf),
    /// It went to this path under the same PATH, and has been accounted for from there.
    PassedOn(PathBuf),
    /// The very zip that was made of it is here, and was just found whole.
    Zip(PathBuf),
    /// The zip that was made of it is gone from here, or is not as it was made.
    BadZip(PathBuf),
    /// A file under other folders has the name and the digest that its record gives.
    UnderOtherFolders,
    /// This has its content, but is a copy or lies outside the PATH.
    Twin(PathBuf),
    /// This has its name, but not its digest.
    Namesake(PathBuf),
    /// It was said to have moved here, and has not.
    NotAt(PathBuf),
}

/// Whether lines name what has left this path on record. A vacated path is new, so they may name something else.
pub fn is_excused(state: &PackageState, claims: &[FileClaim]) -> bool {
    let known = &state.checksums;
    let digests = || claims.iter().filter_map(FileClaim::digest);
    if digests().any(|digest| known.contains(digest)) {
        return true;
    }
    let names_another = digests().any(|digest| known.iter().any(|old| old.algorithm == digest.algorithm));
    let is_older = |claim: &FileClaim| claim.record.modified.is_none_or(|time| time <= state.last_event());
    matches!(state.fate, Fate::Moved | Fate::Migrated | Fate::Removed)
        && !names_another
        && claims.iter().all(is_older)
}

/// Writing something else to a known path would hide its loss. A zip may go there if it restores the baseline, or
/// comes from the same source as before, which is refused unless it is unchanged or accepted.
pub fn objection_to_writing(
    expected: &PackageState,
    content: Option<&Fingerprint>,
    source: Option<&PackageState>,
) -> Option<Finding> {
    let is_its_source = |source: &PackageState| {
        let was_migrated_to_it = expected.is_heir()
            && expected.predecessor.as_ref() == Some(&source.path)
            && expected.settled.is_none_or(|migrated| source.first_seen <= migrated);
        source.is_known() && (was_migrated_to_it || source.successor.as_ref() == Some(&expected.path))
    };
    // What was only named, or was damaged from the start, has no baseline to be restored.
    let may_write = expected.baseline.is_none()
        || expected.baseline.as_ref() == content
        || (content.is_some() && source.is_some_and(is_its_source));
    let cause = format!(
        "the ledger expects another package at {}; restore that, or accept its loss",
        text::from_path(&expected.path)
    );
    (!may_write).then(|| Finding::new(Code::Refused, cause))
}

/// Whether its zip holds all that is lost with it. It must be judged when it is first found gone.
pub fn may_retire_as_migrated(state: &PackageState) -> bool {
    state.verdict != Some(Verdict::Missing) && !state.has_changed && state.trust != Trust::Contradicted
}

/// Judges an absence. One that is accounted for gets neither a verdict nor an outcome, and so no row.
pub fn judge_absence(absence: &Absence, purpose: Purpose) -> Judgement {
    let settled = |events| Judgement { events, ..Judgement::default() };
    let event_to =
        |kind, other: &Path| Event { other_path: Some(other.into()), ..Event::new(absence.key, kind) };
    let expected = absence.state.filter(|state| state.is_expected());
    match (&absence.whereabouts, expected) {
        // Another process has moved or retired it since this one began.
        (_, None) if matches!(absence.expectation, Expectation::Known | Expectation::NamedBefore) => {
            settled(Vec::new())
        }
        (Whereabouts::Heir(heir), Some(state)) => settled(move_events(state, heir)),
        (Whereabouts::PassedOn(path), _) => settled(vec![event_to(EventKind::MovedTo, path)]),
        (Whereabouts::Zip(zip), Some(state)) if may_retire_as_migrated(state) => {
            settled(vec![event_to(EventKind::RetiredMigrated, zip)])
        }
        (Whereabouts::UnderOtherFolders, _) => {
            settled(Vec::from_iter(expected.map(|_| Event::new(absence.key, EventKind::Release))))
        }
        _ => match purpose {
            Purpose::Audit => missing(absence),
            Purpose::Accept { is_confirmed: true } => retired(absence),
            Purpose::Accept { is_confirmed: false } => {
                let refusal =
                    Finding::new(Code::Refused, "everything known in its folder is gone, so it takes --yes");
                Judgement { events: Vec::new(), ..missing(absence) }.with_outcome(Outcome::Refused, [refusal])
            }
        },
    }
}

fn retired(absence: &Absence) -> Judgement {
    let named_before =
        absence.state.iter().flat_map(|state| &state.failed).filter(|check| check.member.is_none());
    let digests = absence
        .claims
        .iter()
        .filter_map(FileClaim::digest)
        .chain(named_before.flat_map(|check| &check.digest));
    let facts = Facts { is_loose: absence.is_loose, passed: digests.cloned().collect(), ..Facts::default() };
    let events = vec![Event { facts, ..Event::new(absence.key, EventKind::Retire) }];
    Judgement { events, ..Judgement::default() }.with_outcome(Outcome::Retired, [])
}

fn missing(absence: &Absence) -> Judgement {
    let expected = absence.state.filter(|state| state.is_expected());
    let mut events = Vec::new();
    if let (Expectation::Relocated(origin), None) = (absence.expectation, expected) {
        events = Origin::SamePlace((**origin).clone()).events(absence.key);
    }
    let mut facts = Facts { is_loose: absence.is_loose, is_new: expected.is_none(), ..Facts::default() };
    // Without a baseline, only the record can tell whether the right file turns up.
    if expected.is_none_or(|state| state.baseline.is_none()) {
        let is_open = |check: &_| expected.is_some_and(|state| state.failed.contains(check));
        facts.failed =
            absence.claims.iter().map(FileClaim::to_check).filter(|check| !is_open(check)).collect();
    }
    events.push(Event {
        verdict: Some(Verdict::Missing),
        facts,
        ..Event::new(absence.key, EventKind::Audit)
    });
    Judgement {
        verdict: Some(Verdict::Missing),
        events,
        ..Judgement::without_verdict(vec![finding(absence)])
    }
}

fn finding(absence: &Absence) -> Finding {
    let what = if absence.is_loose { "a loose file" } else { "a package" };
    let mut message = match absence.expectation {
        Expectation::Known => format!("the ledger knows {what} here, and it is gone"),
        Expectation::Named => "a record names it, and it is not there".into(),
        Expectation::NamedBefore => "a record named it, and it has not turned up".into(),
        Expectation::Relocated(origin) => {
            format!(
                "the ledger knew it as {}, and it has not come along with its folder",
                text::from_path(&origin.path)
            )
        }
    };
    let add = |before: &str, path: &Path, after: &str| format!("; {before}{}{after}", text::from_path(path));
    message += &match &absence.whereabouts {
        Whereabouts::Twin(path) => {
            add("its content lies at ", path, ", and `fonds accept --moved-to` settles a move")
        }
        Whereabouts::Zip(path) => add("its zip, ", path, ", is whole, but does not settle this by itself"),
        Whereabouts::BadZip(path) => add("its zip, ", path, ", is gone or is not as it was made"),
        Whereabouts::Namesake(path) => add("", path, " has its name, but not its digest"),
        Whereabouts::NotAt(path) => {
            add("", path, " does not match its baseline, or stands for another package")
        }
        _ => String::new(),
    };
    let named_before = absence.state.and_then(|state| state.failed.first());
    match (absence.expectation, absence.claims.first(), named_before) {
        (Expectation::Named, Some(line), _) => {
            line.claim().place.finding(line.record.name(), Code::PackageMissing, message)
        }
        (Expectation::NamedBefore, _, Some(check)) => {
            Finding::new(Code::PackageMissing, message).in_record(&check.record)
        }
        _ => Finding::new(Code::PackageMissing, message),
    }
}
