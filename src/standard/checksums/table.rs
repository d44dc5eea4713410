//! Some checksum lists are tables, with a header that names their columns: hashdeep's output, PowerShell's
//! CSV and spreadsheets. A line counts as a header here only if it has a column of names and a column of
//! digests. Each later line is then read by those columns.

use bstr::ByteSlice;

use super::line::{ListEntry, WrittenDigest};
use crate::model::Algorithm;

/// Each row costs time for every column, so a line with more columns is not taken for a header.
const MOST_COLUMNS: usize = 256;
const HASHDEEP_HEADER_START: &[u8] = b"%%%% ";
pub const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];

#[derive(Clone, Copy, PartialEq)]
enum TableSyntax {
    /// hashdeep separates its cells with commas, quotes nothing, and puts the name last.
    Hashdeep,
    Csv {
        delimiter: u8,
    },
}

/// What the cells of a column hold.
#[derive(PartialEq)]
enum ListColumn {
    Name,
    Size,
    /// Each cell names the algorithm of the digest in its row.
    Algorithm,
    /// The algorithm is there if the heading names one.
    Digest {
        algorithm: Option<String>,
    },
    Other,
}

impl ListColumn {
    fn of_heading(heading: &[u8], syntax: TableSyntax) -> Self {
        let word = heading.to_str_lossy().trim().to_lowercase().replace([' ', '_', '-'], "");
        match word.as_str() {
            "path" | "filepath" | "fullpath" | "relativepath" => Self::Name,
            "name" | "file" | "filename" | "filenames" => Self::Name,
            "size" | "bytes" | "length" | "filesize" => Self::Size,
            "algorithm" => Self::Algorithm,
            "hash" | "hashvalue" | "checksum" | "digest" => Self::Digest { algorithm: None },
            other => Self::of_other_heading(other, syntax),
        }
    }

    /// A heading such as `md5` or `sha256sum` names an algorithm. With hashdeep every further heading does,
    /// even if we do not know the algorithm.
    fn of_other_heading(heading: &str, syntax: TableSyntax) -> Self {
        let mut algorithm = heading;
        for suffix in ["hash", "checksum", "sum"] {
            algorithm = algorithm.strip_suffix(suffix).unwrap_or(algorithm);
        }
        if syntax == TableSyntax::Hashdeep || Algorithm::named(algorithm).is_some() {
            Self::Digest { algorithm: Some(algorithm.into()) }
        } else {
            Self::Other
        }
    }
}

pub struct ListTable {
    columns: Vec<ListColumn>,
    syntax: TableSyntax,
}

impl ListTable {
    /// Returns the table that a line is the header of, if the line is a header.
    pub fn of_header(line: &[u8]) -> Option<Self> {
        if let Some(headings) = line.strip_prefix(HASHDEEP_HEADER_START) {
            return Self::with_headings(headings.split_str(","), TableSyntax::Hashdeep);
        }
        for delimiter in DELIMITERS {
            let headings = csv_cells(line, delimiter);
            let table =
                Self::with_headings(headings.iter().map(Vec::as_slice), TableSyntax::Csv { delimiter });
            if table.is_some() {
                return table;
            }
        }
        None
    }

    fn with_headings<'h>(headings: impl Iterator<Item = &'h [u8]>, syntax: TableSyntax) -> Option<Self> {
        let columns: Vec<_> = headings.map(|heading| ListColumn::of_heading(heading, syntax)).collect();
        let has_names = columns.contains(&ListColumn::Name);
        let has_digests = columns.iter().any(|column| matches!(column, ListColumn::Digest { .. }));
        if columns.len() > MOST_COLUMNS || !has_names || !has_digests {
            return None;
        }
        Some(Self { columns, syntax })
    }

    /// Reads cells that come with headings of their own. Returns `None` if they lack a name or a digest.
    pub fn entry_of<'h>(headings: impl Iterator<Item = &'h [u8]>, cells: &[Vec<u8>]) -> Option<ListEntry> {
        let entry = Self::with_headings(headings, TableSyntax::Csv { delimiter: b',' })?.read_cells(cells);
        if entry.name.is_empty() { None } else { Some(entry) }
    }

    /// Reads a row, or returns `None` if it is cut short or has a digest without a name. A row whose digests
    /// are left empty, such as that of a folder or a total, gives an entry without digests.
    pub fn parse_row(&self, row: &[u8]) -> Option<ListEntry> {
        let cells = self.split_row(row);
        if cells.iter().all(Vec::is_empty) {
            return Some(ListEntry::default());
        }
        let entry = self.read_cells(&cells);
        let is_complete =
            if entry.digests.is_empty() { cells.len() >= self.columns.len() } else { !entry.name.is_empty() };
        if is_complete { Some(entry) } else { None }
    }

    fn split_row(&self, row: &[u8]) -> Vec<Vec<u8>> {
        let column_count = self.columns.len();
        let TableSyntax::Csv { delimiter } = self.syntax else {
            return row.splitn_str(column_count, ",").map(Vec::from).collect();
        };
        let mut cells = csv_cells(row, delimiter);
        // A name in the last column may hold the delimiter without quotes, and is then put together again.
        let has_extra_cells = cells.iter().skip(column_count).any(|cell| !cell.is_empty());
        if has_extra_cells && self.columns.last() == Some(&ListColumn::Name) {
            let pieces_of_name = cells.split_off(column_count - 1);
            cells.push(pieces_of_name.join(&delimiter));
        }
        cells
    }

    fn read_cells(&self, cells: &[Vec<u8>]) -> ListEntry {
        let algorithm_of_row = self.algorithm_in(cells);
        let mut entry = ListEntry::default();
        for (column, cell) in self.columns.iter().zip(cells) {
            if cell.is_empty() {
                continue;
            }
            match column {
                ListColumn::Name => entry.name = path_of(&entry.name, cell),
                ListColumn::Size => entry.size = cell.to_str_lossy().trim().parse().ok(),
                ListColumn::Digest { algorithm } => {
                    let algorithm = algorithm.as_ref().or(algorithm_of_row.as_ref()).cloned();
                    entry.digests.push(WrittenDigest { algorithm, hex: cell.trim_ascii().into() });
                }
                ListColumn::Algorithm | ListColumn::Other => {}
            }
        }
        entry
    }

    fn algorithm_in(&self, cells: &[Vec<u8>]) -> Option<String> {
        let index = self.columns.iter().position(|column| *column == ListColumn::Algorithm)?;
        let cell = cells.get(index)?;
        Some(cell.to_str_lossy().into_owned())
    }
}

/// A table may have both a name and a path. The longer of the two is the path, unless one is a folder, as
/// QuickHash writes it.
fn path_of(one: &[u8], other: &[u8]) -> Vec<u8> {
    let is_folder = |cell: &[u8]| cell.ends_with(b"/") || cell.ends_with(b"\\");
    match (is_folder(one), is_folder(other)) {
        (true, false) => [one, other].concat(),
        (false, true) => [other, one].concat(),
        _ if other.len() > one.len() => other.into(),
        _ => one.into(),
    }
}

/// Splits one line of CSV into its cells, and removes their quotes.
fn csv_cells(line: &[u8], delimiter: u8) -> Vec<Vec<u8>> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .delimiter(delimiter)
        .buffer_capacity(line.len() + 1)
        .from_reader(line);
    match reader.byte_records().next() {
        Some(Ok(record)) => record.iter().map(Vec::from).collect(),
        Some(Err(_)) | None => Vec::new(),
    }
}
