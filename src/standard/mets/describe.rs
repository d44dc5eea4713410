//! A METS describes its package in Dublin Core, MODS or EAD, either within a section or in a file that an
//! `mdRef` names. Both are read into a description here. Only the first terms are kept, since a METS may
//! describe each of a million files.

use super::vocabulary::Vocabulary;
use crate::{
    model::{Description, Fault},
    standard::{
        budget::MOST_FIELDS,
        xml::{self, Element, ElementText, Handler},
    },
};

/// What an open element of descriptive metadata is to us.
pub enum DescriptionContext {
    /// The element may hold terms further down.
    Wrapper,
    /// The element is a term of Dublin Core or MODS, such as `title`.
    Term {
        name: String,
    },
    /// The element is a `unittitle` of EAD, which names the material.
    UnitTitle,
    /// The element is a `titleproper` of EAD, which names the finding aid.
    FindingAidTitle,
    /// The element marks up a part of a title of EAD.
    InTitle,
    Ignored,
}

impl DescriptionContext {
    /// EAD is known by its elements' names, since documents that follow its DTD have no namespace.
    pub fn of_child(&self, vocabulary: Vocabulary, name: &str) -> Self {
        match (self, name) {
            (Self::Ignored, _) => Self::Ignored,
            (Self::UnitTitle | Self::FindingAidTitle | Self::InTitle, _) => Self::InTitle,
            // A `relatedItem` of MODS is another work, and a `dsc` of EAD lists the parts of the material.
            (_, "relatedItem" | "dsc") => Self::Ignored,
            _ if vocabulary == Vocabulary::Descriptive => Self::Term { name: name.into() },
            (Self::Term { .. }, _) => Self::Ignored,
            (Self::Wrapper, "unittitle") => Self::UnitTitle,
            (Self::Wrapper, "titleproper") => Self::FindingAidTitle,
            (Self::Wrapper, _) => Self::Wrapper,
        }
    }

    pub fn text(&self) -> ElementText {
        match self {
            Self::Term { .. } => ElementText::Wanted,
            Self::UnitTitle | Self::FindingAidTitle => ElementText::WantedWithChildren,
            Self::Wrapper | Self::InTitle | Self::Ignored => ElementText::Skipped,
        }
    }
}

/// The descriptive metadata of one document, as far as it has been read.
#[derive(Default)]
pub struct Terms {
    description: Description,
    unit_title: Option<String>,
    finding_aid_title: Option<String>,
    /// The text of the open term or title.
    text: String,
}

impl Terms {
    pub fn open(&mut self, context: &DescriptionContext) {
        if !matches!(context, DescriptionContext::InTitle) {
            self.text.clear();
        }
    }

    pub fn add_text(&mut self, piece: &str) {
        xml::append_text(&mut self.text, piece);
    }

    pub fn close(&mut self, context: DescriptionContext) {
        match context {
            DescriptionContext::InTitle => return,
            DescriptionContext::Term { name } => add_term(&mut self.description, name, self.text.trim()),
            DescriptionContext::UnitTitle => keep_first_title(&mut self.unit_title, &self.text),
            DescriptionContext::FindingAidTitle => keep_first_title(&mut self.finding_aid_title, &self.text),
            DescriptionContext::Wrapper | DescriptionContext::Ignored => {}
        }
        self.text.clear();
    }

    pub fn finish(self) -> Description {
        let title = self.description.title.or(self.unit_title).or(self.finding_aid_title);
        Description { title, ..self.description }
    }
}

/// A title of EAD is often laid out over several lines.
fn keep_first_title(title: &mut Option<String>, text: &str) {
    let words: Vec<&str> = text.split_whitespace().collect();
    if title.is_none() && !words.is_empty() {
        *title = Some(words.join(" "));
    }
}

/// Reads the start of a file of descriptive metadata.
pub fn read(mut start: &[u8]) -> Description {
    let mut file = DescriptiveFile::default();
    // The file is content, and its start is no whole document, so a flaw only ends the description.
    let _ = xml::stream(&mut start, &mut file);
    file.terms.finish()
}

#[derive(Default)]
struct DescriptiveFile {
    terms: Terms,
    open_elements: Vec<DescriptionContext>,
}

impl Handler for DescriptiveFile {
    fn open(&mut self, namespace: &str, element: &Element) -> Result<ElementText, Fault> {
        let parent = self.open_elements.last().unwrap_or(&DescriptionContext::Wrapper);
        let context = parent.of_child(Vocabulary::of(namespace), element.name());
        self.terms.open(&context);
        let text = context.text();
        self.open_elements.push(context);
        Ok(text)
    }

    fn text(&mut self, piece: &str) {
        self.terms.add_text(piece);
    }

    fn unexpanded_entity(&mut self, _name: &str, _line: u32) {}

    fn close(&mut self) {
        if let Some(context) = self.open_elements.pop() {
            self.terms.close(context);
        }
    }
}

/// Adds a term. The first title, identifier and description are the package's own, and later ones become
/// fields.
fn add_term(description: &mut Description, name: String, text: &str) {
    if text.is_empty() || description.fields.len() >= MOST_FIELDS {
        return;
    }
    let is_keyword = matches!(name.as_str(), "subject" | "topic");
    if is_keyword && description.keywords.len() < MOST_FIELDS {
        description.keywords.push(text.into());
        return;
    }
    if let Some(property) = single_property(description, &name)
        && property.is_none()
    {
        *property = Some(text.into());
        return;
    }
    description.fields.push((name, text.into()));
}

/// Returns the property of the description that a term of this name can fill.
fn single_property<'d>(description: &'d mut Description, name: &str) -> Option<&'d mut Option<String>> {
    match name {
        "title" => Some(&mut description.title),
        "identifier" => Some(&mut description.id),
        "description" | "abstract" => Some(&mut description.text),
        _ => None,
    }
}
