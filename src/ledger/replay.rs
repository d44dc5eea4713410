//! After a merge or an upgrade, the state of a path is worked out anew from all its events.
//!
//! A replay differs from appending the same events in two ways. An event of version 1 is first given the
//! facts that it lacks. And if merged ledgers have made one file the heir of two packages, only the first
//! move counts.

use std::path::{Path, PathBuf};

use rusqlite::{Row, params};

use super::{
    columns::{bytes_of, json_at, name_at, nanoseconds, path_at, time_at},
    error::LedgerFault,
    event::{Details, Event, EventKind},
    event_row,
    state::PackageState,
    state_row,
    transaction::Transaction,
};
use crate::{
    model::{Code, Digest, Finding, Fingerprint, Verdict},
    standard::Check,
};

/// The columns that a replay selects after those of the event itself, and their positions.
const MORE_COLUMNS: &str = "sequence, started, run, facts IS NULL, details";
const SEQUENCE: usize = event_row::COLUMN_COUNT;
const RUN_STARTED: usize = SEQUENCE + 1;
const RUN_ID: usize = SEQUENCE + 2;
const IS_OF_VERSION_1: usize = SEQUENCE + 3;
const DETAILS: usize = SEQUENCE + 4;

/// A recorded move into a path.
struct IncomingMove {
    from: PathBuf,
    run_id: i64,
    /// The file at the path was the heir of another package already.
    is_void: bool,
}

impl Transaction<'_> {
    /// Applies all the events of a path in order, and saves the state that they give.
    pub(super) fn replay(&self, path: &Path) -> Result<(), LedgerFault> {
        let mut query = self.connection.prepare_cached(&format!(
            "SELECT {}, {MORE_COLUMNS} FROM event JOIN run ON run.id = run WHERE path = ?1 ORDER BY sequence, run",
            event_row::COLUMNS
        ))?;
        let mut rows = query.query([bytes_of(path)])?;
        let mut state: Option<PackageState> = None;
        while let Some(row) = rows.next()? {
            let mut event = event_row::read(row, &event_row::SELECTED)?;
            let run_id = row.get(RUN_ID)?;
            if row.get(IS_OF_VERSION_1)? {
                self.add_facts_to_version_1(&mut event, run_id, row)?;
            }
            if !self.is_void_move(&event, run_id)? {
                state = Some(PackageState::after(state, &event, time_at(row, RUN_STARTED)?));
            }
            if let Some(state) = &mut state {
                state.sequence = row.get(SEQUENCE)?;
            }
        }
        if let Some(state) = &state {
            state_row::replace(self.connection, state)?;
        }
        Ok(())
    }

    /// Whether the event is either end of a move to a file that was the heir of another package already.
    fn is_void_move(&self, event: &Event, run_id: i64) -> Result<bool, LedgerFault> {
        let (from, to) = match (event.kind, &event.other_path) {
            (EventKind::MovedTo, Some(to)) => (&event.path, to),
            (EventKind::MovedFrom, Some(from)) => (from, &event.path),
            _ => return Ok(false),
        };
        let moves = self.moves_into(to)?;
        Ok(moves
            .iter()
            .any(|incoming| incoming.from == *from && incoming.run_id == run_id && incoming.is_void))
    }

    fn moves_into(&self, path: &Path) -> Result<Vec<IncomingMove>, LedgerFault> {
        let mut query = self.connection.prepare_cached(
            "SELECT kind, other_path, run FROM event WHERE path = ?1 AND kind != 'audit' ORDER BY sequence, run",
        )?;
        let mut rows = query.query([bytes_of(path)])?;
        let mut moves = Vec::new();
        // The package whose heir the file at the path is.
        let mut heir_of: Option<PathBuf> = None;
        while let Some(row) = rows.next()? {
            let kind = name_at(row, 0)?;
            let other_path = path_at(row, 1)?;
            match kind {
                EventKind::MovedFrom => {
                    let Some(from) = other_path else { continue };
                    let first = heir_of.get_or_insert_with(|| from.clone());
                    let is_void = *first != from;
                    moves.push(IncomingMove { from, run_id: row.get(2)?, is_void });
                }
                // The file has left, so the path is free for another heir.
                EventKind::MovedTo
                | EventKind::Retire
                | EventKind::RetiredMigrated
                | EventKind::Dispose
                | EventKind::FoundAt => {
                    heir_of = None;
                }
                _ => {}
            }
        }
        Ok(moves)
    }

    /// The paths that have been recorded as moved to this one.
    pub(super) fn origins_of(&self, path: &Path) -> Result<Vec<PathBuf>, LedgerFault> {
        Ok(self.moves_into(path)?.into_iter().map(|incoming| incoming.from).collect())
    }

    /// Version 1 kept a failure only as a finding, and only until the next sound reading.
    fn add_facts_to_version_1(&self, event: &mut Event, run_id: i64, row: &Row) -> Result<(), LedgerFault> {
        match event.kind {
            EventKind::Audit if event.verdict == Some(Verdict::Damaged) => {
                let details: Details = json_at(row, DETAILS)?.unwrap_or_default();
                event.facts.failed = details.findings.iter().filter_map(failed_check).collect();
            }
            EventKind::Audit => event.facts.has_cleared = event.content.is_some(),
            EventKind::MigratedTo => event.facts.zip_content = self.zip_content(event, run_id)?,
            _ => {}
        }
        Ok(())
    }

    /// What the zip of a migration held, by the zip's own history.
    fn zip_content(&self, migration: &Event, run_id: i64) -> Result<Option<Fingerprint>, LedgerFault> {
        let mut query = self.connection.prepare_cached(
            "SELECT content FROM event WHERE path = ?1 AND kind = 'migrated-from' AND (run = ?2 OR time <= ?3) \
             ORDER BY time DESC",
        )?;
        let zip = migration.other_path.as_deref().map(bytes_of);
        let mut rows = query.query(params![zip, run_id, nanoseconds(migration.time)])?;
        let Some(latest) = rows.next()? else { return Ok(None) };
        Ok(latest.get(0)?)
    }
}

/// The check that a finding of version 1 stands for, if it can be tried again.
fn failed_check(finding: &Finding) -> Option<Check> {
    if !matches!(finding.code, Code::ChecksumMismatch | Code::MemberMissing) {
        return None;
    }
    // A name that was stored with escapes does not tell its bytes.
    if finding.member.as_ref().is_some_and(|member| member.bytes().contains(&b'\\')) {
        return None;
    }
    // A hash over several parts of a Data Package resource is no check of one file.
    if finding.message.starts_with("the resource") {
        return None;
    }
    let digest = Digest::parse(finding.expected.as_ref()?)?;
    let record = finding.record.clone()?;
    Some(Check { member: finding.member.clone(), digest: Some(digest), size: None, record, outside: None })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::MemberPath;

    #[test]
    fn a_finding_of_version_1_becomes_a_check_if_it_names_one_file_and_its_digest() {
        const MD5: &str = "md5:01010101010101010101010101010101";
        let cases = [
            (Code::ChecksumMismatch, "data/a", "it differs", MD5, true),
            (Code::MemberMissing, "data/a", "it is absent", MD5, true),
            (Code::CrcMismatch, "data/a", "it differs", MD5, false),
            (Code::ChecksumMismatch, "data/\\xff", "it differs", MD5, false),
            (Code::ChecksumMismatch, "data/a", "the resource differs", MD5, false),
            (Code::ChecksumMismatch, "data/a", "it differs", "12", false),
        ];
        for (code, member, message, expected, is_check) in cases {
            let finding = Finding::new(code, message)
                .about(&MemberPath::new(member))
                .in_record(&MemberPath::new("manifest-md5.txt"))
                .values(expected, "");
            assert_eq!(failed_check(&finding).is_some(), is_check, "{finding:?}");
        }
    }
}
