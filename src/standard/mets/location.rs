//! `FLocat`, `mdRef` and `mptr` give a location: METS 1 in `xlink:href`, and METS 2 in `LOCREF`. Producers
//! write URLs, identifiers and the paths of any system there. The code here tells them apart by their text.

use percent_encoding::percent_decode_str;

use crate::{
    model::{Fault, MemberPath},
    standard::{paths::is_url, xml::Element},
};

/// These values of `LOCTYPE` mean an identifier.
const IDENTIFIER_TYPES: [&str; 5] = ["URN", "HANDLE", "DOI", "ARK", "PURL"];
/// These schemes show an identifier whatever `LOCTYPE` says. A colon alone does not, since names may have one.
const IDENTIFIER_SCHEMES: [&str; 5] = ["urn:", "hdl:", "doi:", "ark:", "info:"];
/// A name that ends like this is that of an archive, and not of a METS.
const ARCHIVE_EXTENSIONS: [&str; 7] = ["zip", "tar", "tgz", "gz", "bz2", "xz", "7z"];

#[derive(Debug, PartialEq)]
pub enum Location {
    /// The path starts at the METS's folder.
    Relative(String),
    /// The path starts at the top of a file system, or for some producers at the top of the package.
    Absolute(String),
    /// This is a URL or an identifier.
    Elsewhere(String),
}

impl Location {
    pub fn of(element: &Element) -> Result<Option<Self>, Fault> {
        let [href, locref, location_type] = element.attributes(["href", "LOCREF", "LOCTYPE"])?;
        // A lone `#` means the METS itself (RFC 3986, section 4.4), and so names no file.
        Ok(href.or(locref).filter(|text| text != "#").map(|text| Self::read(&text, location_type.as_deref())))
    }

    fn read(text: &str, location_type: Option<&str>) -> Self {
        // A wrong `LOCTYPE` must not hide the loss of a file.
        let is_plainly_file = strip_start(text, "file:").is_some() || has_extension(text, "xml");
        let is_identifier = (location_type.is_some_and(|name| IDENTIFIER_TYPES.contains(&name))
            && !is_plainly_file)
            || IDENTIFIER_SCHEMES.iter().any(|scheme| strip_start(text, scheme).is_some());
        if is_identifier || is_url(text) {
            return Self::Elsewhere(text.into());
        }
        let path = without_file_scheme(text);
        // A URL has a slash before a Windows drive (RFC 8089, appendix E.2).
        let without_slash = path.strip_prefix('/').unwrap_or(path);
        if starts_with_drive(without_slash) {
            return Self::Absolute(without_slash.into());
        }
        // Some producers put `./` after any number of slashes.
        if without_slash.starts_with("./") {
            return Self::Relative(without_slash.into());
        }
        if path.starts_with(['/', '\\']) { Self::Absolute(path.into()) } else { Self::Relative(path.into()) }
    }

    pub fn text(&self) -> &str {
        let (Self::Relative(text) | Self::Absolute(text) | Self::Elsewhere(text)) = self;
        text
    }
}

fn without_file_scheme(text: &str) -> &str {
    if let Some(path) = strip_start(text, "file://localhost")
        && path.starts_with('/')
    {
        return path;
    }
    // In `file://data/x`, data is a folder and not a host.
    strip_start(text, "file://").or_else(|| strip_start(text, "file:")).unwrap_or(text)
}

/// A scheme may be written in any case (RFC 3986, section 3.1).
fn strip_start<'t>(text: &'t str, start: &str) -> Option<&'t str> {
    let (found, rest) = text.split_at_checked(start.len())?;
    if found.eq_ignore_ascii_case(start) { Some(rest) } else { None }
}

fn starts_with_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', b'/' | b'\\', ..])
}

pub fn names_archive(path: &str) -> bool {
    ARCHIVE_EXTENSIONS.iter().any(|extension| has_extension(path, extension))
}

pub fn has_extension(path: &str, extension: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, found)| found.eq_ignore_ascii_case(extension))
}

/// Returns each path that an href may mean. Its `%` and `+` may be escapes, or may stand for themselves.
pub fn possible_paths(folder: &MemberPath, href: &str) -> Vec<MemberPath> {
    let mut paths = Vec::from_iter(folder.join(href).resolved());
    if href.contains(['%', '+', '\\']) {
        let href = href.replace('\\', "/");
        for spelling in [&href, &href.replace('+', " ")] {
            let decoded: Vec<u8> = percent_decode_str(spelling).collect();
            paths.extend(folder.join(decoded).resolved());
        }
        paths.dedup();
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::{Location::*, *};

    #[test]
    fn an_href_is_known_by_its_text() {
        let cases = [
            ("objects/a.tif", Some("OTHER"), Relative("objects/a.tif".into())),
            ("file://data/a.tif", Some("URL"), Relative("data/a.tif".into())),
            ("file:a.tif", None, Relative("a.tif".into())),
            ("file:///./a.tif", None, Relative("./a.tif".into())),
            ("file:a.tif", Some("URN"), Relative("a.tif".into())),
            ("box:1.tif", None, Relative("box:1.tif".into())),
            ("FILE:///opt/a.tif", None, Absolute("/opt/a.tif".into())),
            ("file://localhost/opt/a.tif", None, Absolute("/opt/a.tif".into())),
            ("file:///C:/a.tif", None, Absolute("C:/a.tif".into())),
            ("https://example.org/a.tif", Some("URL"), Elsewhere("https://example.org/a.tif".into())),
            ("URN:NBN:fi-1", None, Elsewhere("URN:NBN:fi-1".into())),
            ("10.1000/1", Some("DOI"), Elsewhere("10.1000/1".into())),
        ];
        for (href, location_type, expected) in cases {
            assert_eq!(Location::read(href, location_type), expected);
        }
    }
}
