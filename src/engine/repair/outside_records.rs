//! The ledger does not know the checksum lists and receipts outside packages, so only a copy shows that one is
//! lost. A record that a copy has at the same place is put back if the files here prove it.
//!
//! A record that is here and fails may be a correction, and not rot. It is replaced only with `--changed`, and
//! only by one that names all that it names.

use std::path::{Path, PathBuf};

use super::{
    copies::Copies,
    entering,
    log::RepairLog,
    options::RepairOptions,
    record_proof::{NamedFiles, files_by_record},
    run::{RepairRun, ledger_failed},
};
use crate::{
    collection::{AuditedAs, Collection, Package, SearchRoot, read_record},
    engine::{error::Error, instance::Engine, sink::Sink, workers::uncounted_meter},
    ledger::{Details, Event, EventKind},
    migrate::staged_copy::StagedCopy,
    model::{Algorithm, Fault, Map, Set, file_name, text},
    report::Report,
    standard::{outside::may_be_record, receipt},
    store::{Location, Source},
    threads::{Control, Meter},
};

/// The rows of records follow those of the audit, whose ranks count from zero.
pub const FIRST_RANK: usize = usize::MAX / 2;

pub struct OutsideRecords<'a> {
    engine: &'a Engine,
    collection: &'a Collection,
    copies: &'a Copies,
    options: &'a RepairOptions,
    control: &'a Control,
    /// The records that are yet to be put back.
    candidates: Vec<Candidate>,
    /// The places here that lack a record whose copy could not be read, each with the words for that.
    unread: Vec<(Package, String)>,
    /// What each record here names. This is needed only to replace one.
    named_here: Map<PathBuf, NamedFiles>,
    next_rank: usize,
}

/// A record in a copy that is absent here, or has other bytes.
struct Candidate {
    /// The record's place here.
    own: Package,
    copy: PathBuf,
    /// The digest that the copy had before its lines were read.
    blake3: [u8; 32],
    /// The files here that the copy names.
    named: NamedFiles,
    /// Why it was not put back, if the user should know.
    objection: Option<String>,
}

impl<'a> OutsideRecords<'a> {
    /// Looks for candidates below each PATH that is a folder of packages, or is gone.
    pub fn find(
        engine: &'a Engine,
        collection: &'a Collection,
        copies: &'a Copies,
        options: &'a RepairOptions,
        control: &'a Control,
    ) -> Result<Self, Error> {
        let (candidates, named_here) = (Vec::new(), Map::default());
        let mut records = Self {
            engine,
            collection,
            copies,
            options,
            control,
            candidates,
            unread: Vec::new(),
            named_here,
            next_rank: FIRST_RANK,
        };
        let packages: Set<&Path> = collection.packages.iter().map(|package| package.key.as_path()).collect();
        for root in collection.roots.iter().filter(|root| !packages.contains(root.key.as_path())) {
            let Some(top) = Package::expected(root, &root.key, AuditedAs::Package) else { continue };
            for place in copies.at_place_of(&top) {
                records.find_below(root, &place, &packages)?;
            }
        }
        if records.candidates.iter().any(|candidate| !candidate.own.is_gone()) {
            records.named_here = files_by_record(collection);
        }
        // A list may name sidecars, which must be back before they can prove it.
        records.candidates.sort_by_key(|candidate| candidate.named.files.len());
        Ok(records)
    }

    /// Adds the candidates from `place`, a folder in a copy that may stand for `root`.
    fn find_below(&mut self, root: &SearchRoot, place: &Path, packages: &Set<&Path>) -> Result<(), Error> {
        if !Location::of(place).stat().is_ok_and(|status| status.is_folder()) {
            return Ok(());
        }
        let meter = uncounted_meter(self.control);
        let blake3_of = |path: &Path| {
            Source::digests(path, Algorithm::Blake3.into(), &meter).map(|(digests, _)| digests.blake3())
        };
        // A record in cold storage may be sound, so it is not replaced.
        let differs = |path: &Path, blake3| match blake3_of(path) {
            Ok(own) => own != Some(blake3),
            Err(fault) => !fault.is_cold_storage(),
        };
        let mut differing = Vec::new();
        for copy in self.copies.files(self.control).iter().filter(|file| is_named_like_record(file)) {
            let Ok(relative) = copy.strip_prefix(place) else { continue };
            let Some(own) = Package::expected(root, &root.key.join(relative), AuditedAs::Incidental) else {
                continue;
            };
            let is_in_package = own.key.ancestors().any(|folder| packages.contains(folder));
            if is_in_package || !self.may_be_written(&own) {
                continue;
            }
            match blake3_of(copy) {
                Ok(Some(blake3)) if differs(&own.key, blake3) => differing.push((own, copy, blake3)),
                Err(fault) if !fault.is_cancelled() && own.is_gone() => {
                    self.unread.push((own, not_taken(copy, &fault.to_string())));
                }
                _ => {}
            }
        }
        if differing.is_empty() {
            return Ok(());
        }
        // Only a search of the copy shows which file each line means.
        let top = SearchRoot { path: place.into(), key: place.into() };
        let in_copy = self.engine.search(vec![top], self.control, &mut |_| ())?;
        let mut by_record = files_by_record(&in_copy);
        for (own, copy, blake3) in differing {
            if in_copy.has_record(copy)
                && let Some(named) = by_record.remove(copy).and_then(|named| named.moved(place, &root.key))
            {
                self.candidates.push(Candidate { own, copy: copy.clone(), blake3, named, objection: None });
            }
        }
        Ok(())
    }

    fn may_be_written(&self, own: &Package) -> bool {
        let is_excluded = self.collection.exclusions.covers(&own.key, own.depth, false);
        let may_be_replaced = || self.options.changed && self.collection.has_record(&own.key);
        !is_excluded && own.is_in_shard(self.options.shard) && (own.is_gone() || may_be_replaced())
    }

    /// Puts back each record that is proven by now, and says whether there was any.
    pub fn put_back(&mut self, sink: Sink) -> Result<bool, Error> {
        if self.candidates.is_empty() {
            return Ok(false);
        }
        let knowledge = self.engine.knowledge_to_record(self.collection)?;
        let run = RepairRun::new(self.engine, &knowledge, self.copies, self.options);
        let mut settled = Set::default();
        let mut waiting = Vec::new();
        for mut candidate in std::mem::take(&mut self.candidates) {
            if self.control.is_cancelled() || settled.contains(&candidate.own.key) {
                continue;
            }
            let work = |meter: &Meter| self.try_candidate(&run, &mut candidate, meter);
            match self
                .engine
                .run_alone(0, self.control, work)
                .unwrap_or_else(|fault| Some(RepairLog::of_fault(fault)))
            {
                Some(log) => {
                    settled.insert(candidate.own.key.clone());
                    sink(vec![self.row_of(&candidate.own, log)]);
                }
                None => waiting.push(candidate),
            }
        }
        run.remove_unused_folders();
        waiting.retain(|candidate| !settled.contains(&candidate.own.key));
        self.candidates = waiting;
        Ok(!settled.is_empty() && !self.control.is_cancelled())
    }

    /// Returns `None` if the record is left as it is.
    fn try_candidate(
        &self,
        run: &RepairRun,
        candidate: &mut Candidate,
        meter: &Meter,
    ) -> Result<Option<RepairLog>, Fault> {
        candidate.objection = None;
        let is_in_the_way = !candidate.own.is_gone();
        // A record of which nothing is left here has gone with its files, perhaps on purpose.
        if !candidate.named.is_any_there()
            || (is_in_the_way && !self.may_have_rotted(run, candidate, meter)?)
        {
            return Ok(None);
        }
        candidate.objection = candidate.named.objection(run, is_in_the_way, meter)?;
        if candidate.objection.is_some() {
            return Ok(None);
        }
        write(run, candidate, meter).map(Some)
    }

    /// Whether the record here fails, and names no file that the candidate lacks, as a list that has grown would.
    fn may_have_rotted(&self, run: &RepairRun, candidate: &Candidate, meter: &Meter) -> Result<bool, Fault> {
        // A record that has come back since the search, as one that a list names does, was proven then.
        if !self.collection.has_record(&candidate.own.key) {
            return Ok(false);
        }
        let Some(named) = self.named_here.get(&candidate.own.key) else {
            // No line of it leads to a file here.
            let record = read_record(&candidate.own.key, meter);
            return Ok(
                record.is_some_and(|record| record.claims().is_empty() && record.faults().next().is_some())
            );
        };
        let names_no_more = named.files.keys().all(|key| candidate.named.files.contains_key(key));
        Ok(names_no_more && named.objection(run, false, meter)?.is_some())
    }

    /// Says of each record that names files here, and was not put back, why that is.
    pub fn report_the_rest(mut self, sink: Sink) {
        let objected = std::mem::take(&mut self.candidates)
            .into_iter()
            .filter_map(|candidate| Some((candidate.own, not_taken(&candidate.copy, &candidate.objection?))));
        let unread = std::mem::take(&mut self.unread).into_iter().filter(|(own, _)| own.is_gone());
        let mut told = Set::default();
        for (own, warning) in objected.chain(unread) {
            if told.insert(own.key.clone()) {
                let mut log = RepairLog::default();
                log.warn(warning);
                sink(vec![self.row_of(&own, log)]);
            }
        }
    }

    fn row_of(&mut self, own: &Package, log: RepairLog) -> Report {
        self.next_rank += 1;
        let report = Report { path: own.path.clone(), rank: self.next_rank, ..Report::default() };
        entering::row_of(report, log, self.options.dry_run)
    }
}

fn not_taken(copy: &Path, cause: &str) -> String {
    format!("the record {} is not taken: {cause}", text::from_path(copy))
}

fn write(run: &RepairRun, candidate: &Candidate, meter: &Meter) -> Result<RepairLog, Fault> {
    let Candidate { own, copy, .. } = candidate;
    let kept = run.place_to_keep(own, &own.key)?;
    let replaces_a_record = kept.is_some();
    let mut log = RepairLog::default();
    let origin = format!("the record {}, which the files that it names agree with", text::from_path(copy));
    log.add_step(None, origin, kept);
    if run.options.dry_run {
        return Ok(log);
    }
    run.make_folder_for(&own.key)?;
    let staged = StagedCopy::of_file(copy, &own.key, meter)?;
    if staged.blake3 != candidate.blake3 {
        return Err(Fault::unstable());
    }
    let proven = staged.prove(meter)?;
    if replaces_a_record {
        enter_replacement(run, candidate, &log)?;
        run.publish(own, &own.key, proven, meter)?;
    } else {
        proven.publish()?;
    }
    Ok(log)
}

/// A record has no history of its own, so each file that is held to another record from now on gets the event.
fn enter_replacement(run: &RepairRun, candidate: &Candidate, log: &RepairLog) -> Result<(), Fault> {
    let mut events = Vec::new();
    for key in candidate.named.files.keys() {
        if run.knowledge.is_known(key).map_err(ledger_failed)? {
            events.push(Event {
                other_path: Some(candidate.copy.clone()),
                ..Event::new(key, EventKind::Repair)
            });
        }
    }
    entering::enter_events(run, &events, &Details { findings: log.steps.clone(), ..Details::default() })
}

fn is_named_like_record(path: &Path) -> bool {
    may_be_record(file_name(path)) || file_name(path).ends_with(receipt::SUFFIX.as_bytes())
}
