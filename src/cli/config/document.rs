//! A [`Document`] is the text of a configuration file. It reads TOML's values as the values of options, and
//! each of its errors names the file and the line.

use std::{
    env,
    fmt::Display,
    path::{Path, PathBuf},
    slice,
};

use encoding_rs::UTF_8;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use crate::{engine::Error, model::text, standard::lines, store::Location};

/// Two words are near if their Jaro similarity is above this, as for clap's own suggestions.
const LEAST_SIMILARITY: f64 = 0.7;

/// What word processors and other systems leave in a line, and TOML's messages do not name.
const HINTS: [(&[char], &str); 3] = [
    (&['“', '”', '„', '‘', '’', '‚', '«', '»'], "write straight quotes (\") in place of the curly ones"),
    (&['\u{a0}', '\u{202f}', '\u{200b}', '\u{feff}'], "the line has a no-break or invisible space"),
    (&['\\'], "a backslash needs single quotes around the text"),
];

pub type Value<'i> = Spanned<DeValue<'i>>;

pub struct Document<'p> {
    path: &'p Path,
    text: String,
}

impl<'p> Document<'p> {
    /// Takes UTF-8, or whatever a byte order mark announces.
    pub fn decode(path: &'p Path, bytes: &[u8]) -> Result<Self, Error> {
        let bytes = lines::decode(bytes, UTF_8);
        let document = Self { path, text: String::from_utf8_lossy(&bytes).into() };
        // UTF-16 without its mark is valid UTF-8, and full of zeros.
        match document.text.find([char::REPLACEMENT_CHARACTER, '\0']) {
            Some(offset) => Err(document.error(offset, "this is not UTF-8; save the file as UTF-8")),
            None => Ok(document),
        }
    }

    pub fn parse(&self) -> Result<DeTable<'_>, Error> {
        DeTable::parse(&self.text).map(Spanned::into_inner).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let line = self.text.lines().nth(self.line_number(offset) - 1).unwrap_or_default();
            let hint = HINTS.iter().find(|(characters, _)| line.contains(*characters));
            let hint = hint.map(|(_, hint)| format!("; {hint}")).unwrap_or_default();
            self.error(offset, format!("{}: {}{hint}", text::excerpt(line.trim()), error.message()))
        })
    }

    fn line_number(&self, offset: usize) -> usize {
        self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
    }

    /// The file and the line of this offset in the text.
    pub fn place(&self, offset: usize) -> String {
        format!("{}, line {}", text::from_path(self.path), self.line_number(offset))
    }

    pub fn error(&self, offset: usize, cause: impl Display) -> Error {
        Error::Usage(format!("{}: {cause}", self.place(offset)))
    }

    pub fn bad_value(&self, key: &str, value: &Value, cause: impl Display) -> Error {
        let written = self.text.get(value.span()).and_then(|written| written.lines().next());
        let written = text::excerpt(written.unwrap_or_default());
        self.error(value.span().start, format!("{key} cannot be {written}: {cause}"))
    }

    /// Reads a value as the option of that name would. So a number means the same with quotes and without.
    pub fn option<T, E: Display>(
        &self,
        key: &str,
        value: &Value,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<T, Error> {
        let parsed = match value.get_ref() {
            DeValue::String(string) => parse(string),
            DeValue::Integer(integer) => parse(&integer.to_string()),
            DeValue::Float(float) => parse(float.as_str()),
            other => {
                let cause = format!("expected one text or number, and not this {}", other.type_str());
                return Err(self.bad_value(key, value, cause));
            }
        };
        parsed.map_err(|cause| self.bad_value(key, value, cause))
    }

    /// Reads a path. A relative one starts in the folder where the file really lies, so that it means the
    /// same from every working folder, and through every link to the file.
    pub fn path(&self, key: &str, value: &Value) -> Result<PathBuf, Error> {
        let DeValue::String(written) = value.get_ref() else {
            return Err(self.bad_value(key, value, "expected a path in quotes"));
        };
        let file = Location::of(self.path);
        let file = file.resolve().unwrap_or_else(|_| file.absolute());
        full_path(written, file.parent().unwrap_or(&file)).map_err(|cause| self.bad_value(key, value, cause))
    }
}

fn full_path(written: &str, folder: &Path) -> Result<PathBuf, &'static str> {
    let path = Path::new(written);
    if Location::of(path).is_remote() {
        return Ok(path.into());
    }
    if written.is_empty() || written.trim() != written {
        return Err("expected a path, with no space at either end");
    }
    if written.contains("://") {
        return Err("the only kind of URL is s3://BUCKET/PREFIX");
    }
    let full = match path.strip_prefix("~") {
        Ok(rest) => env::home_dir().ok_or("there is no home folder")?.join(rest),
        Err(_) if written.starts_with(['~', '$']) => {
            return Err("only ~/ is expanded, to your own home folder; write the path in full");
        }
        Err(_) => folder.join(path),
    };
    Ok(full.components().collect())
}

/// The items of a list. A single value is a list of one.
pub fn items<'v, 'i>(value: &'v Value<'i>) -> &'v [Value<'i>] {
    match value.get_ref() {
        DeValue::Array(array) => array,
        _ => slice::from_ref(value),
    }
}

/// Names the valid word that is nearest to a wrong one, or all of them if none is near.
pub fn suggestion(wrong: &str, valid: &[&str]) -> String {
    let similarity = |word: &str| strsim::jaro(&wrong.to_lowercase(), &word.to_lowercase());
    match valid.iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b))) {
        Some(nearest) if similarity(nearest) > LEAST_SIMILARITY => format!("did you mean \"{nearest}\"?"),
        _ => format!("expected one of {}", valid.join(", ")),
    }
}
