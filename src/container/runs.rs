//! Members that lie side by side in a file are a *run*, and are fetched together. What lies between runs is not
//! fetched.

use std::ops::Range;

use crate::{
    model::{Fault, Member, limits::MIB},
    store::{Source, Span},
};

/// A store that fetches ahead is told of so many runs before their turn, so that their round trips overlap.
const RUNS_AHEAD: usize = 16;
/// It is told only of the start of a run. The rest follows once the run is being read.
const START_OF_RUN: u64 = 8 * MIB;

pub struct Runs<'m> {
    source: &'m Source<'m>,
    /// The members of each run, and where they lie in the file.
    runs: Vec<(&'m [&'m Member], Range<u64>)>,
}

impl<'m> Runs<'m> {
    /// `end_of` says where a member ends. Up to `widest_gap` bytes may lie between two members of a run.
    pub fn new(
        source: &'m Source<'m>,
        members: &'m [&'m Member],
        widest_gap: u64,
        end_of: impl Fn(&Member) -> u64,
    ) -> Self {
        let are_neighbours = |member: &&Member, next: &&Member| {
            next.offset.checked_sub(end_of(member)).is_some_and(|gap| gap <= widest_gap)
        };
        let with_range = |run: &'m [&'m Member]| Some((run, run.first()?.offset..end_of(run.last()?)));
        Self { source, runs: members.chunk_by(are_neighbours).filter_map(with_range).collect() }
    }

    /// Says that the first runs are about to be read.
    pub fn read_ahead(&self) {
        for index in 0..RUNS_AHEAD {
            self.read_ahead_at(index);
        }
    }

    fn read_ahead_at(&self, index: usize) {
        if let Some((_, range)) = self.runs.get(index) {
            self.source.read_ahead(range.start..range.end.min(range.start.saturating_add(START_OF_RUN)));
        }
    }

    /// Gives each member to `read`, with a span that is planned for the member's run.
    pub fn read_each<'s, R: AsMut<Span<'s>>>(
        &self,
        reader: &mut R,
        wants_only_start: bool,
        mut read: impl FnMut(&mut R, &Member) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if !wants_only_start {
            self.read_ahead();
        }
        for (index, (members, range)) in self.runs.iter().enumerate() {
            reader.as_mut().plan_until(range.end);
            if wants_only_start {
                reader.as_mut().start_small();
            } else {
                self.read_ahead_at(index + RUNS_AHEAD);
            }
            for member in *members {
                read(reader, member)?;
            }
        }
        Ok(())
    }
}
