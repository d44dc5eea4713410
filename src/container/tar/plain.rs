//! A tar that is not compressed is listed first, by jumping from header to header. After that its members
//! can be read in any order. On a remote store each jump costs a round trip, so there a tar that is wanted whole
//! is read as a stream.

use super::{
    input::TarInput,
    members::ContentLayout,
    scan::{DataHandled, scan, walk},
};
use crate::{
    container::{
        access::{Attributes, Indexed, MemberAccess, Stream},
        contents::ContainerContents,
        runs::Runs,
        visitor::Visitor,
    },
    model::{Fault, Finding, Map, Member},
    store::{Extent, Source, Span},
};

/// Headers and padding lie between the members of a run, and a few more bytes cost less than another read.
const WIDEST_GAP: u64 = 16 << 10;
/// The names of a package's records are sought in so many bytes at the end.
const PREVIEW_BYTES: usize = 256 << 10;

struct PlainTar<'a> {
    source: &'a Source<'a>,
    /// The layouts of sparse files and symbolic links, by ordinal. Every other member lies whole in the tar.
    layouts: Map<usize, ContentLayout>,
}

pub fn open_plain<'a>(source: &'a Source<'a>, attributes: Attributes) -> Result<MemberAccess<'a>, Fault> {
    if source.status.is_remote && source.extent == Extent::Whole {
        return Ok(MemberAccess::Stream(Box::new(StreamedTar { source, attributes })));
    }
    let mut layouts = Map::default();
    let mut span = Span::of(source);
    span.jump_to(0);
    let contents = scan(&mut span, attributes, |found, input| {
        if !matches!(found.layout, ContentLayout::Whole) {
            layouts.insert(found.member.ordinal, found.layout.clone());
        }
        Ok(DataHandled::Passed(input.skip(found.stored_bytes).into()))
    })?;
    Ok(MemberAccess::Indexed(Box::new(PlainTar { source, layouts }), contents))
}

impl Indexed for PlainTar<'_> {
    fn read(&self, members: &[&Member], visitor: &mut dyn Visitor) -> Result<Vec<Finding>, Fault> {
        let runs = Runs::new(self.source, members, WIDEST_GAP, end_of_data);
        runs.read_each(&mut Span::of(self.source), visitor.wants_only_start(), |span, member| {
            span.select(member.offset, end_of_data(member));
            let layout = self.layouts.get(&member.ordinal).unwrap_or(&ContentLayout::Whole);
            // A member can be faulty for two reasons, and neither needs a finding here. The listing has
            // reported a cut, and the source keeps a failed read for the check below.
            let _soundness = layout.deliver(member, span, visitor, &self.source.meter.control)?;
            self.source.check_reads().map_err(|fault| fault.in_member(&member.path))
        })?;
        Ok(Vec::new())
    }
}

struct StreamedTar<'a> {
    source: &'a Source<'a>,
    attributes: Attributes,
}

impl Stream for StreamedTar<'_> {
    fn walk(&self, visitor: &mut dyn Visitor) -> Result<ContainerContents, Fault> {
        walk(&mut Span::of(self.source), self.attributes, visitor, &self.source.meter.control)
    }

    fn preview_of_end(&self) -> Option<Vec<u8>> {
        self.source.read_range(self.source.size().saturating_sub(PREVIEW_BYTES as u64), PREVIEW_BYTES).ok()
    }
}

fn end_of_data(member: &Member) -> u64 {
    member.offset.saturating_add(member.packed.unwrap_or(0))
}
