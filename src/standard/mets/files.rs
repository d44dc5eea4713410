//! A METS names files in `file`, `mdRef` and `mptr` elements. Once the document has been read, each such
//! file is turned into claims here, from its own attributes and from the PREMIS that it points to. A file
//! in the package always gets a claim, so it must exist even if no fixity is recorded for it.

use super::{fixity::RecordedFixity, location::Location, premis::PremisSections};
use crate::{
    model::{Code, MemberPath, limits},
    standard::{
        Claim, Manifest, ParsedRecords, Place, Spelling,
        budget::{BYTES_PER_FILE, MemoryBudget},
        claim::Whereabouts,
    },
};

/// A file that a METS names.
#[derive(Default)]
pub struct ListedFile {
    /// Of several locations, this is the first of those that are likeliest to lie in the package.
    pub location: Option<Location>,
    /// The file's content is in an `FContent` of the METS.
    pub is_embedded: bool,
    /// The file is the archive that holds the other files of the METS.
    pub holds_other_files: bool,
    /// The fixity in the element's own attributes.
    pub fixity: RecordedFixity,
    /// The element's `ADMID` or `MDID`.
    pub section_ids: Option<String>,
    pub line: u32,
}

/// Returns the claims on all files of the METS at `record`. If they are past the budget, that is reported,
/// and the manifest is empty.
pub fn to_manifest(
    files: Vec<ListedFile>,
    sections: &PremisSections,
    record: &MemberPath,
    budget: &MemoryBudget,
    parsed: &mut ParsedRecords,
) -> Manifest {
    let mut manifest =
        Manifest { spellings: vec![Spelling::UrlPercent, Spelling::UrlPlus], ..Manifest::new(record) };
    for file in files {
        let place = Place::Line(file.line);
        let path = match &file.location {
            Some(Location::Relative(path) | Location::Absolute(path)) => path,
            Some(Location::Elsewhere(url)) => {
                let message = format!("a file lives at {url}");
                parsed.findings.push(place.finding(record, Code::ContentElsewhere, message));
                continue;
            }
            None => continue,
        };
        let first = manifest.claims.len();
        if let Err(TooManyClaims) = file.push_fixity_claims(path, sections, &mut manifest.claims) {
            let message = format!("a file has more than {} digests and sizes", limits::CLAIMS_PER_ENTRY);
            parsed.report(record, place, Code::LimitExceeded, message);
            manifest.claims.truncate(first);
        }
        if manifest.claims.len() == first {
            manifest.claims.push(Claim::new(path, None, place));
        }
        for claim in &mut manifest.claims[first..] {
            claim.whereabouts = file.whereabouts();
        }
        // The budget was charged for one claim when the file was read. But one short reference to a shared
        // section can give a file many claims.
        let further_claims = manifest.claims.len() - first - 1;
        if let Err(fault) = budget.spend(further_claims, BYTES_PER_FILE + path.len() as u64) {
            parsed.report_fault(record, fault);
            manifest.claims.clear();
            break;
        }
    }
    // A relocatable manifest without claims would be taken for a file that is only named like a checksum list,
    // and its findings would be dropped.
    manifest.relocatable = !manifest.claims.is_empty();
    manifest
}

struct TooManyClaims;

impl ListedFile {
    pub fn add_location(&mut self, location: Location) {
        let is_likelier = matches!(
            (&self.location, &location),
            (None | Some(Location::Elsewhere(_)), _) | (Some(Location::Absolute(_)), Location::Relative(_))
        );
        if is_likelier {
            self.location = Some(location);
        }
    }

    pub fn has_path(&self) -> bool {
        matches!(self.location, Some(Location::Relative(_) | Location::Absolute(_)))
    }

    fn whereabouts(&self) -> Whereabouts {
        match self.location {
            Some(Location::Absolute(_)) => Whereabouts::AtAbsolutePath,
            _ if self.holds_other_files => Whereabouts::PackedOrUnpacked,
            _ => Whereabouts::InPackage,
        }
    }

    /// Pushes a claim for each digest of the file, and one for each size that comes without a digest.
    fn push_fixity_claims(
        &self,
        path: &str,
        sections: &PremisSections,
        claims: &mut Vec<Claim>,
    ) -> Result<(), TooManyClaims> {
        let place = Place::Line(self.line);
        let most_claims = claims.len() + limits::CLAIMS_PER_ENTRY;
        let in_sections = sections.named_by(self.section_ids.as_deref());
        for fixity in std::iter::once(&self.fixity).chain(in_sections) {
            if fixity.is_empty() {
                continue;
            }
            let needed = fixity.digests.len().max(1);
            if claims.len() + needed > most_claims {
                return Err(TooManyClaims);
            }
            if fixity.digests.is_empty() {
                claims.push(Claim::new(path, None, place).with_size(fixity.size));
            }
            for digest in &fixity.digests {
                claims.push(Claim::new(path, Some(digest.clone()), place).with_size(fixity.size));
            }
        }
        Ok(())
    }
}
