//! A `dmdSec` describes the package in terms of Dublin Core or MODS. The terms are sorted into the
//! description here. Only the first are kept, since a METS may describe each of a million files.

use crate::model::Description;

/// A description gets at most so many fields, and so many keywords.
const MOST_FIELDS: usize = 200;

/// Adds a term. The first title, identifier and description are the package's own, and later ones become
/// fields.
pub fn add_term(description: &mut Description, name: String, text: &str) {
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
