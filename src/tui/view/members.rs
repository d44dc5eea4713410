//! The tree of members.

use ratatui::{buffer::Buffer, layout::Rect, style::Style, text::Line};

use super::draw::{ends, frame, lines, position};
use crate::{
    audit::Listed,
    model::{Kind, text},
    tui::{
        Look,
        layout::{Areas, MEMBER_FACTS, take_top},
        look::{ACCENT, DOUBTFUL, GOOD, MUTED, PLAIN, SELECTED, STRONG},
        page,
        state::{Detail, Focus, Mark, Node, State, Tree},
        text::{Passage, fit_end, pad, span, wrapped},
    },
};

/// A sign, a word and their style.
fn verdict(mark: Mark) -> (&'static str, String, Style) {
    match mark {
        Mark::Failed(health) => (health.sign().0, health.to_string(), health.sign().1),
        Mark::NoChecksum => ("?", "no checksum".into(), DOUBTFUL),
        Mark::Verified => ("✓", "verified".into(), GOOD),
        Mark::NotContent => ("·", "not content".into(), MUTED),
        Mark::Unknown => (" ", String::new(), MUTED),
    }
}

fn listed<'d>(detail: &'d Detail, node: &Node) -> Option<&'d Listed> {
    detail.contents.as_ref()?.listing.members.get(node.member? as usize)
}

/// A node's name under its folder, or its whole path among the results of a filter.
fn name(tree: &Tree, index: usize, width: usize) -> Line<'static> {
    let (node, path) = (&tree.nodes[index], text::from_bytes(tree.path(index)));
    if !tree.query().is_empty() {
        return span(fit_end(&path, width), PLAIN).into();
    }
    let indent = "  ".repeat((node.depth as usize).min(width / 4));
    let name = fit_end(path.rsplit('/').next().unwrap_or_default(), width.saturating_sub(indent.len() + 3));
    match node.member {
        Some(_) => span(format!("{indent}  {name}"), PLAIN),
        None => span(format!("{indent}{} {name}/", if node.is_folded { "▸" } else { "▾" }), ACCENT),
    }
    .into()
}

/// The top of the tree, for a small pane.
pub fn outline(detail: &Detail, area: Rect, buffer: &mut Buffer) {
    lines(wrapped(page::absence(detail).as_slice(), area.width), area, buffer);
    let tree = &detail.tree;
    for (&index, area) in tree.shown.iter().zip(area.rows()) {
        let node = &tree.nodes[index as usize];
        let (sign, _, style) = verdict(node.mark);
        let right = Line::from(vec![span(text::size(node.size), MUTED), span(format!(" {sign}"), style)]);
        ends(name(tree, index as usize, usize::from(area.width).saturating_sub(14)), right, area, buffer);
    }
}

fn figures(size: &str, packed: &str, verdict: &str, style: Style, verdict_style: Style) -> Line<'static> {
    Line::from(vec![span(format!("{size:>11} {packed:>6}  "), style), span(pad(verdict, 13), verdict_style)])
}

fn facts(detail: &Detail, look: &Look) -> Option<Vec<Passage>> {
    let (tree, index) = (&detail.tree, detail.tree.current()?);
    let mut about = Passage::new(text::from_bytes(tree.path(index)), STRONG);
    let Some(member) = listed(detail, &tree.nodes[index]) else { return Some(vec![about]) };
    let modified = member.modified.and_then(|second| jiff::Timestamp::from_second(second).ok());
    let notes = [
        (member.kind != Kind::File).then(|| member.kind.to_string()),
        modified.map(|time| look.moment(time)),
    ];
    about.body.extend(notes.into_iter().flatten().map(|note| span(format!(" · {note}"), MUTED)));
    Some(
        [about]
            .into_iter()
            .chain(page::digest_of(member).map(|digest| Passage::new(digest, MUTED)))
            .collect(),
    )
}

pub fn draw(state: &State, detail: &Detail, areas: &Areas, buffer: &mut Buffer) {
    let tree = &detail.tree;
    let mut area = frame("", &position(tree.cursor.index, tree.shown.len()), areas.main, buffer);
    if let Some(absence) = page::absence(detail) {
        return lines(absence.wrap(area.width.into()), area, buffer);
    }
    let headings = figures("Size", "Packed", "Verdict", STRONG, STRONG);
    let room = usize::from(area.width).saturating_sub(headings.width() + 1);
    ends(span("Name", STRONG).into(), headings, take_top(&mut area, 1), buffer);
    let list = area.height.saturating_sub(MEMBER_FACTS);
    let list = take_top(&mut area, list);
    for (place, area) in tree.cursor.window(tree.shown.len(), areas.page(Focus::Members)).zip(list.rows()) {
        let index = tree.shown[place] as usize;
        let node = &tree.nodes[index];
        let packed = listed(detail, node).and_then(|member| member.packed).filter(|_| node.size > 0);
        let packed =
            packed.map(|packed| format!("{:.0}%", (100.0 * packed as f64 / node.size as f64).min(999.0)));
        let (sign, word, style) = verdict(node.mark);
        let right = figures(
            &text::size(node.size),
            &packed.unwrap_or_default(),
            &format!("{sign} {word}"),
            MUTED,
            style,
        );
        ends(name(tree, index, room), right, area, buffer);
        if place == tree.cursor.index {
            buffer.set_style(area, SELECTED);
        }
    }
    let rule = span("─".repeat(area.width.into()), MUTED).into();
    let facts = facts(detail, &state.look).unwrap_or_else(|| vec![Passage::new("No member matches.", MUTED)]);
    lines([rule].into_iter().chain(wrapped(&facts, area.width)), area, buffer);
}
