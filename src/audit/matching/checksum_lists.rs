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
        Manifest, Place, Zone,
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
        self.settle_exports(survey, names);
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
            if manifest.relocatable && !manifest.is_export && manifest.claims.is_empty() {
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
            self.members_with_digest(|found| !found.manifest.nested && is_own_record(found.manifest));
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

    /// An export may be a report on some other folder. The other records decide whether it is payload, and
    /// never the files that are left. Any other export is a record of the package.
    fn settle_exports(&mut self, survey: &Survey, names: &NameIndex) {
        let manifests = &self.parsed.manifests;
        let exports: Vec<usize> = (0..manifests.len())
            .filter(|&index| manifests[index].is_export && manifests[index].outside.is_none())
            .collect();
        if exports.is_empty() {
            return;
        }
        let export_ordinals =
            exports.iter().filter_map(|&index| names.get(&manifests[index].record)).collect();
        let listed_as_content = self.exports_listed_as_content(&export_ordinals);
        let transfer_metadata = self.metadata_folders_of_transfers();

        let mut payload_paths = Set::default();
        let mut untied = Vec::new();
        for index in exports {
            let path = self.parsed.manifests[index].record.clone();
            let is_listed = names.get(&path).is_some_and(|ordinal| listed_as_content.contains(&ordinal));
            let documents_transfer = path.parent().ancestors().any(|above| transfer_metadata.contains(above));
            if is_listed || documents_transfer || self.is_in_exempt_zone(&path) {
                self.payload_lists.insert(index);
                payload_paths.insert(path);
                continue;
            }
            self.parsed.records.insert(path);
            self.parsed.follows("checksums");
            if self.claims_on_members_in(index).next().is_none() {
                untied.push(index);
            }
        }
        for finding in &mut self.parsed.findings {
            if finding.record.as_ref().is_some_and(|record| payload_paths.contains(record)) {
                *finding = finding.as_warning();
            }
        }
        self.settle_untied_exports(untied, survey);
    }

    /// The exports that have a digest in a record of other files too. A record of exports alone, such as
    /// `droid.csv.md5`, only protects them.
    fn exports_listed_as_content(&self, exports: &Set<usize>) -> Set<usize> {
        let is_export = |found: &Option<u32>| found.is_some_and(|at| exports.contains(&(at as usize)));
        let names_other_files: Vec<bool> =
            self.matches.iter().map(|matches| !matches.iter().all(is_export)).collect();
        self.members_with_digest(|found| {
            exports.contains(&found.ordinal)
                && is_own_record(found.manifest)
                && names_other_files[found.manifest_index]
        })
    }

    /// An Archivematica transfer lists its content in `metadata/checksum.md5` or the like. The folders beside
    /// that list hold documents, such as Brunnhilde's report on the disk that the content came from.
    fn metadata_folders_of_transfers(&self) -> Set<MemberPath> {
        let lists = self.parsed.manifests.iter().filter(|list| !list.is_export && !list.claims.is_empty());
        let paths = lists.map(|list| &list.record).filter(|path| path.name().starts_with(b"checksum."));
        paths.map(MemberPath::parent).filter(|folder| folder.name() == b"metadata").collect()
    }

    /// Such a zone, as that of a bag's tag files, belongs to a standard that lists the content itself.
    fn is_in_exempt_zone(&self, path: &MemberPath) -> bool {
        let deepest = path.ancestors().filter_map(|folder| self.parsed.zones.get(folder)).last();
        matches!(deepest, Some(Zone::Exempt))
    }

    /// An export that finds no file may be about a disk image, or may have lost all its files. Nothing
    /// tells which, so the package neither fails nor ever passes. If it holds nothing else, they are lost.
    fn settle_untied_exports(&mut self, untied: Vec<usize>, survey: &Survey) {
        let has_second_file =
            survey.members().iter().filter(|member| member.kind.has_content()).nth(1).is_some();
        if !has_second_file {
            return;
        }
        for index in untied {
            let export = &self.parsed.manifests[index];
            if export.claims.is_empty() {
                continue;
            }
            let message = "none of the files that it names is here: they are lost, or it is a report on \
                           another folder";
            self.parsed.findings.push(Place::Unknown.finding(
                &export.record,
                Code::ContentElsewhere,
                message,
            ));
            self.payload_lists.insert(index);
        }
    }
}

/// A receipt only repeats what a migration saw, and an export may be about another folder.
fn is_own_record(manifest: &Manifest) -> bool {
    !manifest.is_receipt && !manifest.is_export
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
