//! Reads one checksum list, whatever tool wrote it.

use bstr::ByteSlice;
use encoding_rs::UTF_8;

use super::{
    ListName,
    line::{self, Line},
    table::Table,
};
use crate::{
    model::{Algorithm, Code, MemberPath, text},
    standard::{Claim, Manifest, ParsedRecords, Place, Spelling, lines},
};

/// A file whose name only suggests a list is none if this many lines pass without an entry.
const LONGEST_TITLE: usize = 20;
/// Trying a line as a table's header is slow, so only the first are tried.
const LAST_HEADER_LINE: u32 = 200;

/// Comments, and the frame around a signed list or around certutil's output.
fn is_remark(line: &[u8]) -> bool {
    let starts = ["#", ";", "//", "%%%%", "-----", "Hash: ", "CertUtil:", "sep="];
    starts.iter().any(|start| line.trim_ascii_start().starts_with(start.as_bytes()))
}

/// The list's claims and findings, or `None` if the file is no list.
pub fn read(path: &MemberPath, bytes: &[u8]) -> Option<ParsedRecords> {
    let name = ListName::of(path.name())?;
    let content = lines::decode(bytes, UTF_8);
    let mut list = List {
        path,
        name,
        parsed: ParsedRecords::default(),
        manifest: Manifest {
            relocatable: true,
            spellings: vec![Spelling::BareReturn, Spelling::Decorated],
            ..Manifest::new(path)
        },
    };
    let expects_crc = list.name.algorithm == Some(Algorithm::Crc32);
    let (mut table, mut unparsed) = (None::<Table>, 0);
    let mut rows =
        lines::numbered(&content).take_while(|(_, row)| !row.starts_with(b"-----BEGIN PGP SIGNATURE"));
    while let Some((number, row)) = rows.next() {
        let in_title = list.manifest.claims.is_empty();
        if ((in_title && number <= LAST_HEADER_LINE) || row.starts_with(b"%%%%"))
            && let Some(header) = Table::of_header(row)
        {
            table = Some(header);
            continue;
        }
        // An SFV entry starts with its name, which can look like a remark.
        if is_remark(row) && !(expects_crc && row.starts_with(b"#") && !row.starts_with(b"# ")) {
            continue;
        }
        let result = match (&table, line::certutil_heading(row)) {
            (Some(table), _) => table.parse(row),
            (None, Some((algorithm, name))) => rows.next().map(|(_, hex)| {
                let spaced = hex.trim_ascii().contains(&b' ');
                // Only the certutil that spaces its digits writes the word "file".
                Line::new(
                    name.strip_prefix(b"file ").filter(|_| spaced).unwrap_or(name),
                    Some(algorithm),
                    &hex.replace(" ", ""),
                )
            }),
            (None, None) => line::parse(row, expects_crc),
        };
        match result {
            Some(line) => list.add(line, Place::Line(number)),
            None if in_title && unparsed > LONGEST_TITLE && !list.name.is_certain => return None,
            None => {
                unparsed += 1;
                list.reject(row, Place::Line(number), expects_crc);
            }
        }
    }
    list.finish(unparsed)
}

struct List<'a> {
    path: &'a MemberPath,
    name: ListName<'a>,
    parsed: ParsedRecords,
    manifest: Manifest,
}

impl List<'_> {
    fn add(&mut self, line: Line, place: Place) {
        let name = if line.name.is_empty() { self.name.subject.unwrap_or_default() } else { &line.name };
        if line.digests.is_empty() && !line.name.is_empty() {
            let message = format!("the row \"{}\" has no digest", text::excerpt(&text::from_bytes(name)));
            self.parsed.report(self.path, place, Code::RecordTolerated, message);
        }
        if line.name.is_empty()
            && !name.contains(&b'.')
            && self.name.subject.is_some()
            && !line.digests.is_empty()
            && self.manifest.claims.is_empty()
        {
            self.manifest.spellings.push(Spelling::WithoutExtension);
        }
        for (named, hex) in &line.digests {
            let by_list_name = self.name.algorithm.filter(|algorithm| algorithm.length() * 2 == hex.len());
            self.manifest.guessed |= named.is_none() && by_list_name.is_none();
            let implied = by_list_name
                .or(Algorithm::with_hex_length(hex.len()))
                .or(self.name.algorithm)
                .map(Algorithm::name);
            match named.as_deref().or(implied).filter(|_| !name.is_empty()) {
                Some(algorithm) => {
                    let digest = self.parsed.digest(self.path, place, algorithm, hex);
                    self.manifest.claims.push(Claim { size: line.size, ..Claim::new(name, digest, place) });
                }
                None if name.is_empty() => {
                    self.parsed.report(self.path, place, Code::RecordMalformed, "the digest names no file")
                }
                None => self.parsed.report(
                    self.path,
                    place,
                    Code::RecordMalformed,
                    format!("no known algorithm has {} hex digits", hex.len()),
                ),
            }
        }
    }

    /// A line with nothing like a digest in it cannot have been an entry, so nothing is lost with it.
    fn reject(&mut self, row: &[u8], place: Place, expects_crc: bool) {
        let longest_hex = row.split(|byte| !byte.is_ascii_hexdigit()).map(<[u8]>::len).max().unwrap_or(0);
        let quoted = text::excerpt(&text::from_bytes(row));
        let is_title = self.manifest.claims.is_empty() && longest_hex < if expects_crc { 6 } else { 14 };
        if is_title {
            self.parsed.report(
                self.path,
                place,
                Code::RecordTolerated,
                format!("\"{quoted}\" was taken for a title"),
            );
        } else {
            self.parsed.report(
                self.path,
                place,
                Code::RecordMalformed,
                format!("\"{quoted}\" is not a digest with a name"),
            );
        }
    }

    fn finish(mut self, unparsed: usize) -> Option<ParsedRecords> {
        let entries = self.manifest.claims.len();
        if !self.name.is_certain && (entries == 0 || unparsed > entries + LONGEST_TITLE) {
            return None;
        }
        if entries == 0 {
            self.parsed.report(
                self.path,
                Place::Unknown,
                Code::RecordMalformed,
                "the checksum list has no entry that can be read",
            );
        }

        self.parsed.add(self.manifest);
        Some(self.parsed)
    }
}
