//! Plain and compressed tars are listed by the same pass, [`scan`]. The pass finds every member, and its
//! caller decides what happens to each member's data. Damage ends the pass with a finding, and the
//! members up to there stay listed.

use super::{
    blocks::TarBlocks,
    input::TarInput,
    members::{HeaderReader, TarMember},
};
use crate::{
    container::{
        access::Attributes,
        contents::ContainerContents,
        visitor::{Soundness, Visitor, Want},
    },
    model::Fault,
    threads::Control,
};

/// What the caller of [`scan`] did with a member's data.
pub enum DataHandled {
    /// The caller read or skipped the data. Unless the data was faulty, the input stands at its end.
    Passed(Soundness),
    /// The caller wants neither this member nor any later member.
    Stop,
}

/// Lists the members of a tar, and calls `handle_data` with the input at the start of each member's data.
pub fn scan<I: TarInput>(
    input: &mut I,
    attributes: Attributes,
    mut handle_data: impl FnMut(&TarMember, &mut I) -> Result<DataHandled, Fault>,
) -> Result<ContainerContents, Fault> {
    let mut contents = ContainerContents::default();
    let mut blocks = TarBlocks::new(input);
    let mut headers = HeaderReader::new(attributes);
    loop {
        let found = match headers.next_member(&mut blocks, &mut contents) {
            Ok(Some(found)) => found,
            Ok(None) => break,
            Err(fault) => {
                contents.break_off(fault, None)?;
                // Damage behind the end marker, such as a bad gzip trailer, hides no member.
                contents.broken_off = !blocks.is_past_end_marker();
                break;
            }
        };
        let passed = match handle_data(&found, blocks.input)? {
            DataHandled::Passed(Soundness::Sound) => blocks.finish_data(found.stored_bytes),
            DataHandled::Passed(Soundness::Faulty(fault)) => Err(fault),
            DataHandled::Stop => break,
        };
        if let Err(fault) = passed {
            contents.break_off(fault, Some(&found.member))?;
            contents.add(found.member)?;
            break;
        }
        contents.add(found.member)?;
    }
    Ok(contents)
}

/// Lists the members of a tar, and offers each to the visitor on the way.
pub fn walk(
    input: &mut impl TarInput,
    attributes: Attributes,
    visitor: &mut dyn Visitor,
    control: &Control,
) -> Result<ContainerContents, Fault> {
    scan(input, attributes, |found, input| {
        let soundness = match visitor.want(&found.member) {
            Want::Read => found.layout.deliver(&found.member, input, visitor, control)?,
            Want::Skip => input.skip(found.stored_bytes).into(),
            Want::Stop => return Ok(DataHandled::Stop),
        };
        Ok(DataHandled::Passed(soundness))
    })
}
