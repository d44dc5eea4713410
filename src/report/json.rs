//! All JSON output is written here, either as JSON Lines or as one document with a line for each package.
//! The output is safe to print on a terminal: every character that could drive one is a `\u` escape.

use std::io::{self, Write};

use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::ser::Formatter;

use super::{format::JobKind, package::Report};
use crate::model::text;

/// serde_json escapes only the C0 controls. This formatter also escapes the other characters that can reorder a
/// line or drive a terminal.
struct EscapingFormatter;

impl Formatter for EscapingFormatter {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, output: &mut W, fragment: &str) -> io::Result<()> {
        let mut unwritten_from = 0;
        for (offset, character) in fragment.char_indices() {
            if text::is_unprintable(character) {
                write!(output, "{}\\u{:04x}", &fragment[unwritten_from..offset], u32::from(character))?;
                unwritten_from = offset + character.len_utf8();
            }
        }
        output.write_all(&fragment.as_bytes()[unwritten_from..])
    }
}

fn write_value(output: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    let mut serializer = serde_json::Serializer::with_formatter(output, EscapingFormatter);
    value.serialize(&mut serializer)?;
    Ok(())
}

/// Writes one line of JSON Lines.
pub fn write_line(output: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    write_value(output, value)?;
    writeln!(output)
}

/// Writes a whole [`JsonDocument`].
pub fn write_document(
    output: &mut dyn Write,
    packages: impl IntoIterator<Item = impl Serialize>,
    summary: &impl Serialize,
) -> io::Result<()> {
    let mut document = JsonDocument::start(output)?;
    for package in packages {
        document.add(&package)?;
    }
    document.finish(summary)
}

/// One object with the keys `packages` and `summary`. Each package is written as it comes, on a line of its own.
pub struct JsonDocument<'a> {
    output: &'a mut dyn Write,
    has_packages: bool,
}

impl<'a> JsonDocument<'a> {
    pub fn start(output: &'a mut dyn Write) -> io::Result<Self> {
        write!(output, "{{\"packages\":[")?;
        Ok(Self { output, has_packages: false })
    }

    pub fn add(&mut self, package: &impl Serialize) -> io::Result<()> {
        let comma = if self.has_packages { "," } else { "" };
        self.has_packages = true;
        write!(self.output, "{comma}\n  ")?;
        write_value(self.output, package)
    }

    pub fn finish(self, summary: &impl Serialize) -> io::Result<()> {
        write!(self.output, "\n],\"summary\":")?;
        write_value(self.output, summary)?;
        writeln!(self.output, "}}")
    }
}

/// A report as a JSON object. The kind of job decides which keys the object has.
pub struct JsonReport<'a> {
    pub report: &'a Report,
    pub job_kind: JobKind,
}

impl Serialize for JsonReport<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { report, job_kind } = *self;
        let identity = &report.identity;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("path", &report.path_text())?;
        map.serialize_entry("container", &identity.container)?;
        map.serialize_entry("standards", &identity.standards)?;
        map.serialize_entry("id", &identity.id)?;
        map.serialize_entry("name", &identity.name)?;
        map.serialize_entry("title", &identity.title)?;
        map.serialize_entry("size", &identity.size)?;
        if job_kind != JobKind::List {
            let coverage = report.audit.coverage;
            map.serialize_entry("verdict", &report.audit.verdict)?;
            map.serialize_entry("members", &identity.members)?;
            map.serialize_entry("bytes", &identity.bytes)?;
            map.serialize_entry("verified", &coverage.map(|coverage| coverage.verified))?;
            map.serialize_entry("content", &coverage.map(|coverage| coverage.content))?;
        }
        if job_kind != JobKind::List || !report.findings.is_empty() {
            map.serialize_entry("findings", &report.findings)?;
        }
        if let Some(matches) = report.matches() {
            map.serialize_entry("matches", matches)?;
        }
        if job_kind.has_outcomes() {
            let output = report.output();
            let only_in_receipt = output.map(|output| output.only_in_receipt.as_slice()).unwrap_or_default();
            map.serialize_entry("outcome", &report.outcome())?;
            map.serialize_entry("output", &output.map(|output| text::from_path(&output.path)))?;
            map.serialize_entry("output_size", &output.and_then(|output| output.size))?;
            map.serialize_entry("only_in_receipt", only_in_receipt)?;
        }
        map.end()
    }
}
