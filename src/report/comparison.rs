//! Whether two packages hold the same content.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    path::PathBuf,
};

use serde::Serialize;

use super::{
    Format, PassedOver,
    csv::{self, cell},
    json,
    summary::left_out_lines,
    table,
};
use crate::model::{Difference, Finding, Verdict, text};

/// The result for one pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Likeness {
    /// The same content under the same name, whatever the container.
    Same,
    /// The same content, in packages of different names.
    Renamed,
    /// Members differ, or only one of them is damaged.
    Different,
    /// Only the first collection has it.
    Gone,
    /// Only the second has it.
    Added,
    /// One of them could not be read to its end.
    Unknown,
}

/// One of the two packages.
#[derive(Clone, Debug, Serialize)]
pub struct Side {
    /// As it was found.
    #[serde(serialize_with = "text::serialize_path")]
    pub path: PathBuf,
    /// By its own records, and by the ledger.
    pub verdict: Verdict,
    /// What makes it fail.
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub(crate) is_loose: bool,
}

impl Side {
    pub(crate) fn is_damaged(&self) -> bool {
        self.verdict == Verdict::Damaged
    }
}

/// Two packages, held against each other.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The first.
    pub a: Option<Side>,
    /// The second.
    pub b: Option<Side>,
    /// How they compare.
    pub result: Likeness,
    /// `a` or `b`, where the records tell which is the good copy.
    pub good: Option<&'static str>,
    /// What turns the first into the second.
    pub differences: Vec<Difference>,
}

impl Comparison {
    fn sides(&self) -> impl Iterator<Item = &Side> {
        [&self.a, &self.b].into_iter().flatten()
    }

    /// Whether they differ, or are alike only in that both are damaged or have changed.
    pub fn is_failure(&self) -> bool {
        self.result > Likeness::Renamed || self.sides().any(|side| side.verdict <= Verdict::Changed)
    }
}

fn parts(difference: &Difference) -> [String; 3] {
    let (change, member, other) = match difference {
        Difference::Added { member } => ("added", member, None),
        Difference::Gone { member } => ("gone", member, None),
        Difference::Changed { member, .. } => ("changed", member, None),
        Difference::Renamed { member, to } => ("renamed", member, Some(to)),
    };
    [change.into(), member.text().into(), cell(other.map(|other| other.text()))]
}

/// Writes comparisons as a table, JSON, JSON Lines or CSV. A format that has no place for the summary puts it on `aside`.
pub fn write_comparisons(
    output: &mut dyn Write,
    format: Format,
    comparisons: &[Comparison],
    passed_over: &[PassedOver],
    excluded: u64,
    aside: &mut dyn Write,
) -> io::Result<()> {
    // A loose file gets a row only if it fails.
    let has_row =
        |comparison: &&Comparison| comparison.is_failure() || comparison.sides().any(|side| !side.is_loose);
    let (comparisons, alike): (Vec<&Comparison>, Vec<&Comparison>) = comparisons.iter().partition(has_row);
    let mut results: BTreeMap<Likeness, u64> = BTreeMap::new();
    comparisons.iter().for_each(|comparison| *results.entry(comparison.result).or_default() += 1);
    let counts: Vec<String> = results.iter().map(|(result, count)| format!("{count} {result}")).collect();
    let mut lines = Vec::new();
    if !comparisons.is_empty() {
        lines.push(format!("{}: {}.", text::count(comparisons.len(), "comparison"), counts.join(", ")));
    }
    if !alike.is_empty() {
        lines.push(format!("{} the same on both sides.", text::count(alike.len(), "loose file")));
    }
    lines.extend(left_out_lines(passed_over, excluded));
    match format {
        Format::Json => {
            return json::write_document(
                output,
                &comparisons,
                &serde_json::json!({
                    "packages": comparisons.len(),
                    "results": results,
                    "loose_files": { "matched": alike.len() },
                    "excluded": excluded,
                    "passed_over": passed_over,
                }),
            );
        }
        Format::Jsonl => {
            comparisons.iter().try_for_each(|comparison| json::write_line(output, comparison))?
        }
        Format::Csv => write_csv(output, &comparisons)?,
        _ => {
            return comparisons
                .iter()
                .try_for_each(|comparison| write_pair(output, comparison))
                .and_then(|()| table::write_lines(output, std::iter::once(String::new()).chain(lines)));
        }
    }
    let _ = table::write_lines(aside, lines);
    Ok(())
}

fn write_pair(output: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    let sides = || comparison.sides();
    let names: Vec<String> =
        sides().map(|side| format!("{} ({})", text::from_path(&side.path), side.verdict)).collect();
    let differences = comparison.differences.iter().map(parts).map(|[change, member, other]| {
        format!("    {change:<7}  {member}{}{other}", if other.is_empty() { "" } else { " -> " })
    });
    let causes = sides()
        .filter(|_| comparison.is_failure() && comparison.differences.is_empty())
        .flat_map(|side| side.findings.first())
        .map(|finding| format!("    {}", finding.sentence()));
    let good = comparison
        .good
        .and_then(|good| if good == "a" { comparison.a.as_ref() } else { comparison.b.as_ref() });
    let advice = match good {
        Some(side) => Some(format!(
            "    the good copy is {}: it matches its records or its baseline, and the other does not",
            text::from_path(&side.path)
        )),
        None => (comparison.result == Likeness::Different)
            .then(|| "    the records do not tell which is the good copy".into()),
    };
    table::write_lines(
        output,
        std::iter::once(format!("{:<9}  {}", comparison.result, names.join("  ")))
            .chain(differences)
            .chain(causes)
            .chain(advice),
    )
}

fn write_csv(output: &mut dyn Write, comparisons: &[&Comparison]) -> io::Result<()> {
    csv::write_header(output, &["a", "b", "result", "good", "change", "member", "renamed_to"])?;
    for comparison in comparisons {
        let path = |side: &Option<Side>| cell(side.as_ref().map(|side| text::from_path(&side.path)));
        let pair =
            [path(&comparison.a), path(&comparison.b), comparison.result.to_string(), cell(comparison.good)];
        let none = comparison.differences.is_empty().then(Default::default);
        for difference in comparison.differences.iter().map(parts).chain(none) {
            csv::write_row(output, &[&pair[..], &difference].concat())?;
        }
    }
    Ok(())
}
