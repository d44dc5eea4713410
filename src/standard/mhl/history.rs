//! A generation may add files, repeat them, rename them, or give them hashes of another algorithm, and need
//! not name them all. So every generation counts, and a file is held to each hash that any of them gave it.

use std::collections::BTreeSet;

use super::{
    super::{Claim, Manifest, ParsedRecords, Place, Root, budget::MemoryBudget, parsed_records::Rename},
    layout::{CHAIN, HISTORY_FOLDER, folder_and_time_in, folder_name_in, generation_number},
};
use crate::model::{Code, Description, Fault, Map, MemberPath, Set, text};

/// Each generation that renames something costs a pass over the claims before it.
const MOST_RENAMING_GENERATIONS: usize = 256;

/// What the generations of one history say together.
#[derive(Default)]
pub struct History {
    /// The folder that the history describes.
    pub folder: MemberPath,
    /// The claims of the last generation.
    pub latest: Vec<Manifest>,
    /// The claims that no later generation repeats, under the names that their files now have.
    pub earlier: Vec<Manifest>,
    /// Each generation repeats the patterns of those before it, so these are the last one's.
    pub ignore_patterns: Vec<String>,
    pub last_generation: MemberPath,
    pub description: Description,
    renaming_generations: usize,
}

/// Reads the history of `folder`, whose files are `records`. The chain's claims go straight to `parsed`.
pub fn read(
    folder: MemberPath,
    records: Vec<MemberPath>,
    root: &mut Root,
    parsed: &mut ParsedRecords,
) -> History {
    let chain = folder.join(HISTORY_FOLDER).join(CHAIN);
    let mut generations = records;
    generations.retain(|path| *path != chain);
    generations.sort_by_key(|path| generation_number(path.name()));
    add_chain(&chain, &generations, root, parsed);

    let mut history = History { folder, ..History::default() };
    for path in &generations {
        let Some(mut generation) = root.take_parsed(path, parsed) else { continue };
        parsed.findings.append(&mut generation.findings);
        if let Err(fault) = history.add_generation(path, generation, root.budget) {
            parsed.report_fault(path, fault);
            return History { folder: history.folder, ..History::default() };
        }
    }
    history.description.fields.push(("Generations".into(), generations.len().to_string()));
    history.drop_repeated_claims();
    history
}

impl History {
    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.earlier.iter().chain(&self.latest).flat_map(|manifest| &manifest.claims)
    }

    fn add_generation(
        &mut self,
        path: &MemberPath,
        generation: ParsedRecords,
        budget: &MemoryBudget,
    ) -> Result<(), Fault> {
        self.earlier.append(&mut self.latest);
        self.apply_renames(&generation.renames, budget)?;
        self.latest = generation.manifests;
        for manifest in &mut self.latest {
            manifest.base = self.folder.clone();
        }
        self.ignore_patterns = generation.ignore_patterns;
        self.last_generation = path.clone();
        // The first generation tells who made the package, and the others who copied or checked it.
        if self.description.descriptors.is_empty() {
            // Every production has a card `A001`, so the identifier takes the time too.
            let id = folder_and_time_in(path.name()).map(String::from);
            let title = folder_name_in(path.name()).map(String::from);
            self.description = Description { id, title, ..generation.description };
        }
        Ok(())
    }

    /// Only the generation in which a file is renamed gives its `previousPath`. Its renames all take place at
    /// once, so two files can swap their names.
    fn apply_renames(&mut self, renames: &[Rename], budget: &MemoryBudget) -> Result<(), Fault> {
        if renames.is_empty() {
            return Ok(());
        }
        self.renaming_generations += 1;
        if self.renaming_generations > MOST_RENAMING_GENERATIONS {
            return Err(Fault::limit(format!(
                "more than {MOST_RENAMING_GENERATIONS} generations rename files"
            )));
        }
        let new_names = NewNames::of(renames);
        for claim in self.earlier.iter_mut().flat_map(|manifest| &mut manifest.claims) {
            if let Some(name) = new_names.of_file(&claim.name) {
                // One long name for a folder lengthens those of all its files.
                budget.spend(name.len().saturating_sub(claim.name.len()), 1)?;
                claim.name = name.into();
            }
        }
        Ok(())
    }

    /// Most generations say again what the one before said, and that need be checked only once.
    fn drop_repeated_claims(&mut self) {
        if self.earlier.is_empty() {
            return;
        }
        let latest_claims = self.latest.iter().flat_map(|manifest| &manifest.claims);
        let mut seen: Set<_> = latest_claims.map(|claim| (&claim.name, &claim.digest, claim.size)).collect();
        let mut is_new = Vec::new();
        for claim in self.earlier.iter().rev().flat_map(|manifest| &manifest.claims) {
            is_new.push(seen.insert((&claim.name, &claim.digest, claim.size)));
        }
        // `retain` visits the claims in order, so this iterator keeps step with them.
        let mut is_new = is_new.into_iter();
        for manifest in self.earlier.iter_mut().rev() {
            manifest.claims.retain(|_| is_new.next() == Some(true));
        }
    }
}

/// The renames of one generation.
struct NewNames<'a> {
    by_old_name: Map<&'a [u8], &'a [u8]>,
    /// These spare a deep path a look-up for each of its folders.
    old_lengths: Set<usize>,
}

impl<'a> NewNames<'a> {
    fn of(renames: &'a [Rename]) -> Self {
        Self {
            by_old_name: renames.iter().map(|rename| (&*rename.from, &*rename.to)).collect(),
            old_lengths: renames.iter().map(|rename| rename.from.len()).collect(),
        }
    }

    /// The new name of a file that was renamed itself, or else with the nearest folder above it.
    fn of_file(&self, name: &[u8]) -> Option<Vec<u8>> {
        let ends = std::iter::once(name.len()).chain(memchr::memrchr_iter(b'/', name));
        ends.filter(|end| self.old_lengths.contains(end)).find_map(|end| {
            let (start, rest) = name.split_at(end);
            Some([*self.by_old_name.get(start)?, rest].concat())
        })
    }
}

/// The chain's claims make a lost or altered generation fail like any other file.
fn add_chain(path: &MemberPath, generations: &[MemberPath], root: &mut Root, parsed: &mut ParsedRecords) {
    if !root.records.0.contains_key(path) {
        parsed
            .report_missing(path, "the history has no chain, so a lost or altered generation would not show");
        return;
    }
    let Some(chain) = root.take_parsed(path, parsed) else { return };
    let entries: Vec<&Claim> = chain.manifests.iter().flat_map(|manifest| &manifest.claims).collect();
    for entry in entries.iter().filter(|entry| entry.digest.is_none()) {
        parsed.report(path, entry.place, Code::RuleBroken, "the chain has no C4 for this generation");
    }

    let in_chain: Set<Vec<u8>> = entries.iter().map(|entry| folded(&entry.name)).collect();
    for generation in generations.iter().filter(|path| !in_chain.contains(&folded(path.name()))) {
        let message = "the chain does not have this generation, so a change to it would not show";
        parsed.report(generation, Place::Unknown, Code::RecordTolerated, message);
    }
    let names = entries.iter().map(|entry| &*entry.name).chain(generations.iter().map(MemberPath::name));
    let numbers: BTreeSet<u64> = names.filter_map(generation_number).collect();
    if let Some(lost) = first_lost_generation(&numbers) {
        let message = format!("generation {lost} is neither in the chain nor beside it");
        parsed.report(path, Place::Unknown, Code::RecordMissing, message);
    }
    parsed.absorb(ParsedRecords { description: Description::default(), ..chain });
}

/// Generations are numbered from 1, without a gap.
fn first_lost_generation(numbers: &BTreeSet<u64>) -> Option<u64> {
    let highest = numbers.last().copied().unwrap_or(1);
    (1..=highest).find(|number| !numbers.contains(number))
}

/// A name with accents is spelled differently from one file system to the next.
fn folded(name: &[u8]) -> Vec<u8> {
    let mut folded = Vec::new();
    text::fold_case(name, &mut folded);
    folded
}
