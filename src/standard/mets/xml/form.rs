//! The rules of well-formed XML that quick-xml leaves to its caller. Sections are those of XML 1.0.
//!
//! Damage to a record often leaves its tags balanced, and shows only here.

use quick_xml::{
    events::{BytesDecl, BytesRef, BytesStart, Event},
    name::ResolveResult,
};

use super::entities::Entities;
use crate::model::text::excerpt;

/// The error says which rule is broken.
type Checked = Result<(), String>;

/// What the events so far have shown of the document's form.
#[derive(Default)]
pub struct Form {
    /// The elements that are open.
    pub depth: usize,
    pub has_root: bool,
    pub has_started: bool,
    pub entities: Entities,
    has_doctype: bool,
    is_version_1_1: bool,
}

impl Form {
    /// Whether the event may come next.
    pub fn check(&self, event: &Event, namespace: &ResolveResult) -> Checked {
        check_characters(event)?;
        self.check_position(event)?;
        match event {
            Event::Start(tag) | Event::Empty(tag) => self.check_tag(tag, namespace),
            Event::GeneralRef(reference) => self.check_reference(reference),
            Event::Decl(declaration) => check_declaration(declaration),
            Event::PI(instruction) => check_target(instruction.target()),
            Event::Text(text) if has_cdata_end(text) => Err("\"]]>\" stands in its text".into()),
            Event::Comment(comment) if comment.contains("--") || comment.ends_with('-') => {
                Err("\"--\" stands in a comment".into())
            }
            _ => Ok(()),
        }
    }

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

    /// Sections 2.1 and 2.8: a prolog, one root element, and then only comments and processing instructions.
    fn check_position(&self, event: &Event) -> Checked {
        let is_outside_root = self.depth == 0;
        let is_text = || match event {
            Event::Text(text) => !text.trim_ascii().is_empty(),
            _ => matches!(event, Event::CData(_) | Event::GeneralRef(_)),
        };
        if is_outside_root && is_text() {
            return Err("text stands outside the root element".into());
        }
        match event {
            Event::Start(_) | Event::Empty(_) if is_outside_root && self.has_root => {
                Err("a second element follows the root element".into())
            }
            Event::Decl(_) if self.has_started => Err("the XML declaration is not at its very start".into()),
            Event::DocType(_) if self.has_root || self.has_doctype => {
                Err("a document type stands where none may".into())
            }
            _ => Ok(()),
        }
    }

    /// Section 3.1.
    fn check_tag(&self, tag: &BytesStart, namespace: &ResolveResult) -> Checked {
        check_name(tag.name().0)?;
        // Such an element would be passed over, with the file that it names. A document type can
        // declare prefixes in ways that we do not read.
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
            self.check_value(&attribute.value)?;
        }
        Ok(())
    }

    fn check_value(&self, value: &str) -> Checked {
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

    /// Section 4.1. XML 1.1 allows references to control characters.
    fn check_reference(&self, reference: &BytesRef) -> Checked {
        let name: &str = reference;
        match reference.resolve_char_ref() {
            Ok(Some(character)) if is_allowed(character) || self.is_version_1_1 => Ok(()),
            Ok(None) if self.entities.may_be_declared(name) => check_name(name),
            Ok(None) => Err(format!("the entity &{}; is not declared", excerpt(name))),
            _ => Err(format!("&{}; is no character that XML allows", excerpt(name))),
        }
    }
}

/// Section 2.2.
fn is_allowed(character: char) -> bool {
    matches!(character, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..)
}

fn check_characters(text: &str) -> Checked {
    // Every forbidden character starts with such a byte. Without branches, the compiler tests many at once.
    let is_suspect =
        |byte: u8| ((byte < b' ') & (byte != b'\t') & (byte != b'\n') & (byte != b'\r')) | (byte == 0xef);
    if !text.bytes().fold(false, |found, byte| found | is_suspect(byte)) {
        return Ok(());
    }
    match text.chars().find(|&character| !is_allowed(character)) {
        Some(character) => {
            Err(format!("it holds the character U+{:04X}, which XML forbids", character as u32))
        }
        None => Ok(()),
    }
}

/// Section 2.4.
fn has_cdata_end(text: &str) -> bool {
    memchr::memchr_iter(b'>', text.as_bytes()).any(|at| text[..at].ends_with("]]"))
}

/// Section 2.3.
fn check_name(name: &str) -> Checked {
    let mut characters = name.chars();
    if characters.next().is_some_and(may_start_name) && characters.all(may_continue_name) {
        return Ok(());
    }
    Err(format!("\"{}\" is no XML name", excerpt(name)))
}

fn may_start_name(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_alphabetic() || matches!(character, ':' | '_');
    }
    matches!(character,
        '\u{c0}'..='\u{d6}' | '\u{d8}'..='\u{f6}' | '\u{f8}'..='\u{2ff}' | '\u{370}'..='\u{37d}'
        | '\u{37f}'..='\u{1fff}' | '\u{200c}'..='\u{200d}' | '\u{2070}'..='\u{218f}' | '\u{2c00}'..='\u{2fef}'
        | '\u{3001}'..='\u{d7ff}' | '\u{f900}'..='\u{fdcf}' | '\u{fdf0}'..='\u{fffd}' | '\u{10000}'..='\u{effff}')
}

fn may_continue_name(character: char) -> bool {
    may_start_name(character)
        || matches!(character, '-' | '.' | '0'..='9' | '\u{b7}' | '\u{300}'..='\u{36f}' | '\u{203f}'..='\u{2040}')
}

/// `part` is a slice of `tag`.
fn follows_space(tag: &str, part: &str) -> bool {
    let offset = part.as_ptr().addr().wrapping_sub(tag.as_ptr().addr());
    tag.get(..offset).is_some_and(|before| before.ends_with([' ', '\t', '\r', '\n']))
}

/// Section 2.6.
fn check_target(target: &str) -> Checked {
    if target.eq_ignore_ascii_case("xml") {
        return Err("the XML declaration is not in lower case".into());
    }
    check_name(target)
}

/// Section 2.8: a version, and then perhaps `encoding` and `standalone`, in this order.
fn check_declaration(declaration: &BytesDecl) -> Checked {
    let malformed = || Err("its XML declaration is malformed".into());
    if declaration.version().is_err() {
        return malformed();
    }
    let mut allowed = ["version", "encoding", "standalone"].into_iter();
    for attribute in BytesStart::from_content(&**declaration, "xml".len()).attributes() {
        let Ok(attribute) = attribute else { return malformed() };
        let name = attribute.key.0;
        if !allowed.any(|known| known == name) || !is_declared_value(name, &attribute.value) {
            return malformed();
        }
    }
    Ok(())
}

/// Sections 2.8, 2.9 and 4.3.3.
fn is_declared_value(name: &str, value: &str) -> bool {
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
