//! A lost package that turns up in another folder is evidence that its whole folder has gone there. The
//! functions here work out which two folders such a find speaks for.
//!
//! A matching name only suggests a relocation. It takes matching content to add one.

use std::path::Path;

use super::{
    index::{FolderPair, Relocations},
    old_folder::{has_vanished, same_place},
};
use crate::ledger::{LedgerFault, PackageState, Relocation, Transaction};

impl Relocations {
    /// Adds the relocation that is shown by a lost package whose content has turned up at `key`.
    pub fn add_shown_by(
        &mut self,
        ledger: &Transaction,
        lost: &PackageState,
        key: &Path,
    ) -> Result<(), LedgerFault> {
        if self.continuing(lost, key).is_some() {
            return Ok(());
        }
        let relocation = match self.suggestion_for(lost, key) {
            Some(suggested) => Some(suggested.clone()),
            None => self.propose(ledger, lost, key)?,
        };
        if let Some(relocation) = relocation {
            self.add(relocation);
        }
        Ok(())
    }

    /// Keeps a relocation that only a name speaks for, in case some package's content bears it out.
    pub fn suggest(&mut self, relocation: Relocation) {
        let suggested = self.suggested.entry(relocation.new.clone()).or_default();
        if !suggested.contains(&relocation) {
            suggested.push(relocation);
        }
    }

    fn suggestion_for(&self, lost: &PackageState, key: &Path) -> Option<&Relocation> {
        let mut suggested = key.ancestors().filter_map(|folder| self.suggested.get(folder)).flatten();
        suggested.find(|relocation| lost.path.starts_with(&relocation.old))
    }

    /// Returns the relocation that it would show if `key` had the content of `lost`, unless that is known
    /// already.
    pub fn propose(
        &mut self,
        ledger: &Transaction,
        lost: &PackageState,
        key: &Path,
    ) -> Result<Option<Relocation>, LedgerFault> {
        let (Some(old), Some(new)) = (lost.path.parent(), key.parent()) else { return Ok(None) };
        if self.continuing(lost, key).is_some() {
            return Ok(None);
        }
        // If the folder has moved before and has vanished there too, the collection is followed from there.
        if self.since_last_seen(lost).any(|relocation| has_vanished(&relocation.new)) {
            return Ok(None);
        }
        let folders = FolderPair { old: old.into(), new: new.into() };
        if let Some(proposal) = self.proposals.get(&folders) {
            return Ok(proposal.clone());
        }
        let proposal = self.widest_relocation(ledger, lost, old, new)?;
        self.proposals.insert(folders, proposal.clone());
        Ok(proposal)
    }

    /// Goes up from both folders while their names agree, the old one has vanished and the new one was
    /// unknown.
    fn widest_relocation(
        &self,
        ledger: &Transaction,
        lost: &PackageState,
        mut old: &Path,
        mut new: &Path,
    ) -> Result<Option<Relocation>, LedgerFault> {
        let mut widest = None;
        while has_vanished(old) && !self.had_content_of_its_own(ledger, lost, old, new)? {
            widest =
                Some(Relocation { new: new.into(), old: old.into(), time: self.job_started, by_link: false });
            if old.file_name() != new.file_name() {
                break;
            }
            let (Some(old_parent), Some(new_parent)) = (old.parent(), new.parent()) else { break };
            old = old_parent;
            new = new_parent;
        }
        Ok(widest)
    }

    /// Whether the ledger knew anything in the folder `new` before this job, other than what came from `old`.
    fn had_content_of_its_own(
        &self,
        ledger: &Transaction,
        lost: &PackageState,
        old: &Path,
        new: &Path,
    ) -> Result<bool, LedgerFault> {
        ledger.any_under(new, |state| {
            if !state.is_known() || state.first_seen >= self.job_started {
                return Ok(false);
            }
            let has_counterpart = match same_place(&state.path, new, old) {
                Some(path) => ledger.state(&path)?.is_some(),
                None => false,
            };
            let has_moved_from_old = state.predecessor.as_ref().is_some_and(|path| path.starts_with(old));
            let has_come_from_old = has_counterpart || has_moved_from_old;
            let was_there_before_the_loss = state.first_seen <= lost.last_seen;
            Ok(was_there_before_the_loss || !has_come_from_old)
        })
    }
}
