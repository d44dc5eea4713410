//! `fonds accept` takes deliberate changes, removals and moves into the ledger. It is the only command that
//! replaces a baseline on the user's word, and it refuses a package that is damaged or unreadable.
//!
//! Changes and removals are accepted by an audit with that purpose. A move has steps of its own.

mod dry_run;
mod moved_to;

use std::path::PathBuf;

use super::{error::Error, instance::Engine, recording::Occasion, schedule::Schedule, sink::Sink};
use crate::{collection::SearchRoot, judge::Purpose, report::Summary, store::Location, threads::Control};

/// What to accept, and how.
#[derive(Clone, Debug, Default)]
pub struct AcceptOptions {
    /// The reason, for the history. Only a move can do without one.
    pub reason: Option<String>,
    /// Where the one package or folder that is named has moved to.
    pub moved_to: Option<PathBuf>,
    /// The user confirms that a folder under which everything known is gone is not merely unmounted.
    pub is_confirmed: bool,
    /// Only report what would be accepted.
    pub dry_run: bool,
}

impl Engine {
    /// Takes what is at and below these paths now as the baseline, and retires what is gone.
    pub fn accept(
        &self,
        paths: &[PathBuf],
        reason: &str,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        let options = AcceptOptions { reason: Some(reason.into()), ..AcceptOptions::default() };
        self.accept_with(paths, &options, control, sink)
    }

    /// Like [`Self::accept`], with more choices.
    pub fn accept_with(
        &self,
        paths: &[PathBuf],
        options: &AcceptOptions,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        if !options.dry_run {
            return self.accept_for_real(paths, options, control, sink);
        }
        // A dry run accepts for real, in a ledger that is then thrown away.
        let reason = options.reason.clone().unwrap_or_else(|| "a dry run".into());
        let options = AcceptOptions { reason: Some(reason), ..options.clone() };
        let mut relabelling_sink = |reports| sink(dry_run::planned_reports(reports));
        let summary = self.for_dry_run()?.accept_for_real(paths, &options, control, &mut relabelling_sink)?;
        Ok(dry_run::planned_summary(summary))
    }

    fn accept_for_real(
        &self,
        paths: &[PathBuf],
        options: &AcceptOptions,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        require_reason(options)?;
        let roots = self.roots(paths);
        // This only gives the error. A ledger that is named is not made before the request has been checked.
        if self.settings.ledger.is_none() {
            self.required_ledger("accept")?;
        }
        for root in &roots {
            if options.moved_to.is_some() || Location::of(&root.path).is_gone() {
                self.require_expected(root)?;
            }
        }
        let reason = options.reason.as_deref();
        if let Some(new) = &options.moved_to {
            let [old] = &roots[..] else { return Err(Error::Usage("--moved-to takes one PATH".into())) };
            return self.accept_move(old, new, reason, control, sink);
        }
        let occasion = Occasion { purpose: Purpose::Accept { is_confirmed: options.is_confirmed }, reason };
        let collection = self.search(roots, control, &mut |_| ())?;
        self.audit(&collection, &Schedule::default(), occasion, control, sink)
    }

    fn require_expected(&self, root: &SearchRoot) -> Result<(), Error> {
        if self.expects_anything_under(root)? {
            return Ok(());
        }
        let cause = if Location::of(&root.path).is_gone() {
            "it does not exist, and the ledger expects no package there"
        } else {
            "the ledger expects no package there"
        };
        Err(Error::about(&root.path, cause))
    }
}

fn require_reason(options: &AcceptOptions) -> Result<(), Error> {
    let is_in_order = match &options.reason {
        Some(reason) => !reason.trim().is_empty(),
        None => options.moved_to.is_some(),
    };
    if is_in_order { Ok(()) } else { Err(Error::Usage("the reason must not be empty".into())) }
}
