//! The inventories of one object must tell the same history (section 3.7). Each is held here against the
//! root inventory, in a time that grows with its own size alone, since an object may have very many.

use super::{
    digest_map::DigestMap,
    inventory::{Inventory, index_by_digest},
    reporter::{Reporter, quoted},
    version_names,
};
use crate::model::Map;

/// The root inventory, prepared for comparisons.
pub struct History<'a> {
    root: &'a Inventory<'a>,
    /// For each version's name, the index in the root's manifest of each digest of its state.
    state_indexes: Map<&'a str, Vec<Option<usize>>>,
    /// Each content path after the number of its version, in the order of those numbers.
    content_paths: Vec<(u64, &'a str)>,
}

impl<'a> History<'a> {
    pub fn new(root: &'a Inventory<'a>) -> Self {
        let mut history = Self { root, state_indexes: Map::default(), content_paths: Vec::new() };
        let Some(manifest) = &root.manifest else { return history };
        let index_by_digest = index_by_digest(manifest);
        for version in &root.versions {
            let Some(state) = &version.state else { continue };
            history.state_indexes.insert(version.name, look_up(state, &index_by_digest));
        }
        for file in &manifest.files {
            let folder = file.path.split('/').next().unwrap_or_default();
            if let Some(number) = version_names::number_of(folder.as_bytes()) {
                history.content_paths.push((number, file.path));
            }
        }
        history.content_paths.sort_by_key(|&(number, _)| number);
        history
    }

    pub fn compare(&self, other: &Inventory, reporter: &mut Reporter) {
        check_same(self.root.id, other.id, "E037, E110", &mut reporter.at("id"));
        let mut at_content_folder = reporter.at("contentDirectory");
        check_same(self.root.content_folder, other.content_folder, "E019, E020", &mut at_content_folder);
        if let Some(manifest) = &other.manifest {
            self.check_manifest_is_whole(other, manifest, &mut reporter.at("manifest"));
            self.check_states(other, manifest, &mut reporter.at("versions"));
        }
    }

    /// An inventory must list all the content up to its own version (section 3.3.1).
    fn check_manifest_is_whole(&self, other: &Inventory, manifest: &DigestMap, reporter: &mut Reporter) {
        let Some(latest) = other.latest_number() else { return };
        let mut due = self.content_paths.iter().take_while(|(number, _)| *number <= latest);
        if let Some((_, path)) = due.find(|(_, path)| manifest.file(path).is_none()) {
            reporter
                .broken("E023", format!("{} is left out, though the root inventory has it", quoted(path)));
        }
    }

    fn check_states(&self, other: &Inventory, manifest: &DigestMap, reporter: &mut Reporter) {
        let Some(in_root_manifest) = self.translate_digests(other, manifest) else { return };
        for version in &other.versions {
            let Some(state) = &version.state else { continue };
            let Some(root_version) = self.root.version(version.name.as_bytes()) else { continue };
            let Some(root_state) = &root_version.state else { continue };
            let Some(root_indexes) = self.state_indexes.get(version.name) else { continue };
            let indexes = look_up(state, &in_root_manifest);

            let files = state.files.iter().map(|file| (file.path, indexes[file.digest]));
            let root_files = root_state.files.iter().map(|file| (file.path, root_indexes[file.digest]));
            if !files.eq(root_files) {
                let message = "the version has other files here than in the root inventory";
                reporter.at(version.name).at("state").broken("E066", message);
            }
        }
    }

    /// Returns the index in the root's manifest for each digest of another manifest. The two may differ in
    /// case and even in algorithm, so the way leads through a content path.
    fn translate_digests<'j>(
        &self,
        other: &Inventory,
        manifest: &DigestMap<'j>,
    ) -> Option<Map<&'j str, usize>> {
        let root_manifest = self.root.manifest.as_ref()?;
        let is_same_algorithm = other.algorithm == self.root.algorithm;
        let mut translated = Map::default();
        for (digest, path) in manifest.digests.iter().zip(manifest.one_path_each()) {
            let Some(file) = path.and_then(|path| root_manifest.file(path)) else { continue };
            if !is_same_algorithm || digest.eq_ignore_ascii_case(root_manifest.digests[file.digest]) {
                translated.insert(*digest, file.digest);
            }
        }
        Some(translated)
    }
}

/// Returns the index that each digest of a state has in the table.
fn look_up(state: &DigestMap, indexes: &Map<&str, usize>) -> Vec<Option<usize>> {
    state.digests.iter().map(|digest| indexes.get(digest).copied()).collect()
}

fn check_same(in_root: Option<&str>, here: Option<&str>, rule: &str, reporter: &mut Reporter) {
    if let (Some(in_root), Some(here)) = (in_root, here)
        && in_root != here
    {
        reporter.broken(
            rule,
            format!("it is {} here, but {} in the root inventory", quoted(here), quoted(in_root)),
        );
    }
}
