//! Draws the state. Only what is visible is built, and no I/O happens here.

mod draw;
mod footer;
mod glance;
mod header;

mod members;
mod package;
mod popup;
mod table;

use ratatui::buffer::Buffer;

use super::{
    layout::Areas,
    state::{Focus, State},
};

pub fn view(state: &State, buffer: &mut Buffer) {
    let areas = Areas::of(state);
    match state.current() {
        Some((row, detail)) if state.focus != Focus::Collection => {
            header::of_package(state, row, detail, areas.header, buffer);
            package::draw(state, row, detail, &areas, buffer);
        }
        _ => {
            header::of_collection(state, areas.header, buffer);
            table::draw(state, &areas, buffer);
            glance::draw(state, &areas, buffer);
        }
    }
    footer::draw(state, &areas, buffer);
    popup::draw(state, buffer);
    state.look.adapt(buffer);
}
