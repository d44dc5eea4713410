//! Before an audit reads anything, it holds the search against the ledger and the records. The result is a
//! [`Worklist`]: what is there to be read, and what should be there and is not.
//!
//! Everything that the ledger knows under a PATH, or that a record names there, is in the worklist, unless it
//! is excluded or the ledger knows what became of it.

mod builder;
mod contents;
mod known;
mod named;
mod relocated;

use builder::WorklistBuilder;
pub use contents::{EnclosedFile, ExcusedPath, GoneTarget, PresentTarget, Worklist};
pub use relocated::{expected_by_relocation, is_reported_at_old_path};

use super::{
    error::Error, instance::Engine, knowledge::Knowledge, remembered::StatesUnderRoot,
    workers::uncounted_meter,
};
use crate::{collection::Collection, judge::Purpose, threads::Control};

impl Engine {
    pub(super) fn worklist<'c>(
        &self,
        collection: &'c Collection,
        knowledge: &mut Knowledge,
        purpose: Purpose,
        control: &Control,
    ) -> Result<Worklist<'c>, Error> {
        let mut builder = WorklistBuilder::new(collection, knowledge, purpose);
        builder.add_known()?;
        // The newcomers may show relocations, and the next steps depend on those.
        let newcomers = builder.list.present.iter().filter(|present| present.is_new_content());
        let newcomers = newcomers.map(|present| &present.target).collect();
        self.trace_newcomers(builder.knowledge, collection, newcomers, control)?;
        self.finish_worklist(builder, control)
    }

    /// Like [`Self::worklist`], for a job that reads no content, and so can find no new relocation.
    pub(super) fn worklist_without_reading<'c>(
        &self,
        collection: &'c Collection,
        knowledge: &mut Knowledge,
        remembered: &[StatesUnderRoot],
        control: &Control,
    ) -> Result<Worklist<'c>, Error> {
        let mut builder = WorklistBuilder::new(collection, knowledge, Purpose::Audit);
        builder.add_remembered(remembered);
        self.finish_worklist(builder, control)
    }

    fn finish_worklist<'c>(
        &self,
        mut builder: WorklistBuilder<'_, 'c>,
        control: &Control,
    ) -> Result<Worklist<'c>, Error> {
        builder.add_named()?;
        builder.add_relocated()?;
        builder.add_named_before(&uncounted_meter(control))?;
        builder.add_packages_around_roots()?;
        if builder.purpose != Purpose::Audit {
            builder.set_aside_dissolved_packages();
        }
        builder.drop_what_needs_no_reading(&self.settings);
        Ok(builder.list)
    }
}
