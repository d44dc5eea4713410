//! A document type may declare entities, which are names for pieces of text (XML 1.0, sections 2.8 and
//! 4.2). The code here finds those declarations and expands references to them, within limits. An entity
//! whose text is in another file is never fetched.

use std::{borrow::Cow, cell::Cell};

use quick_xml::{XmlVersion, escape::resolve_predefined_entity, events::attributes::Attribute, name::QName};

use crate::model::{Fault, Map, limits};

/// The start and the end of a comment, a processing instruction and a literal. What looks like a
/// declaration inside one of these is not a declaration.
const OPAQUE_MARKUP: [(&str, &str); 4] = [("<!--", "-->"), ("<?", "?>"), ("\"", "\""), ("'", "'")];

enum Entity {
    /// The declaration gives this text (section 4.2.1).
    Internal(String),
    /// The text is in another file (section 4.2.2).
    External,
}

#[derive(Default)]
pub struct Entities {
    by_name: Map<String, Entity>,
    /// An external subset or a parameter entity may declare more than we have seen.
    is_incomplete: bool,
    /// All references in the document together have expanded to so many bytes.
    expanded_bytes: Cell<u64>,
}

impl Entities {
    /// `doctype` is what stands between `<!DOCTYPE` and its closing `>`.
    pub fn declared_in(doctype: &str) -> Self {
        // Before the internal subset, a quote can only start the address of an external subset.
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
        for (opening, closing) in OPAQUE_MARKUP {
            if let Some(inside) = markup.strip_prefix(opening) {
                let Some((_, rest)) = inside.split_once(closing) else { return "" };
                return rest;
            }
        }
        if let Some(declaration) = markup.strip_prefix("<!ENTITY") {
            return self.read_declaration(declaration);
        }
        let refers_to_parameter_entity = markup.starts_with('%');
        if refers_to_parameter_entity {
            self.is_incomplete = true;
        }
        markup.get(1..).unwrap_or_default()
    }

    /// Takes the text after `<!ENTITY`, notes the entity, and returns what follows the entity's name.
    fn read_declaration<'t>(&mut self, declaration: &'t str) -> &'t str {
        let Some((name, rest)) = declaration.trim_ascii_start().split_once([' ', '\t', '\r', '\n']) else {
            return "";
        };
        let is_parameter_entity = name == "%";
        if is_parameter_entity {
            return rest;
        }
        if self.by_name.len() == limits::XML_ENTITIES {
            self.is_incomplete = true;
            return rest;
        }
        // Of two declarations of one name, the first counts (section 4.2).
        self.by_name.entry(name.into()).or_insert_with(|| Entity::defined_by(rest));
        rest
    }

    /// Says whether an entity is declared, or could be in a part of the document type that we did not read.
    pub fn may_be_declared(&self, name: &str) -> bool {
        resolve_predefined_entity(name).is_some() || self.is_incomplete || self.by_name.contains_key(name)
    }

    /// Returns the text with its references replaced, and its line ends as spaces (section 3.3.3).
    pub fn expand<'t>(&self, text: &'t str) -> Result<Cow<'t, str>, Fault> {
        // quick-xml offers this only for the value of an attribute.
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
        let Entity::Internal(text) = self.by_name.get(name)? else { return None };
        let total = self.expanded_bytes.get().saturating_add(text.len() as u64);
        self.expanded_bytes.set(total);
        if total > limits::XML_ENTITY_BYTES {
            return None;
        }
        Some(text)
    }
}

impl Entity {
    /// Reads what follows the entity's name. An internal entity has its text there, in quotes.
    fn defined_by(definition: &str) -> Self {
        let definition = definition.trim_ascii_start();
        for quote in ['"', '\''] {
            if let Some(inside) = definition.strip_prefix(quote) {
                let text = inside.split(quote).next().unwrap_or_default();
                return Self::Internal(text.into());
            }
        }
        Self::External
    }
}
