//! The paths in a record come from whoever made the package. The tests here tell a path inside the
//! package from one that leaves it, and from a URL. They look only at the text.

/// Says whether a name is absolute, climbs, or would be expanded by a shell, on Unix or on Windows.
pub fn leaves_package(name: &[u8]) -> bool {
    let starts_outside = matches!(name, [b'/' | b'\\' | b'~', ..]);
    let starts_with_drive = matches!(name, [b'A'..=b'Z' | b'a'..=b'z', b':', b'/' | b'\\', ..]);
    starts_outside || starts_with_drive || climbs(name)
}

/// Spells a name so that a tilde at its start is an ordinary character, and no home folder.
pub fn with_ordinary_tilde(name: &[u8]) -> Vec<u8> {
    if name.starts_with(b"~") { [b"./", name].concat() } else { name.into() }
}

fn climbs(name: &[u8]) -> bool {
    name.split(|&byte| byte == b'/' || byte == b'\\').any(|part| part == b"..")
}

/// Says whether the text is the URL of something elsewhere. A `file://` URL does not count.
pub fn is_url(text: &str) -> bool {
    let Some((scheme, _)) = text.split_once("://") else { return false };
    // A single letter is a Windows drive.
    let is_scheme = scheme.len() > 1 && scheme.chars().all(is_scheme_character);
    is_scheme && !scheme.eq_ignore_ascii_case("file")
}

/// Says whether a URI reference is absolute. Unlike [`is_url`], this holds for `urn:x` and `file:///x` too.
pub fn has_scheme(reference: &str) -> bool {
    let Some((scheme, _)) = reference.split_once(':') else { return false };
    let starts_with_letter = scheme.starts_with(|first: char| first.is_ascii_alphabetic());
    // A single letter is a Windows drive.
    starts_with_letter && scheme.len() > 1 && scheme.chars().all(is_scheme_character)
}

/// RFC 3986, section 3.1, lists these characters.
fn is_scheme_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '+' | '-' | '.')
}

/// macOS keeps the attributes of `x` in a file `._x`, which is never a record.
pub fn is_apple_double(file_name: &[u8]) -> bool {
    file_name.starts_with(b"._")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_that_leave_are_told_from_those_that_stay() {
        for name in ["/a", "\\a", "~/a", "C:\\a", "c:/a", "..", "a/../b", "a\\..\\b"] {
            assert!(leaves_package(name.as_bytes()), "{name}");
        }
        for name in ["a", "a/b", "a..b", "..a", "a/~", "c:a"] {
            assert!(!leaves_package(name.as_bytes()), "{name}");
        }
    }

    #[test]
    fn only_remote_urls_count() {
        for (text, expected) in [
            ("https://x/a", true),
            ("s3://x", true),
            ("FILE://a", false),
            ("C://a", false),
            ("a/b://c", false),
        ] {
            assert_eq!(is_url(text), expected, "{text}");
        }
    }
}
