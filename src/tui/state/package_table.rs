//! The table has a row for each package, and works out which rows are shown and in which order.
//!
//! A row's *index* is given when the row is added, and never changes. Its *position* is its place among the
//! rows that are shown. Changes to rows are gathered, and the table is sorted and filtered once for each
//! frame.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    column::Column,
    cursor::Cursor,
    facet::Facet,
    marks::Marks,
    row::{PackageRow, RowPresence},
    row_texts::RowTexts,
    ticket::Ticket,
    totals::CollectionTotals,
};
use crate::model::{Map, MemberPath};

/// A search of the members of all packages. While there is one, only the rows in `hits` are shown.
pub struct MemberSearch {
    pub ticket: Ticket,
    pub words: String,
    /// The members that have been found, by the index of their package's row.
    pub hits: Map<usize, Vec<MemberPath>>,
}

#[derive(Default)]
pub struct PackageTable {
    /// The rows are shared, so that a job can take thousands of them at the cost of a pointer each.
    rows: Vec<Arc<PackageRow>>,
    index_by_path: Map<OsString, usize>,
    texts: RowTexts,
    /// For each row, whether it is retired. This copy spares the filter a look at every row.
    is_retired: Vec<bool>,
    /// The indices of all rows, in the table's order.
    order: Vec<u32>,
    needs_sorting: bool,
    needs_filtering: bool,
    pub marks: Marks,
    pub totals: CollectionTotals,
    pub sort_column: Column,
    pub is_descending: bool,
    /// The facets that are on, in the order in which they were turned on.
    pub facets: Vec<Facet>,
    pub search: Option<MemberSearch>,
    /// The indices of the rows that are shown, in the table's order.
    pub shown: Vec<u32>,
    pub cursor: Cursor,
    /// Whether the cursor moves with its row. Until the first key, it stays at the top while rows arrive.
    pub cursor_follows_row: bool,
}

impl PackageTable {
    /// Makes an empty table for packages whose paths all start with this folder.
    pub fn below(common_folder: PathBuf) -> Self {
        Self { texts: RowTexts::below(common_folder), ..Self::default() }
    }

    pub fn row(&self, index: usize) -> &Arc<PackageRow> {
        &self.rows[index]
    }

    /// Returns the index of the row that is shown at this position.
    pub fn index_at(&self, position: usize) -> usize {
        self.shown[position] as usize
    }

    /// Returns the index of the row under the cursor.
    pub fn current_index(&self) -> Option<usize> {
        self.shown.get(self.cursor.position).map(|&index| index as usize)
    }

    /// Returns the index of the row for this path. A path that is new gets a row.
    pub fn find_or_add(&mut self, path: &Path) -> usize {
        if let Some(&index) = self.index_by_path.get(path.as_os_str()) {
            return index;
        }
        let index = self.rows.len();
        let row = PackageRow::at(path);
        self.totals.add(&row);
        self.texts.set(index, &row);
        self.index_by_path.insert(path.into(), index);
        self.rows.push(Arc::new(row));
        self.is_retired.push(false);
        self.order.push(index as u32);
        self.marks.add_unmarked_row();
        self.needs_sorting = true;
        self.needs_filtering = true;
        index
    }

    /// Changes a row, and keeps all that is derived from it up to date. The order of the rows, and the choice
    /// of those that are shown, follow at the next [`Self::refresh`].
    pub fn change(&mut self, index: usize, change: impl FnOnce(&mut PackageRow)) {
        let row = Arc::make_mut(&mut self.rows[index]);
        let rank_before = self.sort_column.rank(row);
        self.totals.subtract(row);
        change(row);
        row.update_health();
        self.totals.add(row);

        let has_new_texts = self.texts.set(index, row);
        // A row's path never changes, so new texts cannot move a row that is sorted by path or by name.
        let is_sorted_by_description = matches!(self.sort_column, Column::Title | Column::Identifier);
        if self.sort_column.rank(row) != rank_before || (has_new_texts && is_sorted_by_description) {
            self.needs_sorting = true;
        }
        self.needs_filtering = true;

        let is_retired = row.presence == RowPresence::Retired;
        self.is_retired[index] = is_retired;
        if is_retired {
            self.marks.unmark(index);
        }
    }

    pub fn needs_refresh(&self) -> bool {
        self.needs_sorting || self.needs_filtering
    }

    /// Sorts the rows if a change calls for that, and filters them.
    pub fn refresh(&mut self) {
        if self.needs_sorting {
            self.order = self.sort_column.order(&self.rows, &self.texts);
            if self.is_descending {
                self.order.reverse();
            }
            self.needs_sorting = false;
        }
        self.filter();
    }

    /// Works out which rows are shown. The cursor stays on its row if it can.
    pub fn filter(&mut self) {
        let followed_row = if self.cursor_follows_row { self.current_index() } else { None };
        // The rows are tested in the order of memory, which is much quicker than in the table's order.
        let is_shown: Vec<bool> = (0..self.rows.len()).map(|index| self.passes_all_filters(index)).collect();
        self.shown = self.order.iter().copied().filter(|&index| is_shown[index as usize]).collect();
        self.needs_filtering = false;

        let last_position = self.shown.len().saturating_sub(1);
        self.cursor.position = match followed_row.and_then(|index| self.position_of(index)) {
            Some(position) => position,
            None => self.cursor.position.min(last_position),
        };
    }

    fn passes_all_filters(&self, index: usize) -> bool {
        if !self.texts.filter.passes(index) || self.is_retired[index] {
            return false;
        }
        if let Some(search) = &self.search
            && !search.hits.contains_key(&index)
        {
            return false;
        }
        self.facets.iter().all(|facet| facet.admits(&self.rows[index]))
    }

    fn position_of(&self, index: usize) -> Option<usize> {
        self.shown.iter().position(|&shown| shown as usize == index)
    }

    /// Sorts by this column, or reverses the order if the table is sorted by this column already.
    pub fn sort_by(&mut self, column: Column) {
        if column == self.sort_column {
            self.is_descending = !self.is_descending;
            self.order.reverse();
        } else {
            self.sort_column = column;
            self.is_descending = matches!(column, Column::Size | Column::Members);
            self.needs_sorting = true;
        }
        self.refresh();
        self.cursor.position = 0;
    }

    pub fn query(&self) -> &str {
        self.texts.filter.query()
    }

    pub fn set_query(&mut self, query: &str) {
        self.texts.filter.set_query(query);
        self.filter();
        if !query.is_empty() {
            self.cursor.position = 0;
        }
    }

    /// Turns a facet off if it is on. Otherwise turns it on, in place of any other facet of its kind.
    pub fn toggle_facet(&mut self, facet: Facet) {
        let was_on = self.facets.contains(&facet);
        self.facets.retain(|other| !other.is_same_kind_as(facet));
        if !was_on {
            self.facets.push(facet);
        }
        self.filter();
    }

    /// Returns the marked rows, also those that a filter hides.
    pub fn marked_rows(&self) -> Arc<[Arc<PackageRow>]> {
        let marked = (0..self.rows.len()).filter(|&index| self.marks.contains(index));
        marked.map(|index| self.rows[index].clone()).collect()
    }

    pub fn shown_rows(&self) -> Arc<[Arc<PackageRow>]> {
        self.shown.iter().map(|&index| self.rows[index as usize].clone()).collect()
    }

    /// Returns the members that the search has found in this row's package.
    pub fn hits(&self, index: usize) -> &[MemberPath] {
        let Some(search) = &self.search else { return &[] };
        search.hits.get(&index).map_or(&[], Vec::as_slice)
    }
}
