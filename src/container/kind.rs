//! Every container has a variant of [`Container`]. Every container but the folder also has a row in
//! [`FORMATS`], which gives its extensions, the test of its first bytes, and the code that reads it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{
    access::{Attributes, MemberAccess},
    codec::{self, Codec},
    sevenz, tar, zip,
};
use crate::{
    model::{Fault, file_name},
    store::Source,
};

/// The outer form of a package.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(strum::EnumIter))]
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
    #[serde(rename = "tar.lz4")]
    TarLz4,
    #[serde(rename = "tar.lzma")]
    TarLzma,
    #[serde(rename = "tar.lz")]
    TarLz,
    // A new variant goes here, at the end, since the catalogue stores a container by its position.
}

/// A container that is a file.
struct FileFormat {
    container: Container,
    /// The first extension is also the container's name.
    extensions: &'static [&'static str],
    read_by: ReadBy,
}

enum ReadBy {
    OwnReader {
        /// Says whether a file that starts with these bytes is in this format.
        starts: fn(&[u8]) -> bool,
        open: for<'a> fn(&Path, &'a Source<'a>, Attributes) -> Result<MemberAccess<'a>, Fault>,
    },
    /// The tar reader reads what this codec decodes.
    TarIn(&'static dyn Codec),
}

/// The first row that fits a file counts. The tar comes first, since it starts with the name of a member,
/// which could look like any other format's magic number.
const FORMATS: &[FileFormat] = &[
    FileFormat {
        container: Container::Tar,
        extensions: &["tar"],
        read_by: ReadBy::OwnReader {
            starts: tar::is_header,
            open: |_, source, attributes| tar::open_plain(source, attributes),
        },
    },
    FileFormat {
        container: Container::Zip,
        extensions: &["zip", "wacz"],
        read_by: ReadBy::OwnReader {
            starts: zip::starts_zip,
            open: |_, source, attributes| zip::open(source, attributes),
        },
    },
    FileFormat {
        container: Container::SevenZ,
        extensions: &["7z"],
        read_by: ReadBy::OwnReader { starts: sevenz::starts_7z, open: sevenz::open },
    },
    FileFormat {
        container: Container::TarGz,
        extensions: &["tar.gz", "tgz"],
        read_by: ReadBy::TarIn(&codec::gzip::Gzip),
    },
    FileFormat {
        container: Container::TarBz2,
        extensions: &["tar.bz2", "tbz2", "tbz"],
        read_by: ReadBy::TarIn(&codec::bzip2::Bzip2),
    },
    FileFormat {
        container: Container::TarXz,
        extensions: &["tar.xz", "txz"],
        read_by: ReadBy::TarIn(&codec::lzma::Xz),
    },
    FileFormat {
        container: Container::TarZst,
        extensions: &["tar.zst", "tzst"],
        read_by: ReadBy::TarIn(&codec::zstd::Zstd),
    },
    FileFormat {
        container: Container::TarZ,
        extensions: &["tar.Z", "taz"],
        read_by: ReadBy::TarIn(&codec::lzw::UnixCompress),
    },
    FileFormat {
        container: Container::TarLz4,
        extensions: &["tar.lz4"],
        read_by: ReadBy::TarIn(&codec::lz4::Lz4),
    },
    FileFormat {
        container: Container::TarLzma,
        // A `.tlz` may also be in lzip, which its magic number then shows.
        extensions: &["tar.lzma", "tlz"],
        read_by: ReadBy::TarIn(&codec::lzma_alone::LzmaAlone),
    },
    FileFormat {
        container: Container::TarLz,
        extensions: &["tar.lz"],
        read_by: ReadBy::TarIn(&codec::lzip::Lzip),
    },
];

impl FileFormat {
    fn codec(&self) -> Option<&'static dyn Codec> {
        match self.read_by {
            ReadBy::OwnReader { .. } => None,
            ReadBy::TarIn(codec) => Some(codec),
        }
    }

    fn fits_name(&self, name: &[u8]) -> bool {
        self.extensions.iter().any(|extension| has_extension(name, extension))
    }

    fn fits_first_bytes(&self, head: &[u8]) -> bool {
        match self.read_by {
            ReadBy::OwnReader { starts, .. } => starts(head),
            ReadBy::TarIn(codec) => codec.starts_stream(head),
        }
    }
}

impl Container {
    /// Returns `None` for a folder.
    fn format(self) -> Option<&'static FileFormat> {
        FORMATS.iter().find(|format| format.container == self)
    }

    /// The name that reports use, such as `tar.gz`.
    pub fn name(self) -> &'static str {
        match self.format() {
            Some(format) => format.extensions[0],
            None => "folder",
        }
    }

    /// Every container.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        FORMATS.iter().map(|format| format.container).chain([Self::Folder])
    }

    /// Whether it is a tar, compressed or not.
    pub fn is_tar(self) -> bool {
        self == Self::Tar || self.codec().is_some()
    }

    /// The codec of a compressed tar.
    pub(crate) fn codec(self) -> Option<&'static dyn Codec> {
        self.format()?.codec()
    }

    /// The container that a file's name promises.
    pub(crate) fn promised_by(path: &Path) -> Option<Self> {
        let name = file_name(path);
        let format = FORMATS.iter().find(|format| format.fits_name(name))?;
        Some(format.container)
    }

    /// A file name without the extension of its container, or else without that of a codec, such as `gz`.
    pub(crate) fn stem(name: &[u8]) -> &[u8] {
        let of_containers = FORMATS.iter().flat_map(|format| format.extensions).copied();
        let of_codecs = FORMATS.iter().filter_map(FileFormat::codec).map(|codec| codec.extension());
        for extension in of_containers.chain(of_codecs) {
            if let Some(stem) = without_extension(name, extension)
                && !stem.is_empty()
            {
                return stem;
            }
        }
        name
    }

    /// The container that a file's first bytes show.
    pub(super) fn of_first_bytes(head: &[u8]) -> Option<Self> {
        let format = FORMATS.iter().find(|format| format.fits_first_bytes(head))?;
        Some(format.container)
    }

    /// Opens a file as this container.
    pub(super) fn open<'a>(
        self,
        path: &Path,
        source: &'a Source<'a>,
        attributes: Attributes,
    ) -> Result<MemberAccess<'a>, Fault> {
        let Some(format) = self.format() else { return Err(Fault::io("it is not a folder")) };
        match format.read_by {
            ReadBy::OwnReader { open, .. } => open(path, source, attributes),
            ReadBy::TarIn(codec) => Ok(tar::open_compressed(source, codec, attributes)),
        }
    }
}

/// Whether the name ends in a dot and this extension, in upper or lower case.
pub(super) fn has_extension(name: &[u8], extension: &str) -> bool {
    without_extension(name, extension).is_some()
}

fn without_extension<'n>(name: &'n [u8], extension: &str) -> Option<&'n [u8]> {
    let extension_start = name.len().checked_sub(extension.len())?;
    let (stem_and_dot, end) = name.split_at(extension_start);
    if !end.eq_ignore_ascii_case(extension.as_bytes()) {
        return None;
    }
    stem_and_dot.strip_suffix(b".")
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn every_container_has_a_row_under_its_serde_name() {
        for container in Container::iter() {
            assert_eq!(serde_json::to_value(container).unwrap(), container.name(), "see FORMATS");
        }
    }

    #[test]
    fn containers_keep_the_positions_that_catalogues_store() {
        let stored = [
            "zip", "tar", "tar.gz", "tar.bz2", "tar.xz", "tar.zst", "tar.Z", "7z", "folder", "tar.lz4",
            "tar.lzma", "tar.lz",
        ];
        let names: Vec<&str> = Container::iter().map(Container::name).collect();
        assert!(names.starts_with(&stored), "a new variant must come last: {names:?}");
    }

    #[test]
    fn stems() {
        let cases =
            [("a.tar.gz", "a"), ("a.TGZ", "a"), ("a.txt.gz", "a.txt"), ("azip", "azip"), (".zip", ".zip")];
        for (name, stem) in cases {
            assert_eq!(Container::stem(name.as_bytes()), stem.as_bytes(), "{name}");
        }
    }
}
