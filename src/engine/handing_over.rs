//! The ledger may know a loose file by itself that lies inside an unpacked package. A sound package takes over
//! each such file whose content it holds as a member, so that the file's path is no longer expected.

use std::path::{Path, PathBuf};

use crate::{
    ledger::{Event, EventKind, LedgerFault, PackageState, Transaction},
    model::{Fingerprint, Inventory, Map, Set, Verdict},
};

/// Hands the loose files whose content a sound package holds over to that package. Returns their paths.
pub fn hand_over(
    ledger: &Transaction,
    package: &Path,
    mut files: Vec<&PackageState>,
) -> Result<Set<PathBuf>, LedgerFault> {
    let mut taken_over = Set::default();
    let Some(baseline) = sound_baseline(ledger, package)? else { return Ok(taken_over) };
    let mut members = UnclaimedMembers::new(package, &ledger.inventory(&baseline)?);
    // A file at a member's own path has the first claim to that member.
    files.sort_by_key(|file| !members.content_by_path.contains_key(&file.path));
    for file in files {
        if members.claim_for(file) {
            let moved = Event::new(&file.path, EventKind::MovedTo);
            ledger.append_all(&[Event { other_path: Some(package.into()), ..moved }])?;
            taken_over.insert(file.path.clone());
        }
    }
    Ok(taken_over)
}

/// Does the same for every loose file that the ledger knows inside the package.
pub fn hand_over_all(ledger: &Transaction, package: &Path) -> Result<(), LedgerFault> {
    let mut files = Vec::new();
    ledger.any_under(package, |state| {
        if state.is_known() && state.is_loose && state.path != package {
            files.push(state.clone());
        }
        Ok(false)
    })?;
    if !files.is_empty() {
        hand_over(ledger, package, files.iter().collect())?;
    }
    Ok(())
}

/// Returns the baseline of a known package, if its last audit found its bytes in order.
fn sound_baseline(ledger: &Transaction, package: &Path) -> Result<Option<Fingerprint>, LedgerFault> {
    let Some(state) = ledger.state(package)? else { return Ok(None) };
    let is_sound = state.is_known() && state.verdict.is_some_and(|verdict| verdict > Verdict::Changed);
    Ok(if is_sound { state.baseline } else { None })
}

/// The members of a package that stand for no loose file yet. One member stands for at most one file.
struct UnclaimedMembers {
    count_by_content: Map<Fingerprint, usize>,
    /// The content of every member, claimed or not, by its absolute path.
    content_by_path: Map<PathBuf, Fingerprint>,
}

impl UnclaimedMembers {
    fn new(package: &Path, inventory: &Inventory) -> Self {
        let mut members = Self { count_by_content: Map::default(), content_by_path: Map::default() };
        for member in inventory.items() {
            *members.count_by_content.entry(member.blake3).or_default() += 1;
            members.content_by_path.insert(package.join(member.path.as_path()), member.blake3);
        }
        members
    }

    /// Claims a member with the baseline of a loose file. Returns false if no such member is left, if the
    /// file has an open failure, or if other content lies at the file's own path.
    fn claim_for(&mut self, file: &PackageState) -> bool {
        let Some(baseline) = file.baseline else { return false };
        let has_changed = self.content_by_path.get(&file.path).is_some_and(|content| *content != baseline);
        if has_changed || !file.open_checks.is_empty() {
            return false;
        }
        match self.count_by_content.get_mut(&baseline) {
            Some(count) if *count > 0 => {
                *count -= 1;
                true
            }
            _ => false,
        }
    }
}
