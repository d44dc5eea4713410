//! A checksum list follows no standard. It may have been made in another folder, may list itself, may be no
//! list at all, or may be a part of the payload. The steps here settle each of those cases, after the claims
//! have been matched once. A *relocatable* manifest is one that stems from such a list.

use std::path::Path;

use super::{MatchedClaims, name_index::NameIndex};
use crate::{
    audit::survey::Survey,
    container::Container,
    model::{Code, Finding, MemberPath, Set, file_name},
    standard::{
        Manifest, Place,
        resolve::{self, ListInTree, Tie},
    },
    store::Location,
};

impl MatchedClaims {
    pub(super) fn settle_checksum_lists(&mut self, package: &Path, survey: &Survey, names: &NameIndex) {
        if !self.parsed.manifests.iter().any(|manifest| manifest.relocatable) {
            return;
        }
        self.resolve_lists_made_elsewhere(package, survey, names);
        self.drop_claims_on_own_list(names);
        self.treat_empty_lists_as_content(names);
        self.settle_nested_lists(names);
    }

    /// Matches anew the lists whose paths do not all start in the list's own folder.
    fn resolve_lists_made_elsewhere(&mut self, package: &Path, survey: &Survey, names: &NameIndex) {
        let manifests = &self.parsed.manifests;
        let unresolved: Vec<usize> = (0..manifests.len())
            .filter(|&index| manifests[index].relocatable && self.matches[index].contains(&None))
            .collect();
        if unresolved.is_empty() {
            return;
        }

        let mut listed_elsewhere = Set::default();
        for found in self.claims_on_members() {
            let is_resolved = unresolved.binary_search(&found.manifest_index).is_err();
            if is_resolved && !found.manifest.is_receipt {
                listed_elsewhere.insert(found.ordinal);
            }
        }

        let key = Location::of(package).key();
        let package_name = Container::stem(file_name(&key));
        let lists: Vec<ListInTree> =
            unresolved.iter().map(|&index| as_list(&manifests[index], package_name)).collect();
        let find = |list_index: usize, base: &MemberPath, name: &[u8]| {
            let manifest = &manifests[unresolved[list_index]];
            names.find(base, name, &manifest.spellings).map(|found| found.ordinal)
        };
        let resolutions = resolve::resolve(&lists, &find, &|ordinal| listed_elsewhere.contains(ordinal));

        for (index, resolution) in unresolved.into_iter().zip(resolutions) {
            if let Some(left_out) = resolution.left_out {
                self.relocate(index, resolution.ties, survey);
                let warning = relocation_warning(&self.parsed.manifests[index], &left_out);
                self.parsed.findings.push(warning);
            }
        }
    }

    /// Renames each claim of a list to the path, from the top of the container, that it was resolved to.
    fn relocate(&mut self, manifest_index: usize, ties: Vec<Tie<usize>>, survey: &Survey) {
        let manifest = &mut self.parsed.manifests[manifest_index];
        let claims = manifest.claims.iter_mut().zip(&mut self.matches[manifest_index]);
        for ((claim, found), tie) in claims.zip(ties) {
            let (ordinal, path) = match tie {
                Tie::File(ordinal) => (Some(ordinal as u32), survey.members()[ordinal].path.clone()),
                Tie::Absent(path) => (None, path),
                Tie::Nowhere => (None, manifest.base.join(&claim.name)),
            };
            *found = ordinal;
            claim.name = path.bytes().into();
        }
        manifest.base = MemberPath::default();
    }

    /// `md5sum * > MD5SUMS` lists the list itself, as it was half-way through. Such a claim cannot hold.
    fn drop_claims_on_own_list(&mut self, names: &NameIndex) {
        for (manifest, matches) in self.parsed.manifests.iter_mut().zip(&mut self.matches) {
            if !manifest.relocatable {
                continue;
            }
            let Some(own_ordinal) = names.get(&manifest.record) else { continue };
            let itself = Some(own_ordinal as u32);
            // `retain` visits the claims in order, so this iterator keeps step with them.
            let mut match_of_claim = matches.iter();
            manifest.claims.retain(|_| match_of_claim.next() != Some(&itself));
            matches.retain(|found| *found != itself);
        }
    }

    /// A file can be named like a list and hold no claim, as the program `md5sum` does. If another record has
    /// a digest for such a file, the file is content.
    fn treat_empty_lists_as_content(&mut self, names: &NameIndex) {
        let mut empty_lists: Set<&MemberPath> = Set::default();
        for manifest in &self.parsed.manifests {
            if manifest.relocatable && manifest.claims.is_empty() {
                empty_lists.insert(&manifest.record);
            }
        }
        if empty_lists.is_empty() {
            return;
        }
        let with_digest = self.members_with_digest(|found| !found.manifest.is_receipt);
        empty_lists.retain(|path| names.get(path).is_some_and(|ordinal| with_digest.contains(&ordinal)));
        self.parsed.records.retain(|record| !empty_lists.contains(record));
        drop_findings_of(&empty_lists, &mut self.parsed.findings);
    }

    /// A list below the package's root is payload if one of the package's own manifests has a digest for it.
    /// Any other such list is a record of the package.
    fn settle_nested_lists(&mut self, names: &NameIndex) {
        let with_digest =
            self.members_with_digest(|found| !found.manifest.nested && !found.manifest.is_receipt);
        let mut payload_paths = Set::default();
        let mut is_any_a_record = false;
        for (index, manifest) in self.parsed.manifests.iter().enumerate() {
            if !manifest.nested {
                continue;
            }
            if names.get(&manifest.record).is_some_and(|ordinal| with_digest.contains(&ordinal)) {
                self.payload_lists.insert(index);
                payload_paths.insert(&manifest.record);
            } else {
                self.parsed.records.insert(manifest.record.clone());
                is_any_a_record = true;
            }
        }
        drop_findings_of(&payload_paths, &mut self.parsed.findings);
        if is_any_a_record {
            self.parsed.follows("checksums");
        }
    }
}

/// Describes a manifest to the resolver.
fn as_list<'a>(manifest: &'a Manifest, package_name: &'a [u8]) -> ListInTree<'a> {
    let folder = &manifest.base;
    let folder_name = if folder.is_top() { package_name } else { folder.name() };
    let mut above: Vec<MemberPath> = folder.ancestors().map(MemberPath::new).collect();
    // The top counts as its own ancestor, and the resolver wants the nearest folder first.
    above.retain(|ancestor| ancestor != folder);
    above.reverse();
    ListInTree { path: &manifest.record, folder, folder_name, above, claims: &manifest.claims }
}

/// `left_out` holds the leading folders that the list's paths had to lose.
fn relocation_warning(manifest: &Manifest, left_out: &MemberPath) -> Finding {
    let message = if left_out.is_top() {
        "its paths are not relative to its own folder".into()
    } else {
        format!("its paths start with {}, which was left out to match them", left_out.text())
    };
    Place::Unknown.finding(&manifest.record, Code::NameTolerated, message)
}

/// Drops the findings that stem from files which have turned out to be no records of the package.
fn drop_findings_of(files: &Set<&MemberPath>, findings: &mut Vec<Finding>) {
    findings.retain(|finding| finding.record.as_ref().is_none_or(|record| !files.contains(record)));
}
