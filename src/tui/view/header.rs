//! The two lines at the top.

use ratatui::{buffer::Buffer, layout::Rect, text::Line};

use super::draw::{ends, inset, lines};
use crate::{
    model::text,
    tui::{
        layout::take_top,
        look::{DOUBTFUL, HEADING, MUTED, PLAIN, SELECTED, STRONG},
        state::{Detail, Focus, Row, State},
        text::{fit_end, number, span},
    },
};

fn banner(place: &str, right: Line, area: Rect, buffer: &mut Buffer) {
    let room = usize::from(area.width).saturating_sub(right.width() + 9);
    ends(Line::from(vec![span("fonds  ", HEADING), span(fit_end(place, room), STRONG)]), right, area, buffer);
}

pub fn of_collection(state: &State, area: Rect, buffer: &mut Buffer) {
    let (tally, mut area) = (&state.packages.tally, inset(area));
    let noun = if tally.packages == 1 { "package" } else { "packages" };
    let mut totals = format!("{} {noun} · {}", number(tally.packages), text::size(tally.bytes));
    if tally.tars > 0 {
        let share = 100.0 * tally.tar_bytes as f64 / tally.bytes.max(1) as f64;
        totals += &format!(" · {} still tar ({share:.0}% of bytes)", number(tally.tars));
    }
    banner(&state.place, span(totals, PLAIN).into(), take_top(&mut area, 1), buffer);
    let counts = |is_terse: bool| -> Line {
        let present = tally.healths.iter().filter(|(_, count)| **count > 0);
        present
            .map(|(health, &count)| {
                let (sign, style) = health.sign();
                let word =
                    if is_terse && !health.is_problem() { String::new() } else { format!(" {health}") };
                span(format!("{sign} {}{word}  ", number(count)), style)
            })
            .collect()
    };
    let caveats = [
        (state.passed_over > 0).then(|| format!("{} passed over", number(state.passed_over))),
        (!state.has_ledger).then(|| "no ledger".into()),
    ];
    let caveats = caveats.into_iter().flatten().collect::<Vec<_>>().join(" · ");
    let caveats = span(caveats, DOUBTFUL);
    let is_tight = counts(false).width() + caveats.width() > usize::from(area.width) + 1;
    ends(counts(is_tight), caveats.into(), area, buffer);
}

pub fn of_package(state: &State, row: &Row, detail: &Detail, area: Rect, buffer: &mut Buffer) {
    let mut area = inset(area);
    let audited =
        row.report.audit.time.map(|time| span(format!("  audited {}", state.look.moment(time)), MUTED));
    let verdict = [row.health.badge()].into_iter().chain(audited).collect();
    banner(&row.report.path_text(), verdict, take_top(&mut area, 1), buffer);
    let tabs = Focus::TABS.into_iter().zip(1..).flat_map(|(tab, key)| {
        let label = match row.findings(&detail.past).len() {
            count if tab == Focus::Findings && count > 0 => format!("{tab} ({}) ", number(count)),
            _ => format!("{tab} "),
        };
        let (of_key, of_label) =
            if tab == state.focus.tab() { (SELECTED, SELECTED.patch(STRONG)) } else { (MUTED, PLAIN) };
        [span(format!(" {key} "), of_key), span(label, of_label)]
    });
    lines([tabs.collect()], area, buffer);
}
