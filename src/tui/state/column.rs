//! The table can be sorted by any of its columns, quickly enough to do so between two frames. Rows that tie
//! stay in the order in which they were found.

use std::sync::Arc;

use super::{radix_sort::sorted_indices, row::PackageRow, row_texts::RowTexts};

/// No UTF-8 text holds this byte, so a row that is given it in place of a blank text sorts last.
const AFTER_ALL_TEXTS: &[u8] = &[u8::MAX];

/// What the table can be sorted by, in the order of the menu. `Path` is shown in the Name column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Column {
    #[default]
    Path,
    Verdict,
    Name,
    Title,
    Identifier,
    Container,
    Size,
    Members,
    Audited,
}

struct RankedRow {
    rank: u64,
    index: u32,
}

impl Column {
    /// Returns the number by which this column sorts a row, or `None` for a column of text.
    pub(super) fn rank(self, row: &PackageRow) -> Option<u64> {
        let identity = &row.report.identity;
        let rank = match self {
            Self::Verdict => row.health as u64,
            Self::Container => identity.container.map_or(u64::MAX, |container| container as u64),
            Self::Size => identity.size.unwrap_or(0),
            Self::Members => identity.members.unwrap_or(0),
            Self::Audited => row.report.audit.time.map_or(0, |time| time.as_millisecond().unsigned_abs()),
            Self::Path | Self::Name | Self::Title | Self::Identifier => return None,
        };
        Some(rank)
    }

    /// Returns the indices of the rows, in this column's rising order.
    pub(super) fn order(self, rows: &[Arc<PackageRow>], texts: &RowTexts) -> Vec<u32> {
        match self {
            Self::Path => order_by_text(rows.len(), |index| texts.path(index)),
            Self::Name => order_by_text(rows.len(), |index| texts.file_name(index)),
            Self::Title => order_by_text(rows.len(), |index| texts.title(index)),
            Self::Identifier => order_by_text(rows.len(), |index| texts.identifier(index)),
            Self::Verdict | Self::Container | Self::Size | Self::Members | Self::Audited => {
                self.order_by_rank(rows)
            }
        }
    }

    fn order_by_rank(self, rows: &[Arc<PackageRow>]) -> Vec<u32> {
        // The ranks are copied out first, so that no comparison has to follow a pointer to a row.
        let mut ranked = Vec::with_capacity(rows.len());
        for (index, row) in rows.iter().enumerate() {
            ranked.push(RankedRow { rank: self.rank(row).unwrap_or_default(), index: index as u32 });
        }
        ranked.sort_by_key(|row| row.rank);
        ranked.into_iter().map(|row| row.index).collect()
    }
}

fn order_by_text<'t>(row_count: usize, text_of: impl Fn(usize) -> &'t [u8]) -> Vec<u32> {
    let mut texts = Vec::with_capacity(row_count);
    for index in 0..row_count {
        let text = text_of(index);
        texts.push(if text.is_empty() { AFTER_ALL_TEXTS } else { text });
    }
    sorted_indices(&texts)
}
