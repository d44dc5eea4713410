//! An XML record can be larger than memory, so it is streamed to a [`Handler`] as elements that open and
//! close. The parser here adds line numbers and limits to quick-xml, and promises an error for a document
//! that is not well formed. It never fetches anything.
//!
//! A standard with XML records implements [`Handler`], and calls [`stream`].

mod characters;
mod entities;
mod handling;
mod input;
mod well_formed;

use std::{
    borrow::Cow,
    io::{BufReader, Read},
};

use quick_xml::{
    NsReader,
    encoding::DecodingReader,
    escape::resolve_predefined_entity,
    events::{BytesDecl, BytesRef, BytesStart, Event},
    name::ResolveResult,
};

pub use self::handling::{XmlError, append_text, path_in};
use self::{entities::Entities, input::CountedInput, well_formed::DocumentSoFar};
use crate::model::{Fault, limits};

/// A package can have a small record for each file, and each gets a buffer that is cleared first.
const BUFFER_BYTES: usize = 8 << 10;
/// This stands in a wanted text for an entity that could not be expanded.
const REPLACEMENT_CHARACTER: &str = "\u{fffd}";

/// Takes the elements of a document in their order.
pub trait Handler {
    /// An element starts. `namespace` is its URI, and is empty if it has none. A fault ends the reading.
    fn open(&mut self, namespace: &str, element: &Element) -> Result<ElementText, Fault>;

    /// This is the next piece of a text that is wanted. A text can come in any number of pieces.
    fn text(&mut self, piece: &str);

    /// An entity stands here that may hold elements, and those elements were not read.
    fn unexpanded_entity(&mut self, name: &str, line: u32);

    /// The innermost open element ends. An empty element is opened and closed like any other.
    fn close(&mut self);
}

/// Whether a handler wants the text of an element.
#[derive(Clone, Copy, PartialEq)]
pub enum ElementText {
    /// The text is wanted as far as the element's first child.
    Wanted,
    /// All text is wanted until the element ends, whatever the handler answers for its children.
    WantedWithChildren,
    Skipped,
}

/// The start tag of an element.
pub struct Element<'a> {
    start: &'a BytesStart<'a>,
    entities: &'a Entities,
    pub line: u32,
}

impl Element<'_> {
    /// Returns the element's name without its prefix.
    pub fn name(&self) -> &str {
        self.start.local_name().into_inner()
    }

    /// Returns the values of the attributes that have these names, whatever their prefixes. A blank value
    /// counts as absent.
    pub fn attributes<const N: usize>(&self, names: [&str; N]) -> Result<[Option<String>; N], Fault> {
        let mut values = [const { None }; N];
        // `DocumentSoFar` has already looked for repeated attributes.
        for attribute in self.start.attributes().with_checks(false) {
            let attribute = attribute.map_err(Fault::malformed)?;
            let local_name = attribute.key.local_name().into_inner();
            let Some(index) = names.iter().position(|name| *name == local_name) else { continue };
            let value = self.entities.expand(&attribute.value)?;
            values[index] = if value.trim().is_empty() { None } else { Some(value.into_owned()) };
        }
        Ok(values)
    }

    /// Does what [`Self::attributes`] does, for one name.
    pub fn attribute(&self, name: &str) -> Result<Option<String>, Fault> {
        let [value] = self.attributes([name])?;
        Ok(value)
    }
}

/// Passes a whole document to the handler.
///
/// After a flaw in the XML, the reading goes on for as long as the tags can be followed, so that the
/// files which come later are still checked. The error is then the first flaw, unless the reading was
/// stopped by something other than damage, such as a limit.
pub fn stream(input: &mut dyn Read, handler: &mut impl Handler) -> Result<(), XmlError> {
    let decoded = DecodingReader::new(BufReader::with_capacity(BUFFER_BYTES, input));
    let mut reader = NsReader::from_reader(CountedInput::new(decoded));
    let mut parser = XmlParser {
        handler,
        document: DocumentSoFar::default(),
        wants_text: false,
        open_in_mixed_text: 0,
        first_flaw: None,
    };
    if let Err(fault) = parser.run(&mut reader) {
        let error = XmlError { line: reader.get_mut().line, fault };
        if !error.fault.is_damage() || parser.first_flaw.is_none() {
            return Err(error);
        }
    }
    match parser.first_flaw {
        Some(flaw) => Err(flaw),
        None => Ok(()),
    }
}

type EventReader<'a> = NsReader<CountedInput<DecodingReader<BufReader<&'a mut dyn Read>>>>;

struct XmlParser<'h, H> {
    handler: &'h mut H,
    document: DocumentSoFar,
    wants_text: bool,
    /// So many elements are open, from the one whose text is wanted with that of its children.
    open_in_mixed_text: usize,
    first_flaw: Option<XmlError>,
}

impl<H: Handler> XmlParser<'_, H> {
    fn run(&mut self, reader: &mut EventReader) -> Result<(), Fault> {
        let mut buffer = Vec::new();
        loop {
            buffer.clear();
            reader.get_mut().start_token();
            let line = reader.get_mut().line;
            let (namespace, event) = reader.read_resolved_event_into(&mut buffer).map_err(fault_of)?;
            self.note_flaw(&event, &namespace, line);
            match &event {
                Event::Start(start) => self.open(start, &namespace, line)?,
                Event::Empty(start) => {
                    self.open(start, &namespace, line)?;
                    self.close();
                }
                Event::End(_) => self.close(),
                Event::Text(piece) if self.wants_text => self.handler.text(&piece.xml10_content()),
                Event::CData(piece) if self.wants_text => self.handler.text(&piece.xml10_content()),
                Event::GeneralRef(reference) => self.expand_reference(reference, line),
                Event::Decl(declaration) if !self.document.has_started => {
                    follow_encoding(reader, declaration)
                }
                Event::Eof => return self.check_end(),
                _ => {}
            }
            self.document.advance(&event);
        }
    }

    fn note_flaw(&mut self, event: &Event, namespace: &ResolveResult, line: u32) {
        if self.first_flaw.is_some() {
            return;
        }
        if let Err(broken_rule) = self.document.check(event, namespace) {
            self.first_flaw = Some(XmlError { line, fault: Fault::malformed(broken_rule) });
        }
    }

    fn open(&mut self, start: &BytesStart, namespace: &ResolveResult, line: u32) -> Result<(), Fault> {
        if self.document.depth == limits::XML_DEPTH {
            return Err(Fault::limit(format!("its elements nest more than {} deep", limits::XML_DEPTH)));
        }
        let entities = &self.document.entities;
        let uri = match namespace {
            // A document may give the URI by way of an entity.
            ResolveResult::Bound(uri) if uri.0.starts_with('&') => entities.expand(uri.0)?,
            ResolveResult::Bound(uri) => Cow::Borrowed(uri.0),
            ResolveResult::Unbound | ResolveResult::Unknown(_) => Cow::Borrowed(""),
        };
        let text = self.handler.open(&uri, &Element { start, entities, line })?;
        if self.open_in_mixed_text > 0 || text == ElementText::WantedWithChildren {
            self.open_in_mixed_text += 1;
        }
        self.wants_text = text == ElementText::Wanted || self.open_in_mixed_text > 0;
        Ok(())
    }

    fn close(&mut self) {
        self.handler.close();
        self.open_in_mixed_text = self.open_in_mixed_text.saturating_sub(1);
        self.wants_text = self.open_in_mixed_text > 0;
    }

    /// Deals with a reference such as `&amp;` that stands between tags. Only plain text is expanded. The
    /// elements in an entity are not parsed, so the handler is told that it may have missed some.
    fn expand_reference(&mut self, reference: &BytesRef, line: u32) {
        let name: &str = reference;
        let is_character = reference.is_char_ref() || resolve_predefined_entity(name).is_some();
        if is_character && !self.wants_text {
            return;
        }
        let written = format!("&{name};");
        let plain_text = match self.document.entities.expand(&written) {
            Ok(text) if is_character || !text.contains('<') => Some(text),
            _ => None,
        };
        if self.wants_text {
            self.handler.text(plain_text.as_deref().unwrap_or(REPLACEMENT_CHARACTER));
        } else if plain_text.is_none() && self.document.entities.may_be_declared(name) {
            self.handler.unexpanded_entity(name, line);
        }
    }

    /// quick-xml does not notice a missing end tag.
    fn check_end(&self) -> Result<(), Fault> {
        if self.document.depth > 0 || !self.document.has_root {
            return Err(Fault::malformed("it ends before its root element does"));
        }
        Ok(())
    }
}

/// UTF-16 is known from the first bytes, and any other encoding from the declaration (XML 1.0, section 4.3.3).
fn follow_encoding(reader: &mut EventReader, declaration: &BytesDecl) {
    // Past the file's first `>`, `set_encoding` panics.
    if declaration.contains('>') {
        return;
    }
    if let Some(encoding) = declaration.encoder()
        && encoding.is_ascii_compatible()
    {
        reader.get_mut().inner.set_encoding(encoding);
    }
}

/// Our own faults pass through quick-xml as I/O errors. Every other error means that the XML is malformed.
fn fault_of(error: quick_xml::Error) -> Fault {
    let quick_xml::Error::Io(error) = error else { return Fault::malformed(error) };
    match error.get_ref().and_then(|inner| inner.downcast_ref::<Fault>()) {
        Some(ours) => ours.clone(),
        None => Fault::malformed(error),
    }
}
