//! A package's bytes by file format, as a bar chart.

use ratatui::text::Line;

use crate::{
    audit::Listing,
    model::{Map, text},
    tui::{
        look::{ACCENT, MUTED, PLAIN, STRONG},
        state::Share,
        text::{number, pad, span},
    },
};

const MOST_FORMATS: usize = 40;

impl Share {
    fn add(&mut self, files: u64, bytes: u64) {
        (self.files, self.bytes) = (self.files + files, self.bytes.saturating_add(bytes));
    }
}

/// Largest first.
pub fn shares(listing: &Listing) -> Vec<Share> {
    let mut by_spelling: Map<&[u8], Share> = Map::default();
    for member in listing.members.iter().filter(|member| member.kind.is_file()) {
        let name = member.path.name();
        let extension =
            name.iter().rposition(|&byte| byte == b'.').filter(|&at| at > 0).map(|at| &name[at + 1..]);
        by_spelling.entry(extension.unwrap_or(b"(none)")).or_default().add(1, member.size);
    }
    let mut by_format: Map<String, Share> = Map::default();
    for (spelling, share) in by_spelling {
        by_format.entry(text::from_bytes(spelling).to_lowercase()).or_default().add(share.files, share.bytes);
    }
    let mut shares: Vec<Share> =
        by_format.into_iter().map(|(format, share)| Share { format, ..share }).collect();
    shares.sort_by(|a, b| b.bytes.cmp(&a.bytes).then_with(|| a.format.cmp(&b.format)));
    let mut others = Share { format: "(others)".into(), ..Share::default() };
    shares.drain(MOST_FORMATS.min(shares.len())..).for_each(|share| others.add(share.files, share.bytes));
    shares.extend((others.files > 0).then_some(others));
    shares
}

pub fn chart(shares: &[Share], width: u16) -> Vec<Line<'static>> {
    let room = f64::from(width.saturating_sub(38));
    let total = shares.iter().map(|share| share.bytes as f64).sum::<f64>().max(1.0);
    let largest = shares.iter().map(|share| share.bytes).max().unwrap_or(0).max(1) as f64;
    let bar = |share: &Share| {
        let bytes = share.bytes as f64;
        let figures = format!(
            "{:>9}{:>12}{:>6.1}%  ",
            number(share.files),
            text::size(share.bytes),
            100.0 * bytes / total
        );
        let bar = "█".repeat((room * bytes / largest).ceil() as usize);
        Line::from(vec![span(pad(&share.format, 8), STRONG), span(figures, PLAIN), span(bar, ACCENT)])
    };
    let heading = span(format!("{:8}{:>9}{:>12}{:>7}", "Format", "Files", "Size", "Share"), MUTED);
    [heading.into()].into_iter().chain(shares.iter().map(bar)).collect()
}
