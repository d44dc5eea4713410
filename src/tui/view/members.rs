//! The tree of members is drawn in two forms: in full on the Members tab, with the facts of the current
//! member below it, and as an outline in a small pane below the table.

use ratatui::{buffer::Buffer, layout::Rect, style::Style, text::Line};

use super::draw::{Border, draw_ends, draw_lines, position_text};
use crate::{
    model::{Kind, text},
    tui::{
        layout::{Areas, HEADING_ROWS, MEMBER_FACT_ROWS, take_bottom, take_top},
        look::Look,
        page,
        passage::{Passage, wrapped},
        state::{CurrentPackage, Focus, MemberTree, MemberVerdict, TreeNode},
        style::{ACCENT, DOUBTFUL, GOOD, MUTED, PLAIN, SELECTED, STRONG},
        text::{fit_end, pad, span},
    },
};

const VERDICT_WIDTH: usize = 13;
/// In the outline, a member's size and sign take this many columns.
const OUTLINE_FIGURES_WIDTH: usize = 14;
/// A folder's name has an arrow and a space before it, and a slash after it.
const COLUMNS_AROUND_NAME: usize = 3;
/// The Packed column has room for three digits.
const HIGHEST_PERCENT: f64 = 999.0;

pub fn draw(current: &CurrentPackage, look: &Look, areas: &Areas, buffer: &mut Buffer) {
    let tree = &current.tree;
    let position = position_text(tree.cursor.position, tree.shown.len());
    let mut area = Border::with_remark(&position).draw(areas.main, buffer);
    if let Some(reason) = page::why_no_contents(current) {
        draw_lines(reason.wrap(area.width.into()), area, buffer);
        return;
    }
    let heading_area = take_top(&mut area, HEADING_ROWS);
    let facts_area = take_bottom(&mut area, MEMBER_FACT_ROWS);

    let headings = Line::from(vec![
        span(size_columns("Size", "Packed"), STRONG),
        span(pad("Verdict", VERDICT_WIDTH), STRONG),
    ]);
    let name_width = usize::from(area.width).saturating_sub(headings.width() + 1);
    draw_ends(span("Name", STRONG).into(), headings, heading_area, buffer);

    let window = tree.cursor.window(tree.shown.len(), areas.page_height(Focus::Members));
    for (position, row) in window.zip(area.rows()) {
        let index = tree.index_at(position);
        draw_ends(name(tree, index, name_width), figures(current, &tree.nodes[index]), row, buffer);
        if position == tree.cursor.position {
            buffer.set_style(row, SELECTED);
        }
    }

    let mut lines = vec![Line::from(span("─".repeat(facts_area.width.into()), MUTED))];
    lines.extend(wrapped(&facts(current, look), facts_area.width).take(MEMBER_FACT_ROWS.into()));
    draw_lines(lines, facts_area, buffer);
}

/// Draws as much of the top of the tree as fits.
pub fn draw_outline(current: &CurrentPackage, area: Rect, buffer: &mut Buffer) {
    if let Some(reason) = page::why_no_contents(current) {
        draw_lines(reason.wrap(area.width.into()), area, buffer);
    }
    let tree = &current.tree;
    let name_width = usize::from(area.width).saturating_sub(OUTLINE_FIGURES_WIDTH);
    for (&index, row) in tree.shown.iter().zip(area.rows()) {
        let index = index as usize;
        let node = &tree.nodes[index];
        let size = span(text::size(node.size), MUTED);
        let sign = span(format!(" {}", sign_of(node.verdict)), style_of(node.verdict));
        draw_ends(name(tree, index, name_width), Line::from(vec![size, sign]), row, buffer);
    }
}

/// Writes a node's name, indented under its folder. Among the results of a filter it writes the whole path.
fn name(tree: &MemberTree, index: usize, width: usize) -> Line<'static> {
    let path = text::from_bytes(tree.path(index));
    if tree.is_filtered() {
        return span(fit_end(&path, width), PLAIN).into();
    }
    let node = &tree.nodes[index];
    // However deep a node lies, its indent takes no more than half of the width.
    let indent = "  ".repeat((node.depth as usize).min(width / 4));
    let last_part = path.rsplit('/').next().unwrap_or_default();
    let name = fit_end(last_part, width.saturating_sub(indent.len() + COLUMNS_AROUND_NAME));
    if !node.is_folder() {
        return span(format!("{indent}  {name}"), PLAIN).into();
    }
    let arrow = if node.is_folded { "▸" } else { "▾" };
    span(format!("{indent}{arrow} {name}/"), ACCENT).into()
}

fn size_columns(size: &str, packed: &str) -> String {
    format!("{size:>11} {packed:>6}  ")
}

/// Writes a node's Size, Packed and Verdict columns.
fn figures(current: &CurrentPackage, node: &TreeNode) -> Line<'static> {
    let packed = packed_share(current, node).unwrap_or_default();
    let verdict = format!("{} {}", sign_of(node.verdict), word_for(node.verdict));
    Line::from(vec![
        span(size_columns(&text::size(node.size), &packed), MUTED),
        span(pad(&verdict, VERDICT_WIDTH), style_of(node.verdict)),
    ])
}

/// Writes a member's packed size as a share of its size, where the container tells.
fn packed_share(current: &CurrentPackage, node: &TreeNode) -> Option<String> {
    if node.size == 0 {
        return None;
    }
    let packed = current.member_of(node)?.packed?;
    let percent = 100.0 * packed as f64 / node.size as f64;
    Some(format!("{:.0}%", percent.min(HIGHEST_PERCENT)))
}

fn sign_of(verdict: MemberVerdict) -> &'static str {
    match verdict {
        MemberVerdict::Failed(health) => health.sign(),
        MemberVerdict::NoChecksum => "?",
        MemberVerdict::Verified => "✓",
        MemberVerdict::NotContent => "·",
        MemberVerdict::Unknown => " ",
    }
}

fn word_for(verdict: MemberVerdict) -> String {
    match verdict {
        MemberVerdict::Failed(health) => health.to_string(),
        MemberVerdict::NoChecksum => "no checksum".into(),
        MemberVerdict::Verified => "verified".into(),
        MemberVerdict::NotContent => "not content".into(),
        MemberVerdict::Unknown => String::new(),
    }
}

fn style_of(verdict: MemberVerdict) -> Style {
    match verdict {
        MemberVerdict::Failed(health) => health.style(),
        MemberVerdict::NoChecksum => DOUBTFUL,
        MemberVerdict::Verified => GOOD,
        MemberVerdict::NotContent | MemberVerdict::Unknown => MUTED,
    }
}

/// Writes the path of the node under the cursor. For a member it adds the kind, the time and the digest.
fn facts(current: &CurrentPackage, look: &Look) -> Vec<Passage> {
    let tree = &current.tree;
    let Some(index) = tree.current_index() else {
        return vec![Passage::new("No member matches.", MUTED)];
    };
    let mut heading = Passage::new(text::from_bytes(tree.path(index)), STRONG);
    let Some(member) = current.member_of(&tree.nodes[index]) else { return vec![heading] };
    if member.kind != Kind::File {
        heading = heading.and(format!(" · {}", member.kind), MUTED);
    }
    if let Some(seconds) = member.modified
        && let Ok(modified) = jiff::Timestamp::from_second(seconds)
    {
        heading = heading.and(format!(" · {}", look.date_and_time(modified)), MUTED);
    }
    let mut facts = vec![heading];
    if let Some(digest) = page::digest_of(member) {
        facts.push(Passage::new(digest, MUTED));
    }
    facts
}
