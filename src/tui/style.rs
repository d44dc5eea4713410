//! Every text on the screen has one of these styles.
//!
//! The colours are middle tones from the fixed part of the 256-colour palette. They can be read on white and
//! on black, whatever the terminal's theme.

use ratatui::style::{Color, Modifier, Style};

const GREY: Color = Color::Indexed(244);
const BLUE: Color = Color::Indexed(32);
const DARK_BLUE: Color = Color::Indexed(25);
const GREEN: Color = Color::Indexed(35);
const ORANGE: Color = Color::Indexed(172);
const RED: Color = Color::Indexed(167);
const PURPLE: Color = Color::Indexed(133);
const WHITE: Color = Color::Indexed(231);

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().add_modifier(Modifier::BOLD);
pub const MUTED: Style = Style::new().fg(GREY);
pub const ACCENT: Style = Style::new().fg(BLUE);
pub const HEADING: Style = ACCENT.add_modifier(Modifier::BOLD);
pub const GOOD: Style = Style::new().fg(GREEN);
pub const DOUBTFUL: Style = Style::new().fg(ORANGE);
pub const BAD: Style = Style::new().fg(RED).add_modifier(Modifier::BOLD);
pub const LITERAL: Style = Style::new().fg(PURPLE);
pub const SELECTED: Style = Style::new().fg(WHITE).bg(DARK_BLUE);
