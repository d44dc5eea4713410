//! The table of `fonds history` has a section for each package, in path order.
//!
//! In a pipe each event is one whole line, oldest first. A terminal gets the latest event first, and each folder
//! once. What is too wide for it goes on in the next line, so nothing is cut there either.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use jiff::tz::TimeZone;
use textwrap::{Options, WordSplitter};

use super::{
    grid::{Grid, GridColumn, or_dash},
    history::{History, HistoryEvent},
    history_totals::HistoryTotals,
    table,
};
use crate::model::{Period, text};

const PIPE_COLUMNS: [GridColumn; 6] = [GridColumn::UNTITLED; 6];
const PACKAGE_INDENT: usize = 2;
const EVENT_INDENT: usize = 4;
const REMARK_INDENT: usize = 6;

pub struct HistoryTable<'a> {
    output: &'a mut dyn Write,
    terminal_width: Option<usize>,
    zone: TimeZone,
    /// The folder that a terminal was last told.
    folder: Option<PathBuf>,
}

impl<'a> HistoryTable<'a> {
    pub fn new(output: &'a mut dyn Write, terminal_width: Option<usize>) -> Self {
        Self { output, terminal_width, zone: TimeZone::system(), folder: None }
    }

    pub fn add(&mut self, history: &History) -> io::Result<()> {
        if self.terminal_width.is_some() {
            self.write_for_terminal(history)?;
        } else {
            self.write_for_pipe(history)?;
        }
        writeln!(self.output)
    }

    pub fn finish(mut self, totals: &HistoryTotals, period: Period) -> io::Result<()> {
        for line in totals.lines(period) {
            self.write_line(0, &line)?;
        }
        Ok(())
    }

    fn write_for_pipe(&mut self, history: &History) -> io::Result<()> {
        self.write_line(0, &heading(&history.path, history))?;
        let row = |event: &HistoryEvent| {
            // The empty first cell indents the row.
            let time = self.local_time(event, "%Y-%m-%d %H:%M:%S %Z");
            vec![
                String::new(),
                time,
                event.event.to_string(),
                or_dash(event.verdict),
                event.person(),
                event.remark(),
            ]
        };
        let rows: Vec<Vec<String>> = history.events.iter().map(row).collect();
        Grid::fitted(&PIPE_COLUMNS, &rows).write_rows(self.output, &rows)
    }

    fn write_for_terminal(&mut self, history: &History) -> io::Result<()> {
        let folder = history.path.parent().unwrap_or(Path::new(""));
        if self.folder.as_deref() != Some(folder) {
            self.write_line(0, &format!("{}/", text::from_path(folder).trim_end_matches('/')))?;
            self.folder = Some(folder.into());
        }
        let name = history.path.strip_prefix(folder).unwrap_or(&history.path);
        self.write_line(PACKAGE_INDENT, &heading(name, history))?;

        let kind_width =
            history.events.iter().map(|event| <&str>::from(event.event).len()).max().unwrap_or(0);
        for event in history.events.iter().rev() {
            let time = self.local_time(event, "%Y-%m-%d %H:%M %Z");
            let (kind, verdict) = (<&str>::from(event.event), or_dash(event.verdict));
            self.write_line(
                EVENT_INDENT,
                &format!("{time}  {kind:<kind_width$}  {verdict:<10}  {}", event.person()),
            )?;
            let remark = event.remark();
            if !remark.is_empty() {
                self.write_line(REMARK_INDENT, &remark)?;
            }
        }
        Ok(())
    }

    fn local_time(&self, event: &HistoryEvent, pattern: &str) -> String {
        event.time.to_zoned_datetime(self.zone.clone()).strftime(pattern).to_string()
    }

    fn write_line(&mut self, indent: usize, line: &str) -> io::Result<()> {
        let Some(width) = self.terminal_width else { return table::write_line(self.output, line) };
        let options = Options::new(width.saturating_sub(indent)).word_splitter(WordSplitter::NoHyphenation);
        for part in textwrap::wrap(&text::printable(line), options) {
            writeln!(self.output, "{:indent$}{part}", "")?;
        }
        Ok(())
    }
}

fn heading(path: &Path, history: &History) -> String {
    let path = text::from_path(path);
    if history.is_present() { path.into() } else { format!("{path} ({})", history.state) }
}
