//! Takes in what the workers have found.

use std::sync::Arc;

use super::{Effects, discard, package};
use crate::{
    report::Report,
    tui::{
        Request, look,
        message::{Effect, Ending, Message},
        state::{
            Action, Basis, Contents, Focus, Form, Notice, Plan, Popup, Presence, Row, State, Ticket, Tree,
        },
        text::Passage,
    },
};

const LONGEST_LOG: usize = 600;

fn change(state: &mut State, report: Report, change: impl FnOnce(&mut Row, Report)) {
    let index = state.packages.index_of(&report.path);
    state.packages.change(index, |row| change(row, report));
}

pub fn take(state: &mut State, message: Message) -> Effects {
    match message {
        Message::Key(_) => {}
        Message::Resize(size) => state.size = size,
        Message::Tick(now) => {
            state.jobs.iter_mut().for_each(|job| job.sample(now));
            if let Some(Popup::Form(Form { plan: Plan::Pending(job), .. })) = &mut state.popup {
                job.sample(now);
            }
            if state.packages.needs_refresh() {
                state.packages.refresh();
            }
        }
        Message::Found(reports) => reports.into_iter().for_each(|report| {
            change(state, report, |row, report| {
                if row.basis == Basis::Found {
                    (row.report.identity.container, row.report.identity.size) =
                        (report.identity.container, report.identity.size);
                }
            });
        }),
        Message::Searched { passed_over, sentences } => {
            state.passed_over = passed_over;
            log(state, sentences.into_iter().map(|sentence| Passage::new(sentence, look::PLAIN)).collect());
        }
        Message::Remembered(pasts) => {
            pasts
                .iter()
                .for_each(|past| change(state, past.package.blank_report(), |row, _| row.remember(past)));
        }
        Message::LedgerFailed(error) => {
            log(state, vec![Passage::new(&error, look::BAD)]);
            state.ledger_error = Some(error);
        }
        Message::Failed(error) => return vec![Effect::Ask(Request::Fail(error))],
        Message::Described(reports) => {
            reports.into_iter().for_each(|report| change(state, report, Row::describe))
        }
        Message::Audited(audits) => {
            for (report, states) in audits {
                change(state, report, |row, report| row.take_audit(report, states));
            }
        }
        Message::Vanished(paths) => {
            let presence = if state.has_ledger { Presence::Retired } else { Presence::Gone };
            for path in paths {
                change(state, Report { path, ..Report::default() }, |row, _| row.presence = presence);
            }
        }
        Message::Matched(ticket, reports) => {
            reports.into_iter().for_each(|report| add_hit(state, ticket, report))
        }
        Message::Finished(ticket, ending) => finish(state, ticket, ending),
        Message::Planned(ticket, planned) => {
            if let Some(Popup::Form(form)) = &mut state.popup
                && matches!(&form.plan, Plan::Pending(job) if job.ticket == ticket)
            {
                form.plan = planned.map_or_else(Plan::Impossible, Plan::Ready);
            }
        }
        Message::Recounted(ticket, past) => {
            if let Some(detail) = state.detail.as_mut().filter(|detail| detail.ticket == ticket) {
                detail.past = past;
            }
        }
        Message::Opened(ticket, opened) => return open(state, ticket, opened),
        Message::Previewed(ticket, preview) => {
            let peek = state.detail.as_mut().and_then(|detail| detail.peek.as_mut());
            let Some(peek) = peek.filter(|peek| peek.ticket == ticket) else { return vec![discard(preview)] };
            peek.is_loading = false;
            return peek.preview.replace(preview).map(discard).into_iter().collect();
        }
    }
    Vec::new()
}

fn add_hit(state: &mut State, ticket: Ticket, mut report: Report) {
    let index = state.packages.index_of(&report.path);
    if let Some(search) = state.packages.search.as_mut().filter(|search| search.ticket == ticket) {
        search.hits.insert(
            index,
            match std::mem::take(&mut report.action) {
                crate::report::Action::Matched(members) => members,
                _ => Vec::new(),
            },
        );
    }
    state.packages.change(index, |row| row.describe(report));
}

fn log(state: &mut State, mut entry: Vec<Passage>) {
    if !entry.is_empty() {
        entry.push(Passage::default());
        state.log.splice(..0, entry);
        state.log.truncate(LONGEST_LOG);
    }
}

fn finish(state: &mut State, ticket: Ticket, Ending { headline, details, is_trouble }: Ending) {
    let Some(job) = state.jobs.extract_if(.., |job| job.ticket == ticket).last() else { return };
    if job.action == Action::Scan && !is_trouble {
        return;
    }
    let text = format!("{}: {headline}", job.action);
    let heading = Passage::new(&text, if is_trouble { look::BAD } else { look::STRONG });
    log(state, [heading].into_iter().chain(details).collect());
    state.notice = Some(Notice { text, is_trouble });
    if state.own_jobs().next().is_none() {
        state.popup.take_if(|popup| matches!(popup, Popup::ConfirmQuit));
    }
}

fn open(state: &mut State, ticket: Ticket, opened: Result<Box<(Arc<Contents>, Tree)>, String>) -> Effects {
    let Some(detail) = state.detail.as_mut().filter(|detail| detail.ticket == ticket) else {
        return vec![discard(opened)];
    };
    detail.is_opening = false;
    detail.failure = opened.as_ref().err().cloned();
    let Ok(opened) = opened else { return Vec::new() };
    let (contents, mut tree) = *opened;
    let is_first = detail.contents.is_none();
    if is_first {
        tree.set_query(detail.tree.query());
    } else {
        tree.resume(&mut detail.tree);
    }
    let is_same = detail.contents.as_ref().is_some_and(|earlier| Arc::ptr_eq(earlier, &contents));
    let peek = detail.peek.take_if(|_| !is_same);
    let earlier =
        (detail.contents.replace(contents.clone()), std::mem::replace(&mut detail.tree, tree), peek);
    state.packages.change(detail.row, |row| {
        row.touched = contents.touched;
        row.note_faults(&contents.report.findings);
        if row.basis == Basis::Found && row.presence == Presence::Present {
            row.describe(contents.report.clone());
        }
    });
    if is_first && state.focus != Focus::Collection {
        package::reveal_hit(state);
    }
    vec![discard(earlier)]
}
