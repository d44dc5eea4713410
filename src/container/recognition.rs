//! A container is known by its content. Its name counts only where its first bytes are destroyed, so that
//! a damaged package is reported as damaged, and never passed over as some other file.

use std::{io::Read, path::Path};

use super::{
    codec::{Concatenated, Decoded, lzma_alone, skippable},
    kind::{Container, has_extension},
    tar, zip,
};
use crate::{
    model::{Fault, file_name},
    store::{Source, Span},
};

/// The first bytes of a Windows program, which may be a self-extracting zip.
const WINDOWS_PROGRAM_MAGIC: &[u8] = b"MZ";
const RAR_MAGIC: &[u8] = b"Rar!";

/// Files with these extensions are zips in form, but are documents or programs, not packages.
const DOCUMENT_EXTENSIONS: &[&str] = &[
    "docx", "docm", "dotx", "xlsx", "xlsm", "xltx", "pptx", "ppsx", "vsdx", "odt", "ods", "odp", "odg",
    "ott", "epub", "jar", "war", "ear", "apk", "kmz", "xps", "whl", "pages", "numbers", "key",
];
/// A zip is a document if the name of its first member starts with one of these.
const DOCUMENT_FIRST_MEMBERS: [&[u8]; 4] = [b"mimetype", b"[Content_Types].xml", b"_rels/", b"META-INF/"];

/// The container of a file that is known to be a package.
pub(super) fn container_of_package(path: &Path, source: &Source) -> Result<Container, Fault> {
    let head = source.read_range(0, tar::BLOCK)?;
    if let Some(container) = container_by_content(path, source, &head)? {
        return Ok(container);
    }
    if head.is_empty() {
        return Err(Fault::malformed("the file is empty"));
    }
    match Container::promised_by(path) {
        // A zip is found from its end, and a tar goes on after a broken header.
        Some(container @ (Container::Zip | Container::Tar)) => Ok(container),
        Some(container) => Err(wrong_start(&format!("a {}", container.name()), &head)),
        None if head.starts_with(WINDOWS_PROGRAM_MAGIC) => Ok(Container::Zip),
        None => Err(wrong_start("an archive", &head)),
    }
}

/// The container that a file's start shows. A skippable frame may be zstd's or LZ4's, so the first other
/// frame decides, or the name if there is none.
fn container_by_content(path: &Path, source: &Source, head: &[u8]) -> Result<Option<Container>, Fault> {
    let by_first_bytes = Container::of_first_bytes(head);
    if by_first_bytes.is_none() {
        return Ok(is_tar_lzma(path, source, head)?.then_some(Container::TarLzma));
    }
    let starts_in_codec =
        |container: &Container| container.codec().is_some_and(|codec| codec.starts_stream(head));
    if !skippable::starts_frame(head) || !by_first_bytes.as_ref().is_some_and(starts_in_codec) {
        return Ok(by_first_bytes);
    }
    let behind = skippable::head_behind_frames(source)?;
    let by_later_frame = Container::of_first_bytes(&behind).filter(|_| !skippable::starts_frame(&behind));
    let mut candidates = [by_later_frame, Container::promised_by(path), by_first_bytes].into_iter().flatten();
    Ok(candidates.find(starts_in_codec))
}

/// LZMA alone has no magic number, and its header proves little. So the name must promise it, or the first
/// block must decode to a tar's header, whose checksum no other file meets by chance.
fn is_tar_lzma(path: &Path, source: &Source, head: &[u8]) -> Result<bool, Fault> {
    if !lzma_alone::may_start_stream(head) {
        return Ok(false);
    }
    let is_promised = Container::promised_by(path) == Some(Container::TarLzma);
    Ok(is_promised || tar::is_header(&lzma_alone::first_content(source, tar::BLOCK)?))
}

fn wrong_start(expected: &str, head: &[u8]) -> Fault {
    let is_zeros = head.iter().all(|&byte| byte == 0);
    let start = if is_zeros { "starts with zeros" } else { "does not start like one" };
    Fault::malformed(format!("it should be {expected}, but {start}"))
}

/// What a file turns out to be when its name promises no container.
pub enum Recognised {
    Package(Container),
    /// An archive whose members cannot be read. The text says what it is.
    OtherArchive(&'static str),
    /// Any other file. The text says why it is not a package.
    Other(&'static str),
}

/// Looks into a file whose name promises no container.
pub fn recognise(path: &Path, source: &Source) -> Result<Recognised, Fault> {
    let name = file_name(path);
    if is_split_part(name) {
        return Ok(Recognised::OtherArchive("a part of a split archive"));
    }
    let head = source.read_range(0, tar::BLOCK)?;
    if let Some(container) = container_by_content(path, source, &head)? {
        if container == Container::Zip && is_document(name, &head) {
            return Ok(Recognised::Other("a document in zip form"));
        }
        if is_compressed_without_tar(container, source)? {
            return Ok(Recognised::Other("a compressed file that holds no tar"));
        }
        return Ok(Recognised::Package(container));
    }
    if head.starts_with(WINDOWS_PROGRAM_MAGIC) && zip::ends_zip(source)? {
        return Ok(Recognised::Package(Container::Zip));
    }
    if head.starts_with(RAR_MAGIC) {
        return Ok(Recognised::OtherArchive("a rar archive, which fonds cannot read"));
    }
    Ok(Recognised::Other("a loose file"))
}

/// Whether a zip with this name and these first bytes is a document.
fn is_document(name: &[u8], head: &[u8]) -> bool {
    if DOCUMENT_EXTENSIONS.iter().any(|extension| has_extension(name, extension)) {
        return true;
    }
    // The name of the first member follows the fixed part of its local header.
    let first_member = head.get(zip::format::LOCAL_HEADER_BYTES as usize..).unwrap_or_default();
    DOCUMENT_FIRST_MEMBERS.iter().any(|start| first_member.starts_with(start))
}

/// A stream that breaks before its first block could hold a tar, so it counts as a tar and is audited.
fn is_compressed_without_tar(container: Container, source: &Source) -> Result<bool, Fault> {
    let Some(codec) = container.codec() else { return Ok(false) };
    let mut input = Span::of(source);
    let mut decoder = Concatenated::new(codec, source.meter)?;
    let mut first_block = Vec::new();
    let decoded =
        Decoded::new(&mut decoder, &mut input).take(tar::BLOCK as u64).read_to_end(&mut first_block);
    source.check_reads()?;
    Ok(decoded.is_ok() && !tar::is_header(&first_block))
}

/// Whether the name is like `x.z01`, `x.zip.001`, `x.tar.gz.aa` or `x.tar.part1`.
fn is_split_part(name: &[u8]) -> bool {
    let Some(dot) = memchr::memrchr(b'.', name) else { return false };
    let (stem, extension) = (&name[..dot], &name[dot + 1..]);
    if extension.strip_prefix(b"z").is_some_and(is_part_number) {
        return true;
    }
    let is_suffix_of_split = matches!(extension, [b'a', b'a'..=b'z']);
    let counts_parts = is_part_number(extension) || extension.starts_with(b"part") || is_suffix_of_split;
    counts_parts && Container::stem(stem) != stem
}

fn is_part_number(digits: &[u8]) -> bool {
    (2..=4).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit)
}

#[cfg(test)]
mod tests {
    use super::is_split_part;

    #[test]
    fn names_of_split_parts() {
        for name in ["x.z01", "x.zip.001", "x.tar.gz.aa", "x.tar.part1"] {
            assert!(is_split_part(name.as_bytes()), "{name}");
        }
        for name in ["x", "x.zip", "x.z1", "x.001", "x.zip.1", "x.zip.20240", "x.txt.aa"] {
            assert!(!is_split_part(name.as_bytes()), "{name}");
        }
    }
}
