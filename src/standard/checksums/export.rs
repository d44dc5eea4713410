//! DROID and Siegfried export a row for each file that they have seen, usually with its size and
//! a digest. Such an export is known by its header, since it can have any name. It is as often a report on
//! some other folder or disk as a record of the files around it, and the audit settles which.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use csv::ByteRecord;
use encoding_rs::UTF_8;
use percent_encoding::percent_decode;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{name::is_among, table::DELIMITERS};
use crate::{
    model::{Algorithm, Code, MemberPath, Set, limits},
    standard::{Claim, Manifest, ParsedRecords, Place, lines, paths},
};

/// An export shows itself within so many bytes. Nothing more is read of other content.
pub const HEAD_BYTES: usize = 4096;
const USUAL_EXTENSIONS: [&str; 4] = ["csv", "tsv", "yaml", "yml"];
/// To open every file with one of these extensions, or with none, would slow down most packages. So its name
/// must also have one of the [`TELLING_WORDS`].
const GENERAL_EXTENSIONS: [&str; 5] = ["", "json", "log", "out", "txt"];
const TELLING_WORDS: [&str; 10] =
    ["droid", "export", "formats", "inventory", "output", "profile", "report", "results", "sf", "siegfried"];
/// With `-z`, Siegfried looks into zip, tar, gzip, ARC and WARC files. These are their PRONOM identifiers.
const ARCHIVE_FORMATS: [&str; 8] =
    ["x-fmt/263", "x-fmt/265", "x-fmt/266", "x-fmt/219", "fmt/410", "fmt/289", "fmt/1281", "fmt/1355"];
const ARCHIVE_EXTENSIONS: [&str; 6] = ["zip", "tar", "gz", "tgz", "arc", "warc"];
/// No real name has more `#` before that of its archive. The limit keeps the work for one row linear.
const MOST_NUMBER_SIGNS: usize = 32;

/// Every header of an export has one of these, in some case.
const HEADER_WORDS: [&str; 3] = ["errors", "parent", "puid"];
/// A spreadsheet's last row may start with one of these.
const TOTAL_WORDS: [&str; 2] = ["sum", "total"];

/// Says whether a file of this name is worth a look at its start. This runs for every member.
pub fn may_have_name(name: &[u8]) -> bool {
    let (stem, extension) = name.rsplit_once_str(".").unwrap_or((name, b""));
    let mut words = stem.split(|byte| !byte.is_ascii_alphabetic());
    let fits = is_among(extension, &USUAL_EXTENSIONS)
        || (is_among(extension, &GENERAL_EXTENSIONS) && words.any(|word| is_among(word, &TELLING_WORDS)));
    fits && !paths::is_apple_double(name)
}

/// Says whether these bytes are the start of an export.
pub fn is_start(bytes: &[u8]) -> bool {
    ExportSyntax::of(bytes).is_some()
}

/// Returns the export's claims and findings, or `None` if the file is no export.
pub fn read(path: &MemberPath, bytes: &[u8]) -> Option<ParsedRecords> {
    let syntax = ExportSyntax::of(bytes)?;
    let text = lines::decode(bytes, UTF_8);
    let mut parser = ExportParser {
        manifest: Manifest { relocatable: true, is_export: true, ..Manifest::new(path) },
        parsed: ParsedRecords::default(),
        archive_ids: Set::default(),
        archive_paths: Set::default(),
    };
    match syntax {
        ExportSyntax::Csv { header_line, delimiter } => parser.read_csv(&text, header_line, delimiter),
        ExportSyntax::Yaml => parser.read_yaml(&text),
        ExportSyntax::Json => parser.read_json(&text),
    }
    let ExportParser { mut manifest, mut parsed, archive_paths, .. } = parser;
    manifest.claims.retain(|claim| !is_in_any(&archive_paths, &claim.name));
    parsed.add_manifest(manifest);
    Some(parsed)
}

enum ExportSyntax {
    Csv { header_line: u32, delimiter: u8 },
    Yaml,
    Json,
}

impl ExportSyntax {
    fn of(bytes: &[u8]) -> Option<Self> {
        let head = lines::decode(bytes.get(..HEAD_BYTES).unwrap_or(bytes), UTF_8);
        let start = head.trim_ascii_start();
        if has_first_key(start, "---", "siegfried") && head.contains_str("scandate") {
            return Some(Self::Yaml);
        }
        if has_first_key(start, "{", "\"siegfried\"") && head.contains_str("scandate") {
            return Some(Self::Json);
        }
        // Nearly all other content has none of these words.
        let in_lower_case = head.to_ascii_lowercase();
        let may_be_header = |text: &[u8]| HEADER_WORDS.iter().any(|word| text.contains_str(word));
        if !may_be_header(&in_lower_case) {
            return None;
        }
        for (header_line, line) in lines::numbered(&in_lower_case).filter(|(_, line)| may_be_header(line)) {
            if let Some(delimiter) = DELIMITERS.into_iter().find(|&delimiter| is_header(line, delimiter)) {
                return Some(Self::Csv { header_line, delimiter });
            }
        }
        None
    }
}

fn has_first_key(text: &[u8], opening: &str, key: &str) -> bool {
    text.strip_prefix(opening.as_bytes()).is_some_and(|rest| rest.trim_ascii().starts_with(key.as_bytes()))
}

/// DROID lets its user choose the columns. Other tables have paths and parents, or PUIDs, too, so it takes
/// three headings to tell.
fn is_header(line: &[u8], delimiter: u8) -> bool {
    let headings: Vec<Vec<u8>> = line.split(|&byte| byte == delimiter).map(plain_heading).collect();
    let has = |wanted: &str| headings.iter().any(|heading| heading == wanted.as_bytes());
    if ["filename", "filesize", "modified", "errors"].into_iter().all(has) {
        return true;
    }
    let has_named_hash = ["md5hash", "sha1hash", "sha256hash", "sha512hash"].into_iter().any(has);
    let has_claims = has_named_hash || has("hash") || has("size");
    (has("filepath") || has("uri")) && ((has("puid") && has_claims) || (has("parentid") && has_named_hash))
}

/// People retype `FILE_PATH` as `File path`.
fn plain_heading(heading: &[u8]) -> Vec<u8> {
    heading.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase).collect()
}

/// What the cells of a column, or the values of a key, hold.
#[derive(Clone, Copy, PartialEq)]
enum Field {
    /// DROID's number of the row, or the format that Siegfried has identified.
    Id,
    ParentId,
    Uri,
    Path,
    Size,
    Type,
    Status,
    /// DROID's plain `HASH` names no algorithm.
    Digest(Option<Algorithm>),
}

impl Field {
    fn named(heading: &[u8]) -> Option<Self> {
        let field = match &plain_heading(heading)[..] {
            b"id" | b"matches" => Self::Id,
            b"parentid" => Self::ParentId,
            b"uri" => Self::Uri,
            b"filepath" | b"filename" => Self::Path,
            b"size" | b"filesize" => Self::Size,
            b"type" => Self::Type,
            b"status" | b"errors" => Self::Status,
            b"hash" => Self::Digest(None),
            b"crc" | b"crchash" => Self::Digest(Some(Algorithm::Crc32)),
            other => Self::Digest(Some(Algorithm::named(other.strip_suffix(b"hash").unwrap_or(other))?)),
        };
        Some(field)
    }
}

/// The cells of one row that are not empty.
#[derive(Default)]
struct Row<'a>(Vec<(Field, &'a [u8])>);

impl<'a> Row<'a> {
    fn of(cells: impl Iterator<Item = (Field, &'a [u8])>) -> Self {
        Self(cells.filter(|(_, cell)| !cell.trim_ascii().is_empty()).collect())
    }

    fn get(&self, wanted: Field) -> Option<&'a [u8]> {
        self.0.iter().find(|(field, _)| *field == wanted).map(|(_, cell)| *cell)
    }

    fn digests(&self) -> impl Iterator<Item = (Option<Algorithm>, &'a [u8])> {
        let digests = self.0.iter().filter_map(|(field, cell)| match field {
            Field::Digest(algorithm) => Some((*algorithm, cell.trim_ascii())),
            _ => None,
        });
        digests.take(limits::CLAIMS_PER_ENTRY)
    }

    fn path(&self) -> Option<Vec<u8>> {
        let written = self.get(Field::Path).or(self.get(Field::Uri))?;
        match written.strip_prefix(b"file:/") {
            Some(encoded) => Some(b"/".iter().copied().chain(percent_decode(encoded)).collect()),
            None => Some(written.into()),
        }
    }

    /// The size of a file that the tool could not read is not the file's own. Nor is one that a
    /// spreadsheet has rounded, as to `1.2E+11`.
    fn size(&self) -> Option<u64> {
        let has_failed = self.get(Field::Status).is_some_and(|status| status.trim_ascii() != b"Done");
        if has_failed && self.digests().next().is_none() {
            return None;
        }
        self.get(Field::Size)?.to_str().ok()?.trim().parse().ok()
    }

    /// Siegfried gives a folder a negative size.
    fn is_folder(&self) -> bool {
        self.get(Field::Type).is_some_and(|kind| kind.trim_ascii() == b"Folder")
            || self.get(Field::Size).is_some_and(|size| size.starts_with(b"-"))
    }

    fn is_archive(&self, path: &[u8]) -> bool {
        let format = self.get(Field::Id).unwrap_or_default();
        ARCHIVE_FORMATS.iter().any(|known| format.contains_str(known))
            || path.rsplit_once_str(".").is_some_and(|(_, last)| is_among(last, &ARCHIVE_EXTENSIONS))
    }

    /// DROID writes `zip:file:/a.zip!/b` for the file `b` in `a.zip`. Returns `None` if there is no URI.
    fn has_uri_into_archive(&self) -> Option<bool> {
        self.get(Field::Uri).map(|uri| !uri.starts_with(b"file:") && uri.contains_str("!/"))
    }
}

struct ExportParser {
    manifest: Manifest,
    parsed: ParsedRecords,
    /// DROID's IDs of the archives so far, and of the folders in them.
    archive_ids: Set<Vec<u8>>,
    archive_paths: Set<Vec<u8>>,
}

impl ExportParser {
    fn read_csv(&mut self, text: &[u8], header_line: u32, delimiter: u8) {
        // A row has further cells for each further format of its file.
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .from_reader(text);
        let mut counter = LineCounter::new(text);
        let mut columns: Vec<Option<Field>> = Vec::new();
        let mut cells = ByteRecord::new();
        while reader.read_byte_record(&mut cells).unwrap_or(false) {
            let line = counter.line_at(cells.position().map_or(0, |position| position.byte() as usize));
            if line == header_line {
                columns = cells.iter().map(Field::named).collect();
            } else if line > header_line {
                self.add_csv_row(&columns, &cells, delimiter, Place::Line(line));
            }
        }
    }

    fn add_csv_row(&mut self, columns: &[Option<Field>], cells: &ByteRecord, delimiter: u8, place: Place) {
        let row = Row::of(columns.iter().zip(cells).filter_map(|(field, cell)| Some(((*field)?, cell))));
        let is_header_again = row.get(Field::Size).is_some_and(|size| is_among(size, &["size", "filesize"]));
        let is_total = row.digests().next().is_none()
            && cells.get(0).is_some_and(|first| is_among(first.trim_ascii(), &TOTAL_WORDS));
        if is_header_again || is_total || cells.as_slice().trim_ascii().is_empty() {
            return;
        }
        let lacks_cells = columns.iter().skip(cells.len()).any(Option::is_some);
        // An open quote swallows the next row, and with it a line break and that row's delimiters.
        let text = cells.as_slice();
        let runs_on = memchr::memchr2(b'\n', b'\r', text).is_some()
            && cells.len() + memchr::memchr_iter(delimiter, text).count() > columns.len() + columns.len() / 2;
        if lacks_cells || runs_on {
            self.report(place, "the row is cut short, or has a quote that is not closed");
            return;
        }
        self.add_row(&row, place);
    }

    /// Each file is a document of its own, whose keys are not indented. A document that cannot be read
    /// must not spoil the others, so the text is cut by its lines.
    fn read_yaml(&mut self, text: &[u8]) {
        let mut values: Vec<(Field, Vec<u8>)> = Vec::new();
        let mut place = Place::Unknown;
        for (number, line) in lines::numbered(text) {
            let Some((key, value)) = line.split_once_str(":") else { continue };
            let Some(field) = Field::named(key) else { continue };
            // The format alone is read from the indented list of matches.
            let is_in_matches = key.starts_with(b" ");
            if is_in_matches != (field == Field::Id) {
                continue;
            }
            if !is_in_matches && values.iter().any(|(earlier, _)| *earlier == field) {
                self.add_values(&std::mem::take(&mut values), place);
            }
            if values.is_empty() {
                place = Place::Line(number);
            }
            values.push((field, yaml_scalar(value.trim_ascii())));
        }
        if !values.is_empty() {
            self.add_values(&values, place);
        }
    }

    fn read_json(&mut self, text: &[u8]) {
        #[derive(Deserialize)]
        struct Scan<'a> {
            #[serde(borrow)]
            files: Vec<&'a RawValue>,
        }
        let files = match serde_json::from_slice::<Scan>(text) {
            Ok(scan) => scan.files,
            Err(error) => return self.report(Place::Unknown, format!("it is not Siegfried's JSON: {error}")),
        };
        let mut counter = LineCounter::new(text);
        for file in files {
            let place = Place::Line(counter.line_at(file.get().as_ptr().addr() - text.as_ptr().addr()));
            let entry: BTreeMap<&str, &RawValue> = serde_json::from_str(file.get()).unwrap_or_default();
            let values: Vec<_> = entry
                .iter()
                .filter_map(|(key, value)| Some((Field::named(key.as_bytes())?, json_scalar(value))))
                .collect();
            self.add_values(&values, place);
        }
    }

    fn add_values(&mut self, values: &[(Field, Vec<u8>)], place: Place) {
        self.add_row(&Row::of(values.iter().map(|(field, value)| (*field, value.as_slice()))), place);
    }

    fn add_row(&mut self, row: &Row, place: Place) {
        // The URI decides where there is one, since IDs repeat in exports that were joined.
        let is_in_archive = row.has_uri_into_archive().unwrap_or_else(|| {
            row.get(Field::ParentId).is_some_and(|parent| self.archive_ids.contains(parent))
        });
        if is_in_archive || row.get(Field::Type) == Some(b"Container") {
            self.archive_ids.extend(row.get(Field::Id).map(Vec::from));
        }
        if is_in_archive || row.is_folder() {
            return;
        }
        let Some(path) = row.path() else { return self.report(place, "the row names no file") };
        if row.is_archive(&path) {
            self.archive_paths.insert(path.clone());
        }
        if row.digests().next().is_none() {
            self.add_claim(Claim::new(&path, None, place).with_size(row.size()));
        }
        for (named, hex) in row.digests() {
            self.manifest.algorithm_is_guessed |= named.is_none();
            let algorithm = named.or(Algorithm::with_hex_length(hex.len())).unwrap_or(Algorithm::Md5);
            let digest = self.parsed.read_digest(&self.manifest.record, place, algorithm.name(), hex);
            self.add_claim(Claim::new(&path, digest, place).with_size(row.size()));
        }
    }

    /// A file with several formats may have a row for each.
    fn add_claim(&mut self, claim: Claim) {
        let claims = &mut self.manifest.claims;
        let is_repeated = claims.last().is_some_and(|last| {
            last.name == claim.name && last.digest == claim.digest && last.size == claim.size
        });
        if !is_repeated {
            claims.push(claim);
        }
    }

    fn report(&mut self, place: Place, message: impl Into<String>) {
        self.parsed.report(&self.manifest.record, place, Code::RecordMalformed, message);
    }
}

fn yaml_scalar(written: &[u8]) -> Vec<u8> {
    match written {
        [b'\'', inner @ .., b'\''] => inner.replace("''", "'"),
        [b'"', ..] => match serde_saphyr::from_str::<String>(&written.to_str_lossy()) {
            Ok(text) => text.into(),
            Err(_) => written.into(),
        },
        _ => written.into(),
    }
}

fn json_scalar(value: &RawValue) -> Vec<u8> {
    serde_json::from_str::<String>(value.get()).unwrap_or_else(|_| value.get().into()).into()
}

/// Siegfried writes `a.zip#b` for the file `b` in `a.zip`, which has a row too. Any other `#` is part of a name.
fn is_in_any(archive_paths: &Set<Vec<u8>>, path: &[u8]) -> bool {
    memchr::memchr_iter(b'#', path).take(MOST_NUMBER_SIGNS).any(|end| archive_paths.contains(&path[..end]))
}

/// Gives the numbers of lines by their offsets, which must not fall. The `csv` crate counts only line feeds.
struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: u32,
}

impl<'a> LineCounter<'a> {
    fn new(text: &'a [u8]) -> Self {
        Self { text, offset: 0, line: 1 }
    }

    /// Line endings at the offset itself are passed over.
    fn line_at(&mut self, offset: usize) -> u32 {
        let rest = self.text.get(offset..).unwrap_or_default();
        let start = offset + rest.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        let passed = self.text.get(self.offset..start).unwrap_or_default();
        for at in memchr::memchr2_iter(b'\r', b'\n', passed) {
            if !passed[at..].starts_with(b"\r\n") {
                self.line = self.line.saturating_add(1);
            }
        }
        self.offset = start;
        self.line
    }
}
