//! The containers that there are: their names, their first bytes, and what reads each.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Access, codec::Codec, sevenz, tar, zip};
use crate::{
    model::{Fault, file_name},
    store::Source,
};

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

struct Row {
    container: Container,
    /// The first is its name.
    extensions: &'static [&'static str],
    /// Whether it always carries checksums of its own.
    has_crc: bool,
    form: Form,
}

enum Form {
    /// Whether a file's first block is its, and what opens it, with or without attributes.
    Own(fn(&[u8]) -> bool, for<'a> fn(&'a Source<'a>, bool) -> Result<Access<'a>, Fault>),
    TarIn(Codec),
}

const fn row(container: Container, extensions: &'static [&'static str], has_crc: bool, form: Form) -> Row {
    Row { container, extensions, has_crc, form }
}

/// A tar comes first, since its first member's name could be any magic.
const CONTAINERS: &[Row] = &[
    row(Container::Tar, &["tar"], false, Form::Own(tar::is_header, tar::open)),
    row(Container::Zip, &["zip", "wacz"], true, Form::Own(zip::starts_zip, zip::open)),
    row(Container::SevenZ, &["7z"], true, Form::Own(sevenz::starts_7z, sevenz::open)),
    row(Container::TarGz, &["tar.gz", "tgz"], true, Form::TarIn(Codec::Gzip)),
    row(Container::TarBz2, &["tar.bz2", "tbz2", "tbz"], true, Form::TarIn(Codec::Bzip2)),
    row(Container::TarXz, &["tar.xz", "txz"], true, Form::TarIn(Codec::Xz)),
    row(Container::TarZst, &["tar.zst", "tzst"], false, Form::TarIn(Codec::Zstd)),
    row(Container::TarZ, &["tar.Z", "taz"], false, Form::TarIn(Codec::Compress)),
];

const BARE_CODEC_EXTENSIONS: [&str; 5] = ["gz", "bz2", "xz", "zst", "Z"];
pub(super) fn without_extension<'n>(name: &'n [u8], extension: &str) -> Option<&'n [u8]> {
    let (stem, end) = name.split_at_checked(name.len().checked_sub(extension.len())?)?;
    stem.strip_suffix(b".").filter(|_| end.eq_ignore_ascii_case(extension.as_bytes()))
}

impl Container {
    fn row(self) -> Option<&'static Row> {
        CONTAINERS.iter().find(|row| row.container == self)
    }

    /// The name that reports use, such as `tar.gz`.
    pub fn name(self) -> &'static str {
        self.row().map_or("folder", |row| row.extensions[0])
    }

    /// Whether it is a tar, compressed or not.
    pub fn is_tar(self) -> bool {
        self == Self::Tar || self.codec().is_some()
    }

    pub(crate) fn codec(self) -> Option<Codec> {
        if let Form::TarIn(codec) = self.row()?.form { Some(codec) } else { None }
    }

    pub(crate) fn has_crc(self) -> bool {
        self.row().is_some_and(|row| row.has_crc)
    }

    /// The container that a file's name promises.
    pub(crate) fn promised_by(path: &Path) -> Option<Self> {
        let promised = |extension: &&str| without_extension(file_name(path), extension).is_some();
        CONTAINERS.iter().find(|row| row.extensions.iter().any(promised)).map(|row| row.container)
    }

    /// A file name without the extension of its container.
    pub(crate) fn stem(name: &[u8]) -> &[u8] {
        let extensions = CONTAINERS.iter().flat_map(|row| row.extensions).chain(&BARE_CODEC_EXTENSIONS);
        let mut stems = extensions.filter_map(|extension| without_extension(name, extension));
        stems.find(|stem| !stem.is_empty()).unwrap_or(name)
    }

    /// What the first bytes say.
    pub(super) fn of_head(head: &[u8]) -> Option<Self> {
        let fits = |row: &&Row| match row.form {
            Form::Own(starts, _) => starts(head),
            Form::TarIn(codec) => Codec::of_head(head) == Some(codec),
        };
        CONTAINERS.iter().find(fits).map(|row| row.container)
    }

    pub(super) fn open<'a>(self, source: &'a Source<'a>, attributes: bool) -> Result<Access<'a>, Fault> {
        match self.row().ok_or_else(|| Fault::io("it is not a folder"))?.form {
            Form::Own(_, open) => open(source, attributes),
            Form::TarIn(codec) => Ok(tar::open_compressed(source, codec, attributes)),
        }
    }
}
