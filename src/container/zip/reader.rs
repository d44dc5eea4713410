//! Reads a zip's members, and holds each local header and data descriptor against the directory.

use std::io::{BufRead, Read};

use super::{
    directory::{self, Entry},
    format::{self, Fields, Header},
};
use crate::{
    container::{
        Content, Indexed, Visitor,
        codec::{self, Codec, Decoded, Decoder, Inflate},
        walk::Failing,
    },
    model::{Fault, FaultKind, Finding, Member},
    store::{Source, Span},
};

pub struct Reader<'a> {
    pub source: &'a Source<'a>,
    /// By ordinal.
    pub entries: Vec<Entry>,
}

impl Indexed for Reader<'_> {
    fn read(&self, members: &[&Member], visitor: &mut dyn Visitor) -> Result<Vec<Finding>, Fault> {
        let (mut span, mut header, mut inflate) = (self.source.span(), Header::default(), Inflate::default());
        let mut findings = Vec::new();
        // Neighbours are fetched together, and nothing that lies between other members.
        for run in members.chunk_by(|a, b| self.entries[a.ordinal].limit == b.offset) {
            span.plan_until(run.last().map_or(0, |last| self.entries[last.ordinal].limit));
            for member in run {
                let found = self.read_member(member, &mut span, &mut header, &mut inflate, visitor)?;
                self.source.check_reads().map_err(|fault| fault.in_member(&member.path))?;
                let found = found.unwrap_or_else(|fault| vec![fault.into()]);
                findings.extend(found.into_iter().map(|finding| finding.about(&member.path)));
            }
        }
        Ok(findings)
    }
}

impl Reader<'_> {
    /// The outer error is the visitor's, the inner one the member's.
    fn read_member(
        &self,
        member: &Member,
        span: &mut Span,
        header: &mut Header,
        inflate: &mut Inflate,
        visitor: &mut dyn Visitor,
    ) -> Result<Result<Vec<Finding>, Fault>, Fault> {
        let entry = &self.entries[member.ordinal];
        let control = &self.source.meter.control;
        let mut give = |input: &mut dyn BufRead| {
            Content::new(input, member.size, Some(entry.crc), control).deliver(member, visitor)
        };
        let opened = find_data(member, entry, span, header)
            .and_then(|end| Ok((end, rare_decoder(member, entry, span)?)));
        let mut findings = Vec::new();
        let (end, outcome) = match opened {
            Err(fault) => (0, give(&mut Failing(fault))?),
            Ok((end, Some(mut decoder))) => {
                let outcome = give(&mut Decoded::new(&mut *decoder, span))?;
                findings = decoder.passed_over();
                (end, outcome)
            }
            // Some writers give an empty member no compressed stream at all.
            Ok((end, None)) if entry.method == format::STORED || span.remaining() == 0 => (end, give(span)?),
            Ok((end, None)) => {
                inflate.restart();
                (end, give(&mut Decoded::new(inflate, span))?)
            }
        };
        Ok(outcome.and_then(|()| {
            if span.position() != end {
                return Err(Fault::malformed("its compressed data is shorter than the directory says"));
            }
            check_local_header(member, entry, header)?;
            span.select(end, entry.limit);
            if header.flags & format::FLAG_DESCRIPTOR != 0 {
                skip_descriptor(member, entry, span)?;
            }
            findings.extend(directory::unowned(
                self.source,
                span.position()..entry.limit,
                "after this member",
            )?);
            Ok(findings)
        }))
    }
}

/// Selects the member's compressed bytes, and returns where they end.
fn find_data(member: &Member, entry: &Entry, span: &mut Span, header: &mut Header) -> Result<u64, Fault> {
    span.select(member.offset, entry.limit);
    if !header.read(span, format::LOCAL_HEADER)? {
        return Err(Fault::malformed(format!(
            "its local header is not at byte {}, where the directory puts it",
            member.offset
        )));
    }
    if header.method != entry.method || (header.flags ^ entry.flags) & format::FLAG_ENCRYPTED != 0 {
        return Err(disagreement("how it is packed"));
    }
    if entry.flags & format::FLAG_ENCRYPTED != 0 {
        return Err(Fault::new(FaultKind::Encrypted, "it is encrypted"));
    }
    let end = span.position().saturating_add(member.packed.unwrap_or(0));
    if end > entry.limit {
        return Err(Fault::malformed("by its recorded size it overlaps what follows it"));
    }
    span.select(span.position(), end);
    Ok(end)
}

fn rare_decoder(member: &Member, entry: &Entry, span: &mut Span) -> Result<Option<Box<dyn Decoder>>, Fault> {
    let meter = span.source.meter;
    Ok(Some(match entry.method {
        format::STORED | format::DEFLATED => return Ok(None),
        _ if span.remaining() == 0 => return Ok(None),
        9 => codec::deflate64(),
        12 => Codec::Bzip2.decoder(meter)?,
        14 => {
            let mut header = [0; 9];
            span.read_exact(&mut header)?;
            codec::lzma1(&header[4..], (entry.flags & format::FLAG_MAXIMUM == 0).then_some(member.size))?
        }
        20 | 93 => Box::new(codec::Concatenated::new(Codec::Zstd, meter)?),
        95 => Codec::Xz.decoder(meter)?,
        method => {
            return Err(Fault::new(
                FaultKind::Unsupported,
                format!("it is packed with zip method {method}, which fonds cannot read"),
            ));
        }
    }))
}

fn disagreement(what: &str) -> Fault {
    Fault::malformed(format!("its local header and the zip's directory disagree on {what}"))
}

fn check_local_header(member: &Member, entry: &Entry, header: &Header) -> Result<(), Fault> {
    let deferred = header.flags & format::FLAG_DESCRIPTOR != 0;
    let agrees =
        |local: u64, central: u64| local == central || (deferred && matches!(local, 0 | format::IN_ZIP64));
    if crc32fast::hash(header.name()) != entry.name_crc {
        Err(disagreement("its name"))
    } else if !agrees(header.crc.into(), entry.crc.into()) {
        Err(disagreement("its CRC-32"))
    } else if !agrees(header.size, member.size) || !agrees(header.packed, member.packed.unwrap_or(0)) {
        Err(disagreement("its size"))
    } else {
        Ok(())
    }
}

/// A descriptor may lack its signature, and has sizes of four or eight bytes.
fn skip_descriptor(member: &Member, entry: &Entry, span: &mut Span) -> Result<(), Fault> {
    let bytes = span.peek(24)?;
    let expected = [entry.crc.into(), member.packed.unwrap_or(0), member.size];
    let fits = |&(signed, width): &(usize, usize)| {
        let mut fields = Fields(&bytes);
        bytes.len() >= signed + 4 + 2 * width
            && format::DESCRIPTOR.starts_with(fields.bytes(signed))
            && [4, width, width].map(|length| fields.number(length)) == expected
    };
    let (signed, width) = [(4, 8), (0, 8), (4, 4), (0, 4)]
        .into_iter()
        .find(fits)
        .ok_or_else(|| Fault::malformed("its data descriptor disagrees with the zip's directory"))?;
    span.consume(signed + 4 + 2 * width);
    Ok(())
}
