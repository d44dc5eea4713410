//! `fonds compare` holds two packages, or two collections, against each other by their content. The container
//! and a wrapper folder make no difference, so a tar and its zip are the same.
//!
//! Both sides are read in full, and each is also held to its own records and baseline.

mod conclusion;
mod content;
mod good_side;
mod members;
mod pairing;

use self::{
    conclusion::ComparedPair,
    content::ComparedContent,
    pairing::{ComparedCollection, TargetPair},
};
use super::{error::Error, instance::Engine, shard::Shard, workers::Load};
use crate::{
    collection::Collection,
    report::Comparison,
    threads::{Control, Meter},
};

/// What a worker makes of one pair.
enum PairResult {
    Compared(Box<ComparedPair>),
    /// The ledger failed or the job was cancelled. That ends the whole comparison.
    Stopped(Error),
}

impl Engine {
    /// Reads both sides in full, packages and loose files, and also holds each against its own baseline.
    /// With a shard it takes only that share of the pairs.
    pub fn compare(
        &self,
        a: &Collection,
        b: &Collection,
        shard: Option<Shard>,
        control: &Control,
    ) -> Result<Vec<Comparison>, Error> {
        let a = ComparedCollection::new(self, a, control)?;
        let b = ComparedCollection::new(self, b, control)?;
        let mut pairs = pairing::pair_up(&a, &b);
        pairs.retain(|pair| pair.is_in_shard(&a, shard));
        let load = |pair: &TargetPair| {
            let keys = a.key_at(pair.a).into_iter().chain(b.key_at(pair.b));
            Load::at(keys, a.size_at(pair.a).saturating_add(b.size_at(pair.b)))
        };
        let compare = |pair: &TargetPair, meter: &Meter| match self.compare_pair(&a, &b, pair, meter) {
            Ok(compared) => Ok(PairResult::Compared(Box::new(compared))),
            Err(error) => Ok(PairResult::Stopped(error)),
        };
        let mut all = Vec::new();
        self.workers(control).run(&pairs, load, compare, |batch| {
            for finished in batch {
                match finished.result? {
                    PairResult::Compared(compared) => all.push(*compared),
                    PairResult::Stopped(error) => return Err(error),
                }
            }
            Ok(())
        })?;
        control.check()?;
        conclusion::sort_by_path(&mut all);
        Ok(conclusion::join_renamed(all))
    }

    fn compare_pair(
        &self,
        a: &ComparedCollection,
        b: &ComparedCollection,
        pair: &TargetPair,
        meter: &Meter,
    ) -> Result<ComparedPair, Error> {
        let content_a = self.content_at(a, pair.a, meter)?;
        let content_b = self.content_at(b, pair.b, meter)?;
        Ok(conclusion::conclude(content_a, content_b))
    }

    fn content_at(
        &self,
        side: &ComparedCollection,
        position: Option<usize>,
        meter: &Meter,
    ) -> Result<Option<ComparedContent>, Error> {
        let Some(position) = position else { return Ok(None) };
        let package = side.targets[position].package(side.collection);
        Ok(Some(ComparedContent::read(self, &package, &side.knowledge, meter)?))
    }
}
