//! Recognises a container by its content, and by its name only where the content is destroyed.

use std::{io::Read, path::Path};

use super::{
    Container,
    codec::{Concatenated, Decoded},
    kind::without_extension,
    tar, zip,
};
use crate::{
    model::{Fault, file_name},
    store::Source,
};

const DOCUMENT_EXTENSIONS: &str = "docx docm dotx xlsx xlsm xltx pptx ppsx vsdx odt ods odp odg ott epub jar war ear apk kmz xps whl pages numbers key";
const DOCUMENT_FIRST_MEMBERS: [&[u8]; 4] = [b"mimetype", b"[Content_Types].xml", b"_rels/", b"META-INF/"];

/// The container of a file that is known to be a package.
pub(super) fn of_package(path: &Path, source: &Source) -> Result<Container, Fault> {
    let head = source.read_range(0, tar::BLOCK)?;
    let promised = Container::promised_by(path);
    match (Container::of_head(&head), promised) {
        (Some(container), _) => Ok(container),
        _ if head.is_empty() => Err(Fault::malformed("the file is empty")),
        // A zip is found from its end, and a tar goes on after a broken header.
        (None, Some(container @ (Container::Zip | Container::Tar))) => Ok(container),
        (None, None) if head.starts_with(b"MZ") => Ok(Container::Zip),
        (None, promised) => {
            let start = if head.iter().all(|&byte| byte == 0) {
                "starts with zeros"
            } else {
                "does not start like one"
            };
            let promised =
                promised.map_or("an archive".into(), |container| format!("a {}", container.name()));
            Err(Fault::malformed(format!("it should be {promised}, but {start}")))
        }
    }
}

/// What a file is, whose name promises no container.
pub enum Recognised {
    Package(Container),
    /// An archive whose members cannot be read, with what it is.
    OtherArchive(&'static str),
    /// With the reason why it is none.
    Other(&'static str),
}

pub fn recognise(path: &Path, source: &Source) -> Result<Recognised, Fault> {
    let name = file_name(path);
    if is_split_part(name) {
        return Ok(Recognised::OtherArchive("a part of a split archive"));
    }
    let head = source.read_range(0, tar::BLOCK)?;
    let is_document = || {
        DOCUMENT_EXTENSIONS.split(' ').any(|extension| without_extension(name, extension).is_some())
            || DOCUMENT_FIRST_MEMBERS
                .iter()
                .any(|first| head.get(30..).is_some_and(|name| name.starts_with(first)))
    };
    Ok(match Container::of_head(&head) {
        Some(Container::Zip) if is_document() => Recognised::Other("a document in zip form"),
        Some(container) if holds_no_tar(container, source)? => {
            Recognised::Other("a compressed file that holds no tar")
        }
        Some(container) => Recognised::Package(container),
        None if head.starts_with(b"MZ") && zip::ends_zip(source)? => Recognised::Package(Container::Zip),
        None if head.starts_with(b"Rar!") => {
            Recognised::OtherArchive("a rar archive, which fonds cannot read")
        }
        None => Recognised::Other("a loose file"),
    })
}

/// A stream that breaks before its first block could be a tar, so it is audited as one.
fn holds_no_tar(container: Container, source: &Source) -> Result<bool, Fault> {
    let Some(codec) = container.codec() else { return Ok(false) };
    let (mut input, mut decoder) = (source.span(), Concatenated::new(codec, source.meter)?);
    let mut head = Vec::new();
    let read = Decoded::new(&mut decoder, &mut input).take(tar::BLOCK as u64).read_to_end(&mut head);
    source.check_reads()?;
    Ok(read.is_ok() && !tar::is_header(&head))
}

/// `x.z01`, `x.zip.001`, `x.tar.gz.aa` or `x.tar.part1`.
fn is_split_part(name: &[u8]) -> bool {
    let Some(dot) = memchr::memrchr(b'.', name) else { return false };
    let (stem, end) = (&name[..dot], &name[dot + 1..]);
    let is_number =
        |digits: &[u8]| digits.len() > 1 && digits.len() < 5 && digits.iter().all(u8::is_ascii_digit);
    let counts = is_number(end) || end.starts_with(b"part") || matches!(end, [b'a', b'a'..=b'z']);
    end.strip_prefix(b"z").is_some_and(is_number) || (counts && Container::stem(stem) != stem)
}
