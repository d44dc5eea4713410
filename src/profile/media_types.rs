//! A profile names the containers that it accepts by their media types. Few of those types are registered,
//! so profiles spell them in many ways.

use crate::container::Container;

/// Whether a media type stands for this container. That of a plain tar does not cover a compressed one.
pub fn names_container(media_type: &str, container: Container) -> bool {
    let media_type = media_type.trim().to_lowercase();
    let Some(subtype) = media_type.strip_prefix("application/") else { return false };
    let subtype = subtype.strip_prefix("x-").unwrap_or(subtype);
    let subtype = subtype.strip_prefix("tar+").unwrap_or(subtype);
    subtypes_of(container).contains(&subtype)
}

/// The subtypes are given without `x-` and without `tar+`.
fn subtypes_of(container: Container) -> &'static [&'static str] {
    match container {
        Container::Zip => &["zip", "zip-compressed"],
        Container::SevenZ => &["7z-compressed", "7z"],
        Container::Tar => &["tar", "gtar", "ustar"],
        Container::TarGz => &["gzip", "gz", "tgz", "compressed-tar", "gtar-compressed"],
        Container::TarBz2 => &["bzip2", "bzip2-compressed-tar", "bzip-compressed-tar"],
        Container::TarXz => &["xz", "xz-compressed-tar"],
        Container::TarZst => &["zstd", "zstd-compressed-tar"],
        Container::TarZ => &["compress", "tarz"],
        Container::TarLz4 => &["lz4", "lz4-compressed-tar"],
        Container::TarLzma => &["lzma", "lzma-compressed-tar"],
        Container::TarLz => &["lzip", "lzip-compressed-tar"],
        Container::Folder => &[],
    }
}
