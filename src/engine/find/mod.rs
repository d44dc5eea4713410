//! `fonds find` looks for files in packages and among loose files: by name, by a phrase in them, and for having the
//! content of another. The three combine, in that order.
//!
//! Names come from the catalogue where that is current. Content is read as an audit reads it. A package that cannot
//! be read, or whose bytes are wrong, is a problem in the summary, so that no search passes for complete that was not.

mod content;
mod duplicates;
mod hits;
mod pair_filter;
mod phrase;
mod search;
mod spellings;

use self::{
    hits::Selection,
    phrase::Phrase,
    search::{FindTask, Search, Settled},
};
use super::{
    error::Error,
    instance::Engine,
    name_glob::NameGlob,
    preconditions::{nothing_found, require_paths},
    target::AuditTarget,
    workers::Load,
};
use crate::{
    collection::{Collection, LooseFile, LooseFileRole, Package},
    model::{Map, file_name},
    report::{FindSummary, FoundFile},
    threads::{Control, Meter},
};

/// What [`Engine::find`] is to look for. The default finds every file.
#[derive(Clone, Debug, Default)]
pub struct FindOptions {
    /// Only files whose names match this glob, in any case and with any accents.
    pub name: Option<String>,
    /// Only files that hold this phrase, in any case and with any accents.
    pub containing: Option<String>,
    /// Only files that have the content of another such file.
    pub duplicates: bool,
}

/// A search whose glob and phrase have been checked.
pub struct FindQuery {
    glob: Option<NameGlob>,
    phrase: Option<Phrase>,
    wants_duplicates: bool,
}

impl Engine {
    /// Prepares a search. Fails if the glob or the phrase cannot be used.
    pub fn find_query(&self, options: &FindOptions) -> Result<FindQuery, Error> {
        let glob = options.name.as_deref().map(|name| NameGlob::new(name, self.settings.name_encoding));
        let phrase = options.containing.as_deref().map(Phrase::new);
        Ok(FindQuery {
            glob: glob.transpose()?,
            phrase: phrase.transpose()?,
            wants_duplicates: options.duplicates,
        })
    }

    /// Gives the files that match to `sink` as they are found, in the order of their packages' paths. Duplicates
    /// come at the end, a group at a time.
    pub fn find(
        &self,
        collection: &Collection,
        query: &FindQuery,
        control: &Control,
        sink: &mut dyn FnMut(Vec<FoundFile>),
    ) -> Result<FindSummary, Error> {
        require_paths(collection)?;
        let mut summary = blank_summary(collection);
        if summary.packages + summary.loose_files == 0 {
            return Err(nothing_found(collection));
        }
        let targets = self.targets_to_search(collection, query.glob.as_ref());
        let mut knowledge = self.knowledge_to_consult(collection)?;
        if query.phrase.is_some() || query.wants_duplicates {
            self.trace_newcomers_among(&mut knowledge, collection, &targets, control)?;
        }
        let tasks: Vec<FindTask> =
            targets.into_iter().zip(0..).map(|(target, rank)| FindTask { target, rank }).collect();

        let (mut found, mut bytes) = (0, 0u64);
        let mut deliver = |rows: Vec<FoundFile>| {
            found += rows.len() as u64;
            bytes = rows.iter().map(|row| row.size).fold(bytes, u64::saturating_add);
            if !rows.is_empty() {
                sink(rows);
            }
        };
        let search = Search { engine: self, collection, knowledge, control };
        search.answer(query, &Vec::from_iter(&tasks), &mut summary, &mut deliver)?;
        summary.problems.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(FindSummary { found, bytes, interrupted: control.is_cancelled(), ..summary })
    }

    /// Returns the packages and the loose files in path order, apart from those that a name rules out.
    fn targets_to_search<'c>(
        &self,
        collection: &'c Collection,
        glob: Option<&NameGlob>,
    ) -> Vec<AuditTarget<'c>> {
        let mut ruled_out = Map::default();
        if let Some(glob) = glob
            && let Some(catalogue) = self.existing_catalogue()
        {
            for root in &collection.roots {
                catalogue.rule_out(&root.key, glob.required_texts(), &mut ruled_out);
            }
        }
        let is_ruled_out = |package: &Package| {
            let version = ruled_out.get(package.key.as_os_str());
            !package.is_blocked() && package.status().is_some_and(|status| version == Some(&status.version))
        };
        let packages = collection.packages.iter().filter(|package| !is_ruled_out(package));
        let loose = loose_files(collection)
            .filter(|file| glob.is_none_or(|glob| glob.matches(path_below_root(collection, file))));
        let mut targets: Vec<_> =
            packages.map(AuditTarget::Package).chain(loose.map(AuditTarget::Loose)).collect();
        targets.sort_by_cached_key(|target| target.package(collection).path.clone().into_os_string());
        targets
    }
}

impl Search<'_> {
    fn answer<'t>(
        &self,
        query: &FindQuery,
        tasks: &[&'t FindTask<'t>],
        summary: &mut FindSummary,
        deliver: &mut dyn FnMut(Vec<FoundFile>),
    ) -> Result<(), Error> {
        let selection = Selection { glob: query.glob.as_ref(), sizes: None };
        let phrase = query.phrase.as_ref();
        let load = |task: &FindTask| match task.target {
            AuditTarget::Package(package) if phrase.is_none() => package.listing_load(),
            _ => Load::at([task.target.key()], task.target.size()),
        };
        let work = |task: &FindTask, meter: &Meter| match phrase {
            Some(_) => self.read(task, selection, phrase, meter),
            None => self.list(task, selection, meter),
        };
        if !query.wants_duplicates {
            return self.run(tasks, load, work, summary, |batch| deliver(self.rows_of(&batch)));
        }

        // Nobody should delete a file for a twin in a package that has a problem.
        let mut sound = Vec::new();
        self.run(tasks, load, work, summary, |batch| {
            sound.extend(batch.into_iter().filter(|settled| !settled.has_problem));
        })?;
        if phrase.is_none() {
            sound = self.add_digests(sound, selection, summary)?;
        }
        summary.duplicates = Some(self.group_duplicates(&sound, deliver));
        Ok(())
    }

    fn rows_of(&self, batch: &[Settled]) -> Vec<FoundFile> {
        let mut rows = Vec::new();
        for Settled { task, hits, .. } in batch {
            let package = task.target.package(self.collection);
            rows.extend(hits.files.iter().map(|hit| hits.row(hit, &package)));
        }
        rows
    }
}

fn loose_files(collection: &Collection) -> impl Iterator<Item = &LooseFile> {
    collection.loose.iter().filter(|file| file.role != LooseFileRole::Ours)
}

/// The path that a glob is held against. A file that is a PATH itself has only its name.
fn path_below_root<'f>(collection: &Collection, file: &'f LooseFile) -> &'f [u8] {
    match file.key.strip_prefix(&collection.roots[file.root].key) {
        Ok(rest) if !rest.as_os_str().is_empty() => rest.as_os_str().as_encoded_bytes(),
        _ => file_name(&file.key),
    }
}

fn blank_summary(collection: &Collection) -> FindSummary {
    // Such an archive is found like any loose file, but its members are not.
    let closed_archive =
        |_, file: &LooseFile| (file.role == LooseFileRole::OtherArchive).then_some(file.description);
    FindSummary {
        packages: collection.packages.len() as u64,
        loose_files: loose_files(collection).count() as u64,
        passed_over: collection.passed_over_with(closed_archive),
        excluded: collection.excluded,
        ..FindSummary::default()
    }
}
