//! Turns a message into a new state and the effects that it needs. No I/O happens here.

mod actions;
mod collection;
mod keys;
mod package;
mod popups;
mod results;

use ratatui::layout::Size;

use super::{
    layout::{Areas, inside},
    message::{Effect, Message, Work},
    state::{Action, Basis, Detail, Focus, Peek, State, Task},
};

type Effects = Vec<Effect>;

/// The effects that start the explorer.
pub fn begin(state: &mut State) -> Effects {
    actions::start(state, Task::on_everything(Action::Scan))
}

pub fn update(state: &mut State, message: Message) -> Effects {
    let mut effects = match message {
        Message::Key(key) => keys::press(state, key),
        other => results::take(state, other),
    };
    open_current(state, &mut effects);
    let areas = Areas::of(state);
    preview_current(state, &areas, &mut effects);
    match (state.focus, &mut state.detail) {
        (Focus::Collection, _) => {
            state.packages.cursor.settle(state.packages.shown.len(), areas.page(state.focus))
        }
        (Focus::Members, Some(Detail { tree, .. })) => {
            tree.cursor.settle(tree.shown.len(), areas.page(state.focus))
        }
        _ => {}
    }
    effects
}

fn discard(value: impl Send + 'static) -> Effect {
    Effect::Work(Work::Discard(Box::new(value)))
}

/// Keeps the detail on the current package, and up with its latest audit.
fn open_current(state: &mut State, effects: &mut Effects) {
    let open = state.detail.as_ref().map(|detail| detail.row);
    let wanted = if state.focus == Focus::Collection { state.packages.current() } else { open };
    if wanted != open {
        effects.extend(state.detail.take().map(discard));
    }
    let Some(index) = wanted else { return };
    let row = state.packages.row(index).clone();
    let audited = row.report.audit.time.filter(|_| row.basis == Basis::Audited);
    if state.detail.as_ref().is_none_or(|detail| detail.audited != audited) {
        let ticket = state.ticket();
        let detail = state.detail.get_or_insert_default();
        (detail.row, detail.audited, detail.ticket, detail.is_opening) = (index, audited, ticket, true);
        detail.finding.index = 0;
        let (earlier, look) = (detail.contents.clone(), state.look.clone());
        effects.push(Effect::Work(Work::Open { ticket, row, earlier, look }));
    }
}

/// Asks for the preview that the screen has room for, unless it has been asked for.
fn preview_current(state: &mut State, areas: &Areas, effects: &mut Effects) {
    let ticket = state.ticket();
    let Some(detail) = &mut state.detail else { return };
    let Some(contents) = detail.contents.clone() else { return };
    let (member, frame) = match state.focus {
        Focus::Members if areas.is_wide => (detail.tree.current_member(), areas.aside),
        Focus::Preview => (detail.tree.current_member(), areas.main),
        Focus::Raw => (contents.descriptors.get(detail.descriptor).copied(), areas.main),
        _ => (None, areas.main),
    };
    let wanted = member.map(|member| (member, Size::from(inside(frame))));
    if wanted == detail.peek.as_ref().map(|peek| (peek.member, peek.size)) {
        return;
    }
    // While only the size changes, the old preview is better than a blank.
    let earlier = detail.peek.take();
    let (kept, dropped) =
        if earlier.as_ref().map(|peek| peek.member) == member { (earlier, None) } else { (None, earlier) };
    effects.extend(dropped.map(discard));
    if let Some((member, size)) = wanted {
        let preview = kept.and_then(|peek| peek.preview);
        detail.peek = Some(Peek { ticket, member, size, preview, is_loading: true });
        effects.push(Effect::Work(Work::Preview {
            ticket,
            contents,
            member,
            size,
            look: state.look.clone(),
        }));
    }
}
