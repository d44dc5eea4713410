//! `fetch.txt` lists payload files that may be absent, each with a URL to get it from (RFC 8493, section
//! 2.2.3). Nothing is ever fetched. The claims on such files are marked, so that an absent file keeps
//! the bag `unverified` and does not make it `damaged`.

use bstr::ByteSlice;

use super::{
    declaration::Declaration,
    paths::{is_payload, without_tool_prefix},
};
use crate::{
    model::{Code, Map, MemberPath, Set},
    standard::{
        Manifest, ParsedRecords, Place, Root, leaves_package,
        lines::{self, quoted},
        paths::has_scheme,
    },
};

/// The files in a bag's `fetch.txt`. The list is empty if the bag has no such record.
#[derive(Default)]
pub struct FetchList {
    path: MemberPath,
    /// Each file is keyed by its [`comparable_name`].
    files: Map<Vec<u8>, FileToFetch>,
    /// So many payload manifests have been held against the list.
    manifest_count: usize,
}

struct FileToFetch {
    line: u32,
    /// So many payload manifests list the file.
    manifest_count: usize,
}

impl FetchList {
    pub fn read(root: &Root, declaration: &Declaration, parsed: &mut ParsedRecords) -> Self {
        let Some(path) = root.find("fetch.txt") else { return Self::default() };
        let bytes = root.open(&path, parsed).unwrap_or_default();
        let content = declaration.decode(&path, bytes, parsed);
        let mut list = Self { path, ..Self::default() };
        for (number, line) in lines::numbered(&content) {
            list.read_line(number, line, declaration, parsed);
        }
        list
    }

    /// A line has a URL, a length and a path. The length is `-` where it is unknown.
    fn read_line(&mut self, number: u32, line: &[u8], declaration: &Declaration, parsed: &mut ParsedRecords) {
        let (url, after_url) = lines::first_word(line);
        let (length, written_name) = lines::first_word(after_url);
        let name = match written_name.strip_prefix(b"/") {
            // Before 1.0, a path that starts with a slash still starts at the bag's root.
            Some(relative) if !declaration.is_1_0_or_later && is_payload(relative) => relative,
            _ => without_tool_prefix(written_name),
        };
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
            if !has_scheme(&url.to_str_lossy()) {
                let message = format!("{} is not an absolute URI", quoted(url));
                parsed.report(&self.path, place, declaration.must_from_1_0(), message);
            }
            self.files.insert(comparable_name(name), FileToFetch { line: number, manifest_count: 0 });
        }
    }

    /// Marks the claims of a payload manifest whose files are in this list.
    pub fn mark_fetchable(&mut self, manifest: &mut Manifest) {
        if self.files.is_empty() {
            return;
        }
        self.manifest_count += 1;
        let mut counted_lines = Set::default();
        for claim in &mut manifest.claims {
            let Some(file) = self.files.get_mut(&comparable_name(&claim.name)) else { continue };
            claim.fetchable = true;
            // A manifest that lists a file twice counts once.
            if counted_lines.insert(file.line) {
                file.manifest_count += 1;
            }
        }
    }

    /// Reports the files that too few payload manifests list, in the order of their lines. From 1.0 on, each
    /// manifest must list them. All of those must have gone through [`Self::mark_fetchable`] before.
    pub fn report_unlisted(self, declaration: &Declaration, parsed: &mut ParsedRecords) {
        let required = if declaration.is_1_0_or_later { self.manifest_count.max(1) } else { 1 };
        let mut unlisted: Vec<_> =
            self.files.iter().filter(|(_, file)| file.manifest_count < required).collect();
        unlisted.sort_by_key(|(_, file)| file.line);
        for (name, file) in unlisted {
            let how_many = if file.manifest_count == 0 { "no" } else { "not every" };
            let message = format!("{} is to be fetched, but {how_many} manifest lists it", quoted(name));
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
