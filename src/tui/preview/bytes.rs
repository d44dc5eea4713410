//! A member that is no picture is previewed as text if its bytes look like text, and otherwise in hex. Its
//! extension decides whether text is shown as a table or highlighted. The caption says if only a part is
//! shown.

use encoding_rs::UTF_8;

use super::{
    hex::hex_lines,
    highlight::{Syntax, numbered_lines},
    table::table_lines,
};
use crate::{
    audit::Listed,
    model::{Kind, text},
    tui::{passage::Passage, state::Preview, style::DOUBTFUL},
};

const MOST_HEX_BYTES: usize = 64 << 10;

/// The forms in which a text is shown. The caption calls the form by this name.
#[derive(Clone, Copy, strum::Display)]
enum TextForm {
    #[strum(to_string = "table")]
    Table,
    #[strum(to_string = "JSON")]
    Json,
    #[strum(to_string = "XML")]
    Xml,
    #[strum(to_string = "text")]
    Plain,
}

pub fn preview_bytes(member: &Listed, start: &[u8], width: usize) -> Preview {
    let Some(text) = decode_text(start) else {
        return preview_in_hex(member, start, None, width);
    };
    let form = form_of(member, &text);
    let lines = match form {
        TextForm::Table => table_lines(&text),
        TextForm::Json => numbered_lines(&text, Syntax::Json, width),
        TextForm::Xml => numbered_lines(&text, Syntax::Xml, width),
        TextForm::Plain => numbered_lines(&text, Syntax::Plain, width),
    };
    Preview::of_lines(Some(caption(member, &form.to_string(), start.len())), lines)
}

/// Shows in hex a member that seems to be a picture, and says why it is not shown as one.
pub fn preview_undecoded_picture(member: &Listed, start: &[u8], cause: &str, width: usize) -> Preview {
    let warning = Passage::new(format!("Not shown as a picture: {cause}"), DOUBTFUL);
    preview_in_hex(member, start, Some(warning), width)
}

fn preview_in_hex(member: &Listed, start: &[u8], warning: Option<Passage>, width: usize) -> Preview {
    let shown = &start[..start.len().min(MOST_HEX_BYTES)];
    let mut lines = match warning {
        Some(warning) => warning.wrap(width),
        None => Vec::new(),
    };
    lines.extend(hex_lines(shown, width));
    Preview::of_lines(Some(caption(member, "hex", shown.len())), lines)
}

/// Decodes UTF-8, or UTF-16 that has a byte order mark. Returns `None` if the bytes look binary.
fn decode_text(bytes: &[u8]) -> Option<String> {
    // A text may hold a few control characters, and one more in every so many bytes.
    const ALLOWED_IN_ANY_TEXT: usize = 4;
    const BYTES_FOR_ONE_MORE: usize = 50;

    let (text, _encoding, _had_errors) = UTF_8.decode(bytes);
    let controls = text.chars().filter(|character| character.is_control() && !character.is_whitespace());
    if text.contains('\0') || controls.count() > ALLOWED_IN_ANY_TEXT + text.len() / BYTES_FOR_ONE_MORE {
        return None;
    }
    Some(text.into_owned())
}

fn form_of(member: &Listed, text: &str) -> TextForm {
    let extension = member.path.as_path().extension().unwrap_or_default().to_ascii_lowercase();
    match extension.as_encoded_bytes() {
        b"csv" | b"tsv" => TextForm::Table,
        b"json" | b"jsonl" | b"jsonld" | b"geojson" => TextForm::Json,
        _ if text.trim_start().starts_with('<') => TextForm::Xml,
        _ => TextForm::Plain,
    }
}

fn caption(member: &Listed, form: &str, bytes_shown: usize) -> String {
    let bytes_shown = bytes_shown as u64;
    if member.kind == Kind::Symlink {
        "link target".into()
    } else if bytes_shown < member.size {
        format!("{form}, first {}", text::size(bytes_shown))
    } else if bytes_shown == 0 {
        "empty".into()
    } else {
        form.into()
    }
}
