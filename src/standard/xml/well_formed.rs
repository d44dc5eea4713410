//! quick-xml matches tags, and leaves the other rules of well-formed XML to its caller. Those rules are
//! checked here, because damage to a record often leaves its tags balanced and shows only in them.
//! Sections are those of XML 1.0.

use quick_xml::{
    events::{BytesDecl, BytesRef, BytesStart, Event},
    name::ResolveResult,
};

use super::{characters, entities::Entities};
use crate::model::text::excerpt;

/// The error says which rule is broken.
type Checked = Result<(), String>;

/// What the events so far have shown of a document, as far as the rules depend on it.
#[derive(Default)]
pub struct DocumentSoFar {
    /// The number of elements that are open.
    pub depth: usize,
    pub has_root: bool,
    /// At least one event has passed.
    pub has_started: bool,
    pub entities: Entities,
    has_doctype: bool,
    is_version_1_1: bool,
}

impl DocumentSoFar {
    /// Checks that the event is well formed, and that it may come next.
    pub fn check(&self, event: &Event, namespace: &ResolveResult) -> Checked {
        check_characters(event)?;
        self.check_position(event)?;
        match event {
            Event::Start(tag) | Event::Empty(tag) => self.check_tag(tag, namespace),
            Event::GeneralRef(reference) => self.check_reference(reference),
            Event::Decl(declaration) => check_declaration(declaration),
            Event::PI(instruction) => check_instruction_target(instruction.target()),
            Event::Text(text) => check_text(text),
            Event::Comment(comment) => check_comment(comment),
            _ => Ok(()),
        }
    }

    /// Notes that the event has passed, whether or not it was well formed.
    pub fn advance(&mut self, event: &Event) {
        self.has_started = true;
        match event {
            Event::Start(_) => {
                self.has_root = true;
                self.depth += 1;
            }
            Event::Empty(_) => self.has_root = true,
            Event::End(_) => self.depth = self.depth.saturating_sub(1),
            Event::Decl(declaration) => {
                self.is_version_1_1 = declaration.version().is_ok_and(|version| version == "1.1");
            }
            Event::DocType(doctype) if !self.has_doctype => {
                self.has_doctype = true;
                self.entities = Entities::declared_in(doctype);
            }
            _ => {}
        }
    }

    /// A document is a prolog, one root element, and then only comments and processing instructions
    /// (sections 2.1 and 2.8).
    fn check_position(&self, event: &Event) -> Checked {
        let is_outside_root = self.depth == 0;
        if is_outside_root && is_text(event) {
            return Err("text stands outside the root element".into());
        }
        let is_element = matches!(event, Event::Start(_) | Event::Empty(_));
        if is_element && is_outside_root && self.has_root {
            return Err("a second element follows the root element".into());
        }
        if matches!(event, Event::Decl(_)) && self.has_started {
            return Err("the XML declaration is not at its very start".into());
        }
        if matches!(event, Event::DocType(_)) && (self.has_root || self.has_doctype) {
            return Err("a document type stands where none may".into());
        }
        Ok(())
    }

    /// A start tag has a name, and then attributes with a space before each (section 3.1).
    fn check_tag(&self, tag: &BytesStart, namespace: &ResolveResult) -> Checked {
        check_name(tag.name().0)?;
        // An element with an undeclared prefix would be passed over, and so would the file that it names.
        // A document type can declare prefixes in ways that we do not read.
        if matches!(namespace, ResolveResult::Unknown(_)) && !self.has_doctype {
            return Err(format!("the prefix of <{}> is not declared", excerpt(tag.name().0)));
        }
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| format!("a tag is malformed ({error})"))?;
            let name = attribute.key.0;
            check_name(name)?;
            if !follows_space(tag, name) {
                return Err(format!("no space precedes the attribute {}", excerpt(name)));
            }
            self.check_attribute_value(&attribute.value)?;
        }
        Ok(())
    }

    /// A value holds no `<`, and each `&` in it starts a reference (section 2.3).
    fn check_attribute_value(&self, value: &str) -> Checked {
        // Nearly every value is settled by this one quick search.
        if memchr::memchr2(b'<', b'&', value.as_bytes()).is_none() {
            return Ok(());
        }
        if value.contains('<') {
            return Err("\"<\" stands in an attribute's value".into());
        }
        for after_ampersand in value.split('&').skip(1) {
            let Some((name, _)) = after_ampersand.split_once(';') else {
                return Err("a bare \"&\" stands in an attribute's value".into());
            };
            self.check_reference(&BytesRef::new(name))?;
        }
        Ok(())
    }

    /// A reference names an allowed character or a declared entity (section 4.1). XML 1.1 also allows
    /// references to control characters.
    fn check_reference(&self, reference: &BytesRef) -> Checked {
        let name: &str = reference;
        let is_allowed = match reference.resolve_char_ref() {
            Ok(None) => return self.check_entity(name),
            Ok(Some(character)) => characters::is_allowed(character) || self.is_version_1_1,
            Err(_) => false,
        };
        if !is_allowed {
            return Err(format!("&{}; is no character that XML allows", excerpt(name)));
        }
        Ok(())
    }

    fn check_entity(&self, name: &str) -> Checked {
        if !self.entities.may_be_declared(name) {
            return Err(format!("the entity &{}; is not declared", excerpt(name)));
        }
        check_name(name)
    }
}

/// White space alone does not count as text.
fn is_text(event: &Event) -> bool {
    match event {
        Event::Text(text) => !text.trim_ascii().is_empty(),
        Event::CData(_) | Event::GeneralRef(_) => true,
        _ => false,
    }
}

fn check_characters(text: &str) -> Checked {
    match characters::first_forbidden(text) {
        Some(character) => {
            Err(format!("it holds the character U+{:04X}, which XML forbids", character as u32))
        }
        None => Ok(()),
    }
}

fn check_name(name: &str) -> Checked {
    if !characters::is_name(name) {
        return Err(format!("\"{}\" is no XML name", excerpt(name)));
    }
    Ok(())
}

/// Text must not hold the end of a CDATA section (section 2.4).
fn check_text(text: &str) -> Checked {
    for at in memchr::memchr_iter(b'>', text.as_bytes()) {
        if text[..at].ends_with("]]") {
            return Err("\"]]>\" stands in its text".into());
        }
    }
    Ok(())
}

/// A comment must not hold `--` or end in `--->` (section 2.5).
fn check_comment(comment: &str) -> Checked {
    if comment.contains("--") || comment.ends_with('-') {
        return Err("\"--\" stands in a comment".into());
    }
    Ok(())
}

/// The target of a processing instruction is a name other than `xml`, in any case (section 2.6).
fn check_instruction_target(target: &str) -> Checked {
    if target.eq_ignore_ascii_case("xml") {
        return Err("the XML declaration is not in lower case".into());
    }
    check_name(target)
}

/// Says whether white space comes before `part`, which must be a slice of `tag`. quick-xml does not say
/// where an attribute starts, so the offset is taken from the two addresses.
fn follows_space(tag: &str, part: &str) -> bool {
    let offset = part.as_ptr().addr().wrapping_sub(tag.as_ptr().addr());
    tag.get(..offset).is_some_and(|before| before.ends_with([' ', '\t', '\r', '\n']))
}

fn check_declaration(declaration: &BytesDecl) -> Checked {
    if !is_valid_declaration(declaration) {
        return Err("its XML declaration is malformed".into());
    }
    Ok(())
}

/// The declaration has a version, and then perhaps `encoding` and `standalone`, in this order (section 2.8).
fn is_valid_declaration(declaration: &BytesDecl) -> bool {
    if declaration.version().is_err() {
        return false;
    }
    // Each search uses up the names as far as its match, so a name out of order is not found.
    let mut names_left = ["version", "encoding", "standalone"].into_iter();
    let as_tag = BytesStart::from_content(&**declaration, "xml".len());
    for attribute in as_tag.attributes() {
        let Ok(attribute) = attribute else { return false };
        let name = attribute.key.0;
        let is_in_order = names_left.any(|known| known == name);
        if !is_in_order || !is_valid_declared_value(name, &attribute.value) {
            return false;
        }
    }
    true
}

/// Sections 2.8, 4.3.3 and 2.9 give the forms of the three values.
fn is_valid_declared_value(name: &str, value: &str) -> bool {
    match (name, value.as_bytes()) {
        ("version", [b'1', b'.', minor @ ..]) => !minor.is_empty() && minor.iter().all(u8::is_ascii_digit),
        ("encoding", [first, rest @ ..]) => {
            first.is_ascii_alphabetic()
                && rest.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(byte))
        }
        ("standalone", b"yes" | b"no") => true,
        _ => false,
    }
}
