//! The HTML page has three charts: the verdicts, the audits over time, and the time since each last audit.
//! The functions here work out their bars, and `report.html` draws them. The caller says what time it is,
//! so every function is pure. Days begin at midnight UTC.

use std::collections::BTreeMap;

use jiff::{Span, Timestamp, civil::Date, tz::TimeZone};
use serde::Serialize;
use strum::VariantArray;

use super::activity::{Activity, AuditCount};
use crate::model::{Verdict, exit_status};

const PERIODS_SHOWN: i64 = 12;
const SECONDS_PER_DAY: i64 = 86_400;

/// One horizontal bar.
#[derive(Serialize)]
pub struct Bar {
    label: String,
    /// An explanation to show beside the bar, which may be empty.
    meaning: &'static str,
    count: u64,
    /// The length of the bar, compared with the longest in its chart.
    percent: u64,
    /// The exit status that the bar stands for, which picks its colour.
    status: u8,
}

/// The share is rounded up, so that one package among thousands still shows.
fn percent(count: u64, largest: u64) -> u64 {
    (count * 100).div_ceil(largest.max(1))
}

/// One bar for each verdict that some package got, best first.
pub fn verdict_bars(counts: &BTreeMap<Verdict, u64>) -> Vec<Bar> {
    let largest = counts.values().copied().max().unwrap_or(0);
    let mut bars = Vec::new();
    for (&verdict, &count) in counts.iter().rev() {
        bars.push(Bar {
            label: verdict.to_string(),
            meaning: meaning(verdict),
            count,
            percent: percent(count, largest),
            status: verdict.exit_status(),
        });
    }
    bars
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

/// How long ago a package was last audited.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
enum AuditAge {
    UnderAMonth,
    UnderAQuarter,
    UnderAYear,
    OverAYear,
    Never,
}

impl AuditAge {
    fn of(last_audit: Option<Timestamp>, now: Timestamp) -> Self {
        let Some(time) = last_audit else { return Self::Never };
        let days = (now.as_second() - time.as_second()) / SECONDS_PER_DAY;
        match days {
            ..30 => Self::UnderAMonth,
            30..90 => Self::UnderAQuarter,
            90..365 => Self::UnderAYear,
            365.. => Self::OverAYear,
        }
    }

    fn label(self) -> &'static str {
        match self {
            Self::UnderAMonth => "under 30 days",
            Self::UnderAQuarter => "30 to 90 days",
            Self::UnderAYear => "90 days to a year",
            Self::OverAYear => "over a year",
            Self::Never => "never",
        }
    }

    fn status(self) -> u8 {
        match self {
            Self::UnderAMonth | Self::UnderAQuarter => exit_status::SUCCESS,
            Self::UnderAYear => exit_status::UNVERIFIED,
            Self::OverAYear | Self::Never => exit_status::FAILURE,
        }
    }

    /// The number of packages whose last audit has this age.
    fn count_in(self, activity: &Activity, now: Timestamp) -> u64 {
        activity.last_audits.iter().filter(|&&time| Self::of(time, now) == self).count() as u64
    }
}

/// One bar for each age, even if no package has that age.
pub fn age_bars(activity: &Activity, now: Timestamp) -> Vec<Bar> {
    let counts: Vec<u64> = AuditAge::VARIANTS.iter().map(|age| age.count_in(activity, now)).collect();
    let largest = counts.iter().copied().max().unwrap_or(0);
    let mut bars = Vec::new();
    for (age, count) in AuditAge::VARIANTS.iter().zip(counts) {
        bars.push(Bar {
            label: age.label().into(),
            meaning: "",
            count,
            percent: percent(count, largest),
            status: age.status(),
        });
    }
    bars
}

/// The length of time that one column of the timeline covers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Period {
    Day,
    Month,
    Year,
}

impl Period {
    /// The shortest period whose columns reach back to the first audit. Years are the last resort.
    fn reaching(first_audit: Date, today: Date) -> Self {
        for period in [Self::Day, Self::Month] {
            if period.starts(today).first().is_none_or(|&earliest| earliest <= first_audit) {
                return period;
            }
        }
        Self::Year
    }

    /// The first day of each column, oldest first. The last column holds today.
    fn starts(self, today: Date) -> Vec<Date> {
        let (latest, length) = match self {
            Self::Day => (today, Span::new().days(1)),
            Self::Month => (today.first_of_month(), Span::new().months(1)),
            Self::Year => (today.first_of_year(), Span::new().years(1)),
        };
        let mut starts = Vec::new();
        for periods_ago in (0..PERIODS_SHOWN).rev() {
            if let Ok(start) = length.checked_mul(periods_ago).and_then(|span| latest.checked_sub(span)) {
                starts.push(start);
            }
        }
        starts
    }

    fn label(self, start: Date) -> String {
        let pattern = match self {
            Self::Day => "%-d %b",
            Self::Month => "%b %Y",
            Self::Year => "%Y",
        };
        start.strftime(pattern).to_string()
    }
}

/// The audits of the last twelve days, months or years.
#[derive(Serialize)]
pub struct Timeline {
    period: Period,
    columns: Vec<TimelineColumn>,
}

/// The audits of one period. The two heights are compared with the tallest column.
#[derive(Default, Serialize)]
struct TimelineColumn {
    label: String,
    passed: u64,
    failed: u64,
    passed_percent: u64,
    failed_percent: u64,
}

fn date_of(time: Timestamp) -> Date {
    TimeZone::UTC.to_datetime(time).date()
}

pub fn timeline(activity: &Activity, now: Timestamp) -> Timeline {
    let today = date_of(now);
    let first_audit = activity.audits.iter().map(|audits| date_of(audits.time)).min().unwrap_or(today);
    let period = Period::reaching(first_audit, today);
    let starts = period.starts(today);

    let mut columns = Vec::new();
    for &start in &starts {
        columns.push(TimelineColumn { label: period.label(start), ..TimelineColumn::default() });
    }
    for &AuditCount { time, has_failed, count } in &activity.audits {
        let date = date_of(time);
        // An audit from before the first column is left out.
        let Some(index) = starts.iter().rposition(|&start| start <= date) else { continue };
        if has_failed {
            columns[index].failed += count;
        } else {
            columns[index].passed += count;
        }
    }

    let tallest = columns.iter().map(|column| column.passed + column.failed).max().unwrap_or(0);
    for column in &mut columns {
        column.passed_percent = percent(column.passed, tallest);
        column.failed_percent = percent(column.failed, tallest);
    }
    Timeline { period, columns }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn an_audit_ages_by_whole_days() {
        let audit = Timestamp::UNIX_EPOCH;
        let cases = [
            (-1, AuditAge::UnderAMonth),
            (29, AuditAge::UnderAMonth),
            (30, AuditAge::UnderAQuarter),
            (89, AuditAge::UnderAQuarter),
            (90, AuditAge::UnderAYear),
            (364, AuditAge::UnderAYear),
            (365, AuditAge::OverAYear),
        ];
        for (days, age) in cases {
            let now = audit + jiff::SignedDuration::from_secs(days * SECONDS_PER_DAY);
            assert_eq!(AuditAge::of(Some(audit), now), age, "{days} days");
        }
        assert_eq!(AuditAge::of(None, audit), AuditAge::Never);
    }

    #[test]
    fn the_timeline_takes_the_shortest_period_that_holds_every_audit() {
        let today = date(2026, 6, 20);
        let cases = [
            (date(2026, 6, 9), Period::Day),
            (date(2026, 6, 8), Period::Month),
            (date(2025, 7, 1), Period::Month),
            (date(2025, 6, 30), Period::Year),
            (date(1990, 1, 1), Period::Year),
        ];
        for (first_audit, period) in cases {
            assert_eq!(Period::reaching(first_audit, today), period, "{first_audit}");
        }
    }
}
