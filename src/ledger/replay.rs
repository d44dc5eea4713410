//! Works out a path's state anew from its events, after a merge or an upgrade.

use std::path::{Path, PathBuf};

use rusqlite::{OptionalExtension, params};

use super::{
    Details, Event, EventKind, LedgerFault, PackageState, Transaction,
    columns::{bytes_of, json_at, name_at, nanoseconds, path_at, time_of},
};
use crate::{
    model::{Code, Digest, Finding, Fingerprint, Verdict},
    standard::Check,
};

/// A move into a path, and whether it counts.
struct Arrival {
    from: PathBuf,
    run: i64,
    counts: bool,
}

impl Transaction<'_> {
    pub(super) fn replay(&self, path: &Path) -> Result<(), LedgerFault> {
        let query = format!(
            "SELECT {}, sequence, started, run, facts IS NULL, details FROM event JOIN run ON run.id = run \
             WHERE path = ?1 ORDER BY sequence, run",
            Event::COLUMNS
        );
        let mut query = self.connection.prepare_cached(&query)?;
        let (mut rows, mut state) = (query.query([bytes_of(path)])?, None::<PackageState>);
        while let Some(row) = rows.next()? {
            let (mut event, run) = (Event::from_row(row)?, row.get(Event::WIDTH + 2)?);
            if row.get(Event::WIDTH + 3)? {
                self.add_facts_to_version_1(&mut event, run, || json_at(row, Event::WIDTH + 4))?;
            }
            if !self.is_second_claim(&event, run)? {
                state = Some(PackageState::after(state, &event, time_of(row.get(Event::WIDTH + 1)?)));
            }
            if let Some(state) = &mut state {
                state.sequence = row.get(Event::WIDTH)?;
            }
        }
        state.iter().try_for_each(|state| self.save(state, false))
    }

    /// Two ledgers may each have given one file to another lost package. Only the first move counts.
    fn is_second_claim(&self, event: &Event, run: i64) -> Result<bool, LedgerFault> {
        let (from, to) = match (event.kind, &event.other_path) {
            (EventKind::MovedTo, Some(to)) => (&event.path, to),
            (EventKind::MovedFrom, Some(from)) => (from, &event.path),
            _ => return Ok(false),
        };
        Ok(self
            .arrivals(to)?
            .iter()
            .any(|arrival| arrival.from == *from && arrival.run == run && !arrival.counts))
    }

    fn arrivals(&self, path: &Path) -> Result<Vec<Arrival>, LedgerFault> {
        let query = "SELECT kind, other_path, run FROM event WHERE path = ?1 AND kind != 'audit' ORDER BY sequence, run";
        let mut query = self.connection.prepare_cached(query)?;
        let (mut rows, mut arrivals, mut heir_of) = (query.query([bytes_of(path)])?, Vec::new(), None);
        while let Some(row) = rows.next()? {
            match (name_at(row, 0)?, path_at(row, 1)?) {
                (EventKind::MovedFrom, Some(from)) => {
                    let counts = *heir_of.get_or_insert_with(|| from.clone()) == from;
                    arrivals.push(Arrival { from, run: row.get(2)?, counts });
                }
                (
                    EventKind::MovedTo | EventKind::Retire | EventKind::RetiredMigrated | EventKind::FoundAt,
                    _,
                ) => {
                    heir_of = None;
                }
                _ => {}
            }
        }
        Ok(arrivals)
    }

    /// The paths that have been recorded as moved to this one.
    pub(super) fn origins_of(&self, path: &Path) -> Result<Vec<PathBuf>, LedgerFault> {
        Ok(self.arrivals(path)?.into_iter().map(|arrival| arrival.from).collect())
    }

    /// Version 1 kept a failure only as a finding, and only until the next sound reading.
    fn add_facts_to_version_1(
        &self,
        event: &mut Event,
        run: i64,
        details: impl FnOnce() -> rusqlite::Result<Option<Details>>,
    ) -> Result<(), LedgerFault> {
        match event.kind {
            EventKind::Audit if event.verdict == Some(Verdict::Damaged) => {
                let findings = details()?.unwrap_or_default().findings;
                event.facts.failed = findings.iter().filter_map(failed_check).collect();
            }
            EventKind::Audit => event.facts.has_cleared = event.content.is_some(),
            EventKind::MigratedTo => event.facts.zip_content = self.zip_content(event, run)?,
            _ => {}
        }
        Ok(())
    }

    /// What the zip of a migration held, by the zip's own history.
    fn zip_content(&self, migration: &Event, run: i64) -> Result<Option<Fingerprint>, LedgerFault> {
        let query = "SELECT content FROM event WHERE path = ?1 AND kind = 'migrated-from' AND (run = ?2 OR time <= ?3) \
                     ORDER BY time DESC";
        let values = params![migration.other_path.as_deref().map(bytes_of), run, nanoseconds(migration.time)];
        Ok(self.connection.prepare_cached(query)?.query_row(values, |row| row.get(0)).optional()?.flatten())
    }
}

/// A name that was stored with escapes cannot be told from its bytes, so no check is made of it.
fn failed_check(finding: &Finding) -> Option<Check> {
    let is_escaped = finding.member.as_ref().is_some_and(|member| member.bytes().contains(&b'\\'));
    let is_of_one_file = !finding.message.starts_with("the resource");
    if !matches!(finding.code, Code::ChecksumMismatch | Code::MemberMissing) || is_escaped || !is_of_one_file
    {
        return None;
    }
    Some(Check {
        member: finding.member.clone(),
        digest: Some(Digest::parse(finding.expected.as_ref()?)?),
        size: None,
        record: finding.record.clone()?,
        outside: None,
    })
}
