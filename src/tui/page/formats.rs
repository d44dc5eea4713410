//! The Formats tab is a bar chart of a package's bytes by file format. A file's format is taken from its
//! extension alone, and no content is read.

use ratatui::text::Line;

use crate::{
    audit::Listing,
    model::{Map, text},
    tui::{
        state::FormatShare,
        style::{ACCENT, MUTED, PLAIN, STRONG},
        text::{number, pad, span},
    },
};

/// Any further formats share one bar.
const MOST_FORMATS: usize = 40;
const FORMAT_WIDTH: usize = 8;
/// The format and the figures before a bar take up this many columns, with one to spare after the bar.
const WIDTH_BESIDE_BAR: u16 = 38;

/// Adds up the files of a listing by format. The format with the most bytes comes first.
pub fn format_shares(listing: &Listing) -> Vec<FormatShare> {
    // Counting by the raw extension first spares making a lower-case text for every member.
    let mut by_extension: Map<&[u8], FormatShare> = Map::default();
    for member in listing.members.iter().filter(|member| member.kind.is_file()) {
        let extension = extension_of(member.path.name()).unwrap_or(b"(none)");
        add_to(by_extension.entry(extension).or_default(), 1, member.size);
    }
    let mut by_format: Map<String, FormatShare> = Map::default();
    for (extension, share) in by_extension {
        let format = text::from_bytes(extension).to_lowercase();
        add_to(by_format.entry(format).or_default(), share.files, share.bytes);
    }

    let mut shares: Vec<FormatShare> =
        by_format.into_iter().map(|(format, share)| FormatShare { format, ..share }).collect();
    shares.sort_by(|left, right| right.bytes.cmp(&left.bytes).then_with(|| left.format.cmp(&right.format)));
    if shares.len() > MOST_FORMATS {
        let mut others = FormatShare { format: "(others)".into(), files: 0, bytes: 0 };
        for share in shares.drain(MOST_FORMATS..) {
            add_to(&mut others, share.files, share.bytes);
        }
        shares.push(others);
    }
    shares
}

/// A dot at the very start of a name begins no extension.
fn extension_of(name: &[u8]) -> Option<&[u8]> {
    match name.iter().rposition(|&byte| byte == b'.') {
        None | Some(0) => None,
        Some(dot) => Some(&name[dot + 1..]),
    }
}

fn add_to(share: &mut FormatShare, files: u64, bytes: u64) {
    share.files += files;
    share.bytes = share.bytes.saturating_add(bytes);
}

/// Draws a line for each format. The largest format's bar fills the room that there is.
pub fn chart(shares: &[FormatShare], width: u16) -> Vec<Line<'static>> {
    let longest_bar = f64::from(width.saturating_sub(WIDTH_BESIDE_BAR));
    // Both divisors are at least one, even if every file is empty.
    let total_bytes = shares.iter().map(|share| share.bytes as f64).sum::<f64>().max(1.0);
    let most_bytes = shares.iter().map(|share| share.bytes).max().unwrap_or(0).max(1) as f64;

    let headings = format!("{:FORMAT_WIDTH$}{:>9}{:>12}{:>7}", "Format", "Files", "Size", "Share");
    let mut lines = vec![Line::from(span(headings, MUTED))];
    for share in shares {
        let bytes = share.bytes as f64;
        let percent = 100.0 * bytes / total_bytes;
        let figures = format!("{:>9}{:>12}{percent:>6.1}%  ", number(share.files), text::size(share.bytes));
        let bar_length = (longest_bar * bytes / most_bytes).ceil() as usize;
        lines.push(Line::from(vec![
            span(pad(&share.format, FORMAT_WIDTH), STRONG),
            span(figures, PLAIN),
            span("█".repeat(bar_length), ACCENT),
        ]));
    }
    lines
}
