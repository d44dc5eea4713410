//! A folder of loose files can become a package, as when it is bagged. The package then takes over each known
//! loose file whose content it holds as a member. Every other loose file is still held to its own baseline.

use std::path::{Path, PathBuf};

use super::audit_run::AuditRun;
use crate::{
    engine::{
        error::Error,
        schedule::LastAudit,
        target::AuditTarget,
        worklist::{EnclosedFile, GoneTarget, PresentTarget},
    },
    ledger::{Event, EventKind, LedgerFault, PackageState, Transaction},
    model::{Fingerprint, Inventory, Map, Verdict},
};

impl AuditRun<'_> {
    pub fn settle_enclosed_files(&mut self, enclosed: &[EnclosedFile]) -> Result<(), Error> {
        let mut by_package: Map<&Path, Vec<&EnclosedFile>> = Map::default();
        for file in enclosed {
            if self.is_in_our_shard(file.package) {
                by_package.entry(&file.package.key).or_default().push(file);
            }
        }
        let mut still_there = Vec::new();
        for (package, files) in by_package {
            let not_taken_over = self.write_to_ledger(|ledger| hand_over(ledger, package, files))?;
            for EnclosedFile { state, file, .. } in not_taken_over {
                if file.is_gone() {
                    self.gone.push(GoneTarget::known(file.clone(), state));
                } else {
                    let target = AuditTarget::Recalled(Box::new(file.clone().refreshed()));
                    still_there.push(PresentTarget { target, last_audit: Some(LastAudit::of(state)) });
                }
            }
        }
        let queue: Vec<&PresentTarget> = still_there.iter().collect();
        self.read_all(&queue)
    }
}

/// Hands the loose files whose content a sound package holds over to that package. Returns the other files.
fn hand_over<'e, 'c>(
    ledger: &Transaction,
    package: &Path,
    mut files: Vec<&'e EnclosedFile<'c>>,
) -> Result<Vec<&'e EnclosedFile<'c>>, LedgerFault> {
    let Some(baseline) = sound_baseline(ledger, package)? else { return Ok(files) };
    let mut members = UnclaimedMembers::new(package, &ledger.inventory(&baseline)?);
    // A file at a member's own path has the first claim to that member.
    files.sort_by_key(|file| !members.content_by_path.contains_key(&file.state.path));
    let mut others = Vec::new();
    for file in files {
        if members.claim_for(&file.state) {
            let moved = Event::new(&file.state.path, EventKind::MovedTo);
            ledger.append_all(&[Event { other_path: Some(package.into()), ..moved }])?;
        } else {
            others.push(file);
        }
    }
    Ok(others)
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
