//! Recognises a container by its content, and by its name only where the content is destroyed.

use std::{io::Read, os::unix::ffi::OsStrExt, path::Path};

use serde::{Deserialize, Serialize};

use super::{
    codec::{Codec, Concatenated, Decoded},
    sevenz, tar, zip,
};
use crate::{model::Fault, source::Source};

/// The outer form of a package.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Container {
    #[serde(rename = "zip")]
    Zip,
    #[serde(rename = "tar")]
    Tar,
    #[serde(rename = "tar.gz")]
    TarGz,
    #[serde(rename = "tar.bz2")]
    TarBz2,
    #[serde(rename = "tar.xz")]
    TarXz,
    #[serde(rename = "tar.zst")]
    TarZst,
    #[serde(rename = "tar.Z")]
    TarZ,
    #[serde(rename = "7z")]
    SevenZ,
    #[serde(rename = "folder")]
    Folder,
}

/// Each container, the codec around its tar, and its extensions. The first extension is its name.
const CONTAINERS: [(Container, Option<Codec>, &[&str]); 8] = [
    (Container::Zip, None, &["zip", "wacz"]),
    (Container::Tar, None, &["tar"]),
    (Container::TarGz, Some(Codec::Gzip), &["tar.gz", "tgz"]),
    (Container::TarBz2, Some(Codec::Bzip2), &["tar.bz2", "tbz2", "tbz"]),
    (Container::TarXz, Some(Codec::Xz), &["tar.xz", "txz"]),
    (Container::TarZst, Some(Codec::Zstd), &["tar.zst", "tzst"]),
    (Container::TarZ, Some(Codec::Compress), &["tar.Z", "taz"]),
    (Container::SevenZ, None, &["7z"]),
];

const BARE_CODEC_EXTENSIONS: [&str; 5] = ["gz", "bz2", "xz", "zst", "Z"];
const DOCUMENT_EXTENSIONS: &str = "docx docm dotx xlsx xlsm xltx pptx ppsx vsdx odt ods odp odg ott epub jar war ear apk kmz xps whl pages numbers key";
const DOCUMENT_FIRST_MEMBERS: [&[u8]; 4] = [b"mimetype", b"[Content_Types].xml", b"_rels/", b"META-INF/"];

fn without_extension<'n>(name: &'n [u8], extension: &str) -> Option<&'n [u8]> {
    let (stem, end) = name.split_at_checked(name.len().checked_sub(extension.len())?)?;
    stem.strip_suffix(b".").filter(|_| end.eq_ignore_ascii_case(extension.as_bytes()))
}

fn file_name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_bytes()
}

impl Container {
    fn row(self) -> Option<&'static (Self, Option<Codec>, &'static [&'static str])> {
        CONTAINERS.iter().find(|row| row.0 == self)
    }

    /// The name that reports use, such as `tar.gz`.
    pub fn name(self) -> &'static str {
        self.row().map_or("folder", |row| row.2[0])
    }

    /// Whether it is a tar, compressed or not.
    pub fn is_tar(self) -> bool {
        self == Self::Tar || self.codec().is_some()
    }

    pub(crate) fn codec(self) -> Option<Codec> {
        self.row()?.1
    }

    /// Whether the container always carries checksums of its own.
    pub(crate) fn has_crc(self) -> bool {
        matches!(self, Self::Zip | Self::TarGz | Self::TarBz2 | Self::TarXz | Self::SevenZ)
    }

    /// The container that a file's name promises.
    pub(crate) fn promised_by(path: &Path) -> Option<Self> {
        let promised = |extension: &&str| without_extension(file_name(path), extension).is_some();
        CONTAINERS.iter().find(|row| row.2.iter().any(promised)).map(|row| row.0)
    }

    /// A file name without the extension of its container.
    pub(crate) fn stem(name: &[u8]) -> &[u8] {
        let extensions = CONTAINERS.iter().flat_map(|row| row.2).chain(&BARE_CODEC_EXTENSIONS);
        let mut stems = extensions.filter_map(|extension| without_extension(name, extension));
        stems.find(|stem| !stem.is_empty()).unwrap_or(name)
    }

    fn around_tar(codec: Codec) -> Self {
        CONTAINERS.iter().find(|row| row.1 == Some(codec)).map_or(Self::Tar, |row| row.0)
    }

    /// What the first bytes say. A tar comes first, since its first member's name could be any magic.
    fn of_head(head: &[u8]) -> Option<Self> {
        if tar::is_header(head) {
            Some(Self::Tar)
        } else if zip::starts_zip(head) {
            Some(Self::Zip)
        } else if head.starts_with(sevenz::MAGIC) {
            Some(Self::SevenZ)
        } else {
            Codec::of_head(head).map(Self::around_tar)
        }
    }
}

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
    /// With the reason why it is none.
    Other(&'static str),
}

pub fn recognise(path: &Path, source: &Source) -> Result<Recognised, Fault> {
    let name = file_name(path);
    if is_split_part(name) {
        return Ok(Recognised::Other("a part of a split archive"));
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
        None if head.starts_with(b"Rar!") => Recognised::Other("a rar archive, which fonds cannot read"),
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
