//! The first pass over an indexed container reads the members that may be records, and leaves the hashing for
//! later. That reads those members twice, and each by itself. On a remote store this is too dear if they are
//! many, so there the first pass takes every member and hashes it with a guess, as it does in a stream.

use std::sync::Arc;

use super::{
    collector::{Collected, Collector, HashPlan, may_be_export, standard_of},
    guess::AlgorithmGuess,
    hash_workers::HashWorkers,
    sizes, unchecked,
    work_units::{self, Pass},
};
use crate::{
    audit::{
        request::{AuditOptions, Depth},
        survey::ReadStatus,
    },
    container::{Archive, ContainerContents, Indexed},
    model::{Fault, Kind, Member, limits},
    standard::{any_name, export},
};

/// Up to this many possible records are fetched by themselves from a remote store.
const FEW_RECORDS: usize = 32;
/// The guess at the algorithms rests on so many records from the top of the package.
const SAMPLED_RECORDS: usize = 16;

pub struct FirstPass {
    pub collected: Collected,
    /// The consumer has had every member.
    pub has_copied: bool,
}

pub fn read(
    archive: &Archive,
    indexed: &dyn Indexed,
    contents: &mut ContainerContents,
    options: &AuditOptions,
    depth: &mut Depth,
) -> Result<FirstPass, Fault> {
    let mut possible_records =
        contents.members.iter().filter(|member| is_record(member) || may_be_export(member));
    if archive.is_remote() && possible_records.nth(FEW_RECORDS).is_some() {
        match depth {
            Depth::Verify => {
                if let Some(collected) = hash_all(archive, indexed, contents, options)? {
                    return Ok(FirstPass { collected, has_copied: false });
                }
            }
            Depth::Copy(consumer) => {
                let all: Vec<usize> = (0..contents.members.len()).collect();
                sizes::correct_doubted(indexed, contents, &all)?;
                let plan = HashPlan::Guess(guess_by_sample(indexed, contents, options)?);
                let workers = HashWorkers::beside(archive, None, Some(&**consumer));
                let mut collector =
                    Collector::new(plan, workers, Some(&mut **consumer)).sharing(Arc::default());
                let findings = indexed.read(&Vec::from_iter(&contents.members), &mut collector)?;
                contents.findings.extend(findings);
                return Ok(FirstPass { collected: collector.finish(), has_copied: true });
            }
            Depth::Describe | Depth::Choose { .. } => {}
        }
    }
    Ok(FirstPass { collected: read_records(archive, indexed, contents, depth)?, has_copied: false })
}

fn is_record(member: &Member) -> bool {
    member.kind == Kind::File && standard_of(member).is_some()
}

/// Reads the members that may be records. There can be one for each file, so the spare cores help.
fn read_records(
    archive: &Archive,
    indexed: &dyn Indexed,
    contents: &mut ContainerContents,
    depth: &Depth,
) -> Result<Collected, Fault> {
    let mut tables: Vec<&Member> = contents.members.iter().filter(|member| may_be_export(member)).collect();
    // A description checks nothing, and need not open each of a thousand tables to see whether it is an export.
    if matches!(depth, Depth::Describe) {
        tables = any_name::worth_a_look(tables, |member| member.path.name());
    }
    tables.retain(|member| is_worth_visiting(indexed, member));
    let records = contents.members.iter().filter(|member| is_record(member));
    let mut ordinals: Vec<usize> = records.chain(tables).map(|member| member.ordinal).collect();
    ordinals.sort_unstable();
    sizes::correct_doubted(indexed, contents, &ordinals)?;

    let members: Vec<&Member> = ordinals.iter().map(|&ordinal| &contents.members[ordinal]).collect();
    let units = work_units::divide(&members, archive.meter.cores.total());
    let allowance = Arc::default();
    let new_collector = |_: HashWorkers| Collector::without_hashing(None).sharing(Arc::clone(&allowance));
    let passes = work_units::read(indexed, &units, &archive.meter.cores, new_collector)?;
    Ok(join(passes, contents))
}

/// A member that is visited is read to its end, so a large table is visited only if it starts like an export.
fn is_worth_visiting(indexed: &dyn Indexed, table: &Member) -> bool {
    table.size <= limits::RECORD_HEAD_BYTES
        || export::is_start(&unchecked::start_of(indexed, table, export::HEAD_BYTES))
}

/// Hashes every member and holds the records. Gives `None` if a member proves to be listed with a wrong size,
/// because its findings are then void.
fn hash_all(
    archive: &Archive,
    indexed: &dyn Indexed,
    contents: &mut ContainerContents,
    options: &AuditOptions,
) -> Result<Option<Collected>, Fault> {
    let guess = guess_by_sample(indexed, contents, options)?;
    let allowance = Arc::default();
    let new_collector = |workers| {
        Collector::new(HashPlan::Guess(guess.clone()), workers, None)
            .sharing(Arc::clone(&allowance))
            .observed_by(options.observer)
    };
    let passes =
        work_units::read_in_parallel(archive, indexed, Vec::from_iter(&contents.members), new_collector)?;
    for (ordinal, status) in passes.iter().flat_map(|pass| pass.collected.statuses()) {
        if status != ReadStatus::Sound && sizes::correct(indexed, contents, ordinal)? {
            return Ok(None);
        }
    }
    Ok(Some(join(passes, contents)))
}

/// Whatever is wrong with the sampled records is reported when they are read again with the rest.
fn guess_by_sample(
    indexed: &dyn Indexed,
    contents: &ContainerContents,
    options: &AuditOptions,
) -> Result<AlgorithmGuess, Fault> {
    let mut guess = AlgorithmGuess::for_indexed(options);
    if options.known_algorithms.is_some() {
        return Ok(guess);
    }
    let mut sample: Vec<&Member> = contents.members.iter().filter(|member| is_record(member)).collect();
    sample.sort_by_cached_key(|member| member.path.ancestors().count());
    sample.truncate(SAMPLED_RECORDS);
    sample.sort_by_key(|member| member.offset);
    let mut collector = Collector::without_hashing(None);
    indexed.read(&sample, &mut collector)?;
    for (ordinal, record) in collector.finish().held() {
        guess.learn(&contents.members[ordinal].path, record);
    }
    Ok(guess)
}

fn join(passes: Vec<Pass>, contents: &mut ContainerContents) -> Collected {
    let mut collected = Collected::default();
    for pass in passes {
        contents.findings.extend(pass.findings);
        collected.append(pass.collected);
    }
    collected
}
