//! A [`Presentation`] says how much a reader wants to see, and how much room there is.
//! On a terminal, sentences are wrapped and names are shortened in the middle. In a pipe nothing is cut.
//!
//! The lines that it returns are escaped, and may be coloured. They are written by [`write_prepared`].

use std::{
    io::{self, Write},
    path::PathBuf,
};

use console::Style;
use textwrap::{Options, WordSeparator, WordSplitter, core::Word};
use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

use crate::model::{exit_status, text};

/// What belongs to a row is indented by this.
pub const INDENT: &str = "    ";
/// A name keeps this many columns, however narrow the terminal is.
const NARROWEST_NAME: usize = 8;

/// How a report is to be shown. The default is for a file: everything, uncut and without colour.
#[derive(Clone, Debug, Default)]
pub struct Presentation {
    /// The columns of the terminal, if the output goes to one.
    pub width: Option<usize>,
    pub is_coloured: bool,
    /// A table shows every finding, and names all that was passed over.
    pub is_verbose: bool,
    /// Every format leaves out the rows that need no attention.
    pub only_problems: bool,
    /// The ledger, if an option chose it. The command of a next step must name it too.
    pub ledger: Option<PathBuf>,
    /// No ledger is kept, so no later audit can compare with this one.
    pub lacks_ledger: bool,
    /// The collection whose copies can mend the rows, if the command has named one.
    pub collection: Option<NamedCollection>,
}

/// The options by which the command of a next step names a collection.
#[derive(Clone, Debug, Default)]
pub struct NamedCollection {
    /// The value of `--collection`.
    pub name: String,
    /// The configuration file, if an option chose it.
    pub config: Option<PathBuf>,
    /// The ledger, if an option has overridden that of the collection.
    pub ledger: Option<PathBuf>,
}

impl Presentation {
    /// Whether a table is left out altogether, so that cron has nothing to mail.
    pub(super) fn is_silent_at(&self, status: u8) -> bool {
        self.only_problems && status == exit_status::SUCCESS
    }

    pub(super) fn fits(&self, line: &str) -> bool {
        self.width.is_none_or(|width| console::measure_text_width(line) <= width)
    }

    /// How many lines of the screen these lines take.
    pub(super) fn height(&self, lines: &[String]) -> usize {
        let Some(width) = self.width else { return lines.len() };
        lines.iter().map(|line| console::measure_text_width(line).div_ceil(width.max(1)).max(1)).sum()
    }

    /// A sentence after `lead`. Its further lines start after `hanging`.
    pub(super) fn wrapped(&self, lead: &str, hanging: &str, sentence: &str) -> Vec<String> {
        let sentence = text::printable(sentence);
        let Some(width) = self.width else { return vec![format!("{lead}{sentence}")] };
        // A break at a hyphen would tear options and names apart.
        let options = Options::new(width)
            .initial_indent(lead)
            .subsequent_indent(hanging)
            .word_separator(WordSeparator::Custom(words))
            .word_splitter(WordSplitter::NoHyphenation);
        textwrap::wrap(&sentence, options).into_iter().map(String::from).collect()
    }

    /// A sentence that belongs to the row above it.
    pub(super) fn indented(&self, sentence: &str) -> Vec<String> {
        self.wrapped(INDENT, &format!("{INDENT}  "), sentence)
    }

    /// Sentences that each start a line, as those of a summary do.
    pub(super) fn sentences(&self, sentences: &[String]) -> Vec<String> {
        sentences.iter().flat_map(|sentence| self.wrapped("", "  ", sentence)).collect()
    }

    /// One line, in which the name gives way if there is too little room. Only the name is escaped.
    pub(super) fn line_around(&self, before: &str, name: &str, after: &str) -> String {
        let name = text::printable(name);
        let Some(width) = self.width else { return format!("{before}{name}{after}") };
        let room = width.saturating_sub(console::measure_text_width(before) + after.width());
        format!("{before}{}{after}", shortened(&name, room.max(NARROWEST_NAME)))
    }

    /// A word in a column of this width, coloured by the exit status that it asks for.
    pub(super) fn coloured(&self, word: &str, width: usize, status: Option<u8>) -> String {
        let style = Style::new().force_styling(self.is_coloured);
        let style = match status {
            Some(exit_status::SUCCESS) => style.green(),
            Some(exit_status::FAILURE) => style.red().bold(),
            Some(_) => style.yellow(),
            None => style,
        };
        format!("{:<width$}", style.apply_to(word))
    }
}

/// The pieces between which a line may break. A count stays with the word that it counts.
fn words(sentence: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    let mut words = Vec::new();
    let (mut start, mut end) = (0, 0);
    for piece in sentence.split_inclusive(' ') {
        end += piece.len();
        let is_count = piece.trim_end().parse::<u64>().is_ok();
        if !is_count || end == sentence.len() {
            words.push(Word::from(&sentence[start..end]));
            start = end;
        }
    }
    Box::new(words.into_iter())
}

/// Cuts the middle out of a name that is too wide, since names differ at either end.
pub fn shortened(name: &str, width: usize) -> String {
    if name.width() <= width {
        return name.into();
    }
    let kept = width.saturating_sub(1);
    let (start, start_width) = name.unicode_truncate(kept / 2);
    let (end, _) = name.unicode_truncate_start(kept - start_width);
    format!("{start}…{end}")
}

/// Writes lines that are escaped already.
pub fn write_prepared(output: &mut dyn Write, lines: &[String]) -> io::Result<()> {
    lines.iter().try_for_each(|line| writeln!(output, "{line}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_loses_its_middle_by_columns() {
        let cases = [
            ("letters-0001.zip", 16, "letters-0001.zip"),
            ("letters-0001.zip", 12, "lette…01.zip"),
            ("地図と台帳と地図", 8, "地…地図"),
            ("e\u{301}e\u{301}e\u{301}e\u{301}", 3, "e\u{301}…e\u{301}"),
        ];
        for (name, width, expected) in cases {
            assert_eq!(shortened(name, width), expected);
        }
    }

    #[test]
    fn a_sentence_is_wrapped_only_on_a_terminal() {
        let terminal = Presentation { width: Some(19), ..Presentation::default() };
        assert_eq!(terminal.indented("then add --dry-run\r"), ["    then add", "      --dry-run\\r"]);
        assert_eq!(terminal.indented("12 intact, 1 missing"), ["    12 intact,", "      1 missing"]);
        assert_eq!(Presentation::default().indented("then add --dry-run"), ["    then add --dry-run"]);
    }
}
