//! `fonds status` says how a collection stands, from the ledger and a listing. It reads no content, and never
//! makes or writes to a ledger.
//!
//! It expects the same paths as an audit does. A move, a remount or a migration shows only in content, so
//! until an audit has settled it, the old path is gone and the new one was never audited.

mod copies;
mod holdings;
mod named_paths;
mod same_content;

use std::{path::PathBuf, time::Duration};

use self::{
    holdings::{Holding, ListedCollection},
    named_paths::NamedPaths,
    same_content::ContentGroups,
};
use super::{
    error::Error, instance::Engine, preconditions::nothing_found, remembered::StateIndex, schedule::Schedule,
    shard::Shard, worklist::Worklist,
};
use crate::{
    collection::{Collection, LooseFileRole, PassedOver},
    report::{CollectionStatus, PackageStatus},
    threads::Control,
};

/// What [`Engine::status`] holds a collection to. The default asks only for a passed audit.
#[derive(Clone, Copy, Debug, Default)]
pub struct StatusOptions {
    /// How many of the paths must hold a good copy of everything.
    pub min_copies: usize,
    /// Whatever an audit with this [`Schedule::due`](crate::Schedule::due) would read again is overdue.
    pub due: Option<Duration>,
    /// Report only this share. Its copies are counted in every share.
    pub shard: Option<Shard>,
}

impl Engine {
    /// Says how everything at or below these paths stands, and how many of the paths hold a good copy of it.
    pub fn status(
        &self,
        paths: &[PathBuf],
        options: &StatusOptions,
        control: &Control,
    ) -> Result<CollectionStatus, Error> {
        if self.settings.ledger.is_none() {
            return Err(Error::Usage("status needs a ledger".into()));
        }
        let roots = self.roots_to_search(paths)?;
        let remembered = self.states_under(&roots, control)?;
        let index = StateIndex::new(&remembered);
        let collection = self.search_by_ledger(roots, &index, control)?;
        let _listings = collection.expect_questions(control);
        let mut knowledge = self.knowledge_to_consult(&collection)?;
        let worklist = self.worklist_without_reading(&collection, &mut knowledge, &remembered, control)?;

        let named = NamedPaths::new(&collection.roots);
        let listed = ListedCollection { collection: &collection, index: &index, named: &named };
        let schedule = Schedule { due: options.due, shard: options.shard, time_limit: None };
        let holdings = self.holdings(&listed, &worklist, &knowledge, &schedule, control)?;
        if holdings.is_empty() && !self.has_disposed_under(&collection.roots)? {
            return Err(nothing_found(&collection));
        }

        let mut groups = ContentGroups::new(&holdings, &remembered);
        let mut copies = copies::count(&holdings, &groups);
        // Reading the inventories takes longer than all the rest, and cannot add to a content that every PATH holds.
        if copies.iter().flatten().any(|&count| count < named.count()) {
            groups.join_across_wrappers(&knowledge, control)?;
            copies = copies::count(&holdings, &groups);
        }

        let mut status = CollectionStatus::new(named.as_given(), options.min_copies);
        for (holding, copies) in holdings.into_iter().zip(copies) {
            status.note_content(&holding.named_paths);
            if holding.is_in_shard {
                add_to_status(&mut status, holding, copies.unwrap_or(0));
            }
        }
        status.packages.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        status.summary.excluded = collection.excluded;
        status.summary.passed_over = passed_over(&collection, &worklist);
        Ok(status)
    }
}

fn add_to_status(status: &mut CollectionStatus, holding: Holding, copies: usize) {
    let row = PackageStatus {
        is_loose: holding.is_loose,
        size: holding.size(),
        verdict: holding.evidence.verdict(),
        audited: holding.audited,
        copies,
        attention: holding.evidence.concerns(copies, status.summary.min_copies),
        path: holding.path,
    };
    status.add(row, &holding.named_paths);
}

/// What the search met, and has no status because no audit gives it a baseline.
fn passed_over(collection: &Collection, worklist: &Worklist) -> Vec<PassedOver> {
    let mut all = collection.passed_over_with(|_, file| match file.role {
        LooseFileRole::Content | LooseFileRole::OtherArchive | LooseFileRole::Record => None,
        LooseFileRole::HiddenOrTemporary => Some("a hidden or temporary file"),
        LooseFileRole::Ours => Some("a file of fonds itself"),
    });
    for list in &worklist.untied_lists {
        all.push(PassedOver { path: list.path.clone(), reason: "a list that names nothing here" });
    }
    all
}
