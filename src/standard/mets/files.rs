//! A METS names files in `file`, `mdRef` and `mptr` elements. Once the document has been read, each such
//! file is turned into claims here, from its own attributes and from the PREMIS that it points to. A file
//! in the package always gets a claim, so it must exist even if no fixity is recorded for it.

use super::{fixity::RecordedFixity, premis::PremisSections};
use crate::{
    model::{Code, MemberPath, limits},
    standard::{
        Claim, Manifest, ParsedRecords, Place, Spelling,
        budget::{BYTES_PER_FILE, MemoryBudget},
        paths::is_url,
    },
};

/// These values of `LOCTYPE` mean an identifier, which is never a path.
const IDENTIFIER_TYPES: [&str; 5] = ["URN", "HANDLE", "DOI", "ARK", "PURL"];

/// A file that a METS names. It can have several locations.
#[derive(Default)]
pub struct ListedFile {
    /// The first of its locations that lies in the package.
    pub path: Option<String>,
    /// The last of its locations that lies elsewhere.
    pub url: Option<String>,
    /// The fixity in the element's own attributes.
    pub fixity: RecordedFixity,
    /// The element's `ADMID`.
    pub section_ids: Option<String>,
    pub line: u32,
}

/// Returns the path that an href gives, or `None` if the href points outside the package.
pub fn local_path<'h>(href: &'h str, location_type: Option<&str>) -> Option<&'h str> {
    let is_identifier = location_type.is_some_and(|name| IDENTIFIER_TYPES.contains(&name));
    if is_identifier || is_url(href) || href.starts_with("urn:") {
        return None;
    }
    match href.strip_prefix("file:") {
        // In `file://data/x`, data is a folder and not a host.
        Some(rest) => Some(rest.trim_start_matches('/')),
        None => Some(href),
    }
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
    let mut manifest = Manifest {
        spellings: vec![Spelling::UrlPercent, Spelling::UrlPlus],
        relocatable: true,
        ..Manifest::new(record)
    };
    for file in files {
        let place = Place::Line(file.line);
        let Some(path) = &file.path else {
            if let Some(url) = &file.url {
                let message = format!("a file lives at {url}");
                parsed.findings.push(place.finding(record, Code::ContentElsewhere, message));
            }
            continue;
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
        // The budget was charged for one claim when the file was read. But one short reference to a shared
        // section can give a file many claims.
        let further_claims = manifest.claims.len() - first - 1;
        if let Err(fault) = budget.spend(further_claims, BYTES_PER_FILE + path.len() as u64) {
            parsed.report_fault(record, fault);
            manifest.claims.clear();
            break;
        }
    }
    manifest
}

struct TooManyClaims;

impl ListedFile {
    pub fn add_location(&mut self, href: String, location_type: Option<&str>) {
        let Some(path) = local_path(&href, location_type) else {
            self.url = Some(href);
            return;
        };
        if self.path.is_none() {
            self.path = Some(path.into());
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_href_into_the_package_gives_a_path() {
        let cases = [
            ("objects/a.tif", Some("OTHER"), Some("objects/a.tif")),
            ("file://data/a.tif", Some("URL"), Some("data/a.tif")),
            ("file:a.tif", None, Some("a.tif")),
            ("https://example.org/a.tif", Some("URL"), None),
            ("urn:nbn:fi-1", None, None),
            ("10.1000/1", Some("DOI"), None),
        ];
        for (href, location_type, expected) in cases {
            assert_eq!(local_path(href, location_type), expected, "{href}");
        }
    }
}
