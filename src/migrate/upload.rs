//! A store that cannot rename has no hidden place in which a copy could be proven first. So a file is streamed to
//! its own name, which it gets only if the bytes were the right ones, and is read back there. That takes no
//! scratch space.
//!
//! An unpacked package cannot appear in one step. Its members go up in such an order that it fails an audit until
//! it is whole.

use std::{collections::BTreeMap, path::Path, sync::LazyLock};

use super::{dispose::spare_while_it_stays, failure::failed_to};
use crate::{
    audit::Examined,
    model::{Fault, Fingerprint, MemberPath, Set},
    standard::{RecordRole, role_of},
    store::{Extent, Location, NewFile, Source, Span, TimeAndMode, Version},
    threads::{Cores, Meter},
};

/// Small files wait far longer than they work, so this many further threads take them on.
const MOST_HELPERS: usize = 48;

/// All packages share these threads. Each holds an open file and its buffers, so their number must not multiply.
static HELPERS: LazyLock<Cores> = LazyLock::new(|| Cores::new(MOST_HELPERS));

/// One file that is to be uploaded with its time and mode.
pub struct FileUpload<'a> {
    pub from: &'a Path,
    pub to: &'a Path,
    /// The BLAKE3 that an audit has taken of the file. Without it, the file must not change while it is read.
    pub audited: Option<Fingerprint>,
    /// The version at `to` that is safe in a quarantine. Nothing else is ever replaced.
    pub replaces: Option<Version>,
}

impl<'a> FileUpload<'a> {
    pub fn new(from: &'a Path, to: &'a Path) -> Self {
        Self { from, to, audited: None, replaces: None }
    }

    /// Lends the caller's core meanwhile. A fault in writing has the kind `Output`, and any other is the origin's.
    pub fn run(&self, meter: &Meter) -> Result<(), Fault> {
        meter.cores.lend(|| {
            let source = Source::open(self.from, Extent::Whole, meter)?;
            let listed = TimeAndMode::of_status(&source.status);
            let time_and_mode = Location::of(self.from).time_and_mode(listed, &meter.control)?;
            let is_spare = &spare_while_it_stays(self.from);
            let file = NewFile { size: source.size(), time_and_mode, replaces: self.replaces, is_spare };
            let mut approval = Ok(());
            let mut approve = |sent| {
                approval = self.approve(&source, sent);
                Ok(approval.clone()?)
            };
            let result =
                Location::of(self.to).upload(file, &mut Span::of(&source), &mut approve, &meter.control);
            source.check_reads()?;
            approval?;
            result.map_err(|error| meter.control.check().err().unwrap_or(failed_to("uploading")(error)))
        })
    }

    fn approve(&self, source: &Source, sent: Fingerprint) -> Result<(), Fault> {
        match self.audited {
            Some(audited) if audited != sent => Err(Fault::unstable()),
            Some(_) => Ok(()),
            None => source.check_unchanged(self.from),
        }
    }
}

/// Works on many units at once, and returns the results in their order. After a fault no further unit is begun.
/// Each unit holds a core of the job, which it should lend while it waits.
pub fn many_at_once<Unit: Sync, Output: Send>(
    units: &[Unit],
    meter: &Meter,
    work: impl Fn(&Unit) -> Result<Output, Fault> + Sync,
) -> Result<Vec<Output>, Fault> {
    let numbered: Vec<(usize, &Unit)> = units.iter().enumerate().collect();
    let by_thread = meter.cores.lend(|| {
        HELPERS.share_from_outside(&numbered, Vec::new, |done, &(index, unit)| {
            let _core = meter.cores.acquire();
            work(unit).map(|output| done.push((index, output)))
        })
    })?;
    let in_order: BTreeMap<usize, Output> = by_thread.into_iter().flatten().collect();
    Ok(in_order.into_values().collect())
}

/// When a member goes up. Each turn ends before the next begins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    /// The outermost marker comes first, so that no member ever passes for a loose file.
    Marker {
        depth: usize,
    },
    Record,
    /// No audit would miss such a member, so it must not be the last.
    Unrecorded,
    Recorded,
}

/// Knows which members of a package are records, and which are named by one.
#[derive(Default)]
pub struct UploadOrder {
    recorded: Set<MemberPath>,
    records_with_digests: Set<MemberPath>,
}

impl UploadOrder {
    pub fn of(examined: &Examined) -> Self {
        let records: Set<&MemberPath> =
            examined.confirmed_digests().filter_map(|(record, _)| record).collect();
        Self {
            recorded: examined.recorded_paths().cloned().collect(),
            records_with_digests: records.into_iter().cloned().collect(),
        }
    }

    /// Divides members into the groups that are to go up one after another.
    pub fn turns<T>(
        &self,
        members: impl Iterator<Item = T>,
        path_of: impl Fn(&T) -> &MemberPath,
    ) -> Vec<Vec<T>> {
        let mut turns: BTreeMap<Turn, Vec<T>> = BTreeMap::new();
        for member in members {
            turns.entry(self.turn_of(path_of(&member))).or_default().push(member);
        }
        turns.into_values().collect()
    }

    fn turn_of(&self, path: &MemberPath) -> Turn {
        if !self.recorded.contains(path) {
            return Turn::Unrecorded;
        }
        match role_of(path.name()) {
            Some((_, RecordRole::Record)) => Turn::Record,
            Some(_) => Turn::Marker { depth: path.ancestors().count() },
            None if self.records_with_digests.contains(path) => Turn::Record,
            None => Turn::Recorded,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;
    use crate::threads::Control;

    #[test]
    fn the_members_of_many_packages_share_one_set_of_threads() {
        let meter = Meter::new(&Control::default(), &Cores::new(2), 0);
        let _core = meter.cores.acquire();
        let (under_way, most) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let wait = || {
            most.fetch_max(under_way.fetch_add(1, SeqCst) + 1, SeqCst);
            std::thread::sleep(std::time::Duration::from_millis(5));
            under_way.fetch_sub(1, SeqCst);
        };
        let numbers: Vec<usize> = (0..20).collect();
        let of_member = |&member: &usize| {
            meter.cores.lend(wait);
            Ok(member)
        };
        let done = many_at_once(&numbers, &meter, |_| many_at_once(&numbers, &meter, of_member)).unwrap();
        assert_eq!(done, vec![numbers; 20]);
        assert!(most.into_inner() <= MOST_HELPERS + 1);
    }
}
