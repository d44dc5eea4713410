//! Holds readings against the ledger and enters them: baselines, changes, moves and disappearances.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::{Path, PathBuf},
};

use super::{collection::is_gone, reading::Reading};
use crate::{
    ledger::{Book, Details, Event, EventKind, Fate, Problem, Run, Standing},
    migrate::repack::Proven,
    model::{Code, Difference, Finding, Fingerprint, Inventory, Map, MemberPath, Set, Verdict, text},
    report::{Outcome, Report},
};

/// How `now` differs from a baseline, with paths from the top of the container.
pub fn changes(book: &Book, baseline: &Fingerprint, now: &Inventory) -> Result<Vec<Finding>, Problem> {
    let finding = |difference| match difference {
        Difference::Added { member } => {
            Finding::new(Code::MemberAdded, "the baseline does not have it").about(&member)
        }
        Difference::Gone { member } => {
            Finding::new(Code::MemberRemoved, "the baseline has it, and it is gone").about(&member)
        }
        Difference::Changed { member, before, after } => {
            Finding::new(Code::MemberChanged, "it differs from the baseline")
                .about(&member)
                .values(before, after)
        }
        Difference::Renamed { member, to } => {
            Finding::new(Code::MemberRemoved, format!("it is gone, and its content is now in {}", to.text()))
                .about(&member)
        }
    };
    Ok(Difference::between(book.inventory(baseline)?.items(), now.items()).into_iter().map(finding).collect())
}

pub struct Bookkeeper<'a> {
    pub run: Run,
    /// Given, changes and removals are accepted for this reason.
    pub reason: Option<&'a str>,
    /// For each content that turned up under a new path: the known packages that had it and are gone.
    vanished: Map<Fingerprint, BTreeMap<Looks, Standing>>,
}

/// A package's size, file name and path: of several with one content, the most alike is the one that moved.
type Looks = (u64, OsString, PathBuf);

fn looks(size: u64, path: &Path) -> Looks {
    (size, path.file_name().unwrap_or_default().into(), path.into())
}

impl<'a> Bookkeeper<'a> {
    pub fn new(reason: Option<&'a str>) -> Self {
        Self { run: Run::start(), reason, vanished: Map::default() }
    }

    /// Settles the reading's verdict against its baseline, and enters it.
    pub fn enter(&mut self, book: &Book, reading: &mut Reading) -> Result<(), Problem> {
        let mut standing = book.standing(&reading.key)?;
        let content =
            reading.inventory.as_ref().map(|(content, _)| *content).filter(|_| reading.can_be_baseline);
        if let Some(content) =
            content.filter(|content| standing.as_ref().is_none_or(|known| known.is_open_to(content)))
            && let Some(origin) = self.origin_of(book, &content, reading)?
        {
            book.record_move(&origin, &reading.key)?;
            reading.report.add([Finding::new(
                Code::Moved,
                format!("it was moved here from {}", text::from_path(&origin.path)),
            )]);
            standing = book.standing(&reading.key)?;
        }
        let baseline = standing.as_ref().and_then(Standing::binding_baseline);
        let own_verdict = reading.report.verdict;
        let mut differs = false;
        if let Some((fingerprint, inventory)) = &reading.inventory {
            differs = baseline.is_some_and(|baseline| baseline != *fingerprint);
            match baseline {
                Some(baseline) if differs => {
                    note_changes(&mut reading.report, changes(book, &baseline, inventory)?, &reading.root)
                }
                Some(_) => note_sameness(&mut reading.report),
                None => {}
            }
            if content.is_some() && content != baseline {
                book.store_inventory(fingerprint, inventory)?;
            }
        }
        let (report, mut kind) = (&mut reading.report, EventKind::Audit);
        let mut details = report.details();
        if let Some(reason) = self.reason {
            report.outcome = Some(Outcome::Skipped);
            if content.is_none() {
                report.outcome = Some(Outcome::Refused);
                report.add([Finding::new(Code::Refused, "only a package that is read whole, with no damage and no unreadable record, can be a baseline")]);
            } else if differs || baseline.is_none() {
                (kind, details.reason) = (EventKind::Accept, Some(reason.into()));
                (report.outcome, report.verdict) = (Some(Outcome::Accepted), own_verdict);
                report
                    .findings
                    .iter_mut()
                    .filter(|finding| finding.verdict() == Verdict::Changed)
                    .for_each(|finding| *finding = finding.as_warning());
                report.add([]);
            }
        }
        let event = Event {
            verdict: report.verdict,
            content,
            size: report.size.unwrap_or(0),
            algorithms: reading.algorithms,
            ..Event::new(&reading.key, kind)
        };
        book.append_after(standing, &event, &details)
    }

    /// The vanished package that a new one continues. Those that are still there are noted as its copies.
    fn origin_of(
        &mut self,
        book: &Book,
        content: &Fingerprint,
        reading: &Reading,
    ) -> Result<Option<Standing>, Problem> {
        if !self.vanished.contains_key(content) {
            let (gone, present): (Vec<_>, Vec<_>) =
                book.twins(content)?.into_iter().partition(|twin| is_gone(&twin.path));
            present.iter().try_for_each(|twin| book.note_sighting(&twin.path, self.run.started))?;
            if gone.is_empty() && present.is_empty() {
                return Ok(None);
            }
            self.vanished.insert(
                *content,
                gone.into_iter().map(|twin| (looks(twin.size, &twin.path), twin)).collect(),
            );
        }
        let Some(gone) = self.vanished.get_mut(content) else { return Ok(None) };
        let (size, name, _) = looks(reading.report.size.unwrap_or(0), &reading.key);
        let first_from = |name: OsString| {
            gone.range((size, name, PathBuf::new())..).next().filter(|(found, _)| found.0 == size)
        };
        let best = first_from(name.clone())
            .filter(|(found, _)| found.1 == name)
            .or_else(|| first_from(OsString::new()))
            // A migrated tar that is gone did not become some copy of its zip.
            .or_else(|| gone.iter().find(|(_, twin)| twin.successor.is_none()));
        match best {
            Some((found, twin)) if book.may_have_moved_to(twin, &reading.key)? => {
                Ok(gone.remove(&found.clone()))
            }
            _ => Ok(None),
        }
    }

    /// Settles a known package that is gone. Returns what became of it; `Present` means missing.
    pub fn settle_absence(&self, book: &Book, path: &Path, lookalikes: &[&Path]) -> Result<Fate, Problem> {
        let Some(standing) = book.standing(path)?.filter(|standing| standing.fate == Fate::Present) else {
            return Ok(Fate::Moved);
        };
        let is_sound = |zip: &Standing| {
            zip.verdict.is_none_or(|verdict| verdict > Verdict::Changed)
                && zip
                    .path
                    .metadata()
                    .is_ok_and(|status| status.is_file() && [0, status.len()].contains(&zip.size))
        };
        // The zip holds the baseline, and so not what a changed source had.
        if let Some(zip) = book.migration_of(&standing)?.filter(is_sound)
            && !was_last_read_as_changed(book, path)?
        {
            book.append(
                &Event { other_path: Some(zip.path), ..Event::new(path, EventKind::RetiredMigrated) },
                &Details::default(),
            )?;
            return Ok(Fate::Migrated);
        }
        let heirs = book.heirs(&standing)?;
        let mut heir = heirs.iter().map(|heir| &**heir).find(|heir| heir.exists());
        for &lookalike in lookalikes {
            if heir.is_some() {
                break;
            }
            heir = book.may_have_moved_to(&standing, lookalike)?.then_some(lookalike);
        }
        let Some(heir) = heir else {
            return Ok(Fate::Present);
        };
        book.record_move(&standing, heir)?;
        Ok(Fate::Moved)
    }

    /// Enters a package as missing, or its removal as accepted.
    pub fn enter_missing(&self, book: &Book, path: &Path, report: &mut Report) -> Result<(), Problem> {
        report.id = book.history(path)?.into_iter().rev().find_map(|past| past.details.id);
        if self.reason.is_some() {
            (report.outcome, report.verdict, report.audited) = (Some(Outcome::Retired), None, None);
            report.findings.clear();
        }
        let kind = if self.reason.is_some() { EventKind::Retire } else { EventKind::Audit };
        let details = Details { reason: self.reason.map(String::from), ..report.details() };
        book.append(&Event { verdict: report.verdict, ..Event::new(path, kind) }, &details)
    }
}

fn was_last_read_as_changed(book: &Book, path: &Path) -> Result<bool, Problem> {
    let mut verdicts = book.history(path)?.into_iter().filter_map(|past| past.event.verdict);
    Ok(verdicts.rfind(|&verdict| verdict > Verdict::Damaged) == Some(Verdict::Changed))
}

fn note_changes(report: &mut Report, changes: Vec<Finding>, root: &MemberPath) {
    let named: Set<MemberPath> = report
        .errors()
        .filter(|error| error.verdict() <= Verdict::Changed)
        .filter_map(|error| error.member.clone())
        .collect();
    let from_root = changes.into_iter().map(|finding| Finding {
        member: finding.member.as_ref().map(|member| member.seen_from(root)),
        ..finding
    });
    report.add(
        from_root.filter(|finding| finding.member.as_ref().is_none_or(|member| !named.contains(member))),
    );
    report.verdict = report.verdict.min(Some(Verdict::Changed));
}

fn note_sameness(report: &mut Report) {
    if report.verdict == Some(Verdict::Unverified)
        && report.findings.iter().all(|finding| finding.code != Code::ContentElsewhere)
    {
        report.verdict = Some(Verdict::Unchanged);
    }
}

/// Lets a proven zip inherit its source's history, unless that is on record already.
pub fn enter_migration(book: &Book, source: &Path, zip: &Path, proven: &Proven) -> Result<(), Problem> {
    let (size, inventory, is_salvage) = (proven.size, &proven.inventory, proven.source_content.is_none());
    let before = book.standing(source)?;
    if before.is_some_and(|before| before.successor.as_deref() == Some(zip))
        && book.standing(zip)?.is_some_and(|zip| zip.size == size)
    {
        return Ok(());
    }
    let content = Some(inventory.fingerprint()).filter(|_| !is_salvage);
    content.iter().try_for_each(|content| book.store_inventory(content, inventory))?;
    book.append(
        &Event {
            other_path: Some(zip.into()),
            content: proven.source_content,
            ..Event::new(source, EventKind::MigratedTo)
        },
        &Details::default(),
    )?;
    let verdict = is_salvage.then_some(Verdict::Damaged);
    book.append(
        &Event {
            other_path: Some(source.into()),
            content,
            size,
            verdict,
            ..Event::new(zip, EventKind::MigratedFrom)
        },
        &Details::default(),
    )
}
