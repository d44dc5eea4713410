//! Colours for JSON and XML. It only splits tokens, so it also works on a file that is cut off or malformed.

use ratatui::{style::Style, text::Line};

use crate::tui::{
    look::{ACCENT, GOOD, LITERAL, MUTED, PLAIN},
    text::{Passage, span},
};

#[derive(Clone, Copy)]
pub enum Syntax {
    Plain,
    Json,
    Xml,
}

/// The length of the text up to and including `end`, which is looked for after the first byte.
fn through(text: &str, end: &str) -> usize {
    text[1..].find(end).map_or(text.len(), |at| 1 + at + end.len())
}

/// The length of the text before the next of these characters, and at least one character.
fn until(text: &str, stops: &str) -> usize {
    text.find(|c| stops.contains(c)).unwrap_or(text.len()).max(text.ceil_char_boundary(1))
}

fn json_token(text: &str) -> (usize, Style) {
    if let Some(quoted) = text.strip_prefix('"') {
        let mut is_escaped = false;
        let closes = |c| {
            let was_escaped = is_escaped;
            is_escaped = c == '\\' && !was_escaped;
            c == '\n' || (c == '"' && !was_escaped)
        };
        let length = quoted.find(closes).map_or(text.len(), |at| at + 2);
        return (length, if text[length..].trim_start().starts_with(':') { ACCENT } else { GOOD });
    }
    match text.find(|c| !"{}[],: \t\r\n".contains(c)).unwrap_or(text.len()) {
        0 => (until(text, "\"{}[],: \t\r\n"), LITERAL),
        length => (length, MUTED),
    }
}

fn xml_token(text: &str, is_in_tag: &mut bool) -> (usize, Style) {
    match (text.as_bytes(), *is_in_tag) {
        ([b'<', b'!', b'-', b'-', ..], false) => (through(text, "-->"), MUTED),
        ([b'<', b'!', b'[', ..], false) => (through(text, "]]>"), PLAIN),
        ([b'<', ..], false) => {
            *is_in_tag = true;
            (until(text, "> \t\r\n"), ACCENT)
        }
        (_, false) => (until(text, "<"), PLAIN),
        ([b'>', ..] | [b'/' | b'?', b'>', ..], true) => {
            *is_in_tag = false;
            (text.find('>').unwrap_or(0) + 1, ACCENT)
        }
        ([b'"' | b'\'', ..], true) => (through(text, &text[..1]), GOOD),
        (_, true) => (until(text, "\"'>/?"), LITERAL),
    }
}

/// The text in numbered lines, wrapped to `width`.
pub fn lines(text: &str, syntax: Syntax, width: usize) -> Vec<Line<'static>> {
    let (mut rest, mut is_in_tag, mut passages) =
        (text.strip_suffix('\n').unwrap_or(text), false, Vec::new());
    let mut passage = Passage::default();
    while !rest.is_empty() {
        let (length, style) = match syntax {
            Syntax::Plain => (rest.len(), PLAIN),
            Syntax::Json => json_token(rest),
            Syntax::Xml => xml_token(rest, &mut is_in_tag),
        };
        for (index, piece) in rest[..length].split('\n').enumerate() {
            passages.extend((index > 0).then(|| std::mem::take(&mut passage)));
            passage.body.push(span(piece.trim_end_matches('\r').replace('\t', "    "), style));
        }
        rest = &rest[length..];
    }
    passages.extend((!text.is_empty()).then_some(passage));
    let digits = passages.len().to_string().len();
    let numbered = passages
        .into_iter()
        .zip(1..)
        .map(|(passage, number)| passage.led_by(span(format!("{number:>digits$}  "), MUTED)));
    numbered.flat_map(|passage| passage.wrap(width)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_every_character_of_any_input() {
        let (alphabet, mut random) =
            (Vec::from_iter("<>!-[]?/\"'\\{}:, aé地".chars()), fastrand::Rng::with_seed(1));
        for syntax in [Syntax::Json, Syntax::Xml].repeat(2000) {
            let text: String =
                (0..random.usize(1..16)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            assert_eq!(lines(&text, syntax, 80)[0].to_string(), format!("1  {text}"));
        }
    }
}
