//! JSON that is also safe to print on a terminal.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

use crate::model::text;

/// serde_json escapes only C0 controls; this also escapes those that reorder or drive a terminal.
struct Escaping;

impl Formatter for Escaping {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        output: &mut W,
        mut fragment: &str,
    ) -> io::Result<()> {
        while let Some((at, found)) =
            fragment.char_indices().find(|(_, character)| text::is_unprintable(*character))
        {
            write!(output, "{}\\u{:04x}", &fragment[..at], found as u32)?;
            fragment = &fragment[at + found.len_utf8()..];
        }
        output.write_all(fragment.as_bytes())
    }
}

fn write(output: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(output, Escaping))?)
}

pub fn write_line(output: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    write(output, value)?;
    writeln!(output)
}

/// One object, with each package on a line of its own.
pub fn write_document(
    output: &mut dyn Write,
    packages: impl IntoIterator<Item = impl Serialize>,
    summary: &impl Serialize,
) -> io::Result<()> {
    let mut document = Document::start(output)?;
    packages.into_iter().try_for_each(|package| document.add(&package))?;
    document.finish(summary)
}

/// The same, for packages that come one by one.
pub struct Document<'a> {
    output: &'a mut dyn Write,
    separator: &'static str,
}

impl<'a> Document<'a> {
    pub fn start(output: &'a mut dyn Write) -> io::Result<Self> {
        write!(output, "{{\"packages\":[")?;
        Ok(Self { output, separator: "" })
    }

    pub fn add(&mut self, package: &impl Serialize) -> io::Result<()> {
        write!(self.output, "{}\n  ", std::mem::replace(&mut self.separator, ","))?;
        write(self.output, package)
    }

    pub fn finish(self, summary: &impl Serialize) -> io::Result<()> {
        write!(self.output, "\n],\"summary\":")?;
        write(self.output, summary)?;
        writeln!(self.output, "}}")
    }
}
