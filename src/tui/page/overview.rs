//! The Overview tab shows what a package says about itself. A descriptor can be of any length, so each
//! section stops at a limit, and then says that there is more.

use ratatui::style::Style;

use super::markdown;
use crate::{
    model::{Description, Resource, text},
    report::Identity,
    tui::{
        passage::Passage,
        state::PackageRow,
        style::{MUTED, PLAIN, STRONG},
        text::{number, start_of},
    },
};

/// The labels of facts have this width.
pub const LABEL_WIDTH: usize = 11;
const WIDEST_PROPERTY_LABEL: usize = 26;
/// No more keywords, properties or resources than this are shown.
const MOST_ITEMS: usize = 200;
const LONGEST_DESCRIPTION: usize = 32 << 10;
/// A section starts with a blank passage and a heading.
const PASSAGES_BEFORE_SECTION: usize = 2;

/// Writes what the table knows of a package without opening it. A fact that is not known is left out.
pub fn facts(row: &PackageRow) -> Vec<Passage> {
    let identity = &row.report.identity;
    let keywords = &identity.keywords[..identity.keywords.len().min(MOST_ITEMS)];
    let mut facts = Vec::new();
    add_fact(&mut facts, "title", row.title().unwrap_or_default(), STRONG);
    add_fact(&mut facts, "container", &container_and_sizes(identity), PLAIN);
    add_fact(&mut facts, "identifier", identity.id.as_deref().unwrap_or_default(), PLAIN);
    add_fact(&mut facts, "path", &row.report.path_text(), PLAIN);
    add_fact(&mut facts, "standards", &identity.standards.join(", "), PLAIN);
    add_fact(&mut facts, "keywords", &keywords.join(", "), PLAIN);
    facts
}

fn add_fact(facts: &mut Vec<Passage>, label: &str, value: &str, style: Style) {
    if !value.is_empty() {
        facts.push(Passage::new(value, style).labelled(label, LABEL_WIDTH));
    }
}

fn container_and_sizes(identity: &Identity) -> String {
    let mut parts = Vec::new();
    if let Some(container) = identity.container {
        parts.push(container.name().to_owned());
    }
    if let Some(size) = identity.size {
        parts.push(text::size(size));
    }
    if let (Some(members), Some(bytes)) = (identity.members, identity.bytes) {
        let noun = if members == 1 { "file" } else { "files" };
        parts.push(format!("{} {noun}, {} unpacked", number(members), text::size(bytes)));
    }
    parts.join(" · ")
}

struct OverviewSection {
    title: &'static str,
    passages: Vec<Passage>,
    is_cut_off: bool,
}

/// Writes the description, the other properties and the resources. An empty section is left out.
pub fn overview(description: &Description) -> Vec<Passage> {
    let mut page = Vec::new();
    for section in [prose(description), properties(description), resources(description)] {
        if section.passages.is_empty() {
            continue;
        }
        let opening: [Passage; PASSAGES_BEFORE_SECTION] = [Passage::blank(), Passage::heading(section.title)];
        page.extend(opening);
        page.extend(section.passages);
        if section.is_cut_off {
            page.push(Passage::new("There is more: `fonds show` prints it all.", MUTED));
        }
    }
    page
}

/// Returns an overview from the text of its first section on, or `None` if the overview is empty.
pub fn without_first_heading(overview: &[Passage]) -> Option<&[Passage]> {
    overview.get(PASSAGES_BEFORE_SECTION..)
}

fn prose(description: &Description) -> OverviewSection {
    let prose = description.text.as_deref().unwrap_or_default();
    OverviewSection {
        title: "Description",
        passages: markdown::render(start_of(prose, LONGEST_DESCRIPTION)),
        is_cut_off: prose.len() > LONGEST_DESCRIPTION,
    }
}

fn properties(description: &Description) -> OverviewSection {
    // The property that holds the prose has its own section.
    let prose = description.text.as_deref().unwrap_or_default();
    let shown: Vec<_> =
        description.fields.iter().filter(|(_, value)| value != prose).take(MOST_ITEMS).collect();
    let longest_label = shown.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    let label_width = longest_label.clamp(LABEL_WIDTH, WIDEST_PROPERTY_LABEL);

    let mut passages = Vec::new();
    for (label, value) in shown {
        passages.push(Passage::new(value.replace('\n', " "), PLAIN).labelled(label, label_width));
    }
    OverviewSection { title: "Properties", passages, is_cut_off: description.fields.len() > MOST_ITEMS }
}

fn resources(description: &Description) -> OverviewSection {
    let mut passages = Vec::new();
    for resource in description.resources.iter().take(MOST_ITEMS) {
        passages.push(resource_heading(resource));
        if !resource.fields.is_empty() {
            passages.push(resource_fields(resource));
        }
    }
    OverviewSection { title: "Resources", passages, is_cut_off: description.resources.len() > MOST_ITEMS }
}

fn resource_heading(resource: &Resource) -> Passage {
    let mut details = if resource.paths.is_empty() { "inline".to_owned() } else { resource.paths.join(", ") };
    if let Some(format) = &resource.format {
        details += &format!(" · {format}");
    }
    if let Some(bytes) = resource.bytes {
        details += &format!(" · {}", text::size(bytes));
    }
    let name = resource.title.as_ref().unwrap_or(&resource.name);
    Passage::new(name, PLAIN).and(format!("  {details}"), MUTED)
}

fn resource_fields(resource: &Resource) -> Passage {
    const LABEL: &str = "  fields";
    let mut fields = Vec::new();
    for (name, field_type) in &resource.fields {
        // A field without a type gets no brackets.
        fields.push(format!("{name} ({field_type})").replace(" ()", ""));
    }
    Passage::new(fields.join(", "), PLAIN).labelled(LABEL, LABEL.len())
}
