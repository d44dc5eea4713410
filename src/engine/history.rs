//! Reads and joins ledgers.

use std::path::{Path, PathBuf};

use super::{
    Collection, Engine, Error,
    collection::{is_gone, key_of},
};
use crate::{
    ledger::{Book, Fate, Ledger, Problem, Standing},
    model::Set,
    report::{Activity, Chronicle},
};

fn standings_under(book: &Book, paths: &[PathBuf]) -> Result<Vec<Standing>, Problem> {
    let mut standings =
        paths.iter().map(|path| book.standings_under(&key_of(path))).collect::<Result<Vec<_>, _>>()?.concat();
    standings.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    standings.dedup_by(|a, b| a.path == b.path);
    Ok(standings)
}

impl Engine {
    /// Reads the ledger without making it or needing to write to it. One that does not exist yet is empty.
    pub(super) fn consult<T: Default>(
        &self,
        work: impl FnOnce(&Book) -> Result<T, Problem>,
    ) -> Result<T, Error> {
        match (self.ledger.get(), &self.settings.ledger) {
            (Some(ledger), _) => Ok(ledger.read(work)?),
            (None, Some(path)) if !is_gone(path) => Ok(Ledger::open_to_read(path)?.read(work)?),
            _ => Ok(T::default()),
        }
    }

    /// The history of each package that is or was at or below these paths.
    pub fn history(&self, paths: &[PathBuf]) -> Result<Vec<Chronicle>, Error> {
        self.consult(|book| {
            let standings = standings_under(book, paths)?;
            // A package's earlier path is told as part of its present one.
            let paths: Set<&PathBuf> = standings.iter().map(|standing| &standing.path).collect();
            let own = standings.iter().filter(|standing| {
                standing.fate != Fate::Moved
                    || standing.successor.as_ref().is_none_or(|next| !paths.contains(next))
            });
            let chronicle = |standing: &Standing| {
                let events = book.history(&standing.path)?.into_iter().map(Into::into).collect();
                Ok(Chronicle {
                    path: standing.path.clone(),
                    state: standing.fate.into(),
                    verdict: standing.verdict,
                    audited: standing.audited,
                    size: standing.size,
                    events,
                })
            };
            own.map(chronicle).collect()
        })
    }

    /// How the packages at and below these paths have been audited. Those in `found` that the ledger lacks never were.
    pub fn activity(&self, paths: &[PathBuf], found: &Collection) -> Result<Activity, Error> {
        self.consult(|book| {
            let days =
                paths.iter().map(|path| book.audits_by_day(&key_of(path))).collect::<Result<Vec<_>, _>>()?;
            let audits = days
                .into_iter()
                .flatten()
                .map(|day| (day.start, day.verdict.is_some_and(|verdict| verdict.is_failure()), day.audits))
                .collect();
            let present: Vec<Standing> = standings_under(book, paths)?
                .into_iter()
                .filter(|standing| standing.fate == Fate::Present)
                .collect();
            let known: Set<&Path> = present.iter().map(|standing| &*standing.path).collect();
            let never = found.packages.iter().filter(|package| !known.contains(&*package.key)).map(|_| None);
            Ok(Activity {
                audits,
                last_audits: present.iter().map(|standing| standing.audited).chain(never).collect(),
            })
        })
    }

    /// Joins other ledgers into this engine's, and leaves them as they are. Returns the number of new events.
    pub fn merge(&self, others: &[PathBuf]) -> Result<u64, Error> {
        others.iter().try_for_each(|path| Ledger::open_to_read(path).map(drop))?;
        let ledger = self.required_ledger("merging")?;
        others.iter().map(|path| Ok(ledger.merge(&Ledger::open_to_read(path)?)?)).sum()
    }
}
