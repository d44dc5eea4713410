//! A manifest of ASC MHL 2, its chain and a list of MHL 1 all hold entries with a path and some hashes, so one
//! parser reads all three. A history repeats every file in each generation, so only the claims are kept.

use std::io::Read;

use super::{
    super::{
        Claim, Manifest, ParsedRecords, Place,
        budget::{BYTES_PER_FILE, BYTES_PER_VALUE, MOST_FIELDS, MemoryBudget},
        lines,
        parsed_records::Rename,
        xml::{self, Element, ElementText, Handler, XmlError},
    },
    hash::HashFormat,
};
use crate::model::{Algorithm, Code, Digest, Fault, MemberPath, limits, text};

/// Reads one record into one manifest, whose names start in the record's own folder.
pub fn parse(path: &MemberPath, input: &mut dyn Read, budget: &MemoryBudget) -> ParsedRecords {
    let mut document = MhlDocument {
        path,
        budget,
        parsed: ParsedRecords::default(),
        manifest: Manifest::new(path),
        entry: Entry::default(),
        open_elements: Vec::new(),
        text: String::new(),
    };
    if let Err(error) = xml::stream(&mut budget.counting(input), &mut document) {
        document.report_error(error);
    }
    document.finish()
}

/// What an element means, by its name and its parent.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    HashList,
    Chain,
    /// `creatorinfo` or `processinfo`.
    Info,
    Ignore,
    /// `hashes` or `references`.
    Entries,
    FileEntry,
    FolderEntry,
    Value(Value),
    /// Nothing in this element is read.
    Other,
}

/// What the text of an element means.
#[derive(Clone, Copy, PartialEq)]
enum Value {
    Path,
    PreviousPath,
    Size,
    Hash(HashFormat),
    Pattern,
    /// A field of the description, with its label.
    Field(&'static str),
}

struct OpenElement {
    context: Context,
    place: Place,
}

/// What the open entry has said so far.
#[derive(Default)]
struct Entry {
    name: Option<Box<[u8]>>,
    previous_name: Option<Box<[u8]>>,
    size: Option<u64>,
    digests: Vec<Digest>,
    has_failed: bool,
}

struct MhlDocument<'a> {
    path: &'a MemberPath,
    budget: &'a MemoryBudget,
    parsed: ParsedRecords,
    manifest: Manifest,
    entry: Entry,
    /// The outermost comes first.
    open_elements: Vec<OpenElement>,
    /// The text of the open element whose text is read.
    text: String,
}

impl Handler for MhlDocument<'_> {
    fn open(&mut self, _namespace: &str, element: &Element) -> Result<ElementText, Fault> {
        let context = self.context_of(element)?;
        self.open_elements.push(OpenElement { context, place: Place::Line(element.line) });
        match context {
            Context::Value(value) => {
                self.open_value(value, element)?;
                return Ok(ElementText::Wanted);
            }
            Context::FileEntry | Context::FolderEntry => self.budget.spend(1, BYTES_PER_FILE)?,
            _ => {}
        }
        Ok(ElementText::Skipped)
    }

    fn text(&mut self, piece: &str) {
        xml::append_text(&mut self.text, piece);
    }

    fn unexpanded_entity(&mut self, name: &str, line: u32) {
        self.parsed.report_unexpanded_entity(self.path, name, line);
    }

    fn close(&mut self) {
        let Some(OpenElement { context, place }) = self.open_elements.pop() else { return };
        match context {
            Context::FileEntry | Context::FolderEntry => self.close_entry(context, place),
            Context::Value(value) => {
                let mut text = std::mem::take(&mut self.text);
                self.close_value(value, &text, place);
                // The next text gets the same room.
                text.clear();
                self.text = text;
            }
            _ => {}
        }
    }
}

impl MhlDocument<'_> {
    /// An element is known by its place whatever its namespace, since only `metadata` may hold foreign ones.
    fn context_of(&mut self, element: &Element) -> Result<Context, Fault> {
        let parent = self.open_elements.last().map(|parent| parent.context);
        Ok(match (parent, element.name()) {
            (None, "hashlist") => Context::HashList,
            (None, "ascmhldirectory") => Context::Chain,
            (Some(Context::Chain), "hashlist") => Context::FileEntry,
            (Some(Context::HashList), "creatorinfo" | "processinfo") => Context::Info,
            (Some(Context::HashList), "hashes" | "references") => Context::Entries,
            (Some(Context::HashList | Context::Entries), "hash" | "hashlistreference") => Context::FileEntry,
            (Some(Context::Entries), "directoryhash") => Context::FolderEntry,
            (Some(Context::FileEntry | Context::FolderEntry), "path" | "file") => Context::Value(Value::Path),
            (Some(Context::FileEntry | Context::FolderEntry), "previousPath") => {
                Context::Value(Value::PreviousPath)
            }
            (Some(Context::FileEntry), "size") => Context::Value(Value::Size),
            (Some(Context::FileEntry), name) => {
                HashFormat::of_element(name).map(Value::Hash).map_or(Context::Other, Context::Value)
            }
            (Some(Context::Info), "ignore") => Context::Ignore,
            (Some(Context::Info), name) => {
                label_of(name).map(Value::Field).map_or(Context::Other, Context::Value)
            }
            (Some(Context::Ignore), "pattern") => Context::Value(Value::Pattern),
            (None | Some(Context::Chain | Context::Entries), name) => {
                self.budget.spend(1, BYTES_PER_VALUE)?;
                let message = format!("<{}> does not belong here, and was not read", text::excerpt(name));
                self.report_malformed(Place::Line(element.line), message);
                Context::Other
            }
            _ => Context::Other,
        })
    }

    /// Takes what the attributes say.
    fn open_value(&mut self, value: Value, element: &Element) -> Result<(), Fault> {
        match value {
            Value::Path => {
                if let Some(size) = element.attribute("size")? {
                    self.read_size(&size, Place::Line(element.line));
                }
            }
            Value::Hash(_) => {
                if self.entry.digests.len() >= limits::CLAIMS_PER_ENTRY {
                    return Err(Fault::limit(format!(
                        "an entry has more than {} hashes",
                        limits::CLAIMS_PER_ENTRY
                    )));
                }
                self.budget.spend(1, BYTES_PER_VALUE)?;
                let action = element.attribute("action")?;
                self.entry.has_failed |=
                    action.is_some_and(|action| action.trim().eq_ignore_ascii_case("failed"));
            }
            Value::Pattern | Value::PreviousPath => self.budget.spend(1, BYTES_PER_VALUE)?,
            Value::Size | Value::Field(_) => {}
        }
        Ok(())
    }

    fn close_value(&mut self, value: Value, text: &str, place: Place) {
        match value {
            Value::Path if self.entry.name.is_some() => {
                self.report_malformed(place, "the entry has a second path")
            }
            Value::Path => self.entry.name = xml::path_in(text),
            Value::PreviousPath => self.entry.previous_name = xml::path_in(text),
            Value::Size => self.read_size(text, place),
            // Tools leave an element empty for an algorithm that they did not use.
            _ if text.trim().is_empty() => {}
            Value::Hash(format) => {
                self.entry.digests.extend(format.read(text.trim(), self.path, place, &mut self.parsed));
            }
            Value::Pattern => self.parsed.ignore_patterns.push(text.trim().into()),
            Value::Field(label) => {
                if self.parsed.description.fields.len() < MOST_FIELDS {
                    self.parsed.description.fields.push((label.into(), text.trim().into()));
                }
            }
        }
    }

    fn read_size(&mut self, written: &str, place: Place) {
        self.entry.size = self.parsed.read_size(self.path, place, written);
    }

    fn close_entry(&mut self, context: Context, place: Place) {
        let Entry { name, previous_name, size, mut digests, has_failed } = std::mem::take(&mut self.entry);
        let Some(name) = name else {
            self.report_malformed(place, "the entry has no path");
            return;
        };
        if let Some(from) = previous_name {
            self.parsed.renames.push(Rename { from, to: name.clone() });
        }
        if context == Context::FolderEntry {
            return;
        }
        if has_failed {
            self.add_failure(&name, place);
            return;
        }
        if digests.is_empty() {
            self.manifest.claims.push(Claim::new(&name, None, place).with_size(size));
        }
        // The order of these bytes is in doubt, so they count only where there is no other hash. If none of them
        // then holds, the audit tries the other order.
        let is_reversed = |digest: &Digest| digest.algorithm == Algorithm::Xxh64Le;
        if !digests.iter().all(is_reversed) {
            digests.retain(|digest| !is_reversed(digest));
        }
        for digest in digests {
            self.manifest.algorithm_is_guessed |= is_reversed(&digest);
            self.manifest.claims.push(Claim::new(&name, Some(digest), place).with_size(size));
        }
    }

    /// The size and all the hashes of such an entry are those of the damaged file. It only has to exist.
    fn add_failure(&mut self, name: &[u8], place: Place) {
        self.manifest.claims.push(Claim::new(name, None, place));
        let message = format!("{} failed its check when this record was made", lines::quoted(name));
        self.parsed.report(self.path, place, Code::Diagnosis, message);
    }

    fn report_malformed(&mut self, place: Place, message: impl Into<String>) {
        self.parsed.report(self.path, place, Code::RecordMalformed, message);
    }

    fn report_error(&mut self, error: XmlError) {
        if !error.fault.is_damage() {
            // The package is unreadable, and millions of claims would only use up the memory.
            self.manifest.claims = Vec::new();
            self.parsed.renames = Vec::new();
        }
        self.parsed.report_xml_error(self.path, error);
    }

    fn finish(self) -> ParsedRecords {
        let Self { mut parsed, manifest, path, .. } = self;
        parsed.description.descriptors.push(path.clone());
        parsed.add_manifest(manifest);
        parsed
    }
}

/// The label in the description for an element of `creatorinfo` or `processinfo`, in either version.
fn label_of(element_name: &str) -> Option<&'static str> {
    match element_name {
        "author" | "name" => Some("Creator"),
        "creationdate" | "startdate" => Some("Created"),
        "username" => Some("User"),
        "hostname" => Some("Host"),
        "tool" => Some("Tool"),
        "location" => Some("Location"),
        "comment" => Some("Comment"),
        "process" => Some("Process"),
        _ => None,
    }
}
