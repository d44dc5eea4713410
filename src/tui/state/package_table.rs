//! The collection's rows: their order, their filters and their marks.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Column, Cursor, Health, Presence, Row, Ticket, fuzzy_filter::FuzzyFilter, tally::Tally};
use crate::{
    container::Container,
    model::{Map, MemberPath, text},
    report::Report,
};

/// A filter by verdict or by container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Facet {
    Problems,
    Health(Health),
    Tars,
    Container(Container),
}

impl Facet {
    pub fn label(self) -> String {
        match self {
            Self::Problems => "any problem".into(),
            Self::Health(health) => health.to_string(),
            Self::Tars => "any tar".into(),
            Self::Container(container) => container.name().into(),
        }
    }

    fn is_about_health(self) -> bool {
        matches!(self, Self::Problems | Self::Health(_))
    }

    fn admits(self, row: &Row) -> bool {
        match self {
            Self::Problems => row.health.is_problem(),
            Self::Health(health) => row.health == health,
            Self::Tars => row.report.identity.container.is_some_and(Container::is_tar),
            Self::Container(container) => row.report.identity.container == Some(container),
        }
    }
}

/// A search of member names, with the members that it has found in each row.
pub struct Search {
    pub ticket: Ticket,
    pub text: String,
    pub hits: Map<usize, Vec<MemberPath>>,
}

#[derive(Default)]
pub struct PackageTable {
    /// What all paths start with, and so is not worth filtering by.
    base: PathBuf,
    /// Shared, so that a job can take thousands of them at the cost of a pointer each.
    rows: Vec<Arc<Row>>,
    by_path: Map<OsString, usize>,
    filter: FuzzyFilter,
    order: Vec<u32>,
    is_retired: Vec<bool>,
    is_marked: Vec<bool>,
    is_unsorted: bool,
    is_unfiltered: bool,
    pub marks: usize,
    pub tally: Tally,
    pub column: Column,
    pub is_descending: bool,
    pub facets: Vec<Facet>,
    pub search: Option<Search>,
    pub shown: Vec<u32>,
    pub cursor: Cursor,
    /// Until the first key, the cursor stays at the top while rows arrive.
    pub follows_row: bool,
}

impl PackageTable {
    pub fn below(base: PathBuf) -> Self {
        Self { base, ..Self::default() }
    }

    pub fn row(&self, index: usize) -> &Arc<Row> {
        &self.rows[index]
    }

    pub fn current(&self) -> Option<usize> {
        self.shown.get(self.cursor.index).map(|&index| index as usize)
    }

    /// The index of the row at this path. A path that is new gets a row.
    pub fn index_of(&mut self, path: &Path) -> usize {
        if let Some(&index) = self.by_path.get(path.as_os_str()) {
            return index;
        }
        let index = self.rows.len();
        let row = Row { report: Report { path: path.into(), ..Report::default() }, ..Row::default() };
        self.tally.count(&row, 1);
        self.by_path.insert(path.into(), index);
        self.rows.push(Arc::new(row));
        self.order.push(index as u32);
        self.is_marked.push(false);
        self.is_retired.push(false);
        self.change(index, |_| ());
        self.is_unsorted = true;
        index
    }

    /// The table shows the change after the next [`Self::refresh`].
    pub fn change(&mut self, index: usize, change: impl FnOnce(&mut Row)) {
        let row = Arc::make_mut(&mut self.rows[index]);
        let rank = self.column.rank(row);
        self.tally.count(row, -1);
        change(row);
        row.assess();
        self.tally.count(row, 1);
        let report = &row.report;
        let below = report.path.strip_prefix(&self.base).ok().filter(|path| !path.as_os_str().is_empty());
        let (path, keywords) =
            (text::from_path(below.unwrap_or(&report.path)), report.identity.keywords.join(" "));
        let fields = [
            &*path,
            row.title().unwrap_or_default(),
            report.identity.id.as_deref().unwrap_or_default(),
            &keywords,
        ];
        let is_reworded = self.filter.set(index, fields);
        self.is_unsorted |= rank != self.column.rank(row)
            || (is_reworded && matches!(self.column, Column::Title | Column::Identifier));
        self.is_unfiltered = true;
        if row.presence == Presence::Retired {
            self.mark(index, false);
        }
        self.is_retired[index] = self.rows[index].presence == Presence::Retired;
    }

    pub fn needs_refresh(&self) -> bool {
        self.is_unsorted || self.is_unfiltered
    }

    pub fn refresh(&mut self) {
        if std::mem::take(&mut self.is_unsorted) {
            self.order = self.column.order(&self.rows, &self.filter);
            if self.is_descending {
                self.order.reverse();
            }
        }
        self.filter();
    }

    /// Works out which rows are shown. The cursor stays on its row if it can.
    pub fn filter(&mut self) {
        let current = self.current().filter(|_| self.follows_row);
        let passes = |index: usize| {
            self.filter.passes(index)
                && !self.is_retired[index]
                && self.search.as_ref().is_none_or(|search| search.hits.contains_key(&index))
                && self.facets.iter().all(|facet| facet.admits(&self.rows[index]))
        };
        // In the order of memory, which is much quicker than the table's.
        let is_shown: Vec<bool> = (0..self.rows.len()).map(passes).collect();
        self.shown = self.order.iter().copied().filter(|&index| is_shown[index as usize]).collect();
        let place =
            current.and_then(|current| self.shown.iter().position(|&index| index as usize == current));
        self.cursor.index = place.unwrap_or(self.cursor.index.min(self.shown.len().saturating_sub(1)));
        self.is_unfiltered = false;
    }

    /// Sorts by this column, or turns the order round if it does already.
    pub fn sort_by(&mut self, column: Column) {
        if column == self.column {
            self.is_descending = !self.is_descending;
            self.order.reverse();
        } else {
            self.is_descending = matches!(column, Column::Size | Column::Members);
            (self.column, self.is_unsorted) = (column, true);
        }
        self.refresh();
        self.cursor.index = 0;
    }

    pub fn query(&self) -> &str {
        self.filter.query()
    }

    pub fn set_query(&mut self, query: &str) {
        self.filter.set_query(query);
        self.filter();
        if !query.is_empty() {
            self.cursor.index = 0;
        }
    }

    /// Turns a facet on, in place of any of its kind, or off.
    pub fn toggle(&mut self, facet: Facet) {
        let was_on = self.facets.contains(&facet);
        self.facets.retain(|other| other.is_about_health() != facet.is_about_health());
        self.facets.extend((!was_on).then_some(facet));
        self.filter();
    }

    pub fn is_marked(&self, index: usize) -> bool {
        self.is_marked[index]
    }

    pub fn mark(&mut self, index: usize, is_marked: bool) {
        self.marks = self.marks + usize::from(is_marked) - usize::from(self.is_marked[index]);
        self.is_marked[index] = is_marked;
    }

    /// Marks all that are shown, or unmarks them if they all are marked.
    pub fn mark_shown(&mut self) {
        let is_marked = !self.shown.iter().all(|&index| self.is_marked[index as usize]);
        (0..self.shown.len()).for_each(|place| self.mark(self.shown[place] as usize, is_marked));
    }

    pub fn unmark_all(&mut self) {
        self.is_marked.fill(false);
        self.marks = 0;
    }

    pub fn marked_rows(&self) -> Arc<[Arc<Row>]> {
        self.rows
            .iter()
            .zip(&self.is_marked)
            .filter(|(_, is_marked)| **is_marked)
            .map(|(row, _)| row.clone())
            .collect()
    }

    pub fn shown_rows(&self) -> Arc<[Arc<Row>]> {
        self.shown.iter().map(|&index| self.rows[index as usize].clone()).collect()
    }

    /// The members of this row that the search found.
    pub fn hits(&self, index: usize) -> &[MemberPath] {
        self.search.as_ref().and_then(|search| search.hits.get(&index)).map_or(&[], Vec::as_slice)
    }
}
