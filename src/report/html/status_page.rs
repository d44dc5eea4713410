//! The page of `fonds status` has the layout of an audit's page. It shows every row that is wrong. Of the others
//! it shows a limited number, and first those that wait for an audit.

use std::io::{self, Write};

use jiff::Timestamp;

use super::{HtmlPage, HtmlRow, MOST_OTHER_ROWS, TIME_PATTERN};
use crate::{
    model::{TOOL, exit_status, text},
    report::{
        activity::Activity,
        charts,
        status::{CollectionStatus, PackageStatus},
    },
};

/// `activity` gives the audits over time. The ages are those of the status, which also knows what was never audited.
pub fn write(
    output: &mut dyn Write,
    status: &CollectionStatus,
    activity: &Activity,
    only_problems: bool,
) -> io::Result<()> {
    let now = Timestamp::now();
    let summary = &status.summary;
    let mut worst_first: Vec<&PackageStatus> = status.packages.iter().collect();
    worst_first.sort_by_key(|row| (row.attention.is_empty(), row.attention.first()));
    let (problems, others): (Vec<&PackageStatus>, Vec<&PackageStatus>) =
        worst_first.into_iter().partition(|row| row.exit_status() == exit_status::FAILURE);
    let waiting = others.iter().filter(|row| !row.attention.is_empty()).count();
    let paths: Vec<_> = summary.paths.iter().map(|path| text::from_path(&path.path)).collect();
    let ages = Activity { last_audits: status.last_audits.clone(), ..Activity::default() };

    let shown_others = if only_problems { waiting } else { others.len() }.min(MOST_OTHER_ROWS);

    let page = HtmlPage {
        title: "Status report",
        is_status: true,
        folder: paths.join(", "),
        tool: TOOL,
        made: now.strftime(TIME_PATTERN).to_string(),
        headline: headline(&summary.totals.in_words(), problems.len(), waiting),
        status: summary.exit_status(),
        lines: summary.lines().iter().map(|line| line.replace('`', "")).collect(),
        verdicts: charts::verdict_bars(&summary.totals.verdicts),
        timeline: charts::timeline(activity, now),
        ages: charts::age_bars(&ages, now),
        problems: problems.into_iter().map(problem_row).collect(),
        others_left_out: others.len() - shown_others,
        others: others.into_iter().take(shown_others).map(other_row).collect(),
        events: None,
    };
    page.render(output)
}

fn headline(everything: &str, problems: usize, waiting: usize) -> String {
    match (problems, waiting) {
        (0, 0) => format!("No problem is known in {everything}."),
        (0, 1) => format!("No problem is known, but 1 of {everything} waits for an audit."),
        (0, _) => format!("No problem is known, but {waiting} of {everything} wait for an audit."),
        (1, _) => format!("1 of {everything} needs attention."),
        (_, _) => format!("{problems} of {everything} need attention."),
    }
}

fn last_audit(row: &PackageStatus) -> String {
    match row.audited {
        Some(time) => time.strftime("%-d %B %Y").to_string(),
        None => "never".into(),
    }
}

fn other_row(row: &PackageStatus) -> HtmlRow {
    let verdict = match row.verdict {
        Some(verdict) if row.attention.is_empty() => verdict.to_string(),
        _ => row.attention_joined_by(", "),
    };
    HtmlRow {
        path: text::from_path(&row.path).into(),
        title: Some(last_audit(row)),
        verdict,
        status: row.exit_status(),
        coverage: Some(row.copies.to_string()),
        size: row.size.map(text::size),
        findings: Vec::new(),
        more_findings: 0,
        advice: Vec::new(),
    }
}

fn problem_row(row: &PackageStatus) -> HtmlRow {
    let mut findings =
        vec![format!("Last audit: {}", last_audit(row)), format!("Good copies: {}", row.copies)];
    if let Some(verdict) = row.verdict {
        findings.insert(0, format!("Verdict: {verdict}"));
    }
    let next_steps: Vec<&str> = row.attention.iter().map(|concern| concern.advice()).collect();
    let advice = next_steps.join(" ").split('`').map(String::from).collect();
    HtmlRow { title: None, findings, advice, ..other_row(row) }
}
