//! No key asks for a package to be opened or for a member to be previewed. Instead, after every message, the
//! functions here compare what the screen needs with what has been asked for, and ask for the difference.

use ratatui::layout::Size;

use crate::tui::{
    layout::{Areas, inside},
    message::{Effect, OpenRequest, PreviewRequest, Work},
    state::{CurrentPackage, ExplorerState, Focus, PackageContents, PreviewSlot, PreviewTarget},
};

/// Makes the package under the table's cursor the current one, and opens it again after each new audit.
pub fn load_current_package(state: &mut ExplorerState) -> Vec<Effect> {
    let mut effects = Vec::new();
    let loaded_index = state.current.as_ref().map(|current| current.row_index);
    // An open package stays the current one, whatever happens to the table meanwhile.
    let wanted_index =
        if state.focus == Focus::Collection { state.packages.current_index() } else { loaded_index };
    if wanted_index != loaded_index
        && let Some(earlier) = state.current.take()
    {
        effects.push(Effect::discard(earlier));
    }
    let Some(row_index) = wanted_index else { return effects };

    let row = state.packages.row(row_index).clone();
    let latest_audit = if row.was_audited_in_this_run() { row.report.audit.time } else { None };
    let is_up_to_date =
        state.current.as_ref().is_some_and(|current| current.opened_after_audit == latest_audit);
    if is_up_to_date {
        return effects;
    }

    let ticket = state.new_ticket();
    let current = state.current.get_or_insert_default();
    current.row_index = row_index;
    current.opened_after_audit = latest_audit;
    current.ticket = ticket;
    current.is_opening = true;
    current.finding_cursor.position = 0;
    let request = OpenRequest { ticket, row, earlier: current.contents.clone(), look: state.look.clone() };
    effects.push(Effect::Work(Work::Open(request)));
    effects
}

/// Asks for the preview that the screen has room for, unless that preview has been asked for already.
pub fn load_preview(state: &mut ExplorerState, areas: &Areas) -> Vec<Effect> {
    let mut effects = Vec::new();
    let ticket = state.new_ticket();
    let Some(current) = &mut state.current else { return effects };
    let Some(contents) = current.contents.clone() else { return effects };
    let wanted = wanted_preview(state.focus, current, &contents, areas);
    if wanted == current.preview_slot.as_ref().map(|slot| slot.target) {
        return effects;
    }

    let mut shown_meanwhile = None;
    if let Some(earlier) = current.preview_slot.take() {
        let is_same_member = wanted.is_some_and(|target| target.member == earlier.target.member);
        if is_same_member {
            // While only the size changes, the old preview is better than a blank.
            shown_meanwhile = earlier.preview;
        } else {
            effects.push(Effect::discard(earlier));
        }
    }
    if let Some(target) = wanted {
        current.preview_slot =
            Some(PreviewSlot { ticket, target, preview: shown_meanwhile, is_loading: true });
        let request = PreviewRequest { ticket, contents, target, look: state.look.clone() };
        effects.push(Effect::Work(Work::Preview(request)));
    }
    effects
}

fn wanted_preview(
    focus: Focus,
    current: &CurrentPackage,
    contents: &PackageContents,
    areas: &Areas,
) -> Option<PreviewTarget> {
    let member = match focus {
        Focus::Members if areas.is_wide => current.tree.current_member()?,
        Focus::Preview => current.tree.current_member()?,
        Focus::Raw => *contents.descriptors.get(current.descriptor_position)?,
        _ => return None,
    };
    let pane = if focus == Focus::Members { areas.aside } else { areas.main };
    Some(PreviewTarget { member, size: Size::from(inside(pane)) })
}
