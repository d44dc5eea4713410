//! The HTML report is one self-contained page that a manager can read and print.
//! The code here decides what the page says, and `report.html` lays it out. Every package with a problem
//! is shown. Of the others, the page shows a limited number and counts the rest.

mod event_log;
pub mod history_page;
pub mod status_page;

use std::io::{self, Write};

use jiff::Timestamp;
use serde::Serialize;

use self::event_log::EventSection;
use super::{
    activity::Activity,
    charts::{self, Bar, Timeline},
    common_root::common_folder,
    package::Report,
    summary::Summary,
    templates,
};
use crate::model::{Finding, TOOL, Verdict, exit_status, text};

/// Beyond this number, packages without a problem are only counted.
const MOST_OTHER_ROWS: usize = 300;
/// Beyond this number, the errors of a package are only counted.
const MOST_ERRORS_SHOWN: usize = 10;
const TIME_PATTERN: &str = "%-d %B %Y, %H:%M UTC";

/// The variables of `report.html`.
#[derive(Serialize)]
struct HtmlPage {
    title: &'static str,
    /// The rows show the last audit and the copies, in place of the title and the coverage.
    is_status: bool,
    /// The deepest folder that holds all the packages.
    folder: String,
    tool: &'static str,
    /// When the page was made.
    made: String,
    headline: String,
    /// The exit status that the headline stands for, which picks its colour.
    status: u8,
    /// The sentences of the summary.
    lines: Vec<String>,
    verdicts: Vec<Bar>,
    timeline: Timeline,
    ages: Vec<Bar>,
    problems: Vec<HtmlRow>,
    others: Vec<HtmlRow>,
    others_left_out: usize,
    /// What was done and found, which only a history tells.
    events: Option<EventSection>,
}

impl HtmlPage {
    /// `all_clear` starts the headline if no package has a problem.
    fn of(
        reports: &[Report],
        summary: &Summary,
        activity: &Activity,
        is_wanted: &dyn Fn(&Report) -> bool,
        all_clear: &str,
    ) -> Self {
        let now = Timestamp::now();
        let this_run = Activity::of_reports(reports);
        let activity =
            if activity.last_audits.is_empty() && !reports.is_empty() { &this_run } else { activity };

        let mut worst_first: Vec<&Report> = reports.iter().collect();
        worst_first.sort_by_key(|report| report.audit.verdict);
        let (problems, others): (Vec<&Report>, Vec<&Report>) =
            worst_first.into_iter().partition(|report| has_problem(report));
        let conclusion = PageConclusion {
            packages: reports.len(),
            problems: problems.len(),
            unverified: others.iter().filter(|report| is_unverified(report)).count(),
            is_unfinished: summary.is_unfinished(),
            has_unchecked_files: summary.has_unchecked_files(),
        };

        let wanted_others = others.iter().copied().filter(|report| is_wanted(report));
        let other_rows: Vec<HtmlRow> = wanted_others.take(MOST_OTHER_ROWS).map(HtmlRow::of).collect();

        Self {
            title: if summary.outcomes.is_empty() { "Fixity report" } else { "Migration report" },
            is_status: false,
            folder: text::from_path(common_folder(reports.iter().filter_map(|report| report.path.parent())))
                .into(),
            tool: TOOL,
            made: now.strftime(TIME_PATTERN).to_string(),
            headline: conclusion.headline(all_clear),
            status: conclusion.status(),
            lines: summary.lines(),
            verdicts: charts::verdict_bars(&summary.verdicts),
            timeline: charts::timeline(activity, now),
            ages: charts::age_bars(activity, now),
            problems: problems.into_iter().map(HtmlRow::of).collect(),
            others_left_out: others.len() - other_rows.len(),
            others: other_rows,
            events: None,
        }
    }

    fn render(self, output: &mut dyn Write) -> io::Result<()> {
        templates::render(output, "report.html", include_str!("report.html"), self)
    }
}

/// One package on the page.
#[derive(Serialize)]
struct HtmlRow {
    path: String,
    /// The package's title, or else its identifier.
    title: Option<String>,
    /// The outcome and the verdict, in words.
    verdict: String,
    /// The exit status that the row stands for, which picks its colour.
    status: u8,
    coverage: Option<String>,
    size: Option<String>,
    findings: Vec<String>,
    more_findings: usize,
    /// The advice, cut at each backtick, so that prose and commands take turns.
    advice: Vec<String>,
}

/// Writes a page that lists only the packages that are wanted, and still counts them all.
pub fn write_some(
    output: &mut dyn Write,
    reports: &[Report],
    summary: &Summary,
    activity: &Activity,
    is_wanted: &dyn Fn(&Report) -> bool,
) -> io::Result<()> {
    HtmlPage::of(reports, summary, activity, is_wanted, "No problem was found").render(output)
}

fn has_problem(report: &Report) -> bool {
    report.audit.verdict.is_some_and(Verdict::is_failure)
        || report.outcome().map(exit_status::of_outcome) == Some(exit_status::FAILURE)
}

fn is_unverified(report: &Report) -> bool {
    matches!(report.audit.verdict, None | Some(Verdict::Unverified))
}

/// The counts from which the headline is drawn.
struct PageConclusion {
    packages: usize,
    problems: usize,
    /// The packages that have no problem, but are unverified or have no verdict.
    unverified: usize,
    is_unfinished: bool,
    has_unchecked_files: bool,
}

impl PageConclusion {
    fn headline(&self, all_clear: &str) -> String {
        let packages = text::count(self.packages, "package");
        if self.packages == 0 {
            "No package was checked.".into()
        } else if self.problems == 1 {
            format!("1 of {packages} needs attention.")
        } else if self.problems > 1 {
            format!("{} of {packages} need attention.", self.problems)
        } else if self.is_unfinished {
            format!("{all_clear} in {packages}, but the run did not finish.")
        } else if self.unverified > 0 {
            let unverified = self.unverified;
            format!("{all_clear}, but {unverified} of {packages} could not be fully verified.")
        } else if self.has_unchecked_files {
            format!("{all_clear} in {packages}, but other files could not be checked.")
        } else {
            format!("{all_clear} in {packages}.")
        }
    }

    fn status(&self) -> u8 {
        if self.problems > 0 {
            exit_status::FAILURE
        } else if self.is_unfinished || self.unverified > 0 || self.has_unchecked_files {
            exit_status::UNVERIFIED
        } else {
            exit_status::SUCCESS
        }
    }
}

impl HtmlRow {
    fn of(report: &Report) -> Self {
        let identity = &report.identity;
        let mut next_steps: Vec<&str> = report.errors().map(|error| error.code.advice()).collect();
        next_steps.dedup();
        Self {
            path: report.path_text().into(),
            title: identity.title.as_deref().or(identity.id.as_deref()).map(text::excerpt),
            verdict: outcome_and_verdict(report),
            status: row_status(report),
            coverage: report.audit.coverage.map(|coverage| coverage.to_string()),
            size: identity.size.map(text::size),
            findings: report.errors().take(MOST_ERRORS_SHOWN).map(Finding::sentence).collect(),
            more_findings: report.errors().count().saturating_sub(MOST_ERRORS_SHOWN),
            advice: next_steps.join(" ").split('`').map(String::from).collect(),
        }
    }
}

fn outcome_and_verdict(report: &Report) -> String {
    match (report.outcome(), report.audit.verdict) {
        (Some(outcome), Some(verdict)) => format!("{outcome}, {verdict}"),
        (Some(outcome), None) => outcome.to_string(),
        (None, Some(verdict)) => verdict.to_string(),
        (None, None) => "not audited".into(),
    }
}

fn row_status(report: &Report) -> u8 {
    if has_problem(report) {
        return exit_status::FAILURE;
    }
    report.audit.verdict.map_or(exit_status::UNVERIFIED, Verdict::exit_status)
}
