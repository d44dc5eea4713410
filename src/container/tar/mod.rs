//! Tar in every dialect. The block loop is ours, since the `tar` crate's ends without an error at a
//! cut, at a zeroed header and at the first of two joined archives.

mod blocks;
mod entry;
mod header;
mod pax;
mod sparse;

use std::io::{BufRead, Read};

pub use header::{BLOCK, is_header};

use self::{
    blocks::{Blocks, Input},
    entry::{Body, Entries, Entry},
};
use super::{
    Access, Content, Contents, Indexed, Stream, Visitor, Want,
    codec::{Codec, Concatenated, Decoded, Decoder},
};
use crate::{
    model::{Fault, Finding, Map, Member},
    store::Source,
    threads::Control,
};

pub(super) fn open_compressed<'a>(source: &'a Source<'a>, codec: Codec, attributes: bool) -> Access<'a> {
    Access::Stream(Box::new(Compressed { source, codec, attributes }))
}

pub(super) fn open<'a>(source: &'a Source<'a>, attributes: bool) -> Result<Access<'a>, Fault> {
    let mut bodies = Map::default();
    let mut span = source.span();
    span.jump_to(0);
    let contents = each_entry(&mut span, attributes, |entry, input| {
        if !matches!(entry.body, Body::Stored) {
            bodies.insert(entry.member.ordinal, entry.body.clone());
        }
        Ok(Some(input.skip(entry.stored)))
    })?;
    Ok(Access::Indexed(Box::new(Plain { source, bodies }), contents))
}

/// Runs `take` on each entry. It must move past the entry's stored bytes, or return `None` to stop.
fn each_entry<I: Input>(
    input: &mut I,
    attributes: bool,
    mut take: impl FnMut(&Entry, &mut I) -> Result<Option<Result<(), Fault>>, Fault>,
) -> Result<Contents, Fault> {
    let mut contents = Contents::default();
    let (mut blocks, mut entries) = (Blocks::new(input), Entries::new(attributes));
    loop {
        let entry = match entries.next(&mut blocks, &mut contents) {
            Ok(Some(entry)) => entry,
            Ok(None) => break,
            Err(fault) => {
                contents.break_off(fault, None)?;
                contents.broken_off = !blocks.is_past_end_marker();
                break;
            }
        };
        let Some(taken) = take(&entry, blocks.input)? else { break };
        let outcome = taken.and_then(|()| blocks.passed(entry.stored));
        if let Err(fault) = &outcome {
            contents.break_off(fault.clone(), Some(&entry.member))?;
        }
        contents.add(entry.member)?;
        if outcome.is_err() {
            break;
        }
    }
    Ok(contents)
}

fn deliver(
    member: &Member,
    body: &Body,
    input: &mut dyn BufRead,
    visitor: &mut dyn Visitor,
    control: &Control,
) -> Result<Result<(), Fault>, Fault> {
    let mut give =
        |input: &mut dyn BufRead| Content::new(input, member.size, None, control).deliver(member, visitor);
    match body {
        Body::Stored => give(&mut input.take(member.size)),
        Body::Sparse(map) => give(&mut map.expand(input)),
        Body::Target(target) => give(&mut &target[..]),
    }
}

struct Compressed<'a> {
    source: &'a Source<'a>,
    codec: Codec,
    attributes: bool,
}

impl Stream for Compressed<'_> {
    fn tail(&self) -> Option<Vec<u8>> {
        self.codec.decode_tail(self.source)
    }

    fn needs_cores(&self) -> bool {
        self.codec == Codec::Bzip2
    }

    fn walk(&self, visitor: &mut dyn Visitor) -> Result<Contents, Fault> {
        let meter = self.source.meter;
        let (mut span, mut decoder) = (self.source.span(), Concatenated::new(self.codec, meter)?);
        let mut contents =
            each_entry(&mut Decoded::new(&mut decoder, &mut span), self.attributes, |entry, input| {
                Ok(match visitor.want(&entry.member) {
                    Want::Read => Some(deliver(&entry.member, &entry.body, input, visitor, &meter.control)?),
                    Want::Skip => Some(input.skip(entry.stored)),
                    Want::Stop => None,
                })
            })?;
        contents.findings.extend(decoder.passed_over());
        if self.attributes {
            contents.attributes.extend(decoder.attributes);
        }
        Ok(contents)
    }
}

/// An uncompressed tar, whose members can be read in any order once its headers are known.
struct Plain<'a> {
    source: &'a Source<'a>,
    bodies: Map<usize, Body>,
}

impl Indexed for Plain<'_> {
    fn read(&self, members: &[&Member], visitor: &mut dyn Visitor) -> Result<Vec<Finding>, Fault> {
        let end = |member: &Member| member.offset.saturating_add(member.packed.unwrap_or(0));
        let mut span = self.source.span();
        span.plan_until(members.iter().map(|member| end(member)).max().unwrap_or(0));
        for member in members {
            span.select(member.offset, end(member));
            let body = self.bodies.get(&member.ordinal).unwrap_or(&Body::Stored);
            // A cut was reported with the headers, and the source keeps a failed read.
            let _ = deliver(member, body, &mut span, visitor, &self.source.meter.control)?;
            self.source.check_reads().map_err(|fault| fault.in_member(&member.path))?;
        }
        Ok(Vec::new())
    }
}
