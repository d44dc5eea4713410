//! A compressed tar can be read only from its start. Each member is listed and delivered as the decoder
//! reaches it. Unless the visitor stops the walk, the file is decoded to its last byte, so that every
//! checksum of the codec is checked.

use super::{
    blocks::TarInput,
    scan::{DataHandled, scan},
};
use crate::{
    container::{
        access::{Attributes, MemberAccess, Stream},
        codec::{Codec, Concatenated, Decoded, Decoder},
        contents::ContainerContents,
        visitor::{Visitor, Want},
    },
    model::Fault,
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
        let mut tar = Decoded::new(&mut decoder, &mut span);
        let mut contents = scan(&mut tar, self.attributes, |found, input| {
            let soundness = match visitor.want(&found.member) {
                Want::Read => found.layout.deliver(&found.member, input, visitor, &meter.control)?,
                Want::Skip => input.skip(found.stored_bytes).into(),
                Want::Stop => return Ok(DataHandled::Stop),
            };
            Ok(DataHandled::Passed(soundness))
        })?;
        contents.findings.extend(decoder.passed_over());
        if self.attributes == Attributes::Keep {
            contents.attributes.extend(decoder.attributes);
        }
        Ok(contents)
    }

    fn preview_of_end(&self) -> Option<Vec<u8>> {
        self.codec.decode_tail(self.source)
    }

    fn needs_cores(&self) -> bool {
        self.codec.needs_cores()
    }
}
