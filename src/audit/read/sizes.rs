//! A zip without zip64 may list only the low 32 bits of a member's size. Nothing but unpacking the member can
//! show that, and most zips are right. So a member is *measured* only if there is a reason.

use crate::{
    container::{ContainerContents, Indexed},
    model::Fault,
};

/// Measures those of these members that their container doubts. This is for a reading that cannot be repeated.
pub fn correct_doubted(
    indexed: &dyn Indexed,
    contents: &mut ContainerContents,
    ordinals: &[usize],
) -> Result<(), Fault> {
    for &ordinal in ordinals {
        if indexed.doubts_size(&contents.members[ordinal]) {
            correct(indexed, contents, ordinal)?;
        }
    }
    Ok(())
}

/// Measures a member, and returns whether its size had to be corrected.
pub fn correct(
    indexed: &dyn Indexed,
    contents: &mut ContainerContents,
    ordinal: usize,
) -> Result<bool, Fault> {
    let Some(size) = indexed.corrected_size(&contents.members[ordinal])? else { return Ok(false) };
    contents.correct_size(ordinal, size);
    Ok(true)
}
