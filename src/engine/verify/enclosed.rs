//! A folder of loose files can become a package, as when it is bagged. The package then takes over each known
//! loose file whose content it holds as a member. Every other loose file is still held to its own baseline.

use std::path::Path;

use super::audit_run::AuditRun;
use crate::{
    engine::{
        error::Error,
        handing_over::hand_over,
        schedule::LastAudit,
        target::AuditTarget,
        worklist::{EnclosedFile, GoneTarget, PresentTarget},
    },
    model::Map,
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
            let states = files.iter().map(|file| &file.state).collect();
            let taken_over = self.write_to_ledger(|ledger| hand_over(ledger, package, states))?;
            let not_taken_over = files.into_iter().filter(|file| !taken_over.contains(&file.state.path));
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
