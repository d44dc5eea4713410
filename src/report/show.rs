//! One package in full: its descriptor, resources and members.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{
    Command, Format, Report, Summary,
    csv::{self, cell},
    json as json_output,
    package::Keyed,
    table::{self, Grid, or_dash},
};
use crate::{
    audit::{Listed, Listing},
    model::{Kind, text},
};

fn modified(member: &Listed) -> Option<jiff::Timestamp> {
    jiff::Timestamp::from_second(member.modified?).ok()
}

fn members(listing: &Listing) -> impl Iterator<Item = (String, &Listed)> {
    let shown = listing.members.iter().filter(|member| member.kind != Kind::Folder);
    shown.map(|member| (member.path.seen_from(&listing.root).text().into(), member))
}

/// Writes a package that was opened with its listing.
pub fn write_package(output: &mut dyn Write, format: Format, report: &Report) -> io::Result<()> {
    let empty = Listing::default();
    let listing = report.listing.as_deref().unwrap_or(&empty);
    match format {
        Format::Json => {
            let mut summary = Summary::default();
            summary.add(report);
            json_output::write_document(output, [as_json(report, listing)?], &summary)
        }
        Format::Jsonl => json_output::write_line(output, &as_json(report, listing)?),
        Format::Csv => {
            csv::write_header(output, &["member", "kind", "size", "packed", "modified"])?;
            members(listing).try_for_each(|(name, member)| {
                csv::write_row(
                    output,
                    &[
                        name,
                        member.kind.to_string(),
                        member.size.to_string(),
                        cell(member.packed),
                        cell(modified(member)),
                    ],
                )
            })
        }
        _ => write_table(output, report, listing),
    }
}

fn as_json(report: &Report, listing: &Listing) -> serde_json::Result<Value> {
    let description = &listing.description;
    let entry = |(name, member): (String, &Listed)| json!({ "member": name, "kind": member.kind, "size": member.size, "packed": member.packed, "modified": modified(member) });
    let mut package = serde_json::to_value(Keyed(report, Command::List))?;
    let more = [
        ("members", json!(report.identity.members)),
        ("bytes", json!(report.identity.bytes)),
        ("root", json!(listing.root)),
        ("description", json!(description.text)),
        ("keywords", json!(description.keywords)),
        ("properties", json!(description.fields)),
        ("resources", json!(description.resources)),
        ("entries", members(listing).map(entry).collect()),
    ];
    more.into_iter().for_each(|(key, value)| package[key] = value);
    Ok(package)
}

fn write_table(output: &mut dyn Write, report: &Report, listing: &Listing) -> io::Result<()> {
    let description = &listing.description;
    let joined = |words: &[String]| Some(words.join(", ")).filter(|words| !words.is_empty());
    let files =
        report.identity.members.zip(report.identity.bytes).map(|(members, bytes)| {
            format!("{}, {} unpacked", text::count(members, "file"), text::size(bytes))
        });
    let own = [
        ("package", Some(report.path_text().into())),
        (
            "container",
            report.identity.container.map(|container| {
                format!("{}, {}", container.name(), or_dash(report.identity.size.map(text::size)))
            }),
        ),
        ("members", files),
        ("standards", joined(&report.identity.standards)),
        ("root", Some(listing.root.text().into()).filter(|_| !listing.root.is_top())),
        ("id", report.identity.id.clone()),
        ("name", report.identity.name.clone()),
        ("title", report.identity.title.clone()),
        ("keywords", joined(&description.keywords)),
    ];
    let own = own.into_iter().filter_map(|(label, value)| Some(vec![label.into(), value?]));
    let rows: Vec<Vec<String>> = own
        .chain(description.fields.iter().map(|(label, value)| vec![label.clone(), value.clone()]))
        .collect();
    let grid = Grid::new(&["", ""], &rows);
    rows.iter().try_for_each(|row| grid.write_row(output, row))?;
    table::write_findings(output, &report.findings)?;
    if let Some(words) =
        description.text.as_ref().filter(|words| description.fields.iter().all(|(_, value)| value != *words))
    {
        table::write_lines(output, std::iter::once("").chain(words.lines()))?;
    }
    if !description.resources.is_empty() {
        let row = |resource: &crate::model::Resource| {
            vec![
                resource.name.clone(),
                or_dash(resource.format.as_ref()),
                or_dash(resource.bytes.map(text::size)),
                joined(&resource.paths).unwrap_or_else(|| "(inline)".into()),
            ]
        };
        writeln!(output)?;
        Grid::write(
            output,
            &["RESOURCE", "FORMAT", ">SIZE", "PATH"],
            &description.resources.iter().map(row).collect::<Vec<_>>(),
        )?;
    }
    let row = |(name, member): (String, &Listed)| {
        let kind = if member.kind == Kind::File { String::new() } else { format!(" ({})", member.kind) };
        vec![
            text::size(member.size),
            or_dash(modified(member).map(|time| time.strftime("%Y-%m-%d %H:%M"))),
            name + &kind,
        ]
    };
    writeln!(output)?;
    Grid::write(
        output,
        &[">SIZE", "MODIFIED (UTC)", "MEMBER"],
        &members(listing).map(row).collect::<Vec<_>>(),
    )?;
    writeln!(output, "\nNothing was verified.")
}
