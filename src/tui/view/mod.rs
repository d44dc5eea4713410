//! `view` draws the state into a buffer. It changes no state and does no I/O. It builds only the rows that
//! are visible, so a frame takes no longer for a large collection than for a small one.

mod below_table;
mod draw;
mod findings;
mod footer;
mod header;
mod members;
mod package;
mod popup;
mod preview;
mod table;

use ratatui::buffer::Buffer;

use super::{
    layout::Areas,
    state::{ExplorerState, Focus},
};

pub fn view(state: &ExplorerState, buffer: &mut Buffer) {
    let areas = Areas::of(state);
    if state.focus != Focus::Collection
        && let Some(current) = &state.current
    {
        header::draw_for_package(state, current, areas.header, buffer);
        package::draw(state, current, &areas, buffer);
    } else {
        header::draw_for_collection(state, areas.header, buffer);
        table::draw(state, &areas, buffer);
        below_table::draw(state, &areas, buffer);
    }
    footer::draw(state, &areas, buffer);
    popup::draw(state, buffer);
    state.look.adapt(buffer);
}
