//! A METS leads on to further documents: to other METS files by `mptr`, and to descriptive metadata by
//! `mdRef`. An `mptr` may name a part of this package, which must be there, or another package, which need not.

use super::{
    files::ListedFile,
    location::{Location, has_extension, names_archive, possible_paths},
};
use crate::{
    model::{Fault, MemberPath},
    standard::{
        Claim, Manifest, ParsedRecords, Place,
        budget::{BYTES_PER_FILE, MemoryBudget},
        claim::Whereabouts,
        xml::Element,
    },
};

/// The path in an `mptr` is kept as a file, and in up to three spellings as a reference.
const COPIES_OF_POINTER: u64 = 4;
/// The title is sought in so many files of descriptive metadata. Later ones describe the package's parts.
const MOST_DESCRIPTIVE_FILES: usize = 8;

#[derive(Default)]
pub struct References {
    /// DSpace makes a package of each community, collection and item, and ties them together by `mptr`.
    pub is_from_dspace: bool,
    mets_files: Vec<MemberPath>,
    other_packages: Vec<Claim>,
    descriptive_files: Vec<MemberPath>,
}

impl References {
    /// Takes an `mptr` of the METS at `record`. Returns the file that it names, if that belongs in the package.
    pub fn add_pointer(
        &mut self,
        element: &Element,
        record: &MemberPath,
        budget: &MemoryBudget,
    ) -> Result<Option<ListedFile>, Fault> {
        let Some(location) = Location::of(element)? else { return Ok(None) };
        let copies = COPIES_OF_POINTER * (record.bytes().len() + location.text().len()) as u64;
        budget.spend(1, BYTES_PER_FILE + copies)?;
        let location = match location {
            Location::Relative(path) => Location::Relative(without_fragment(&path).into()),
            other => other,
        };
        if location.text().is_empty() {
            return Ok(None);
        }
        if !matches!(location, Location::Elsewhere(_)) {
            self.mets_files.extend(possible_paths(&record.parent(), location.text()));
        }
        if self.is_other_package(&location, record) {
            let claim = Claim::new(location.text(), None, Place::Line(element.line));
            self.other_packages.push(Claim { whereabouts: Whereabouts::OtherPackage, ..claim });
            return Ok(None);
        }
        Ok(Some(ListedFile { location: Some(location), line: element.line, ..ListedFile::default() }))
    }

    fn is_other_package(&self, location: &Location, record: &MemberPath) -> bool {
        match location {
            Location::Elsewhere(_) => true,
            Location::Absolute(path) => names_archive(path),
            Location::Relative(path) => {
                // An archive in a folder, such as `representations/1.zip`, is a part of this package.
                let is_archive_beside =
                    names_archive(path) && record.parent().join(path).parent() == record.parent();
                self.is_from_dspace || is_archive_beside || climbs_out_of_package(path, record)
            }
        }
    }

    /// Takes the path in an `mdRef` that may lead to descriptive metadata.
    pub fn add_descriptive_file(&mut self, path: &str, record: &MemberPath) {
        if self.descriptive_files.len() < MOST_DESCRIPTIVE_FILES {
            self.descriptive_files.extend(possible_paths(&record.parent(), path));
        }
    }

    /// The descriptive files are added as descriptors, and only if the METS has no title within it.
    pub fn add_to(self, parsed: &mut ParsedRecords, record: &MemberPath) {
        parsed.references = self.mets_files;
        if parsed.description.title.is_none() {
            parsed.description.descriptors.extend(self.descriptive_files);
        }
        if !self.other_packages.is_empty() {
            parsed.add_manifest(Manifest { claims: self.other_packages, ..Manifest::new(record) });
        }
    }
}

/// A fragment names an element of the METS, and is no part of the file's name.
fn without_fragment(href: &str) -> &str {
    match href.rsplit_once('#') {
        Some((path, _)) if path.is_empty() || has_extension(path, "xml") => path,
        _ => href,
    }
}

/// Only the METS of a representation has folders of its own package above it.
fn climbs_out_of_package(path: &str, record: &MemberPath) -> bool {
    let is_of_representation = record.parent().parent().name() == b"representations";
    let folder = MemberPath::new(if is_of_representation { "representations/any" } else { "" });
    folder.join(path).resolved().is_none()
}
