//! Streams XML as opened and closed elements, within limits, and with line numbers.

use std::io::{self, BufRead, BufReader, Read};

use quick_xml::{
    NsReader, XmlVersion,
    encoding::DecodingReader,
    events::{BytesStart, Event},
    name::ResolveResult,
};

use crate::{
    model::{Fault, limits, text},
    store::read_buffered,
};

pub trait Handler {
    /// Returns whether the element's text is wanted.
    fn open(&mut self, namespace: &str, element: &Element) -> Result<bool, Fault>;

    fn close(&mut self, text: &str);
}

pub struct Element<'a> {
    start: &'a BytesStart<'a>,
    pub line: u32,
}

impl Element<'_> {
    pub fn name(&self) -> &str {
        self.start.local_name().into_inner()
    }

    /// The values of these attributes, by their local names. An empty one counts as absent.
    pub fn attributes<const N: usize>(&self, names: [&str; N]) -> Result<[Option<String>; N], Fault> {
        let mut values = [const { None }; N];
        for attribute in self.start.attributes() {
            let attribute = attribute.map_err(Fault::malformed)?;
            if let Some(index) =
                names.iter().position(|name| *name == attribute.key.local_name().into_inner())
            {
                let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(Fault::malformed)?;
                values[index] = Some(value.into_owned()).filter(|value| !value.trim().is_empty());
            }
        }
        Ok(values)
    }
}

/// Counts lines, and refuses a token that quick-xml would buffer without limit.
struct Counted<R> {
    inner: R,
    line: u32,
    token_bytes: u64,
}

impl<R: BufRead> BufRead for Counted<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.token_bytes > limits::XML_TOKEN_BYTES {
            return Err(Fault::limit(format!(
                "one tag or text in it exceeds {}",
                text::size(limits::XML_TOKEN_BYTES)
            ))
            .into());
        }
        self.inner.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        if amount > 0 {
            let consumed =
                self.inner.fill_buf().ok().and_then(|bytes| bytes.get(..amount)).unwrap_or_default();
            self.line = self.line.saturating_add(memchr::memchr_iter(b'\n', consumed).count() as u32);
            self.token_bytes += amount as u64;
            self.inner.consume(amount);
        }
    }
}

impl<R: BufRead> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}

type Reader<'a> = NsReader<Counted<DecodingReader<BufReader<&'a mut dyn Read>>>>;

/// An error comes with its line.
pub fn stream(input: &mut dyn Read, handler: &mut impl Handler) -> Result<(), (u32, Fault)> {
    let decoded = DecodingReader::new(BufReader::with_capacity(64 << 10, input));
    let mut reader = NsReader::from_reader(Counted { inner: decoded, line: 1, token_bytes: 0 });
    run(&mut reader, handler).map_err(|fault| (reader.get_mut().line, fault))
}

fn run(reader: &mut Reader, handler: &mut impl Handler) -> Result<(), Fault> {
    const LONGEST_TEXT: usize = 1 << 16;
    let (mut buffer, mut text, mut wanted) = (Vec::new(), String::new(), false);
    let (mut depth, mut has_root, mut is_first) = (0, false, true);
    loop {
        buffer.clear();
        reader.get_mut().token_bytes = 0;
        let line = reader.get_mut().line;
        let (namespace, event) =
            reader.read_resolved_event_into(&mut buffer).map_err(|error| match error {
                quick_xml::Error::Io(error) => error
                    .get_ref()
                    .and_then(|inner| inner.downcast_ref())
                    .cloned()
                    .unwrap_or_else(|| Fault::malformed(error)),
                error => Fault::malformed(error),
            })?;
        let collects = wanted && text.len() < LONGEST_TEXT;
        match &event {
            Event::Start(start) | Event::Empty(start) => {
                if depth == limits::XML_DEPTH {
                    return Err(Fault::limit(format!(
                        "its elements nest more than {} deep",
                        limits::XML_DEPTH
                    )));
                }
                let namespace =
                    if let ResolveResult::Bound(namespace) = namespace { namespace.0 } else { "" };
                wanted = handler.open(namespace, &Element { start, line })?;
                text.clear();
                (depth, has_root) = (depth + 1, true);
            }
            Event::Text(piece) if collects => text.push_str(&piece.xml10_content()),
            Event::CData(piece) if collects => text.push_str(&piece.xml10_content()),
            Event::GeneralRef(entity) if collects => match entity.resolve_char_ref() {
                Ok(Some(character)) => text.push(character),
                _ => {
                    text.push_str(quick_xml::escape::resolve_predefined_entity(entity).unwrap_or("\u{fffd}"))
                }
            },
            // Past the file's first `>`, `set_encoding` panics. UTF-16 is known from the first bytes.
            Event::Decl(declaration) if is_first && !declaration.contains('>') => {
                if let Some(encoding) = declaration.encoder().filter(|label| label.is_ascii_compatible()) {
                    reader.get_mut().inner.set_encoding(encoding);
                }
            }
            // quick-xml does not notice a missing end tag.
            Event::Eof if depth > 0 || !has_root => {
                return Err(Fault::malformed("it ends before its root element does"));
            }
            Event::Eof => return Ok(()),
            _ => {}
        }
        is_first = false;
        if matches!(event, Event::End(_) | Event::Empty(_)) {
            handler.close(text.trim());
            text.clear();
            (depth, wanted) = (depth.saturating_sub(1), false);
        }
    }
}
