//! Text is previewed in numbered lines, and JSON and XML are coloured. The text is only split into tokens and
//! is never parsed, so a file that is cut off or malformed is coloured too, and no character is lost.

use ratatui::{style::Style, text::Line};

use crate::tui::{
    passage::Passage,
    style::{ACCENT, GOOD, LITERAL, MUTED, PLAIN},
    text::span,
};

/// The characters that stand between the strings, numbers and keywords of JSON.
const JSON_PUNCTUATION: &str = "{}[],: \t\r\n";

#[derive(Clone, Copy)]
pub enum Syntax {
    Plain,
    Json,
    Xml,
}

/// The start of a text that has one style. A token is never empty, so splitting a text always ends.
struct Token {
    length: usize,
    style: Style,
}

/// Writes the text in numbered lines, wrapped to `width`.
pub fn numbered_lines(text: &str, syntax: Syntax, width: usize) -> Vec<Line<'static>> {
    let passages = styled_passages(text, syntax);
    let digits = passages.len().to_string().len();
    let mut lines = Vec::new();
    for (index, passage) in passages.into_iter().enumerate() {
        let line_number = span(format!("{:>digits$}  ", index + 1), MUTED);
        lines.extend(passage.led_by(line_number).wrap(width));
    }
    lines
}

/// Returns a passage for each line of the text.
fn styled_passages(text: &str, syntax: Syntax) -> Vec<Passage> {
    if text.is_empty() {
        return Vec::new();
    }
    let mut passages = Vec::new();
    let mut current = Passage::blank();
    let mut xml = XmlTokenizer::default();
    let mut rest = text.strip_suffix('\n').unwrap_or(text);
    while !rest.is_empty() {
        let token = match syntax {
            Syntax::Plain => Token { length: rest.len(), style: PLAIN },
            Syntax::Json => json_token(rest),
            Syntax::Xml => xml.next_token(rest),
        };
        let (token_text, after) = rest.split_at(token.length);
        for (index, piece) in token_text.split('\n').enumerate() {
            let follows_line_break = index > 0;
            if follows_line_break {
                passages.push(std::mem::take(&mut current));
            }
            current.body.push(span(piece.trim_end_matches('\r').replace('\t', "    "), token.style));
        }
        rest = after;
    }
    passages.push(current);
    passages
}

fn json_token(text: &str) -> Token {
    if text.starts_with('"') {
        let length = json_string_length(text);
        let is_key = text[length..].trim_start().starts_with(':');
        return Token { length, style: if is_key { ACCENT } else { GOOD } };
    }
    let after_punctuation = text.trim_start_matches(|character| JSON_PUNCTUATION.contains(character));
    if after_punctuation.len() < text.len() {
        return Token { length: text.len() - after_punctuation.len(), style: MUTED };
    }
    let end_of_literal = text.find(|character| character == '"' || JSON_PUNCTUATION.contains(character));
    Token { length: end_of_literal.unwrap_or(text.len()), style: LITERAL }
}

/// Measures the string at the start of the text, with its quotes. A string that is not closed ends with its
/// line.
fn json_string_length(text: &str) -> usize {
    let mut is_escaped = false;
    for (offset, character) in text.char_indices().skip(1) {
        if character == '\n' || (character == '"' && !is_escaped) {
            return offset + 1;
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    text.len()
}

#[derive(Default)]
struct XmlTokenizer {
    is_in_tag: bool,
}

impl XmlTokenizer {
    fn next_token(&mut self, text: &str) -> Token {
        if self.is_in_tag { self.token_in_tag(text) } else { self.token_between_tags(text) }
    }

    fn token_between_tags(&mut self, text: &str) -> Token {
        if text.starts_with("<!--") {
            Token { length: length_through(text, "-->"), style: MUTED }
        } else if text.starts_with("<![") {
            Token { length: length_through(text, "]]>"), style: PLAIN }
        } else if text.starts_with('<') {
            self.is_in_tag = true;
            Token { length: length_before(text, "> \t\r\n"), style: ACCENT }
        } else {
            Token { length: length_before(text, "<"), style: PLAIN }
        }
    }

    fn token_in_tag(&mut self, text: &str) -> Token {
        if let Some(end) = [">", "/>", "?>"].into_iter().find(|end| text.starts_with(end)) {
            self.is_in_tag = false;
            return Token { length: end.len(), style: ACCENT };
        }
        if let Some(quote) = ["\"", "'"].into_iter().find(|quote| text.starts_with(quote)) {
            return Token { length: length_through(text, quote), style: GOOD };
        }
        Token { length: length_before(text, "\"'>/?"), style: LITERAL }
    }
}

/// Measures the text up to and including `end`, which is looked for after the first byte. That byte must be
/// ASCII.
fn length_through(text: &str, end: &str) -> usize {
    match text[1..].find(end) {
        Some(offset) => 1 + offset + end.len(),
        None => text.len(),
    }
}

/// Measures the text before the next of these characters, but takes at least one character.
fn length_before(text: &str, stops: &str) -> usize {
    let length = text.find(|character| stops.contains(character)).unwrap_or(text.len());
    length.max(text.ceil_char_boundary(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_every_character_of_any_input() {
        let alphabet = Vec::from_iter("<>!-[]?/\"'\\{}:, aé地".chars());
        let mut random = fastrand::Rng::with_seed(1);
        for syntax in [Syntax::Json, Syntax::Xml].repeat(2000) {
            let text: String =
                (0..random.usize(1..16)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            assert_eq!(numbered_lines(&text, syntax, 80)[0].to_string(), format!("1  {text}"));
        }
    }
}
