//! With `--copy-rest`, a migration is one step of a `copy`, which takes all that the migration skips. The
//! copies come first, so that a zip which was made earlier and lies among the sources is found to be done.

use super::{options::RepackOptions, planned_migration::PlannedMigration};
use crate::{
    collection::{Collection, Package},
    engine::{
        copy::{CopyOptions, Migration},
        error::Error,
        instance::Engine,
        knowledge::Knowledge,
        sink::Sink,
    },
    model::Outcome,
    report::Summary,
    threads::Control,
};

struct MigrationBesideCopies<'a> {
    engine: &'a Engine,
    collection: &'a Collection,
    options: &'a RepackOptions,
    control: &'a Control,
    plan: Vec<PlannedMigration<'a>>,
}

impl Migration for MigrationBesideCopies<'_> {
    fn plan(&mut self, knowledge: &Knowledge) -> Result<Vec<Package>, Error> {
        // The receipt of a zip that is made anew may fall to another shard, which must leave it out too.
        let of_every_shard = RepackOptions { shard: None, ..self.options.clone() };
        self.plan = self.engine.plan_migrations(self.collection, knowledge, &of_every_shard, self.control)?;
        self.plan.retain(|planned| planned.report.outcome() != Some(Outcome::Skipped));
        Ok(self.plan.iter().map(|planned| planned.package.clone()).collect())
    }

    fn run(&mut self, knowledge: &Knowledge, sink: Sink) -> Result<usize, Error> {
        let mut plan = std::mem::take(&mut self.plan);
        plan.retain(|planned| planned.package.is_in_shard(self.options.shard));
        // The copy's own summary counts the reports.
        self.engine.carry_out(plan, knowledge, self.options, self.control, &mut Summary::default(), sink)
    }
}

impl Engine {
    pub(super) fn repack_and_copy_rest(
        &self,
        collection: &Collection,
        options: &RepackOptions,
        control: &Control,
        sink: Sink,
    ) -> Result<Summary, Error> {
        let copying = CopyOptions {
            to: options.to.clone(),
            is_confirmed: options.is_confirmed,
            dry_run: options.dry_run,
            shard: options.shard,
            ..CopyOptions::default()
        };
        let mut migration =
            MigrationBesideCopies { engine: self, collection, options, control, plan: Vec::new() };
        self.replicate(collection, &copying, Some(&mut migration), control, sink)
    }
}
