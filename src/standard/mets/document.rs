//! One METS document is read here in a single pass. Each element is given a context by its name and its
//! parent, and is handed to the part that needs it: the files, the PREMIS fixity, the embedded content or
//! the description. A document that is not well formed is reported, and still gives the claims that
//! could be read.

use std::io::Read;

use super::{
    context::{self, ElementContext, Purpose},
    describe::{DescriptionContext, Terms},
    embedded::EmbeddedContent,
    files::{self, ListedFile},
    fixity::FixityAttributes,
    location::Location,
    premis::{PremisElement, PremisSections},
    references::References,
    vocabulary::Vocabulary,
};
use crate::{
    model::{Fault, MemberPath, limits},
    standard::{
        ParsedRecords, Place,
        budget::{BYTES_PER_FILE, BYTES_PER_VALUE, MemoryBudget},
        xml::{self, Element, ElementText, Handler, XmlError},
    },
};

/// HathiTrust lists a volume's zip in a `fileGrp` with this `USE`, and the zip's members in the other groups.
const GROUP_OF_ZIP: &str = "zip archive";
/// These values of `MDTYPE` mean metadata that may have a title.
const DESCRIPTIVE_TYPES: [&str; 3] = ["DC", "MODS", "EAD"];

/// Reads a METS. The result follows `mets` only if the root element is right. Its last manifest has the files.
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
    terms: Terms,
    references: References,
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
    /// The purpose of the metadata section that was opened last.
    section_purpose: Purpose,
    is_in_group_of_zip: bool,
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
        if let ElementContext::Description(context) = &context {
            self.terms.open(context);
        }
        let text = context.text();
        self.open_elements.push(context);
        Ok(text)
    }

    fn text(&mut self, piece: &str) {
        if let Some(embedded) = &mut self.embedded {
            embedded.add_text(piece);
        } else if let Some(ElementContext::Description(_)) = self.open_elements.last() {
            self.terms.add_text(piece);
        } else {
            xml::append_text(&mut self.text, piece);
        }
    }

    fn unexpanded_entity(&mut self, name: &str, line: u32) {
        if let Some(context) = self.open_elements.last()
            && !context.may_hold_claims()
        {
            return;
        }
        self.parsed.report_unexpanded_entity(self.path, name, line);
    }

    fn close(&mut self) {
        let text = std::mem::take(&mut self.text);
        let text = text.trim();
        let Some(context) = self.open_elements.pop() else { return };
        match context {
            ElementContext::File => self.close_file(),
            ElementContext::SectionGroup { id, .. } => self.premis.close_administrative_section(id),
            ElementContext::TechnicalSection { id } => self.premis.close_technical_section(id),
            ElementContext::Premis(element) => self.close_fixity_element(element, text),
            ElementContext::DnxRecord => self.close_fixity_element(PremisElement::Fixity, text),
            ElementContext::Dnx => self.premis.drop_layer_if_empty(),
            ElementContext::Description(context) => self.terms.close(context),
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
            terms: Terms::default(),
            references: References::default(),
            label: None,
            object_id: None,
            open_elements: Vec::new(),
            line: 1,
            text: String::new(),
            attributes: FixityAttributes::default(),
            section_purpose: Purpose::Unstated,
            is_in_group_of_zip: false,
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
            ElementContext::Structure | ElementContext::SectionGroup { .. } => {
                self.open_in_structure(vocabulary, element)
            }
            ElementContext::File => self.open_in_file(vocabulary, element),
            ElementContext::TechnicalSection { .. } | ElementContext::InTechnicalSection => {
                self.open_in_technical_section(vocabulary, element)
            }
            ElementContext::ObjectCharacteristics | ElementContext::Premis(_) => {
                Ok(context::in_premis(vocabulary, name))
            }
            ElementContext::Dnx | ElementContext::DnxSection | ElementContext::DnxRecord => {
                context::in_dnx(element)
            }
            ElementContext::DescriptiveSection => {
                Ok(ElementContext::Description(DescriptionContext::Wrapper.of_child(vocabulary, name)))
            }
            ElementContext::Description(parent) => {
                Ok(ElementContext::Description(parent.of_child(vocabulary, name)))
            }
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
        let object_type = element.attribute("TYPE")?;
        self.references.is_from_dspace = object_type.is_some_and(|name| name.starts_with("DSpace "));
        self.parsed.follows(super::NAME);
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
            "amdSec" | "mdGrp" => {
                let purpose = Purpose::of(element, Purpose::Unstated)?;
                Ok(ElementContext::SectionGroup { id: element.attribute("ID")?, purpose })
            }
            "techMD" | "dmdSec" | "md" => {
                let of_group = match self.open_elements.last() {
                    Some(ElementContext::SectionGroup { purpose, .. }) => *purpose,
                    _ => Purpose::Unstated,
                };
                self.section_purpose = Purpose::of(element, of_group)?;
                context::of_metadata_section(element, self.section_purpose)
            }
            "fileGrp" => {
                self.is_in_group_of_zip = element.attribute("USE")?.as_deref() == Some(GROUP_OF_ZIP);
                Ok(ElementContext::Structure)
            }
            "file" => {
                self.add_file()?;
                Ok(ElementContext::File)
            }
            "mptr" => {
                self.files.extend(self.references.add_pointer(element, self.path, self.budget)?);
                Ok(ElementContext::Ignored)
            }
            "xmlData" => Ok(ElementContext::Ignored),
            _ => Ok(ElementContext::Structure),
        }
    }

    fn open_in_file(&mut self, vocabulary: Vocabulary, element: &Element) -> Result<ElementContext, Fault> {
        match (vocabulary, element.name(), self.files.last_mut()) {
            (Vocabulary::Mets, "FLocat", _) => self.locate_last_file(element)?,
            (Vocabulary::Mets, "FContent", Some(file)) => file.is_embedded = true,
            (Vocabulary::Mets, "file", _) => return self.open_nested_file(element),
            _ => {}
        }
        Ok(ElementContext::Ignored)
    }

    /// The files in a `file` that has content are parts of that content, such as the members of a tar, and
    /// are covered by its digest. A `file` without content only groups the files in it.
    fn open_nested_file(&mut self, element: &Element) -> Result<ElementContext, Fault> {
        let is_group = self.files.pop_if(|outer| outer.location.is_none() && !outer.is_embedded).is_some();
        if !is_group {
            return Ok(ElementContext::Ignored);
        }
        if let Some(outer) = self.open_elements.last_mut() {
            *outer = ElementContext::Structure;
        }
        self.open_in_structure(Vocabulary::Mets, element)
    }

    fn open_in_technical_section(
        &mut self,
        vocabulary: Vocabulary,
        element: &Element,
    ) -> Result<ElementContext, Fault> {
        let name = element.name();
        let is_descriptive = vocabulary == Vocabulary::Descriptive || name == "ead";
        if is_descriptive && self.section_purpose == Purpose::Unstated {
            return Ok(ElementContext::Description(DescriptionContext::Wrapper.of_child(vocabulary, name)));
        }
        let context = match (vocabulary, name) {
            (Vocabulary::Premis, "object") if context::is_bitstream(element)? => ElementContext::Ignored,
            (Vocabulary::Premis, "object") => {
                self.premis.open_object();
                ElementContext::InTechnicalSection
            }
            (Vocabulary::Premis, "objectCharacteristics") => ElementContext::ObjectCharacteristics,
            // Not every producer declares the namespace of DNX.
            (_, "dnx") => ElementContext::Dnx,
            _ => ElementContext::InTechnicalSection,
        };
        if matches!(context, ElementContext::ObjectCharacteristics | ElementContext::Dnx) {
            self.budget.spend(1, BYTES_PER_VALUE)?;
            self.premis.open_layer();
        }
        Ok(context)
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
            holds_other_files: self.is_in_group_of_zip,
            line: self.attributes.line,
            ..ListedFile::default()
        });
        Ok(())
    }

    fn locate_last_file(&mut self, element: &Element) -> Result<(), Fault> {
        let Some(location) = Location::of(element)? else { return Ok(()) };
        let Some(file) = self.files.last_mut() else { return Ok(()) };
        self.budget.spend(1, location.text().len() as u64)?;
        file.add_location(location);
        Ok(())
    }

    /// A `file` without a location, such as one whose content is embedded, names no member.
    fn close_file(&mut self) {
        self.files.pop_if(|file| file.location.is_none());
    }

    /// Adds the file that an `mdRef` names. An `mdRef` that points outside the package, or that has neither
    /// a size nor a digest, can be a mere citation, and so claims nothing.
    fn add_metadata_file(&mut self, element: &Element) -> Result<(), Fault> {
        self.add_file()?;
        self.locate_last_file(element)?;
        if self.is_descriptive_reference(element)?
            && let Some(file) = self.files.last().filter(|file| file.has_path())
            && let Some(location) = &file.location
        {
            self.references.add_descriptive_file(location.text(), self.path);
        }
        self.files.pop_if(|file| !file.has_path() || file.fixity.is_empty());
        Ok(())
    }

    fn is_descriptive_reference(&self, element: &Element) -> Result<bool, Fault> {
        match self.open_elements.last() {
            Some(ElementContext::DescriptiveSection) => Ok(true),
            Some(ElementContext::TechnicalSection { .. }) if self.section_purpose == Purpose::Unstated => {
                let metadata_type = element.attribute("MDTYPE")?.unwrap_or_default();
                Ok(DESCRIPTIVE_TYPES.contains(&metadata_type.as_str()))
            }
            _ => Ok(false),
        }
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

    fn close_fixity_element(&mut self, element: PremisElement, text: &str) {
        self.premis.close_element(element, text, self.path, Place::Line(self.line), &mut self.parsed);
    }

    fn close_embedded_content(&mut self) {
        let Some(embedded) = self.embedded.take() else { return };
        if let Some(mismatch) = embedded.mismatch() {
            self.parsed.add_finding(mismatch.in_record(self.path).at_line(self.attributes.line));
        }
    }

    fn report_error(&mut self, error: XmlError) {
        if !error.fault.is_damage() {
            // The package is unreadable, and millions of claims would only use up the memory.
            self.files = Vec::new();
        }
        self.parsed.report_xml_error(self.path, error);
    }

    fn finish(self) -> ParsedRecords {
        let mut parsed = self.parsed;
        parsed.description.absorb(self.terms.finish());
        parsed.description.descriptors.push(self.path.clone());
        self.references.add_to(&mut parsed, self.path);
        let manifest = files::to_manifest(self.files, &self.premis, self.path, self.budget, &mut parsed);
        parsed.add_manifest(manifest);
        let description = &mut parsed.description;
        if description.title.is_none() {
            description.title = self.label;
        }
        if description.id.is_none() {
            description.id = self.object_id;
        }
        parsed
    }
}
