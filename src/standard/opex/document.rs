//! Parses one OPEX record as it streams by. Whatever cannot be read becomes a finding with its line, and the
//! rest is still read.

use std::io::Read;

use super::names::sibling_of;
use crate::{
    model::{Code, Description, Fault, MemberPath, text},
    standard::{
        Claim, Manifest, ParsedRecords, Place,
        budget::{BYTES_PER_FILE, BYTES_PER_VALUE, MOST_FIELDS, MemoryBudget},
        leaves_package, lines,
        paths::with_ordinary_tilde,
        xml::{self, Element, ElementText, Handler, XmlError},
    },
};

const NAMESPACE_START: &str = "http://www.openpreservationexchange.org/opex/v";
const VERSIONS: [&str; 3] = ["1.0", "1.1", "1.2"];

/// A parsed record takes about this much memory without its entries.
const BYTES_PER_RECORD: u64 = 600;

/// Reads one record. It gives up to two manifests, and none that is empty. The first has the digests of the
/// file beside the record. The second has the paths inside the record's subject, and its base is the path that
/// the record is named after.
pub fn parse_document(path: &MemberPath, input: &mut dyn Read, budget: &MemoryBudget) -> ParsedRecords {
    let mut document = OpexDocument {
        path,
        budget,
        parsed: ParsedRecords::default(),
        of_file: Manifest::new(path),
        inner: Manifest { base: sibling_of(path), ..Manifest::new(path) },
        source_id: None,
        open_elements: Vec::new(),
        text: String::new(),
    };
    if let Err(error) = xml::stream(&mut budget.counting(input), &mut document) {
        document.report_error(error);
    }
    document.finish()
}

/// What an element means, by its name and its parent.
enum Context {
    Root,
    Transfer,
    Fixities,
    Manifest,
    Files,
    Folders,
    Properties,
    Identifiers,
    /// A `File` or a `Folder`, whose text is its name.
    Entry {
        size: Option<u64>,
        place: Place,
    },
    SourceId,
    Title,
    Description,
    Identifier {
        kind: Option<String>,
    },
    /// Nothing in this element is read.
    Other,
}

impl Context {
    fn has_text_to_read(&self) -> bool {
        matches!(
            self,
            Self::Entry { .. } | Self::SourceId | Self::Title | Self::Description | Self::Identifier { .. }
        )
    }

    fn holds_only_claims(&self) -> bool {
        matches!(self, Self::Fixities | Self::Manifest | Self::Files | Self::Folders)
    }

    fn may_hold_claims(&self) -> bool {
        self.holds_only_claims() || matches!(self, Self::Root | Self::Transfer)
    }
}

struct OpexDocument<'a> {
    path: &'a MemberPath,
    budget: &'a MemoryBudget,
    parsed: ParsedRecords,
    /// The claims of each `Fixity` without a `path`.
    of_file: Manifest,
    /// The claims of each `File`, each `Folder`, and each `Fixity` with a `path`.
    inner: Manifest,
    source_id: Option<String>,
    /// The contexts of the open elements, outermost first.
    open_elements: Vec<Context>,
    /// The text of the open element whose text is read.
    text: String,
}

impl Handler for OpexDocument<'_> {
    fn open(&mut self, namespace: &str, element: &Element) -> Result<ElementText, Fault> {
        let context = self.open_element(namespace, element)?;
        let text = if context.has_text_to_read() { ElementText::Wanted } else { ElementText::Skipped };
        self.open_elements.push(context);
        Ok(text)
    }

    fn text(&mut self, piece: &str) {
        xml::append_text(&mut self.text, piece);
    }

    fn unexpanded_entity(&mut self, name: &str, line: u32) {
        if self.open_elements.last().is_none_or(Context::may_hold_claims) {
            self.parsed.report_unexpanded_entity(self.path, name, line);
        }
    }

    fn close(&mut self) {
        let Some(context) = self.open_elements.pop().filter(Context::has_text_to_read) else { return };
        let text = std::mem::take(&mut self.text);
        match context {
            Context::Entry { size, place } => self.add_entry(&text, size, place),
            _ => self.add_property(context, text.trim()),
        }
    }
}

impl OpexDocument<'_> {
    /// Takes what the start tag says, and returns the element's context. Below the root, an element is known
    /// by its place whatever its namespace, since only `DescriptiveMetadata` may hold foreign elements.
    fn open_element(&mut self, namespace: &str, element: &Element) -> Result<Context, Fault> {
        let place = Place::Line(element.line);
        let Some(parent) = self.open_elements.last() else { return self.open_root(namespace, element) };
        let context = match (parent, element.name()) {
            (Context::Root, "Transfer") => Context::Transfer,
            (Context::Root, "Properties") => Context::Properties,
            (Context::Transfer, "SourceID") => Context::SourceId,
            (Context::Transfer, "Fixities") => Context::Fixities,
            (Context::Transfer, "Manifest") => Context::Manifest,
            (Context::Manifest, "Files") => Context::Files,
            (Context::Manifest, "Folders") => Context::Folders,
            (Context::Files, "File") => Context::Entry { size: self.read_size(element)?, place },
            (Context::Folders, "Folder") => Context::Entry { size: None, place },
            (Context::Fixities, "Fixity") => {
                self.add_fixity(element)?;
                Context::Other
            }
            (Context::Properties, "Title") => Context::Title,
            (Context::Properties, "Description") => Context::Description,
            (Context::Properties, "Identifiers") => Context::Identifiers,
            (Context::Identifiers, "Identifier") => Context::Identifier { kind: element.attribute("type")? },
            (parent, name) => {
                let is_about_claims =
                    matches!(name, "Fixities" | "Fixity" | "Manifest" | "Files" | "Folders");
                if parent.holds_only_claims() || (parent.may_hold_claims() && is_about_claims) {
                    self.budget.spend(1, BYTES_PER_FILE)?;
                    let name = text::excerpt(name);
                    self.report_malformed(place, format!("<{name}> does not belong here, and was not read"));
                }
                Context::Other
            }
        };
        if context.has_text_to_read() {
            let is_entry = matches!(context, Context::Entry { .. });
            self.budget.spend(1, if is_entry { BYTES_PER_FILE } else { BYTES_PER_VALUE })?;
        }
        Ok(context)
    }

    fn open_root(&mut self, namespace: &str, element: &Element) -> Result<Context, Fault> {
        self.budget.spend(1, BYTES_PER_RECORD)?;
        let place = Place::Line(element.line);
        if element.name() != "OPEXMetadata" {
            let name = text::excerpt(element.name());
            self.report_malformed(place, format!("its root element is <{name}>, and not <OPEXMetadata>"));
            return Ok(Context::Other);
        }
        if !namespace.strip_prefix(NAMESPACE_START).is_some_and(|version| VERSIONS.contains(&version)) {
            let message = "its namespace is not that of OPEX 1.0 to 1.2, and it was read as 1.2";
            self.parsed.report(self.path, place, Code::RecordTolerated, message);
        }
        Ok(Context::Root)
    }

    /// A size that cannot be read is reported, and gives `None`.
    fn read_size(&mut self, file: &Element) -> Result<Option<u64>, Fault> {
        let Some(written) = file.attribute("size")? else { return Ok(None) };
        Ok(self.parsed.read_size(self.path, Place::Line(file.line), &written))
    }

    /// A digest that cannot be read is reported. The claim is still made, so that the file must exist.
    fn add_fixity(&mut self, fixity: &Element) -> Result<(), Fault> {
        self.budget.spend(1, BYTES_PER_FILE)?;
        let place = Place::Line(fixity.line);
        let [algorithm, value, path] = fixity.attributes(["type", "value", "path"])?;
        let digest = if let (Some(algorithm), Some(value)) = (algorithm, value) {
            self.parsed.read_digest(self.path, place, algorithm.trim(), value.as_bytes())
        } else {
            self.report_malformed(place, "the Fixity lacks its type or its value");
            None
        };
        match path {
            Some(path) => {
                self.add_inner_claim(Claim::new(with_ordinary_tilde(path.as_bytes()), digest, place))
            }
            None => self.of_file.claims.push(Claim::new(
                with_ordinary_tilde(self.inner.base.name()),
                digest,
                place,
            )),
        }
        Ok(())
    }

    fn add_entry(&mut self, text: &str, size: Option<u64>, place: Place) {
        match xml::path_in(text) {
            Some(name) => self.add_inner_claim(Claim::new(name, None, place).with_size(size)),
            None => self.report_malformed(place, "the entry has no name"),
        }
    }

    fn add_inner_claim(&mut self, claim: Claim) {
        if leaves_package(&claim.name) {
            let message = format!("{} leaves what the record describes", lines::quoted(&claim.name));
            self.parsed.report(self.path, claim.place, Code::UnsafePath, message);
        } else {
            self.inner.claims.push(claim);
        }
    }

    fn add_property(&mut self, context: Context, text: &str) {
        if text.is_empty() {
            return;
        }
        let description = &mut self.parsed.description;
        let (property, label) = match context {
            Context::Title => (&mut description.title, None),
            Context::Description => (&mut description.text, None),
            Context::SourceId => (&mut self.source_id, Some("SourceID".into())),
            Context::Identifier { kind } => (&mut description.id, kind.or_else(|| Some("Identifier".into()))),
            _ => return,
        };
        property.get_or_insert_with(|| text.into());
        if let Some(label) = label
            && description.fields.len() < MOST_FIELDS
        {
            description.fields.push((label, text.into()));
        }
    }

    fn report_malformed(&mut self, place: Place, message: impl Into<String>) {
        self.parsed.report(self.path, place, Code::RecordMalformed, message);
    }

    fn report_error(&mut self, error: XmlError) {
        if !error.fault.is_damage() {
            // The package is unreadable, and millions of claims would only use up the memory. One of
            // each kind still shows what the record describes.
            self.of_file.claims.truncate(1);
            self.inner.claims.truncate(1);
        }
        self.parsed.report_xml_error(self.path, error);
    }

    fn finish(self) -> ParsedRecords {
        let Self { mut parsed, of_file, inner, source_id, .. } = self;
        // Preservica matches folders by their SourceID, so that goes before any other identifier.
        parsed.description.id = source_id.or(parsed.description.id);
        if inner.claims.is_empty() && !of_file.claims.is_empty() {
            // Nearly all records are those of files, whose descriptions are never shown.
            parsed.description = Description::default();
        }
        for manifest in [of_file, inner] {
            if !manifest.claims.is_empty() {
                parsed.manifests.reserve_exact(1);
                parsed.add_manifest(manifest);
            }
        }
        parsed
    }
}
