//! One METS document is read here in a single pass. Each element is given a context by its name and its
//! parent, and is handed to the part that needs it: the files, the PREMIS fixity, the embedded content or
//! the description. A document that is not well formed is reported, and still gives the claims that
//! could be read.

use std::io::Read;

use percent_encoding::percent_decode_str;

use super::{
    context::{ElementContext, Vocabulary},
    describe,
    embedded::EmbeddedContent,
    files::{self, ListedFile, local_path},
    fixity::FixityAttributes,
    premis::{PremisElement, PremisSections},
};
use crate::{
    model::{Code, Fault, Finding, MemberPath, limits, text::excerpt},
    standard::{
        ParsedRecords, Place,
        budget::{BYTES_PER_FILE, BYTES_PER_VALUE, MemoryBudget},
        xml::{self, Element, ElementText, Handler, XmlError},
    },
};

/// Once the text of a value has so many bytes, the rest of it is dropped.
const LONGEST_TEXT: usize = 64 << 10;
/// The path in an `mptr` is kept as a file, and in two spellings as a reference.
const COPIES_OF_POINTER: u64 = 3;

/// Reads a METS. The result has exactly one manifest, and follows `mets` only if the root element is right.
pub fn parse(path: &MemberPath, input: &mut dyn Read, budget: &MemoryBudget) -> ParsedRecords {
    let mut document = MetsDocument::new(path, budget);
    if let Err(error) = xml::stream(&mut budget.counting(input), &mut document) {
        document.report_error(error);
    }
    document.finish()
}

struct MetsDocument<'a> {
    path: &'a MemberPath,
    budget: &'a MemoryBudget,
    parsed: ParsedRecords,
    files: Vec<ListedFile>,
    premis: PremisSections,
    /// The root's `LABEL` is the title, unless a `dmdSec` gives one.
    label: Option<String>,
    /// The root's `OBJID` is the identifier, unless a `dmdSec` gives one.
    object_id: Option<String>,

    /// The contexts of the open elements, outermost first.
    open_elements: Vec<ElementContext>,
    /// The line of the element that was opened last.
    line: u32,
    /// The text of the innermost open element, if that element is a value that we read.
    text: String,
    /// The attributes of the last `file`, `mdRef` or `mdWrap`. A `binData` is the content of that element.
    attributes: FixityAttributes,
    /// The content of the open `binData`, if it is being checked.
    embedded: Option<EmbeddedContent>,
}

impl Handler for MetsDocument<'_> {
    fn open(&mut self, namespace: &str, element: &Element) -> Result<ElementText, Fault> {
        if self.files.len() + self.premis.count() > limits::METS_ENTRIES {
            let message = format!("it has more than {} files and sections", limits::METS_ENTRIES);
            return Err(Fault::limit(message));
        }
        self.line = element.line;
        self.text.clear();
        let vocabulary = Vocabulary::of(namespace);
        if vocabulary == Vocabulary::Mets && matches!(element.name(), "file" | "mdRef" | "mdWrap") {
            self.attributes = FixityAttributes::of(element)?;
        }
        let context = self.open_element(namespace, vocabulary, element)?;
        let text = if context.has_text_to_read() { ElementText::Wanted } else { ElementText::Skipped };
        self.open_elements.push(context);
        Ok(text)
    }

    fn text(&mut self, piece: &str) {
        if let Some(embedded) = &mut self.embedded {
            embedded.add_text(piece);
        } else if self.text.len() < LONGEST_TEXT {
            self.text.push_str(piece);
        }
    }

    fn unexpanded_entity(&mut self, name: &str, line: u32) {
        if let Some(context) = self.open_elements.last()
            && !context.may_hold_claims()
        {
            return;
        }
        let message =
            format!("the entity &{}; was not expanded, so what it may record was not checked", excerpt(name));
        self.parsed.report(self.path, Place::Line(line), Code::NoChecksum, message);
    }

    fn close(&mut self) {
        let text = std::mem::take(&mut self.text);
        let text = text.trim();
        let Some(context) = self.open_elements.pop() else { return };
        match context {
            ElementContext::File => self.close_file(),
            ElementContext::AdministrativeSection { id } => self.premis.close_administrative_section(id),
            ElementContext::TechnicalSection { id } => self.premis.close_technical_section(id),
            ElementContext::Premis(element) => {
                self.premis.close_element(element, text, self.path, Place::Line(self.line), &mut self.parsed);
            }
            ElementContext::Term { name } => describe::add_term(&mut self.parsed.description, name, text),
            ElementContext::EmbeddedContent => self.close_embedded_content(),
            _ => {}
        }
    }
}

impl<'a> MetsDocument<'a> {
    fn new(path: &'a MemberPath, budget: &'a MemoryBudget) -> Self {
        Self {
            path,
            budget,
            parsed: ParsedRecords::default(),
            files: Vec::new(),
            premis: PremisSections::default(),
            label: None,
            object_id: None,
            open_elements: Vec::new(),
            line: 1,
            text: String::new(),
            attributes: FixityAttributes::default(),
            embedded: None,
        }
    }

    /// Takes what the start tag says, and returns the element's context.
    fn open_element(
        &mut self,
        namespace: &str,
        vocabulary: Vocabulary,
        element: &Element,
    ) -> Result<ElementContext, Fault> {
        let Some(parent) = self.open_elements.last() else {
            return self.open_root(namespace, vocabulary, element);
        };
        let name = element.name();
        if vocabulary == Vocabulary::Mets && name == "binData" {
            return Ok(self.open_embedded_content());
        }
        if vocabulary == Vocabulary::Mets && name == "mdRef" && parent.may_hold_metadata_reference() {
            self.add_metadata_file(element)?;
            return Ok(ElementContext::Ignored);
        }
        match parent {
            ElementContext::Structure | ElementContext::AdministrativeSection { .. } => {
                self.open_in_structure(vocabulary, element)
            }
            ElementContext::File => self.open_in_file(vocabulary, element),
            ElementContext::TechnicalSection { .. } | ElementContext::InTechnicalSection => {
                self.open_in_technical_section(vocabulary, element)
            }
            ElementContext::ObjectCharacteristics | ElementContext::Premis(_) => {
                Ok(context_in_premis(vocabulary, name))
            }
            ElementContext::DescriptiveSection
            | ElementContext::InDescriptiveSection
            | ElementContext::Term { .. } => Ok(context_in_description(parent, vocabulary, name)),
            ElementContext::EmbeddedContent | ElementContext::Ignored => Ok(ElementContext::Ignored),
        }
    }

    fn open_root(
        &mut self,
        namespace: &str,
        vocabulary: Vocabulary,
        element: &Element,
    ) -> Result<ElementContext, Fault> {
        let name = element.name();
        if vocabulary != Vocabulary::Mets || name != "mets" {
            let message = format!("its root element is <{name}> in the namespace \"{namespace}\"");
            return Err(Fault::malformed(message));
        }
        [self.label, self.object_id] = element.attributes(["LABEL", "OBJID"])?;
        self.parsed.follows("mets");
        Ok(ElementContext::Structure)
    }

    fn open_in_structure(
        &mut self,
        vocabulary: Vocabulary,
        element: &Element,
    ) -> Result<ElementContext, Fault> {
        if vocabulary != Vocabulary::Mets {
            return Ok(ElementContext::Ignored);
        }
        let name = element.name();
        // Archivematica keeps the entries of files that it has removed.
        if matches!(name, "fileGrp" | "file") && element.attribute("USE")?.as_deref() == Some("deleted") {
            return Ok(ElementContext::Ignored);
        }
        match name {
            "amdSec" => Ok(ElementContext::AdministrativeSection { id: element.attribute("ID")? }),
            "techMD" | "dmdSec" => context_of_metadata_section(element),
            "file" => {
                self.add_file()?;
                Ok(ElementContext::File)
            }
            "mptr" => {
                self.add_pointer(element)?;
                Ok(ElementContext::Ignored)
            }
            "xmlData" => Ok(ElementContext::Ignored),
            _ => Ok(ElementContext::Structure),
        }
    }

    fn open_in_file(&mut self, vocabulary: Vocabulary, element: &Element) -> Result<ElementContext, Fault> {
        if vocabulary == Vocabulary::Mets && element.name() == "FLocat" {
            self.locate_last_file(element)?;
        }
        Ok(ElementContext::Ignored)
    }

    fn open_in_technical_section(
        &mut self,
        vocabulary: Vocabulary,
        element: &Element,
    ) -> Result<ElementContext, Fault> {
        if is_bitstream(element)? {
            return Ok(ElementContext::Ignored);
        }
        if vocabulary == Vocabulary::Premis && element.name() == "objectCharacteristics" {
            self.budget.spend(1, BYTES_PER_VALUE)?;
            self.premis.open_layer();
            return Ok(ElementContext::ObjectCharacteristics);
        }
        Ok(ElementContext::InTechnicalSection)
    }

    /// Adds a file for the `file` or `mdRef` that has just opened. The file has no location yet.
    fn add_file(&mut self) -> Result<(), Fault> {
        let fixity = self.attributes.read_fixity(self.path, &mut self.parsed);
        let section_ids = self.attributes.section_ids.as_deref();
        let id_bytes = section_ids.unwrap_or_default().len() as u64;
        self.budget.spend(1, BYTES_PER_FILE + id_bytes)?;
        self.files.push(ListedFile {
            fixity,
            section_ids: section_ids.map(String::from),
            line: self.attributes.line,
            ..ListedFile::default()
        });
        Ok(())
    }

    /// Takes the location in an `FLocat` or an `mdRef`. METS 1 has it in `xlink:href`, and METS 2 in `LOCREF`.
    fn locate_last_file(&mut self, element: &Element) -> Result<(), Fault> {
        let [href, locref, location_type] = element.attributes(["href", "LOCREF", "LOCTYPE"])?;
        let Some(location) = href.or(locref) else { return Ok(()) };
        let Some(file) = self.files.last_mut() else { return Ok(()) };
        self.budget.spend(1, location.len() as u64)?;
        file.add_location(location, location_type.as_deref());
        Ok(())
    }

    /// A `file` without a location, such as one whose content is embedded, names no member.
    fn close_file(&mut self) {
        self.files.pop_if(|file| file.path.is_none() && file.url.is_none());
    }

    /// Adds the file that an `mdRef` names. An `mdRef` that points outside the package, or that has neither
    /// a size nor a digest, can be a mere citation, and so claims nothing.
    fn add_metadata_file(&mut self, element: &Element) -> Result<(), Fault> {
        self.add_file()?;
        self.locate_last_file(element)?;
        self.files.pop_if(|file| file.path.is_none() || file.fixity.is_empty());
        Ok(())
    }

    /// An `mptr` names another METS. That file must exist, and is read as a further record.
    fn add_pointer(&mut self, element: &Element) -> Result<(), Fault> {
        let [href, location_type] = element.attributes(["href", "LOCTYPE"])?;
        let Some(href) = href else { return Ok(()) };
        let Some(name) = local_path(&href, location_type.as_deref()) else { return Ok(()) };
        self.budget.spend(1, BYTES_PER_FILE + COPIES_OF_POINTER * name.len() as u64)?;
        // A `+` in the href may or may not stand for a space.
        for spelling in [name, &name.replace('+', " ")] {
            let decoded: Vec<u8> = percent_decode_str(spelling).collect();
            if let Some(path) = self.path.parent().join(decoded).resolved() {
                self.parsed.references.push(path);
            }
        }
        self.files.push(ListedFile { path: Some(name.into()), line: element.line, ..ListedFile::default() });
        Ok(())
    }

    /// The schema puts administrative sections before the files, so all fixity of a `binData` is known by
    /// the time that it opens.
    fn open_embedded_content(&mut self) -> ElementContext {
        let own = self.attributes.read_fixity(self.path, &mut self.parsed);
        let section_ids = self.attributes.section_ids.take();
        let in_sections = self.premis.named_by(section_ids.as_deref());
        match EmbeddedContent::expecting(std::iter::once(&own).chain(in_sections)) {
            Some(embedded) => {
                self.embedded = Some(embedded);
                ElementContext::EmbeddedContent
            }
            None => ElementContext::Ignored,
        }
    }

    fn close_embedded_content(&mut self) {
        let Some(embedded) = self.embedded.take() else { return };
        if let Some(mismatch) = embedded.mismatch() {
            self.parsed.add_finding(mismatch.in_record(self.path).at_line(self.attributes.line));
        }
    }

    fn report_error(&mut self, XmlError { line, fault }: XmlError) {
        if fault.is_damage() {
            let message = format!("the METS cannot be read: {fault}");
            self.parsed.report(self.path, Place::Line(line), Code::RecordMalformed, message);
        } else {
            // The package is unreadable, and millions of claims would only use up the memory.
            self.files = Vec::new();
            self.parsed.findings.push(Finding::from(fault).in_record(self.path).at_line(line));
        }
    }

    fn finish(self) -> ParsedRecords {
        let mut parsed = self.parsed;
        let manifest = files::to_manifest(self.files, &self.premis, self.path, self.budget, &mut parsed);
        parsed.add_manifest(manifest);
        let description = &mut parsed.description;
        if description.title.is_none() {
            description.title = self.label;
        }
        if description.id.is_none() {
            description.id = self.object_id;
        }
        description.descriptors.push(self.path.clone());
        parsed
    }
}

/// Gives the context of a `techMD` or a `dmdSec`. Its `STATUS` may say that the section is out of date.
fn context_of_metadata_section(element: &Element) -> Result<ElementContext, Fault> {
    let [id, status] = element.attributes(["ID", "STATUS"])?;
    if matches!(status.as_deref(), Some("superseded" | "deleted")) {
        Ok(ElementContext::Ignored)
    } else if element.name() == "techMD" {
        Ok(ElementContext::TechnicalSection { id })
    } else {
        Ok(ElementContext::DescriptiveSection)
    }
}

/// A PREMIS object of the type `bitstream` describes a part of a file, so its fixity is not the file's.
fn is_bitstream(element: &Element) -> Result<bool, Fault> {
    if element.name() != "object" {
        return Ok(false);
    }
    let object_type = element.attribute("type")?;
    Ok(object_type.is_some_and(|name| name.ends_with("bitstream")))
}

fn context_in_premis(vocabulary: Vocabulary, name: &str) -> ElementContext {
    if vocabulary == Vocabulary::Premis
        && let Some(element) = PremisElement::named(name)
    {
        return ElementContext::Premis(element);
    }
    ElementContext::Ignored
}

fn context_in_description(parent: &ElementContext, vocabulary: Vocabulary, name: &str) -> ElementContext {
    // The terms in a `relatedItem` of MODS describe another work.
    if name == "relatedItem" && !matches!(parent, ElementContext::DescriptiveSection) {
        return ElementContext::Ignored;
    }
    if vocabulary == Vocabulary::Descriptive {
        return ElementContext::Term { name: name.into() };
    }
    match parent {
        ElementContext::Term { .. } => ElementContext::Ignored,
        _ => ElementContext::InDescriptiveSection,
    }
}
