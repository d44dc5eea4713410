//! The styles, and what becomes of them on a terminal without colour or without UTF-8.

use jiff::{Timestamp, tz::TimeZone};
use ratatui::{
    buffer::Buffer,
    style::{Color, Modifier, Style},
};
use ratatui_image::picker::Picker;
use unicode_normalization::UnicodeNormalization;

// Middle tones of the fixed palette: they read on white and on black, whatever the terminal's theme.
pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().add_modifier(Modifier::BOLD);
pub const MUTED: Style = Style::new().fg(Color::Indexed(244));
pub const ACCENT: Style = Style::new().fg(Color::Indexed(32));
pub const HEADING: Style = ACCENT.add_modifier(Modifier::BOLD);
pub const GOOD: Style = Style::new().fg(Color::Indexed(35));
pub const DOUBTFUL: Style = Style::new().fg(Color::Indexed(172));
pub const BAD: Style = Style::new().fg(Color::Indexed(167)).add_modifier(Modifier::BOLD);
pub const LITERAL: Style = Style::new().fg(Color::Indexed(133));
pub const SELECTED: Style = Style::new().fg(Color::Indexed(231)).bg(Color::Indexed(25));

/// How many colours the terminal shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colours {
    /// The user asked for none.
    None,
    /// The usual 256.
    Palette,
    /// Any.
    True,
}

/// What the terminal can show, and the time zone of whoever reads it.
#[derive(Clone)]
pub struct Look {
    pub(super) colours: Colours,
    pub(super) is_unicode: bool,
    pub(super) picker: Option<Picker>,
    zone: TimeZone,
}

impl Look {
    /// With times in UTC.
    pub fn new(colours: Colours, is_unicode: bool) -> Self {
        Self { colours, is_unicode, picker: None, zone: TimeZone::UTC }
    }

    pub(super) fn from_environment() -> Self {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(variable).unwrap_or_default();
        let colours = match (variable("NO_COLOR"), variable("COLORTERM").as_deref()) {
            (Some(_), _) => Colours::None,
            (None, Some("truecolor" | "24bit")) => Colours::True,
            (None, _) => Colours::Palette,
        };
        let is_unicode = locale.to_lowercase().replace('-', "").contains("utf8");
        Self { zone: TimeZone::system(), ..Self::new(colours, is_unicode) }
    }

    pub(super) fn time(&self, time: Timestamp, format: &str) -> String {
        self.zone.to_datetime(time).strftime(format).to_string()
    }

    pub(super) fn moment(&self, time: Timestamp) -> String {
        self.time(time, "%Y-%m-%d %H:%M")
    }

    /// Rewrites a finished frame for this terminal, so that no view has to care.
    pub(super) fn adapt(&self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            match self.colours {
                Colours::None => {
                    cell.modifier.set(Modifier::REVERSED, cell.bg != Color::Reset);
                    (cell.fg, cell.bg) = (Color::Reset, Color::Reset);
                }
                Colours::Palette => (cell.fg, cell.bg) = (from_palette(cell.fg), from_palette(cell.bg)),
                Colours::True => {}
            }
            if !self.is_unicode && !cell.symbol().is_ascii() {
                cell.set_char(in_ascii(cell.symbol()));
            }
        }
    }
}

fn from_palette(colour: Color) -> Color {
    let Color::Rgb(red, green, blue) = colour else { return colour };
    let (least, most) = (red.min(green).min(blue), red.max(green).max(blue));
    if most - least < 20 {
        return Color::Indexed(232 + (green.saturating_sub(3) / 10).min(23));
    }
    let step = |level: u8| if level < 48 { 0 } else { (level.max(75) - 35) / 40 };
    Color::Indexed(16 + 36 * step(red) + 6 * step(green) + step(blue))
}

fn in_ascii(symbol: &str) -> char {
    match symbol.nfd().next().unwrap_or(' ') {
        '─' | '·' | '–' | '—' => '-',
        '│' => '|',
        '╭' | '╮' | '╰' | '╯' | '✓' => '+',
        '█' | '━' => '#',
        '✗' => 'x',
        '●' | '•' => '*',
        '…' => '~',
        '▸' | '→' => '>',
        '▾' | '↓' => 'v',
        '↑' => '^',
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        base if base.is_ascii() => base,
        _ => '?',
    }
}
