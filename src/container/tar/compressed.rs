//! A compressed tar can be read only from its start. Each member is listed and delivered as the decoder
//! reaches it. Unless the visitor stops the walk, the file is decoded to its last byte, so that every
//! checksum of the codec is checked.

use super::{input::DecodedTar, scan::walk};
use crate::{
    container::{
        access::{Attributes, MemberAccess, Stream},
        codec::{Codec, Concatenated, Decoded, Decoder},
        contents::ContainerContents,
        visitor::Visitor,
    },
    model::{Code, Fault, Finding},
    store::{Source, Span},
};

struct CompressedTar<'a> {
    source: &'a Source<'a>,
    codec: &'static dyn Codec,
    attributes: Attributes,
}

pub fn open_compressed<'a>(
    source: &'a Source<'a>,
    codec: &'static dyn Codec,
    attributes: Attributes,
) -> MemberAccess<'a> {
    MemberAccess::Stream(Box::new(CompressedTar { source, codec, attributes }))
}

impl Stream for CompressedTar<'_> {
    fn walk(&self, visitor: &mut dyn Visitor) -> Result<ContainerContents, Fault> {
        let meter = self.source.meter;
        let mut span = Span::of(self.source);
        let mut decoder = Concatenated::new(self.codec, meter)?;
        let mut tar = DecodedTar::new(Decoded::new(&mut decoder, &mut span));
        let mut contents = walk(&mut tar, self.attributes, visitor, &meter.control)?;
        if decoder.may_have_missed_stream() {
            explain_early_end(&mut contents.findings);
        }
        contents.findings.extend(decoder.passed_over());
        contents.has_checksums = decoder.has_checked_all_content();
        if self.attributes == Attributes::Keep {
            contents.attributes.extend(decoder.attributes);
        }
        Ok(contents)
    }

    fn preview_of_end(&self) -> Option<Vec<u8>> {
        // The walk comes next, so a remote store can fetch the start while the end is looked at.
        self.source.read_ahead(0..self.source.size() / 2);
        self.codec.decode_tail(self.source)
    }

    fn needs_cores(&self) -> bool {
        self.codec.needs_cores()
    }
}

/// A tar that ends too soon in a file that goes on has not been cut off.
fn explain_early_end(findings: &mut [Finding]) {
    for finding in findings.iter_mut().filter(|finding| finding.code == Code::Truncated) {
        finding.code = Code::ContainerCorrupt;
        finding.message =
            "the tar is unfinished, and the rest of the file starts no compressed stream".into();
    }
}
