//! The functions here take the answers of other threads into the state, one function for each kind of answer.
//! An answer whose ticket is no longer awaited never reaches the form, the search or the current package.

use std::{path::PathBuf, sync::Arc};

use super::navigation;
use crate::{
    engine::RememberedPackage,
    report::{Action, Report},
    tui::{
        message::{AuditedPackage, Effect, JobEnding, OpenedPackage},
        passage::Passage,
        state::{
            CurrentPackage, ExplorerState, Focus, FormPlan, JobAction, LedgerHistory, Notice,
            PackageContents, PackageRow, Popup, Preview, RowBasis, RowPresence, Ticket,
        },
        style::{BAD, STRONG},
    },
};

pub fn take_found(state: &mut ExplorerState, reports: &[Report]) {
    for report in reports {
        let index = state.packages.find_or_add(&report.path);
        state.packages.change(index, |row| row.take_search_result(report));
    }
}

pub fn take_remembered(state: &mut ExplorerState, packages: &[RememberedPackage]) {
    for remembered in packages {
        let index = state.packages.find_or_add(&remembered.package.path);
        state.packages.change(index, |row| row.take_remembered(remembered));
    }
}

pub fn take_ledger_failure(state: &mut ExplorerState, cause: String) {
    state.log.add(vec![Passage::new(&cause, BAD)]);
    state.ledger_error = Some(cause);
}

pub fn take_described(state: &mut ExplorerState, reports: Vec<Report>) {
    for report in reports {
        let index = state.packages.find_or_add(&report.path);
        state.packages.change(index, |row| row.take_description(report));
    }
}

pub fn take_audited(state: &mut ExplorerState, packages: Vec<AuditedPackage>) {
    for AuditedPackage { report, member_states } in packages {
        let index = state.packages.find_or_add(&report.path);
        state.packages.change(index, |row| row.take_audit(report, member_states));
    }
}

pub fn take_vanished(state: &mut ExplorerState, paths: &[PathBuf]) {
    // With a ledger, the audit would have reported the package as missing unless its going was accounted for.
    let presence = if state.has_ledger { RowPresence::Retired } else { RowPresence::Gone };
    for path in paths {
        let index = state.packages.find_or_add(path);
        state.packages.change(index, |row| row.presence = presence);
    }
}

pub fn take_matches(state: &mut ExplorerState, ticket: Ticket, reports: Vec<Report>) {
    for mut report in reports {
        let index = state.packages.find_or_add(&report.path);
        if let Some(search) = &mut state.packages.search
            && search.ticket == ticket
        {
            let members = match std::mem::take(&mut report.action) {
                Action::Matched(members) => members,
                Action::None | Action::Attempted { .. } => Vec::new(),
            };
            search.hits.insert(index, members);
        }
        state.packages.change(index, |row| row.take_description(report));
    }
}

pub fn take_job_ending(state: &mut ExplorerState, ticket: Ticket, ending: JobEnding) {
    let Some(position) = state.jobs.iter().position(|job| job.ticket == ticket) else { return };
    let job = state.jobs.remove(position);
    // The user did not ask for the scan, so only its failure is news.
    if job.action == JobAction::Scan && !ending.is_trouble {
        return;
    }
    let text = format!("{}: {}", job.action, ending.headline);
    let style = if ending.is_trouble { BAD } else { STRONG };
    let mut log_entry = vec![Passage::new(&text, style)];
    log_entry.extend(ending.details);
    state.log.add(log_entry);
    state.notice = Some(Notice { text, is_trouble: ending.is_trouble });

    if matches!(state.popup, Some(Popup::ConfirmQuit)) && !state.has_user_jobs() {
        state.popup = None;
    }
}

pub fn take_plan(state: &mut ExplorerState, ticket: Ticket, plan: Result<Vec<Passage>, String>) {
    let Some(Popup::Form(form)) = &mut state.popup else { return };
    let is_awaited = matches!(&form.plan, FormPlan::Pending(job) if job.ticket == ticket);
    if !is_awaited {
        return;
    }
    form.plan = match plan {
        Ok(passages) => FormPlan::Ready(passages),
        Err(cause) => FormPlan::Impossible(cause),
    };
}

pub fn take_history(state: &mut ExplorerState, ticket: Ticket, history: LedgerHistory) {
    if let Some(current) = &mut state.current
        && current.ticket == ticket
    {
        current.history = history;
    }
}

pub fn take_preview(state: &mut ExplorerState, ticket: Ticket, preview: Preview) -> Vec<Effect> {
    let slot = state.current.as_mut().and_then(|current| current.preview_slot.as_mut());
    let Some(slot) = slot.filter(|slot| slot.ticket == ticket) else {
        return vec![Effect::discard(preview)];
    };
    slot.is_loading = false;
    match slot.preview.replace(preview) {
        Some(earlier) => vec![Effect::discard(earlier)],
        None => Vec::new(),
    }
}

pub fn take_opened(
    state: &mut ExplorerState,
    ticket: Ticket,
    opened: Result<Box<OpenedPackage>, String>,
) -> Vec<Effect> {
    let Some(current) = state.current.as_mut().filter(|current| current.ticket == ticket) else {
        return vec![Effect::discard(opened)];
    };
    current.is_opening = false;
    let opened = match opened {
        Ok(opened) => *opened,
        Err(cause) => {
            current.failure = Some(cause);
            return Vec::new();
        }
    };
    current.failure = None;

    let is_first_opening = current.contents.is_none();
    state.packages.change(current.row_index, |row| learn_from_contents(row, &opened.contents));
    let discard_earlier = replace_contents(current, opened);
    // If the user went into the package before its members arrived, there was no hit to go to at that time.
    if is_first_opening && state.focus != Focus::Collection {
        navigation::reveal_first_hit(state);
    }
    vec![discard_earlier]
}

/// Opening a package may show what the scan has not reached yet, or what has changed since the scan.
fn learn_from_contents(row: &mut PackageRow, contents: &PackageContents) {
    row.touched = contents.touched;
    row.note_listing_failure(&contents.report.findings);
    if row.basis == RowBasis::Found && row.presence == RowPresence::Present {
        row.take_description(contents.report.clone());
    }
}

/// Puts new contents in place, and keeps the user's place in them. The effect frees what they replace.
fn replace_contents(current: &mut CurrentPackage, opened: OpenedPackage) -> Effect {
    let OpenedPackage { contents, mut tree } = opened;
    match &current.contents {
        // The user may have typed a filter while the members were being read.
        None => tree.set_query(current.tree.query()),
        Some(_) => tree.take_over_from(&mut current.tree),
    }
    let is_same_listing = current.contents.as_ref().is_some_and(|earlier| Arc::ptr_eq(earlier, &contents));
    let stale_preview = if is_same_listing { None } else { current.preview_slot.take() };
    let earlier_contents = current.contents.replace(contents);
    let earlier_tree = std::mem::replace(&mut current.tree, tree);
    Effect::discard((earlier_contents, earlier_tree, stale_preview))
}
