//! `fonds compare` writes its comparisons as a table, JSON, JSON Lines or CSV.
//! Every pair with a package in it gets a row. A pair of loose files gets a row only if it fails,
//! and is otherwise counted in the summary.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use super::{
    comparison::{Comparison, GoodCopy, Likeness, MemberDifference, Side},
    csv::{self, or_empty},
    format::Format,
    json,
    summary::{left_out_lines, tally, traffic_line},
    table,
};
use crate::{
    collection::PassedOver,
    model::{Difference, Finding, text},
    store::Traffic,
};

const CSV_COLUMNS: [&str; 8] = ["a", "b", "result", "good", "change", "member", "renamed_to", "member_good"];
const ONLY_IN_A: &str = "only in A";
const ONLY_IN_B: &str = "only in B";

/// All that `fonds compare` has to say of two collections.
pub struct ComparedCollections {
    pub comparisons: Vec<Comparison>,
    /// What the search of either collection met, and was not compared.
    pub passed_over: Vec<PassedOver>,
    /// How many files and folders were excluded from the two searches.
    pub excluded: u64,
    /// What went to and from object stores.
    pub object_storage: Traffic,
}

/// Writes the comparisons to `output`. If the format has no place for the summary, that goes to `summary_output`.
pub fn write_comparisons(
    output: &mut dyn Write,
    format: Format,
    compared: &ComparedCollections,
    summary_output: &mut dyn Write,
) -> io::Result<()> {
    let rows: Vec<&Comparison> = compared.comparisons.iter().filter(|pair| needs_row(pair)).collect();
    let summary = ComparisonSummary::new(compared, &rows);
    match format {
        Format::Json => json::write_document(output, &rows, &summary.to_json()),
        Format::Jsonl => {
            for comparison in &rows {
                json::write_line(output, comparison)?;
            }
            table::write_aside(summary_output, &summary.lines());
            Ok(())
        }
        Format::Csv => {
            write_csv(output, &rows)?;
            table::write_aside(summary_output, &summary.lines());
            Ok(())
        }
        // The command line refuses the other formats for `compare`.
        Format::Table | Format::Html | Format::Premis | Format::Prometheus => {
            for comparison in &rows {
                write_pair(output, comparison)?;
            }
            writeln!(output)?;
            table::write_lines(output, &summary.lines())
        }
    }
}

fn needs_row(comparison: &Comparison) -> bool {
    comparison.needs_attention() || comparison.sides().any(|side| !side.is_loose)
}

struct ComparisonSummary<'a> {
    /// How many pairs have a row.
    rows: usize,
    /// How many of those pairs had each result.
    results: BTreeMap<Likeness, u64>,
    /// How many pairs of loose files are alike, and so have no row.
    matched_loose_files: usize,
    /// How many pairs wait for an object in cold storage.
    left_over: usize,
    passed_over: &'a [PassedOver],
    excluded: u64,
    object_storage: Traffic,
}

impl<'a> ComparisonSummary<'a> {
    fn new(compared: &'a ComparedCollections, rows: &[&Comparison]) -> Self {
        let mut results = BTreeMap::new();
        for comparison in rows {
            *results.entry(comparison.result).or_default() += 1;
        }
        Self {
            rows: rows.len(),
            results,
            matched_loose_files: compared.comparisons.len() - rows.len(),
            left_over: rows.iter().filter(|comparison| comparison.is_left_over()).count(),
            passed_over: &compared.passed_over,
            excluded: compared.excluded,
            object_storage: compared.object_storage,
        }
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        // A shard may get no pair at all.
        if self.rows == 0 && self.matched_loose_files == 0 {
            lines.push("0 comparisons.".into());
        }
        if self.rows > 0 {
            let results = self.results.iter().map(|(&result, count)| (result_in_words(result), count));
            lines.push(format!("{}: {}.", text::count(self.rows, "comparison"), tally(results)));
        }
        if self.matched_loose_files > 0 {
            let files = text::count(self.matched_loose_files, "loose file");
            lines.push(format!("{files} the same on both sides."));
        }
        if self.left_over > 0 {
            lines.push(format!("{} left over because of cold storage.", text::count(self.left_over, "pair")));
        }
        lines.extend(left_out_lines(self.passed_over, self.excluded));
        lines.extend(traffic_line(self.object_storage));
        lines
    }

    fn to_json(&self) -> serde_json::Value {
        let mut summary = serde_json::json!({
            "packages": self.rows,
            "results": self.results,
            "loose_files": { "matched": self.matched_loose_files },
            "left_over": self.left_over,
            "excluded": self.excluded,
            "passed_over": self.passed_over,
        });
        if !self.object_storage.is_empty() {
            summary["object_storage"] = serde_json::json!(self.object_storage);
        }
        summary
    }
}

/// One difference, as the cells of a row. The default is a row of empty cells.
#[derive(Default)]
struct DifferenceCells {
    change: &'static str,
    member: String,
    /// This cell is empty unless the member was renamed.
    renamed_to: String,
    good: Option<GoodCopy>,
}

impl DifferenceCells {
    fn of(MemberDifference { difference, good }: &MemberDifference) -> Self {
        let (change, member, renamed_to) = match difference {
            Difference::Added { member } => ("added", member, String::new()),
            Difference::Gone { member } => ("gone", member, String::new()),
            Difference::Changed { member, .. } => ("changed", member, String::new()),
            Difference::Renamed { member, to } => ("renamed", member, to.text().into()),
        };
        Self { change, member: member.text().into(), renamed_to, good: *good }
    }
}

/// Neither collection comes before the other, so people are not told that something is "gone" or "added".
fn result_in_words(result: Likeness) -> String {
    match result {
        Likeness::Gone => ONLY_IN_A.into(),
        Likeness::Added => ONLY_IN_B.into(),
        other => other.to_string(),
    }
}

fn write_difference(output: &mut dyn Write, difference: &MemberDifference) -> io::Result<()> {
    let DifferenceCells { change, member, renamed_to, good } = DifferenceCells::of(difference);
    let change = match difference.difference {
        Difference::Gone { .. } => ONLY_IN_A,
        Difference::Added { .. } => ONLY_IN_B,
        Difference::Changed { .. } | Difference::Renamed { .. } => change,
    };
    let arrow = if renamed_to.is_empty() { "" } else { " -> " };
    let good = match good {
        Some(GoodCopy::A) => "  (A is right)",
        Some(GoodCopy::B) => "  (B is right)",
        None => "",
    };
    table::write_line(output, &format!("    {change:<9}  {member}{arrow}{renamed_to}{good}"))
}

/// Writes one pair as part of the table: its result, why it fails, which copy to keep, and what to do next.
fn write_pair(output: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    let names: Vec<String> = comparison
        .sides()
        .map(|side| match side.shown_verdict() {
            Some(verdict) => format!("{} ({verdict})", text::from_path(&side.path)),
            None => format!("{} (left over)", text::from_path(&side.path)),
        })
        .collect();
    table::write_line(output, &format!("{:<9}  {}", result_in_words(comparison.result), names.join("  ")))?;

    for difference in &comparison.differences {
        write_difference(output, difference)?;
    }
    // If no difference explains the failure, the first finding of each side has to.
    if comparison.needs_attention() && comparison.differences.is_empty() {
        for finding in comparison.sides().filter_map(|side| side.findings.first()) {
            table::write_line(output, &format!("    {}", finding.sentence()))?;
        }
    }

    if let Some(good) = comparison.good_side() {
        let path = text::from_path(&good.path);
        let reason = "it matches its records or a baseline, and the other does not";
        table::write_line(output, &format!("    the good copy is {path}: {reason}"))?;
    } else if comparison.differences.iter().any(|difference| difference.good.is_some()) {
        table::write_line(output, "    neither is known to be good as a whole")?;
    } else if comparison.result == Likeness::Different {
        table::write_line(output, "    the records and the ledger do not tell which is the good copy")?;
    }
    if comparison.needs_attention() {
        let findings: Vec<Finding> = comparison.sides().flat_map(|side| side.findings.clone()).collect();
        table::write_next_steps(output, &findings)?;
    }
    Ok(())
}

/// Each difference gets a row, and so does each pair that has no difference.
fn write_csv(output: &mut dyn Write, comparisons: &[&Comparison]) -> io::Result<()> {
    csv::write_header(output, &CSV_COLUMNS)?;
    for comparison in comparisons {
        if comparison.differences.is_empty() {
            write_csv_row(output, comparison, DifferenceCells::default())?;
        }
        for difference in &comparison.differences {
            write_csv_row(output, comparison, DifferenceCells::of(difference))?;
        }
    }
    Ok(())
}

fn write_csv_row(output: &mut dyn Write, pair: &Comparison, difference: DifferenceCells) -> io::Result<()> {
    let cells: [String; CSV_COLUMNS.len()] = [
        path_cell(pair.a.as_ref()),
        path_cell(pair.b.as_ref()),
        pair.result.to_string(),
        or_empty(pair.good),
        difference.change.into(),
        difference.member,
        difference.renamed_to,
        or_empty(difference.good),
    ];
    csv::write_row(output, &cells)
}

fn path_cell(side: Option<&Side>) -> String {
    or_empty(side.map(|side| text::from_path(&side.path)))
}
