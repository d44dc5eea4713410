//! One self-contained page that a manager can read and print.

use std::{
    io::{self, Write},
    path::Path,
};

use jiff::{Span, Timestamp, civil::Date, tz::TimeZone};
use serde::Serialize;
use strum::VariantArray;

use super::{Activity, Outcome, Report, Summary, templates};
use crate::model::{Severity, TOOL, Verdict, text};

/// Beyond this, packages without a problem are only counted.
const MOST_ROWS: usize = 300;
const FINDINGS_SHOWN: usize = 10;
const PERIODS: i64 = 12;

#[derive(Serialize)]
struct Page {
    title: &'static str,
    folder: String,
    tool: &'static str,
    made: String,
    headline: String,
    /// As in [`Bar`].
    status: u8,
    lines: Vec<String>,
    verdicts: Vec<Bar>,
    period: &'static str,
    timeline: Vec<Column>,
    ages: Vec<Bar>,
    problems: Vec<Row>,
    others: Vec<Row>,
    others_left_out: usize,
}

#[derive(Serialize)]
struct Bar {
    label: String,
    meaning: &'static str,
    count: u64,
    percent: u64,
    /// The exit status that it stands for, as a class for its colour.
    status: u8,
}

#[derive(Serialize)]
struct Column {
    label: String,
    passed: u64,
    failed: u64,
    passed_percent: u64,
    failed_percent: u64,
}

#[derive(Serialize)]
struct Row {
    path: String,
    title: Option<String>,
    verdict: String,
    status: u8,
    coverage: Option<String>,
    size: Option<String>,
    findings: Vec<String>,
    more_findings: usize,
    /// Words and commands by turns.
    advice: Vec<String>,
}

fn meaning(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Intact => "every file matches its recorded checksum",
        Verdict::Unchanged => "lacks some checksums, but is as it was at its first audit",
        Verdict::Unverified => "nothing is wrong, but some files have no checksum",
        Verdict::Invalid => "breaks a rule of its own standard",
        Verdict::Changed => "differs from what it was at its first audit",
        Verdict::Damaged => "holds wrong bytes, or lacks files",
        Verdict::Unreadable => "could not be checked",
        Verdict::Missing => "is gone from where it was",
    }
}

/// Rounded up, so that one in thousands still shows.
fn percent(count: u64, most: u64) -> u64 {
    (count * 100).div_ceil(most.max(1))
}

fn bars(counts: Vec<(String, &'static str, u64, u8)>) -> Vec<Bar> {
    let most = counts.iter().map(|count| count.2).max().unwrap_or(0);
    counts
        .into_iter()
        .map(|(label, meaning, count, status)| Bar {
            label,
            meaning,
            count,
            percent: percent(count, most),
            status,
        })
        .collect()
}

fn ages(last_audits: &[Option<Timestamp>], now: Timestamp) -> Vec<Bar> {
    let bands = [
        ("under 30 days", 30, 0),
        ("30 to 90 days", 90, 0),
        ("90 days to a year", 365, 3),
        ("over a year", i64::MAX - 1, 1),
        ("never", i64::MAX, 1),
    ];
    let band = |time: &Option<Timestamp>| {
        time.map_or(4, |time| {
            bands.iter().position(|band| (now.as_second() - time.as_second()) / 86_400 < band.1).unwrap_or(3)
        })
    };
    let count = |index| last_audits.iter().filter(|time| band(time) == index).count() as u64;
    bars(bands.iter().enumerate().map(|(index, band)| (band.0.into(), "", count(index), band.2)).collect())
}

/// The last twelve days, months or years: the shortest of those that holds every audit.
fn timeline(audits: &[(Timestamp, bool, u64)], now: Timestamp) -> (&'static str, Vec<Column>) {
    let date = |time: Timestamp| TimeZone::UTC.to_datetime(time).date();
    let today = date(now);
    let scales = [
        ("day", today, Span::new().days(1), "%-d %b"),
        ("month", today.first_of_month(), Span::new().months(1), "%b %Y"),
        ("year", today.first_of_year(), Span::new().years(1), "%Y"),
    ];
    let starts = |latest: Date, step: Span| {
        (0..PERIODS)
            .rev()
            .filter_map(|back| latest.checked_sub(step.checked_mul(back).ok()?).ok())
            .collect::<Vec<_>>()
    };
    let first = audits.iter().map(|audit| date(audit.0)).min().unwrap_or(today);
    let (period, latest, step, format) =
        *scales.iter().find(|scale| starts(scale.1, scale.2).first() <= Some(&first)).unwrap_or(&scales[2]);
    let starts = starts(latest, step);
    let mut counts = vec![[0, 0]; starts.len()];
    for &(time, failed, count) in audits {
        if let Some(index) = starts.iter().rposition(|&start| start <= date(time)) {
            counts[index][usize::from(failed)] += count;
        }
    }
    let most = counts.iter().map(|[passed, failed]| passed + failed).max().unwrap_or(0);
    let column = |(start, [passed, failed]): (&Date, [u64; 2])| Column {
        label: start.strftime(format).to_string(),
        passed,
        failed,
        passed_percent: percent(passed, most),
        failed_percent: percent(failed, most),
    };
    (period, starts.iter().zip(counts).map(column).collect())
}

fn common_folder(reports: &[Report]) -> &Path {
    let folders = reports.iter().filter_map(|report| report.path.parent());
    let shared = folders.reduce(|shared, next| {
        shared.ancestors().find(|above| next.starts_with(above)).unwrap_or(Path::new(""))
    });
    shared.unwrap_or(Path::new(""))
}

fn is_problem(report: &Report) -> bool {
    report.audit.verdict.is_some_and(Verdict::is_failure) || report.outcome() >= Some(Outcome::Refused)
}

fn row(report: &Report) -> Row {
    let errors = || report.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let mut steps: Vec<&str> = errors().map(|finding| finding.code.advice()).collect();
    steps.dedup();
    let words = [
        report.outcome().map(|outcome| outcome.to_string()),
        report.audit.verdict.map(|verdict| verdict.to_string()),
    ];
    Row {
        path: report.path_text().into(),
        title: report.identity.title.as_deref().or(report.identity.id.as_deref()).map(text::excerpt),
        verdict: Some(words.into_iter().flatten().collect::<Vec<_>>().join(", "))
            .filter(|words| !words.is_empty())
            .unwrap_or_else(|| "not audited".into()),
        status: if is_problem(report) { 1 } else { report.audit.verdict.map_or(3, Verdict::exit_status) },
        coverage: report.audit.coverage.map(|coverage| coverage.to_string()),
        size: report.identity.size.map(text::size),
        findings: errors().take(FINDINGS_SHOWN).map(|finding| finding.sentence()).collect(),
        more_findings: errors().count().saturating_sub(FINDINGS_SHOWN),
        advice: steps.join(" ").split('`').map(String::from).collect(),
    }
}

pub fn write(
    output: &mut dyn Write,
    reports: &[Report],
    summary: &Summary,
    activity: &Activity,
) -> io::Result<()> {
    let now = Timestamp::now();
    // Without a ledger, this run is all the history there is.
    let of_this_run = Activity {
        audits: reports
            .iter()
            .filter_map(|report| Some((report.audit.time?, report.audit.verdict?.is_failure(), 1)))
            .collect(),
        last_audits: reports.iter().map(|report| report.audit.time).collect(),
    };
    let activity = if activity.last_audits.is_empty() { &of_this_run } else { activity };
    let (mut problems, mut others): (Vec<&Report>, Vec<&Report>) =
        reports.iter().partition(|report| is_problem(report));
    problems.sort_by_key(|report| report.audit.verdict);
    others.sort_by_key(|report| report.audit.verdict);
    let unproven = others
        .iter()
        .filter(|report| report.audit.verdict.is_none_or(|verdict| verdict == Verdict::Unverified))
        .count();
    let packages = text::count(reports.len(), "package");
    let counted = |verdict: &Verdict| {
        Some((verdict.to_string(), meaning(*verdict), *summary.verdicts.get(verdict)?, verdict.exit_status()))
    };
    let (period, timeline) = timeline(&activity.audits, now);
    let is_unfinished = summary.left_over > 0 || summary.interrupted;
    let page = Page {
        title: if summary.outcomes.is_empty() { "Fixity report" } else { "Migration report" },
        folder: text::from_path(common_folder(reports)).into(),
        tool: TOOL,
        made: now.strftime("%-d %B %Y, %H:%M UTC").to_string(),
        headline: match (problems.len(), unproven) {
            _ if reports.is_empty() => "No package was checked.".into(),
            (0, _) if is_unfinished => {
                format!("No problem was found in {packages}, but the run did not finish.")
            }
            (0, 0) => format!("No problem was found in {packages}."),
            (0, unproven) => {
                format!("No problem was found, but {unproven} of {packages} could not be fully verified.")
            }
            (count, _) => {
                format!("{count} of {packages} {} attention.", if count == 1 { "needs" } else { "need" })
            }
        },
        status: match (problems.len(), unproven) {
            (0, 0) if !is_unfinished => 0,
            (0, _) => 3,
            _ => 1,
        },
        lines: summary.lines(),
        verdicts: bars(Verdict::VARIANTS.iter().rev().filter_map(counted).collect()),
        period,
        timeline,
        ages: ages(&activity.last_audits, now),
        problems: problems.into_iter().map(row).collect(),
        others_left_out: others.len().saturating_sub(MOST_ROWS),
        others: others.into_iter().take(MOST_ROWS).map(row).collect(),
    };
    templates::render(output, "report.html", include_str!("report.html"), page)
}
