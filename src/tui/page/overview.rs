//! A package's description as a person wants to read it.

use super::{LABEL, markdown};
use crate::{
    model::{Description, Resource, text},
    tui::{
        look::{MUTED, PLAIN, STRONG},
        state::Row,
        text::{Passage, number, start_of},
    },
};

const MOST_ITEMS: usize = 200;
const LONGEST_DESCRIPTION: usize = 32 << 10;

/// What the table knows of a package, without opening it.
pub fn facts(row: &Row) -> Vec<Passage> {
    let report = &row.report;
    let members = report.identity.members.zip(report.identity.bytes).map(|(members, bytes)| {
        format!(
            "{} {}, {} unpacked",
            number(members),
            if members == 1 { "file" } else { "files" },
            text::size(bytes)
        )
    });
    let form = [
        report.identity.container.map(|container| container.name().into()),
        report.identity.size.map(text::size),
        members,
    ];
    let facts = [
        ("title", row.title().unwrap_or_default().into(), STRONG),
        ("container", form.into_iter().flatten().collect::<Vec<String>>().join(" · "), PLAIN),
        ("identifier", report.identity.id.clone().unwrap_or_default(), PLAIN),
        ("path", report.path_text().into(), PLAIN),
        ("standards", report.identity.standards.join(", "), PLAIN),
        (
            "keywords",
            report.identity.keywords.iter().take(MOST_ITEMS).cloned().collect::<Vec<_>>().join(", "),
            PLAIN,
        ),
    ];
    let known = facts.into_iter().filter(|(_, value, _)| !value.is_empty());
    known.map(|(label, value, style)| Passage::new(value, style).labelled(label, LABEL)).collect()
}

fn resource(resource: &Resource) -> Vec<Passage> {
    let paths = if resource.paths.is_empty() { "inline".into() } else { resource.paths.join(", ") };
    let form = [Some(paths), resource.format.clone(), resource.bytes.map(text::size)];
    let form = form.into_iter().flatten().collect::<Vec<_>>().join(" · ");
    let heading = Passage::new(resource.title.as_ref().unwrap_or(&resource.name), PLAIN)
        .and(format!("  {form}"), MUTED);
    let fields: Vec<String> =
        resource.fields.iter().map(|(name, kind)| format!("{name} ({kind})").replace(" ()", "")).collect();
    let fields = (!fields.is_empty()).then(|| Passage::new(fields.join(", "), PLAIN).labelled("  fields", 8));
    [heading].into_iter().chain(fields).collect()
}

/// The description, the other properties and the resources.
pub fn overview(description: &Description) -> Vec<Passage> {
    let mut page = Vec::new();
    let mut section = |title: &str, passages: Vec<Passage>, is_cut: bool| {
        if !passages.is_empty() {
            page.extend([Passage::default(), Passage::heading(title)].into_iter().chain(passages));
            page.extend(is_cut.then(|| Passage::new("There is more: `fonds show` prints it all.", MUTED)));
        }
    };
    let words = description.text.as_deref().unwrap_or_default();
    section(
        "Description",
        markdown::render(start_of(words, LONGEST_DESCRIPTION)),
        words.len() > LONGEST_DESCRIPTION,
    );
    let fields = || description.fields.iter().filter(|(_, value)| value != words).take(MOST_ITEMS);
    let width = fields().map(|(label, _)| label.chars().count()).max().unwrap_or(0).clamp(LABEL, 26);
    let properties =
        fields().map(|(label, value)| Passage::new(value.replace('\n', " "), PLAIN).labelled(label, width));
    section("Properties", properties.collect(), description.fields.len() > MOST_ITEMS);
    let resources = description.resources.iter().take(MOST_ITEMS).flat_map(resource);
    section("Resources", resources.collect(), description.resources.len() > MOST_ITEMS);
    page
}
