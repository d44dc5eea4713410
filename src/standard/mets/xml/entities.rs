//! The entities that a document type declares (XML 1.0, sections 2.8 and 4.2). Nothing is ever fetched.

use std::{borrow::Cow, cell::Cell};

use quick_xml::{XmlVersion, escape::resolve_predefined_entity, events::attributes::Attribute, name::QName};

use crate::model::{Fault, Map, limits};

#[derive(Default)]
pub struct Entities {
    /// An entity whose text is in another file has `None`.
    texts: Map<String, Option<String>>,
    /// An external subset or a parameter entity may declare more than we have seen.
    is_incomplete: bool,
    expanded_bytes: Cell<u64>,
}

impl Entities {
    /// `doctype` is what stands between `<!DOCTYPE` and its closing `>`.
    pub fn declared_in(doctype: &str) -> Self {
        let before_subset = doctype.split('[').next().unwrap_or_default();
        let has_external_subset = before_subset.contains(['"', '\'']);
        let mut entities = Self { is_incomplete: has_external_subset, ..Self::default() };
        let mut rest = doctype;
        while let Some(start) = rest.find(['<', '%', '"', '\'']) {
            rest = entities.read_markup(&rest[start..]);
        }
        entities
    }

    /// Takes one token of the document type, and returns what follows it.
    fn read_markup<'t>(&mut self, markup: &'t str) -> &'t str {
        for (opening, closing) in [("<!--", "-->"), ("<?", "?>"), ("\"", "\""), ("'", "'")] {
            if let Some(inside) = markup.strip_prefix(opening) {
                return inside.split_once(closing).map_or("", |(_, rest)| rest);
            }
        }
        if let Some(declaration) = markup.strip_prefix("<!ENTITY") {
            return self.read_declaration(declaration);
        }
        self.is_incomplete |= markup.starts_with('%');
        markup.get(1..).unwrap_or_default()
    }

    /// Returns what follows the entity's name.
    fn read_declaration<'t>(&mut self, declaration: &'t str) -> &'t str {
        let Some((name, rest)) = declaration.trim_ascii_start().split_once([' ', '\t', '\r', '\n']) else {
            return "";
        };
        let is_parameter_entity = name == "%";
        if is_parameter_entity {
            return rest;
        }
        if self.texts.len() == limits::XML_ENTITIES {
            self.is_incomplete = true;
            return rest;
        }
        // Of two declarations of one name, the first counts.
        self.texts.entry(name.into()).or_insert_with(|| quoted(rest.trim_ascii_start()).map(String::from));
        rest
    }

    pub fn may_be_declared(&self, name: &str) -> bool {
        resolve_predefined_entity(name).is_some() || self.is_incomplete || self.texts.contains_key(name)
    }

    /// The text with its references replaced, and its line ends as spaces (section 3.3.3).
    pub fn expand<'t>(&self, text: &'t str) -> Result<Cow<'t, str>, Fault> {
        let attribute = Attribute { key: QName(""), value: text.into() };
        attribute
            .normalized_value_with(XmlVersion::Implicit1_0, limits::XML_ENTITY_DEPTH, |name| {
                self.text_of(name)
            })
            .map_err(Fault::malformed)
    }

    /// Entities that name each other multiply, so a document gets only so much of their text.
    fn text_of(&self, name: &str) -> Option<&str> {
        if let Some(character) = resolve_predefined_entity(name) {
            return Some(character);
        }
        let text = self.texts.get(name)?.as_deref()?;
        let total = self.expanded_bytes.get().saturating_add(text.len() as u64);
        self.expanded_bytes.set(total);
        (total <= limits::XML_ENTITY_BYTES).then_some(text)
    }
}

/// The literal that the text starts with.
fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    text[1..].split(quote).next()
}
