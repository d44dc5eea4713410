//! One checksum list is read here, whatever tool wrote it. Comments, titles and headers are passed over.
//! Any other line that cannot be read is reported, since it may have been an entry. A file whose name
//! only suggests a list, and whose content does not bear that out, gives nothing at all.

use bstr::ByteSlice;
use encoding_rs::UTF_8;

use super::{
    blocks, ffmpeg,
    line::{self, CertutilHeading, ListEntry, ListKind, WrittenDigest},
    name::ListName,
    table::ListTable,
};
use crate::{
    model::{Algorithm, Code, MemberPath},
    standard::{
        Claim, Manifest, ParsedRecords, Place, Spelling,
        lines::{self, quoted},
    },
};

/// A file whose name only suggests a list is no list if more lines than this pass without an entry.
const LONGEST_TITLE: usize = 20;
/// Trying a line as a table's header is slow, so only the lines up to this number are tried.
const LAST_HEADER_LINE: u32 = 200;
/// A line with so many hex digits in a row may be a damaged entry, and is not taken for a title.
const SUSPECT_HEX_DIGITS: usize = 14;
/// A CRC has only eight digits, so fewer are enough in an SFV file.
const SUSPECT_HEX_DIGITS_IN_SFV: usize = 6;

/// These start comments, and the frames that PGP, certutil and spreadsheets put around a list.
const REMARK_STARTS: [&str; 8] = ["#", ";", "//", "%%%%", "-----", "Hash: ", "CertUtil:", "sep="];
/// In a signed list, no entry comes after this line.
const SIGNATURE_START: &[u8] = b"-----BEGIN PGP SIGNATURE";

/// Returns the list's claims and findings, or `None` if the file is no list.
pub fn read(path: &MemberPath, bytes: &[u8]) -> Option<ParsedRecords> {
    let mut parser = ListParser::new(path, ListName::of(path.name())?);
    let content = lines::decode(bytes, UTF_8);
    if ffmpeg::is_output(&content) {
        return None;
    }
    if let Some(blocks) =
        blocks::read(entry_lines(&content).filter(|(_, line)| !is_remark(line, parser.kind)))
    {
        for (number, entry) in blocks {
            parser.add_block(entry, Place::Line(number));
        }
        return parser.finish();
    }
    let mut lines = entry_lines(&content);
    while let Some((number, line)) = lines.next() {
        if let Some(table) = parser.table_started_by(number, line) {
            parser.table = Some(table);
            continue;
        }
        if is_remark(line, parser.kind) {
            continue;
        }
        let entry = if let Some(table) = &parser.table {
            table.parse_row(line)
        } else if let Some(heading) = CertutilHeading::of(line) {
            lines.next().map(|(_, digest_line)| heading.entry(digest_line))
        } else {
            line::parse(line, parser.kind)
        };
        match entry {
            Some(entry) => parser.add_entry(&entry, Place::Line(number)),
            None if parser.has_too_long_a_title() => return None,
            None => parser.report_unparsed(line, Place::Line(number)),
        }
    }
    parser.finish()
}

/// Returns the lines that may hold entries. `md5sum -z` and `md5deep -0` end each of them with a zero byte.
fn entry_lines(text: &[u8]) -> Box<dyn Iterator<Item = (u32, &[u8])> + '_> {
    // Several zeros in a row are damage.
    if let Some(entries) = text.strip_suffix(b"\0")
        && !text.contains_str("\0\0")
    {
        return Box::new((1..=u32::MAX).zip(entries.split_str("\0")));
    }
    Box::new(lines::numbered(text).take_while(|(_, line)| !line.starts_with(SIGNATURE_START)))
}

fn is_remark(line: &[u8], kind: ListKind) -> bool {
    // An SFV entry starts with its name, and a name can start with `#`.
    if kind == ListKind::Sfv && line.starts_with(b"#") && !line.starts_with(b"# ") {
        return false;
    }
    let line = line.trim_ascii_start();
    REMARK_STARTS.iter().any(|start| line.starts_with(start.as_bytes()))
}

struct ListParser<'a> {
    path: &'a MemberPath,
    list_name: ListName<'a>,
    kind: ListKind,
    /// Once a header has been found, every later line is read as a row of this table.
    table: Option<ListTable>,
    unparsed_lines: usize,
    has_written_digest: bool,
    manifest: Manifest,
    parsed: ParsedRecords,
}

impl<'a> ListParser<'a> {
    fn new(path: &'a MemberPath, list_name: ListName<'a>) -> Self {
        let kind =
            if list_name.algorithm == Some(Algorithm::Crc32) { ListKind::Sfv } else { ListKind::General };
        let manifest = Manifest {
            relocatable: true,
            spellings: vec![Spelling::BareReturn, Spelling::Decorated],
            ..Manifest::new(path)
        };
        Self {
            path,
            list_name,
            kind,
            table: None,
            unparsed_lines: 0,
            has_written_digest: false,
            manifest,
            parsed: ParsedRecords::default(),
        }
    }

    fn is_before_first_claim(&self) -> bool {
        self.manifest.claims.is_empty()
    }

    /// A header comes before the entries. Only hashdeep's header, which starts with `%%%%`, may come again.
    fn table_started_by(&self, number: u32, line: &[u8]) -> Option<ListTable> {
        let is_near_start = self.is_before_first_claim() && number <= LAST_HEADER_LINE;
        if is_near_start || line.starts_with(b"%%%%") { ListTable::of_header(line) } else { None }
    }

    fn has_too_long_a_title(&self) -> bool {
        !self.list_name.is_certain && self.is_before_first_claim() && self.unparsed_lines > LONGEST_TITLE
    }

    fn add_block(&mut self, entry: Option<ListEntry>, place: Place) {
        match entry {
            Some(entry) => self.add_entry(&entry, place),
            None => self.report(place, Code::RecordMalformed, "the block lacks a name or a digest"),
        }
    }

    fn add_entry(&mut self, entry: &ListEntry, place: Place) {
        if entry.is_placeholder {
            self.add_placeholder(entry, place);
            return;
        }
        if entry.may_have_mode_letter && self.is_before_first_claim() {
            self.manifest.spellings.push(Spelling::ModeLetter);
        }
        if entry.digests.is_empty() {
            if !entry.name.is_empty() {
                let message = format!("the row {} has no digest", quoted(&entry.name));
                self.report(place, Code::RecordTolerated, message);
            }
            return;
        }
        let name = if entry.name.is_empty() { self.subject_of_lone_digest() } else { &entry.name };
        for digest in &entry.digests {
            self.add_claim(name, digest, entry.size, place);
        }
    }

    /// The file must be there, though nothing can confirm its bytes.
    fn add_placeholder(&mut self, entry: &ListEntry, place: Place) {
        if self.manifest.claims.last().is_some_and(|last| *last.name == entry.name) {
            return;
        }
        let message = format!("the line for {} has no digest of that file", quoted(&entry.name));
        self.report(place, Code::RecordTolerated, message);
        self.manifest.claims.push(Claim::new(&entry.name, None, place));
    }

    /// A lone digest covers the file that the list is named after. The name is empty if there is none.
    fn subject_of_lone_digest(&mut self) -> &'a [u8] {
        let Some(subject) = self.list_name.subject else { return b"" };
        // `scan.md5` may mean `scan.tif`.
        if !subject.contains(&b'.') && self.is_before_first_claim() {
            self.manifest.spellings.push(Spelling::WithoutExtension);
        }
        subject
    }

    fn add_claim(&mut self, name: &[u8], written: &WrittenDigest, size: Option<u64>, place: Place) {
        let algorithm = match &written.algorithm {
            Some(named) => Some(named.as_str()),
            None => self.infer_algorithm(written.hex.len()).map(Algorithm::name),
        };
        if name.is_empty() {
            self.report(place, Code::RecordMalformed, "the digest names no file");
            return;
        }
        let Some(algorithm) = algorithm else {
            let message = format!("no known algorithm has {} hex digits", written.hex.len());
            self.report(place, Code::RecordMalformed, message);
            return;
        };
        let converted = written.hex_of_base64();
        let hex = converted.as_ref().map_or(&written.hex[..], String::as_bytes);
        let digest = self.parsed.read_digest(self.path, place, algorithm, hex);
        self.has_written_digest = true;
        self.manifest.claims.push(Claim::new(name, digest, place).with_size(size));
    }

    /// Finds the algorithm of a digest whose line names none. The list's name decides if the length fits.
    /// Otherwise the algorithm is a guess, and the manifest says so.
    fn infer_algorithm(&mut self, hex_digits: usize) -> Option<Algorithm> {
        if let Some(algorithm) = self.list_name.algorithm
            && algorithm.length() * 2 == hex_digits
        {
            return Some(algorithm);
        }
        self.manifest.algorithm_is_guessed = true;
        Algorithm::with_hex_length(hex_digits).or(self.list_name.algorithm)
    }

    /// A line before the first claim, with nothing like a digest in it, cannot have been an entry. Nothing
    /// is lost with such a line, so it gives only a warning.
    fn report_unparsed(&mut self, line: &[u8], place: Place) {
        self.unparsed_lines += 1;
        let suspect_digits = match self.kind {
            ListKind::Sfv => SUSPECT_HEX_DIGITS_IN_SFV,
            ListKind::General => SUSPECT_HEX_DIGITS,
        };
        if self.is_before_first_claim() && longest_run_of_hex(line) < suspect_digits {
            self.report(place, Code::RecordTolerated, format!("{} was taken for a title", quoted(line)));
        } else {
            self.report(
                place,
                Code::RecordMalformed,
                format!("{} is not a digest with a name", quoted(line)),
            );
        }
    }

    fn report(&mut self, place: Place, code: Code, message: impl Into<String>) {
        self.parsed.report(self.path, place, code, message);
    }

    fn finish(mut self) -> Option<ParsedRecords> {
        let claims = self.manifest.claims.len();
        // Any text can have a line that is indented like a blank digest.
        let most_unparsed = if self.has_written_digest { claims + LONGEST_TITLE } else { 0 };
        let looks_like_list = claims > 0 && self.unparsed_lines <= most_unparsed;
        if !self.list_name.is_certain && !looks_like_list {
            return None;
        }
        if claims == 0 {
            self.report(
                Place::Unknown,
                Code::RecordMalformed,
                "the checksum list has no entry that can be read",
            );
        }
        self.parsed.add_manifest(self.manifest);
        Some(self.parsed)
    }
}

fn longest_run_of_hex(line: &[u8]) -> usize {
    let runs = line.split(|byte| !byte.is_ascii_hexdigit());
    runs.map(<[u8]>::len).max().unwrap_or(0)
}
