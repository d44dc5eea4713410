//! A tar that is not compressed is listed first, by jumping from header to header. After that its members
//! can be read in any order.

use super::{
    input::TarInput,
    members::ContentLayout,
    scan::{DataHandled, scan},
};
use crate::{
    container::{
        access::{Attributes, Indexed, MemberAccess},
        visitor::Visitor,
    },
    model::{Fault, Finding, Map, Member},
    store::{Source, Span},
};

struct PlainTar<'a> {
    source: &'a Source<'a>,
    /// The layouts of sparse files and symbolic links, by ordinal. Every other member lies whole in the tar.
    layouts: Map<usize, ContentLayout>,
}

pub fn open_plain<'a>(source: &'a Source<'a>, attributes: Attributes) -> Result<MemberAccess<'a>, Fault> {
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
        let mut span = Span::of(self.source);
        let last_end = members.iter().map(|member| end_of_data(member)).max();
        span.plan_until(last_end.unwrap_or(0));
        if visitor.wants_only_start() {
            span.start_small();
        }
        for member in members {
            span.select(member.offset, end_of_data(member));
            let layout = self.layouts.get(&member.ordinal).unwrap_or(&ContentLayout::Whole);
            // A member can be faulty for two reasons, and neither needs a finding here. The listing has
            // reported a cut, and the source keeps a failed read for the check below.
            let _soundness = layout.deliver(member, &mut span, visitor, &self.source.meter.control)?;
            self.source.check_reads().map_err(|fault| fault.in_member(&member.path))?;
        }
        Ok(Vec::new())
    }
}

fn end_of_data(member: &Member) -> u64 {
    member.offset.saturating_add(member.packed.unwrap_or(0))
}
