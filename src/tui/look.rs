//! Terminals differ in what they can show. The views always draw in full colour and in Unicode, and a
//! [`Look`] then rewrites the finished frame for a terminal that has fewer colours or only ASCII.

use jiff::{Timestamp, tz::TimeZone};
use ratatui::{
    buffer::{Buffer, Cell},
    style::{Color, Modifier},
};
use unicode_normalization::UnicodeNormalization;

use super::picture::Graphics;

/// How many colours the terminal shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colours {
    /// The user asked for no colour.
    None,
    /// The terminal has the usual palette of 256 colours.
    Palette,
    /// The terminal shows any colour.
    True,
}

/// Which characters the terminal shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Characters {
    /// The locale is not UTF-8.
    Ascii,
    /// The locale is UTF-8.
    Unicode,
}

/// What the terminal can show, and the time zone of the user.
#[derive(Clone)]
pub struct Look {
    pub(super) colours: Colours,
    pub(super) characters: Characters,
    /// The terminal's own way to draw pixels, if it has one.
    pub(super) graphics: Option<Graphics>,
    zone: TimeZone,
}

impl Look {
    /// Makes a look that shows times in UTC.
    pub fn new(colours: Colours, characters: Characters) -> Self {
        Self { colours, characters, graphics: None, zone: TimeZone::UTC }
    }

    pub(super) fn from_environment() -> Self {
        Self {
            colours: colours_from_environment(),
            characters: characters_from_environment(),
            graphics: None,
            zone: TimeZone::system(),
        }
    }

    /// Writes a time in the user's zone, by a `strftime` format.
    pub(super) fn format_time(&self, time: Timestamp, format: &str) -> String {
        self.zone.to_datetime(time).strftime(format).to_string()
    }

    pub(super) fn date_and_time(&self, time: Timestamp) -> String {
        self.format_time(time, "%Y-%m-%d %H:%M")
    }

    /// Rewrites a finished frame for this terminal, so that no view has to care what the terminal can show.
    pub(super) fn adapt(&self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            match self.colours {
                Colours::None => remove_colour(cell),
                Colours::Palette => {
                    cell.fg = nearest_in_palette(cell.fg);
                    cell.bg = nearest_in_palette(cell.bg);
                }
                Colours::True => {}
            }
            if self.characters == Characters::Ascii && !cell.symbol().is_ascii() {
                cell.set_char(nearest_in_ascii(cell.symbol()));
            }
        }
    }
}

/// Reads an environment variable. An empty value counts as unset.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn colours_from_environment() -> Colours {
    if variable("NO_COLOR").is_some() {
        return Colours::None;
    }
    match variable("COLORTERM").as_deref() {
        Some("truecolor" | "24bit") => Colours::True,
        _ => Colours::Palette,
    }
}

fn characters_from_environment() -> Characters {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(variable).unwrap_or_default();
    if locale.to_lowercase().replace('-', "").contains("utf8") {
        Characters::Unicode
    } else {
        Characters::Ascii
    }
}

/// A cell that had a background colour is shown in reverse video, so that the cursor stays visible.
fn remove_colour(cell: &mut Cell) {
    let had_background = cell.bg != Color::Reset;
    cell.modifier.set(Modifier::REVERSED, had_background);
    cell.fg = Color::Reset;
    cell.bg = Color::Reset;
}

/// The palette has 16 colours of the theme, then a cube of 6 x 6 x 6 colours, then 24 greys.
fn nearest_in_palette(colour: Color) -> Color {
    const FIRST_OF_CUBE: u8 = 16;
    const FIRST_GREY: u8 = 232;
    /// A colour whose red, green and blue lie closer together than this is taken for a grey.
    const GREY_SPREAD: u8 = 20;

    let Color::Rgb(red, green, blue) = colour else { return colour };
    let spread = red.max(green).max(blue) - red.min(green).min(blue);
    if spread < GREY_SPREAD {
        return Color::Indexed(FIRST_GREY + grey_step(green));
    }
    Color::Indexed(FIRST_OF_CUBE + 36 * cube_step(red) + 6 * cube_step(green) + cube_step(blue))
}

/// Picks the nearest of the palette's 24 greys, whose levels are 8, 18 and so on up to 238.
fn grey_step(level: u8) -> u8 {
    (level.saturating_sub(3) / 10).min(23)
}

/// Picks the nearest of the cube's six levels, which are 0, 95, 135, 175, 215 and 255.
fn cube_step(level: u8) -> u8 {
    match level {
        0..48 => 0,
        48..115 => 1,
        115..155 => 2,
        155..195 => 3,
        195..235 => 4,
        235.. => 5,
    }
}

fn nearest_in_ascii(symbol: &str) -> char {
    // Decomposing a letter puts its accents after it, where they are dropped.
    let base = symbol.nfd().next().unwrap_or(' ');
    match base {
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
        _ if base.is_ascii() => base,
        _ => '?',
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colour_becomes_its_nearest_in_the_palette() {
        let cases = [
            (Color::Rgb(255, 0, 0), Color::Indexed(196)),
            (Color::Rgb(0, 95, 135), Color::Indexed(24)),
            (Color::Rgb(0, 0, 0), Color::Indexed(232)),
            (Color::Rgb(255, 255, 255), Color::Indexed(255)),
            (Color::Indexed(32), Color::Indexed(32)),
        ];
        for (colour, expected) in cases {
            assert_eq!(nearest_in_palette(colour), expected, "{colour}");
        }
    }
}
