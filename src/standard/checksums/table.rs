//! Checksum lists with a header that names their columns: hashdeep's, PowerShell's CSV and its kin.

use bstr::ByteSlice;

use super::line::Line;
use crate::model::Algorithm;

/// Each row costs time for every column, so a line with more is not taken for a header.
const MOST_COLUMNS: usize = 256;

#[derive(PartialEq)]
enum Column {
    Name,
    Size,
    Algorithm,
    /// With its algorithm, where the heading is one.
    Digest(Option<String>),
    Other,
}

pub struct Table {
    columns: Vec<Column>,
    /// None for hashdeep, which quotes nothing and puts the name last.
    delimiter: Option<u8>,
}

fn cells(line: &[u8], delimiter: u8) -> Vec<Vec<u8>> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .delimiter(delimiter)
        .buffer_capacity(line.len() + 1)
        .from_reader(line);
    let record = reader.byte_records().next().and_then(Result::ok).unwrap_or_default();
    record.iter().map(Vec::from).collect()
}

fn column(heading: &[u8], others_are_digests: bool) -> Column {
    let heading = heading.to_str_lossy().trim().to_lowercase();
    match heading.replace([' ', '_', '-'], "").as_str() {
        "path" | "filepath" | "fullpath" | "filename" | "file" | "name" | "relativepath" => Column::Name,
        "size" | "bytes" | "length" | "filesize" => Column::Size,
        "algorithm" => Column::Algorithm,
        "hash" | "checksum" | "digest" => Column::Digest(None),
        word => {
            let word = ["hash", "checksum", "sum"]
                .iter()
                .fold(word, |word, suffix| word.strip_suffix(suffix).unwrap_or(word));
            if others_are_digests || Algorithm::named(word).is_some() {
                Column::Digest(Some(word.into()))
            } else {
                Column::Other
            }
        }
    }
}

impl Table {
    pub fn of_header(line: &[u8]) -> Option<Self> {
        let tables = match line.strip_prefix(b"%%%% ") {
            Some(headings) => vec![Self {
                columns: headings.split_str(",").map(|heading| column(heading, true)).collect(),
                delimiter: None,
            }],
            None => {
                let columns =
                    |delimiter| cells(line, delimiter).iter().map(|heading| column(heading, false)).collect();
                b",;\t"
                    .iter()
                    .map(|&delimiter| Self { columns: columns(delimiter), delimiter: Some(delimiter) })
                    .collect()
            }
        };
        tables.into_iter().find(|table| {
            table.columns.len() <= MOST_COLUMNS
                && table.columns.contains(&Column::Name)
                && table.columns.iter().any(|column| matches!(column, Column::Digest(_)))
        })
    }

    /// A row whose digests are left empty, such as a folder's or a total, gives a line without digests.
    pub fn parse(&self, row: &[u8]) -> Option<Line> {
        let cells = match self.delimiter {
            Some(delimiter) => {
                let mut cells = cells(row, delimiter);
                // A name in the last column may hold the delimiter without quotes.
                if self.columns.last() == Some(&Column::Name)
                    && cells.iter().skip(self.columns.len()).any(|cell| !cell.is_empty())
                {
                    let name = cells.split_off(self.columns.len() - 1).join(&delimiter);
                    cells.push(name);
                }
                cells
            }
            None => row.splitn_str(self.columns.len(), ",").map(Vec::from).collect(),
        };
        let mut line = Line::default();
        if cells.iter().all(Vec::is_empty) {
            return Some(line);
        }
        let cell = |wanted: Column| {
            self.columns.iter().position(|column| *column == wanted).and_then(|at| cells.get(at))
        };
        let algorithm = cell(Column::Algorithm).map(|name| name.to_str_lossy().into_owned());
        for (column, cell) in self.columns.iter().zip(&cells).filter(|(_, cell)| !cell.is_empty()) {
            match column {
                // Of a name and a path, the path says more.
                Column::Name if cell.len() > line.name.len() => line.name = cell.clone(),
                Column::Size => line.size = cell.to_str_lossy().trim().parse().ok(),
                Column::Digest(named) => {
                    line.digests.push((named.clone().or(algorithm.clone()), cell.trim_ascii().into()))
                }
                _ => {}
            }
        }
        let is_whole =
            if line.digests.is_empty() { cells.len() >= self.columns.len() } else { !line.name.is_empty() };
        is_whole.then_some(line)
    }
}
