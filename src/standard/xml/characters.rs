//! XML 1.0 allows only certain characters in a document (section 2.2), and fewer still in a name (section
//! 2.3). The ranges here are those of its fifth edition.

/// This is the production `Char`.
pub fn is_allowed(character: char) -> bool {
    matches!(character, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..)
}

pub fn first_forbidden(text: &str) -> Option<char> {
    // This runs over the whole document. Without branches, the compiler tests many bytes at once.
    let mut is_suspect = false;
    for byte in text.bytes() {
        is_suspect |= may_start_forbidden(byte);
    }
    if !is_suspect {
        return None;
    }
    text.chars().find(|&character| !is_allowed(character))
}

/// A forbidden character is a control character, or else U+FFFE or U+FFFF, which start with 0xEF in UTF-8.
fn may_start_forbidden(byte: u8) -> bool {
    let is_forbidden_control = (byte < b' ') & (byte != b'\t') & (byte != b'\n') & (byte != b'\r');
    is_forbidden_control | (byte == 0xef)
}

/// This is the production `Name`.
pub fn is_name(text: &str) -> bool {
    let mut characters = text.chars();
    characters.next().is_some_and(may_start_name) && characters.all(may_continue_name)
}

/// This is the production `NameStartChar`.
fn may_start_name(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_alphabetic() || matches!(character, ':' | '_');
    }
    matches!(character,
        '\u{c0}'..='\u{d6}' | '\u{d8}'..='\u{f6}' | '\u{f8}'..='\u{2ff}' | '\u{370}'..='\u{37d}'
        | '\u{37f}'..='\u{1fff}' | '\u{200c}'..='\u{200d}' | '\u{2070}'..='\u{218f}' | '\u{2c00}'..='\u{2fef}'
        | '\u{3001}'..='\u{d7ff}' | '\u{f900}'..='\u{fdcf}' | '\u{fdf0}'..='\u{fffd}' | '\u{10000}'..='\u{effff}')
}

/// This is the production `NameChar`.
fn may_continue_name(character: char) -> bool {
    may_start_name(character)
        || matches!(character, '-' | '.' | '0'..='9' | '\u{b7}' | '\u{300}'..='\u{36f}' | '\u{203f}'..='\u{2040}')
}
