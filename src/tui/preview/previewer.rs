//! The previewer reads as much of a member as its preview needs: the whole of a picture, and the start of
//! anything else. It keeps the last member that it read, so that a preview at another size costs no second
//! pass through a large tar.

use std::sync::{Arc, Weak};

use ratatui::layout::Size;

use super::bytes::{preview_bytes, preview_undecoded_picture};
use crate::{
    audit::Listed,
    engine::{Engine, Error},
    model::text,
    threads::Control,
    tui::{
        look::{Characters, Colours, Look},
        message::PreviewRequest,
        picture::{Picture, PictureFormat},
        state::{PackageContents, Preview, PreviewBody},
    },
};

/// This much is read of a member that is no picture.
const START_BYTES: usize = 256 << 10;
const LARGEST_PICTURE_FILE: u64 = 128 << 20;

#[derive(Default)]
pub struct Previewer {
    last: Option<LoadedMember>,
}

struct LoadedMember {
    /// This tells which listing the member is from, without keeping that listing in memory.
    contents: Weak<PackageContents>,
    index: usize,
    content: MemberContent,
}

enum MemberContent {
    Picture(Picture),
    /// The member seems to be a picture, but cannot be shown as one.
    UndecodedPicture {
        start: Vec<u8>,
        cause: String,
    },
    Bytes {
        start: Vec<u8>,
    },
}

impl Previewer {
    pub fn preview(
        &mut self,
        engine: &Engine,
        request: &PreviewRequest,
        control: &Control,
    ) -> Result<Preview, Error> {
        let PreviewRequest { contents, target, look, .. } = request;
        let member = &contents.listing.members[target.member];
        // Any other member is dropped here, before the next is read.
        let reusable = self.last.take().filter(|last| last.is_for(request));
        let loaded = match reusable {
            Some(loaded) => loaded,
            None => LoadedMember {
                contents: Arc::downgrade(contents),
                index: target.member,
                content: read_member(engine, contents, member, control)?,
            },
        };
        let loaded = self.last.insert(loaded);

        let width = usize::from(target.size.width);
        Ok(match &loaded.content {
            MemberContent::Picture(picture) => preview_picture(picture, target.size, look),
            MemberContent::UndecodedPicture { start, cause } => {
                preview_undecoded_picture(member, start, cause, width)
            }
            MemberContent::Bytes { start } => preview_bytes(member, start, width),
        })
    }
}

impl LoadedMember {
    fn is_for(&self, request: &PreviewRequest) -> bool {
        self.index == request.target.member && self.contents.ptr_eq(&Arc::downgrade(&request.contents))
    }
}

fn read_member(
    engine: &Engine,
    contents: &PackageContents,
    member: &Listed,
    control: &Control,
) -> Result<MemberContent, Error> {
    if !member.kind.has_content() {
        return Err(Error::Usage(format!("it is a {}", member.kind)));
    }
    if contents.package.touched() != contents.touched {
        let cause = "the package has changed since it was listed; R in the table starts afresh";
        return Err(Error::Usage(cause.into()));
    }
    // The content of a hard link lies with the member that it links to, which is its origin.
    let size = contents.listing.members.get(member.origin).unwrap_or(member).size;
    let is_too_large_for_a_picture = size > LARGEST_PICTURE_FILE;
    // Going by the name first spares a second pass through a tar.
    let is_named_as_picture = PictureFormat::of_name(member.path.as_path()).is_some();
    let wanted = if is_named_as_picture && !is_too_large_for_a_picture { size as usize } else { START_BYTES };
    let mut bytes = engine.peek(&contents.package, member.origin, wanted, control)?;

    let Some(format) = PictureFormat::of_content(&bytes) else {
        return Ok(MemberContent::Bytes { start: start_of(&bytes) });
    };
    if is_too_large_for_a_picture {
        let cause = format!("it is larger than {}", text::size(LARGEST_PICTURE_FILE));
        return Ok(MemberContent::UndecodedPicture { start: start_of(&bytes), cause });
    }
    if !is_named_as_picture && (bytes.len() as u64) < size {
        bytes = engine.peek(&contents.package, member.origin, size as usize, control)?;
    }
    match Picture::decode(&bytes, format) {
        Ok(picture) => Ok(MemberContent::Picture(picture)),
        Err(cause) => Ok(MemberContent::UndecodedPicture { start: start_of(&bytes), cause }),
    }
}

/// Copies the start of the bytes, so that the memory of a whole large file is freed.
fn start_of(bytes: &[u8]) -> Vec<u8> {
    bytes[..bytes.len().min(START_BYTES)].to_vec()
}

fn preview_picture(picture: &Picture, size: Size, look: &Look) -> Preview {
    let body = if look.colours == Colours::None || look.characters == Characters::Ascii {
        PreviewBody::Lines(picture.in_letters(size))
    } else {
        match picture.in_colour(size, look.graphics.as_ref()) {
            Ok(drawing) => PreviewBody::Picture(drawing),
            Err(cause) => return Preview::unavailable(&cause, size),
        }
    };
    Preview { caption: Some(picture.caption().to_owned()), body, width: 0 }
}
