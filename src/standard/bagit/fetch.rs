//! `fetch.txt` lists payload files that may be absent, each with a URL to get it from (RFC 8493, section
//! 2.2.3). Nothing is ever fetched. The claims on such files are marked, so that an absent file keeps
//! the bag `unverified` and does not make it `damaged`.

use bstr::ByteSlice;

use super::{
    declaration::Declaration,
    paths::{is_payload, without_tool_prefix},
};
use crate::{
    model::{Code, Map, MemberPath},
    standard::{
        Manifest, ParsedRecords, Place, Root, leaves_package,
        lines::{self, quoted},
    },
};

/// The files in a bag's `fetch.txt`. The list is empty if the bag has no such record.
#[derive(Default)]
pub struct FetchList {
    path: MemberPath,
    /// Each file is keyed by its [`comparable_name`].
    files: Map<Vec<u8>, FileToFetch>,
}

struct FileToFetch {
    line: u32,
    is_in_a_manifest: bool,
}

impl FetchList {
    pub fn read(root: &Root, declaration: &Declaration, parsed: &mut ParsedRecords) -> Self {
        let Some(path) = root.find("fetch.txt") else { return Self::default() };
        let bytes = root.open(&path, parsed).unwrap_or_default();
        let content = declaration.decode(&path, bytes, parsed);
        let mut list = Self { path, files: Map::default() };
        for (number, line) in lines::numbered(&content) {
            list.read_line(number, line, parsed);
        }
        list
    }

    /// A line has a URL, a length and a path. The length is `-` where it is unknown.
    fn read_line(&mut self, number: u32, line: &[u8], parsed: &mut ParsedRecords) {
        let (_url, after_url) = lines::first_word(line);
        let (length, written_name) = lines::first_word(after_url);
        let name = without_tool_prefix(written_name);
        let is_length = length == b"-" || length.iter().all(u8::is_ascii_digit);

        let place = Place::Line(number);
        if name.is_empty() || !is_length {
            let message = format!("{} is not a URL, a length and a path", quoted(line));
            parsed.report(&self.path, place, Code::RecordMalformed, message);
        } else if leaves_package(name) {
            parsed.report(&self.path, place, Code::UnsafePath, format!("{} leaves the bag", quoted(name)));
        } else if !is_payload(name) {
            let message = format!("only payload may be fetched, but {} is not under data/", quoted(name));
            parsed.report(&self.path, place, Code::RuleBroken, message);
        } else {
            self.files.insert(comparable_name(name), FileToFetch { line: number, is_in_a_manifest: false });
        }
    }

    /// Marks the claims of a payload manifest whose files are in this list.
    pub fn mark_fetchable(&mut self, manifest: &mut Manifest) {
        if self.files.is_empty() {
            return;
        }
        for claim in &mut manifest.claims {
            if let Some(file) = self.files.get_mut(&comparable_name(&claim.name)) {
                claim.fetchable = true;
                file.is_in_a_manifest = true;
            }
        }
    }

    /// Reports the files that no payload manifest lists, in the order of their lines. All payload
    /// manifests must have gone through [`Self::mark_fetchable`] before.
    pub fn report_unlisted(self, parsed: &mut ParsedRecords) {
        let mut unlisted: Vec<_> = self.files.iter().filter(|(_, file)| !file.is_in_a_manifest).collect();
        unlisted.sort_by_key(|(_, file)| file.line);
        for (name, file) in unlisted {
            let message = format!("{} is to be fetched, but no manifest lists it", quoted(name));
            parsed.report(&self.path, Place::Line(file.line), Code::RuleBroken, message);
        }
    }
}

/// Tools differ on whether the names in `fetch.txt` are percent-encoded. So they are compared with those
/// of the manifests after both have been trimmed and decoded, and given plain slashes.
fn comparable_name(name: &[u8]) -> Vec<u8> {
    let decoded: Vec<u8> = percent_encoding::percent_decode(name.trim_ascii_end()).collect();
    decoded.replace("\\", "/")
}
