//! The totals of a status are written here in Prometheus's text exposition format. There is a series for each
//! PATH and never one for each package, so the number of series does not grow with the collection. Every verdict
//! and every reason has a series even at zero, so that an alert always has a value to test.

use std::{
    fmt::Display,
    io::{self, Write},
};

use strum::VariantArray;

use super::status::{StatusSummary, StatusTotals};
use crate::{
    judge::Concern,
    model::{Verdict, text},
};

pub fn write(output: &mut dyn Write, summary: &StatusSummary) -> io::Result<()> {
    let paths = summary.paths.iter().map(|path| (label_value(&text::from_path(&path.path)), &path.totals));
    let mut gauges = Gauges { output, paths: paths.collect() };
    gauges.single("fonds_exit_status", "The exit status of fonds status.", summary.exit_status())?;
    gauges.single("fonds_min_copies", "The good copies that were asked for.", summary.min_copies)?;
    gauges
        .by_path("fonds_packages", "Packages that are or should be there.", |totals| Some(totals.packages))?;
    gauges.by_path("fonds_loose_files", "Loose files that are or should be there.", |totals| {
        Some(totals.loose_files)
    })?;
    gauges.by_path("fonds_size_bytes", "The size of the packages and loose files.", |totals| {
        Some(totals.size)
    })?;
    gauges.by_path_and(
        "fonds_verdicts",
        "Packages and loose files by their last verdict.",
        ("verdict", Verdict::VARIANTS),
        |totals, verdict| totals.verdicts.get(verdict).copied(),
    )?;
    gauges.by_path_and(
        "fonds_attention",
        "Packages and loose files that need attention, by reason.",
        ("reason", Concern::VARIANTS),
        |totals, concern| totals.attention.get(concern).copied(),
    )?;
    gauges.by_path("fonds_fewest_copies", "The fewest good copies of anything.", |totals| {
        totals.fewest_copies
    })?;
    gauges.by_path("fonds_oldest_audit_timestamp_seconds", "The oldest of the last audits.", |totals| {
        totals.oldest_audit.map(|time| time.as_second())
    })
}

struct Gauges<'a> {
    output: &'a mut dyn Write,
    /// Each PATH as the value of a label, and its totals.
    paths: Vec<(String, &'a StatusTotals)>,
}

impl Gauges<'_> {
    fn describe(&mut self, name: &str, help: &str) -> io::Result<()> {
        writeln!(self.output, "# HELP {name} {help}\n# TYPE {name} gauge")
    }

    fn single(&mut self, name: &str, help: &str, value: impl Display) -> io::Result<()> {
        self.describe(name, help)?;
        writeln!(self.output, "{name} {value}")
    }

    /// A PATH without a value has no series.
    fn by_path<Value: Display>(
        &mut self,
        name: &str,
        help: &str,
        value_of: impl Fn(&StatusTotals) -> Option<Value>,
    ) -> io::Result<()> {
        self.describe(name, help)?;
        for (path, totals) in &self.paths {
            if let Some(value) = value_of(totals) {
                writeln!(self.output, "{name}{{path=\"{path}\"}} {value}")?;
            }
        }
        Ok(())
    }

    fn by_path_and<Word: Display>(
        &mut self,
        name: &str,
        help: &str,
        (label, words): (&str, &[Word]),
        count_of: impl Fn(&StatusTotals, &Word) -> Option<u64>,
    ) -> io::Result<()> {
        self.describe(name, help)?;
        for (path, totals) in &self.paths {
            for word in words {
                let count = count_of(totals, word).unwrap_or(0);
                writeln!(self.output, "{name}{{path=\"{path}\",{label}=\"{word}\"}} {count}")?;
            }
        }
        Ok(())
    }
}

/// The format also reserves the line feed, which `printable` leaves none of.
fn label_value(path: &str) -> String {
    text::printable(path).replace('\\', r"\\").replace('"', "\\\"")
}
