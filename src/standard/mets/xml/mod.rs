//! Streams XML as opened and closed elements, within limits, and with line numbers.

mod counted;
mod entities;
mod form;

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

use self::{counted::Counted, entities::Entities, form::Form};
use crate::model::{Fault, limits};

pub trait Handler {
    /// Returns whether the element's text is wanted.
    fn open(&mut self, namespace: &str, element: &Element) -> Result<bool, Fault>;

    /// The next piece of a text that is wanted.
    fn text(&mut self, piece: &str);

    /// An entity stands here that may hold elements, and they were not read.
    fn unexpanded_entity(&mut self, name: &str, line: u32);

    fn close(&mut self);
}

pub struct Element<'a> {
    start: &'a BytesStart<'a>,
    entities: &'a Entities,
    pub line: u32,
}

impl Element<'_> {
    pub fn name(&self) -> &str {
        self.start.local_name().into_inner()
    }

    /// The values of these attributes, by their local names. An empty one counts as absent.
    pub fn attributes<const N: usize>(&self, names: [&str; N]) -> Result<[Option<String>; N], Fault> {
        let mut values = [const { None }; N];
        // `Form` has looked for repeated attributes.
        for attribute in self.start.attributes().with_checks(false) {
            let attribute = attribute.map_err(Fault::malformed)?;
            if let Some(index) =
                names.iter().position(|name| *name == attribute.key.local_name().into_inner())
            {
                let value = self.entities.expand(&attribute.value)?;
                values[index] = Some(value.into_owned()).filter(|value| !value.trim().is_empty());
            }
        }
        Ok(values)
    }
}

type Reader<'a> = NsReader<Counted<DecodingReader<BufReader<&'a mut dyn Read>>>>;

/// An error comes with its line. After a flaw in the XML, the reading goes on for as long as the
/// tags can be followed, so that the files which come later are still checked.
pub fn stream(input: &mut dyn Read, handler: &mut impl Handler) -> Result<(), (u32, Fault)> {
    let decoded = DecodingReader::new(BufReader::with_capacity(64 << 10, input));
    let mut reader = NsReader::from_reader(Counted { inner: decoded, line: 1, token_bytes: 0 });
    let mut parser = Parser { handler, form: Form::default(), wants_text: false, first_flaw: None };
    let outcome = parser.run(&mut reader).map_err(|fault| (reader.get_mut().line, fault));
    let is_cut_off = outcome.as_ref().is_err_and(|(_, fault)| !fault.is_damage());
    match parser.first_flaw {
        Some(flaw) if !is_cut_off => Err(flaw),
        _ => outcome,
    }
}

struct Parser<'h, H> {
    handler: &'h mut H,
    form: Form,
    wants_text: bool,
    first_flaw: Option<(u32, Fault)>,
}

impl<H: Handler> Parser<'_, H> {
    fn run(&mut self, reader: &mut Reader) -> Result<(), Fault> {
        let mut buffer = Vec::new();
        loop {
            buffer.clear();
            reader.get_mut().token_bytes = 0;
            let line = reader.get_mut().line;
            let (namespace, event) = reader.read_resolved_event_into(&mut buffer).map_err(fault_of)?;
            if self.first_flaw.is_none()
                && let Err(rule) = self.form.check(&event, &namespace)
            {
                self.first_flaw = Some((line, Fault::malformed(rule)));
            }
            match &event {
                Event::Start(start) => self.open(start, &namespace, line)?,
                Event::Empty(start) => {
                    self.open(start, &namespace, line)?;
                    self.close();
                }
                Event::End(_) => self.close(),
                Event::Text(piece) if self.wants_text => self.handler.text(&piece.xml10_content()),
                Event::CData(piece) if self.wants_text => self.handler.text(&piece.xml10_content()),
                Event::GeneralRef(reference) => self.replace(reference, line),
                Event::Decl(declaration) if !self.form.has_started => follow_encoding(reader, declaration),
                // quick-xml does not notice a missing end tag.
                Event::Eof if self.form.depth > 0 || !self.form.has_root => {
                    return Err(Fault::malformed("it ends before its root element does"));
                }
                Event::Eof => return Ok(()),
                _ => {}
            }
            self.form.advance(&event);
        }
    }

    fn open(&mut self, start: &BytesStart, namespace: &ResolveResult, line: u32) -> Result<(), Fault> {
        if self.form.depth == limits::XML_DEPTH {
            return Err(Fault::limit(format!("its elements nest more than {} deep", limits::XML_DEPTH)));
        }
        let entities = &self.form.entities;
        let namespace = match namespace {
            ResolveResult::Bound(name) if name.0.starts_with('&') => entities.expand(name.0)?,
            ResolveResult::Bound(name) => Cow::Borrowed(name.0),
            _ => Cow::Borrowed(""),
        };
        self.wants_text = self.handler.open(&namespace, &Element { start, entities, line })?;
        Ok(())
    }

    fn close(&mut self) {
        self.handler.close();
        self.wants_text = false;
    }

    fn replace(&mut self, reference: &BytesRef, line: u32) {
        let name: &str = reference;
        let is_character = reference.is_char_ref() || resolve_predefined_entity(name).is_some();
        if is_character && !self.wants_text {
            return;
        }
        let written = format!("&{name};");
        let expanded = self.form.entities.expand(&written).ok();
        let plain_text = expanded.filter(|text| is_character || !text.contains('<'));
        if self.wants_text {
            self.handler.text(plain_text.as_deref().unwrap_or("\u{fffd}"));
        } else if plain_text.is_none() && self.form.entities.may_be_declared(name) {
            self.handler.unexpanded_entity(name, line);
        }
    }
}

/// UTF-16 is known from the first bytes, and any other encoding from the declaration.
fn follow_encoding(reader: &mut Reader, declaration: &BytesDecl) {
    // Past the file's first `>`, `set_encoding` panics.
    if declaration.contains('>') {
        return;
    }
    if let Some(encoding) = declaration.encoder().filter(|encoding| encoding.is_ascii_compatible()) {
        reader.get_mut().inner.set_encoding(encoding);
    }
}

/// Our own faults pass through quick-xml as I/O errors.
fn fault_of(error: quick_xml::Error) -> Fault {
    let quick_xml::Error::Io(error) = error else { return Fault::malformed(error) };
    let ours = error.get_ref().and_then(|inner| inner.downcast_ref::<Fault>());
    ours.cloned().unwrap_or_else(|| Fault::malformed(error))
}
