//! `fonds show` writes one package in full: what its descriptor says, its resources and its members.
//! Members are named from the package's root, and folders are left out. Nothing has been verified,
//! and the table says so.

use std::io::{self, Write};

use jiff::Timestamp;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::{
    csv::{self, or_empty},
    finding_lines::FindingLines,
    format::{Format, JobKind},
    grid::{Grid, GridColumn, WIDEST_COLUMN, joined, or_dash},
    json::{self, JsonReport},
    package::{Identity, Report},
    presentation::{Presentation, shortened, write_prepared},
    summary::{Summary, traffic_line},
};
use crate::{
    audit::Listing,
    model::{Description, Kind, MemberPath, Resource, text},
};

const CSV_COLUMNS: [&str; 5] = ["member", "kind", "size", "packed", "modified"];
const RESOURCE_COLUMNS: [GridColumn; 4] = [
    GridColumn::left("RESOURCE"),
    GridColumn::left("FORMAT").optional(1),
    GridColumn::right("SIZE"),
    GridColumn::left("PATH"),
];
const MEMBER_COLUMNS: [GridColumn; 3] =
    [GridColumn::right("SIZE"), GridColumn::left("MODIFIED (UTC)").optional(1), GridColumn::left("MEMBER")];

/// Writes a package that was opened with its listing.
pub fn write_package(
    output: &mut dyn Write,
    format: Format,
    presentation: &Presentation,
    report: &Report,
    summary: &Summary,
) -> io::Result<()> {
    let empty = Listing::default();
    let listing = report.listing.as_deref().unwrap_or(&empty);
    match format {
        Format::Json => json::write_document(output, [ShownPackage::new(report, listing)], summary),
        Format::Jsonl => json::write_line(output, &ShownPackage::new(report, listing)),
        Format::Csv => write_csv(output, listing),
        // The command line refuses the other formats for `show`.
        Format::Table | Format::Html | Format::Premis | Format::Prometheus => {
            write_table(output, report, listing, presentation)?;
            write_prepared(output, &presentation.sentences(traffic_line(summary.object_storage).as_slice()))
        }
    }
}

/// The JSON of a package: the keys that `fonds list` gives, followed by these.
#[derive(Serialize)]
struct ShownPackage<'a> {
    #[serde(flatten)]
    listed: JsonReport<'a>,
    members: Option<u64>,
    bytes: Option<u64>,
    root: &'a MemberPath,
    description: Option<&'a str>,
    keywords: &'a [String],
    /// Every other property of the descriptor, as a label and a value.
    properties: &'a [(String, String)],
    resources: &'a [Resource],
    entries: Vec<ShownMember>,
}

impl<'a> ShownPackage<'a> {
    fn new(report: &'a Report, listing: &'a Listing) -> Self {
        let description = &listing.description;
        Self {
            listed: JsonReport { report, job_kind: JobKind::List },
            members: report.identity.members,
            bytes: report.identity.bytes,
            root: &listing.root,
            description: description.text.as_deref(),
            keywords: &description.keywords,
            properties: &description.fields,
            resources: &description.resources,
            entries: shown_members(listing).collect(),
        }
    }
}

/// One member, as every format shows it.
#[derive(Serialize)]
struct ShownMember {
    /// The member's path from the package's root.
    #[serde(rename = "member")]
    name: String,
    kind: Kind,
    size: u64,
    packed: Option<u64>,
    /// A time that is out of range is shown as unknown.
    modified: Option<Timestamp>,
}

fn shown_members(listing: &Listing) -> impl Iterator<Item = ShownMember> {
    let all_but_folders = listing.members.iter().filter(|member| member.kind != Kind::Folder);
    all_but_folders.map(|member| ShownMember {
        name: member.path.seen_from(&listing.root).text().into(),
        kind: member.kind,
        size: member.size,
        packed: member.packed,
        modified: member.modified.and_then(|seconds| Timestamp::from_second(seconds).ok()),
    })
}

fn write_csv(output: &mut dyn Write, listing: &Listing) -> io::Result<()> {
    csv::write_header(output, &CSV_COLUMNS)?;
    for member in shown_members(listing) {
        let cells: [String; CSV_COLUMNS.len()] = [
            member.name,
            member.kind.to_string(),
            member.size.to_string(),
            or_empty(member.packed),
            or_empty(member.modified),
        ];
        csv::write_row(output, &cells)?;
    }
    Ok(())
}

fn write_table(
    output: &mut dyn Write,
    report: &Report,
    listing: &Listing,
    presentation: &Presentation,
) -> io::Result<()> {
    let description = &listing.description;
    write_properties(output, &properties(report, listing), presentation)?;
    let mut findings = FindingLines::default();
    write_prepared(output, &findings.of(&report.path, &report.findings, presentation))?;
    write_prepared(output, &findings.repeats(presentation))?;
    write_description_text(output, description, presentation)?;
    if !description.resources.is_empty() {
        let resources: Vec<Vec<String>> = description.resources.iter().map(resource_row).collect();
        write_section(output, &RESOURCE_COLUMNS, &resources, presentation)?;
    }
    let members: Vec<Vec<String>> = shown_members(listing).map(member_row).collect();
    write_section(output, &MEMBER_COLUMNS, &members, presentation)?;
    writeln!(output, "\nNothing was verified.")
}

/// Writes an empty line, the headings and the rows.
fn write_section(
    output: &mut dyn Write,
    columns: &'static [GridColumn],
    rows: &[Vec<String>],
    presentation: &Presentation,
) -> io::Result<()> {
    let grid = Grid::fitted(columns, rows).within(presentation.width);
    writeln!(output)?;
    grid.write_headings(output)?;
    grid.write_rows(output, rows)
}

/// Writes the labels in a column, and wraps each value beside its label.
fn write_properties(
    output: &mut dyn Write,
    properties: &[(String, String)],
    presentation: &Presentation,
) -> io::Result<()> {
    let widest_label = properties.iter().map(|(label, _)| text::printable(label).width()).max().unwrap_or(0);
    let width = widest_label.min(presentation.width.map_or(WIDEST_COLUMN, |width| width / 3));
    for (label, value) in properties {
        let mut label = text::printable(label).into_owned();
        if presentation.width.is_some() {
            label = shortened(&label, width);
        }
        let lead = format!("{label}{}  ", " ".repeat(width.saturating_sub(label.width())));
        write_prepared(output, &presentation.wrapped(&lead, &" ".repeat(width + 2), value))?;
    }
    Ok(())
}

/// A label and a value for each thing that is known of the package. The descriptor's other properties come last.
fn properties(report: &Report, listing: &Listing) -> Vec<(String, String)> {
    let identity = &report.identity;
    let root = if listing.root.is_top() { None } else { Some(listing.root.text().into()) };
    let common_properties = [
        ("package", Some(report.path_text().into())),
        ("container", container_and_size(identity)),
        ("members", members_and_size(identity)),
        ("standards", joined(&identity.standards, ", ")),
        ("root", root),
        ("id", identity.id.clone()),
        ("name", identity.name.clone()),
        ("title", identity.title.clone()),
        ("keywords", joined(&listing.description.keywords, ", ")),
    ];
    let mut rows = Vec::new();
    for (label, value) in common_properties {
        if let Some(value) = value {
            rows.push((label.into(), value));
        }
    }
    rows.extend_from_slice(&listing.description.fields);
    rows
}

fn container_and_size(identity: &Identity) -> Option<String> {
    let container = identity.container?.name();
    let size = or_dash(identity.size.map(text::size));
    Some(format!("{container}, {size}"))
}

fn members_and_size(identity: &Identity) -> Option<String> {
    let files = text::count(identity.members?, "file");
    let size = text::size(identity.bytes?);
    Some(format!("{files}, {size} unpacked"))
}

/// Writes the description as a paragraph, unless a property has already shown the same text.
fn write_description_text(
    output: &mut dyn Write,
    description: &Description,
    presentation: &Presentation,
) -> io::Result<()> {
    let Some(paragraph) = &description.text else { return Ok(()) };
    if description.fields.iter().any(|(_, value)| value == paragraph) {
        return Ok(());
    }
    writeln!(output)?;
    for line in paragraph.lines() {
        write_prepared(output, &presentation.wrapped("", "", line))?;
    }
    Ok(())
}

fn resource_row(resource: &Resource) -> Vec<String> {
    vec![
        resource.name.clone(),
        or_dash(resource.format.as_ref()),
        or_dash(resource.bytes.map(text::size)),
        joined(&resource.paths, ", ").unwrap_or_else(|| "(inline)".into()),
    ]
}

fn member_row(member: ShownMember) -> Vec<String> {
    let modified = or_dash(member.modified.map(|time| time.strftime("%Y-%m-%d %H:%M")));
    let name = match member.kind {
        Kind::File => member.name,
        kind => format!("{} ({kind})", member.name),
    };
    vec![text::size(member.size), modified, name]
}
