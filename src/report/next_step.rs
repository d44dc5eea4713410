//! Where a command helps, a table gives the next step as that command, with the real path in it.
//! A command can be pasted into a shell: it is never shortened, and no name can add a word or an option to it.
//! Whatever the user has to fill in stays in capitals, such as `COPY`.

use std::{
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::presentation::{INDENT, NamedCollection, Presentation};
use crate::{
    judge::Concern,
    model::{Code, Verdict, text},
};

const REPAIR: &str = "fonds repair PATH --from COPY";
const UNDO: &str = "fonds repair PATH --from COPY --changed";
const ACCEPT: &str = "fonds accept PATH --reason WHY";
const VERIFY: &str = "fonds verify PATH";

/// Some words, a command, or words that lead to a command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    words: &'static str,
    command: &'static str,
}

impl Step {
    pub const fn new(words: &'static str, command: &'static str) -> Self {
        Self { words, command }
    }

    const fn run(command: &'static str) -> Self {
        Self::new("", command)
    }
}

/// What to do about a finding. Any step after the first is an alternative.
pub fn steps_for(code: Code) -> Vec<Step> {
    match code {
        Code::ContainerCorrupt
        | Code::Truncated
        | Code::CrcMismatch
        | Code::ChecksumMismatch
        | Code::SizeMismatch
        | Code::MemberMissing => vec![Step::run(REPAIR)],
        Code::PackageMissing => vec![Step::run(REPAIR), Step::new("if meant:", ACCEPT)],
        Code::MemberChanged | Code::MemberAdded | Code::MemberRemoved => {
            vec![Step::run(UNDO), Step::new("if meant:", ACCEPT)]
        }
        Code::FailedBefore => vec![Step::run(REPAIR), Step::new("correct a wrong record, then:", ACCEPT)],
        Code::IoError => vec![
            Step::new("Check the permissions, the disk and the mount, then:", VERIFY),
            Step::new("if the bytes are lost:", REPAIR),
        ],
        Code::ChangedWhileRead => vec![Step::new("Wait until nothing writes to it, then:", VERIFY)],
        Code::RecordMalformed | Code::RecordMissing => {
            vec![
                Step::new("Ask the depositor to correct it.", ""),
                Step::new("if it was once sound:", REPAIR),
            ]
        }
        Code::EndMarkerMissing => {
            vec![Step::new("Files may have been cut off, so check it:", "fonds compare PATH COPY")]
        }
        Code::NoChecksum => {
            vec![Step::new("Nothing yet. With a ledger, later audits hold it to this one.", "")]
        }
        _ => vec![Step::new(code.advice(), "")],
    }
}

/// What to do about a row of a status.
pub fn steps_for_concern(concern: Concern, verdict: Option<Verdict>) -> Vec<Step> {
    match concern {
        Concern::Gone => vec![Step::run(REPAIR), Step::new("if it was moved, verify its collection.", "")],
        Concern::Inaccessible => steps_for(Code::IoError),
        Concern::Failed => match verdict {
            Some(Verdict::Damaged) => vec![Step::run(REPAIR)],
            Some(Verdict::Changed) => steps_for(Code::MemberChanged),
            _ => vec![Step::new("See why:", VERIFY)],
        },
        Concern::TooFewCopies => {
            vec![Step::new("Mend or verify its other copies, or make one:", "fonds copy PATH --to DIR")]
        }
        Concern::OtherSize | Concern::NeverAudited | Concern::Overdue => vec![Step::run(VERIFY)],
    }
}

/// What stands for `PATH` and `COPY` in a command, as far as that is known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Operands {
    pub path: Option<PathBuf>,
    pub copy: Option<PathBuf>,
    /// The path is a folder that holds the packages in question, and others too.
    pub holds_others: bool,
}

impl Operands {
    pub fn of(path: &Path) -> Self {
        Self { path: Some(path.into()), ..Self::default() }
    }

    /// The words of a command, with the options that lead it to the same collection and ledger.
    fn command_line(&self, command: &str, presentation: &Presentation) -> Vec<String> {
        // Where the good copy is known, the command names that one.
        let collection = presentation.collection.as_ref().filter(|_| self.copy.is_none());
        match (command, collection) {
            (REPAIR, Some(collection)) => repair_of(collection),
            (UNDO, Some(collection)) => {
                // Without a PATH, this would also undo the deliberate changes of every other package.
                let path = self.path_for(UNDO).map_or_else(|| "PATH".into(), |path| quoted(path));
                [repair_of(collection), vec!["--changed".into(), path]].concat()
            }
            _ => {
                let mut words = self.words_of(command);
                words.extend(file_option("--ledger", presentation.ledger.as_deref()));
                words
            }
        }
    }

    /// Whether a change was meant is decided for each package, so no folder is offered for that.
    fn path_for(&self, command: &str) -> Option<&PathBuf> {
        self.path.as_ref().filter(|_| !(self.holds_others && [UNDO, ACCEPT].contains(&command)))
    }

    fn words_of(&self, command: &str) -> Vec<String> {
        let path = self.path_for(command);
        let filled = |word| match (word, path, &self.copy) {
            ("PATH", Some(path), _) | ("COPY", _, Some(path)) => quoted(path),
            _ => word.to_owned(),
        };
        let mut words: Vec<String> = Vec::new();
        for word in command.split(' ') {
            match words.last_mut() {
                // An option stays on one line with its value.
                Some(option)
                    if option.starts_with("--") && !option.contains(' ') && !word.starts_with("--") =>
                {
                    *option += &format!(" {}", filled(word));
                }
                _ => words.push(filled(word)),
            }
        }
        words
    }
}

/// The command that mends each copy of a collection from the others.
fn repair_of(collection: &NamedCollection) -> Vec<String> {
    // A name that starts with a hyphen would pass for an option.
    let joint = if collection.name.starts_with('-') { '=' } else { ' ' };
    let naming = format!("--collection{joint}{}", quoted_text(&collection.name));
    let mut words = vec!["fonds".into(), "repair".into(), naming];
    words.extend(file_option("--config", collection.config.as_deref()));
    words.extend(file_option("--ledger", collection.ledger.as_deref()));
    words
}

fn file_option(option: &str, file: Option<&Path>) -> Option<String> {
    Some(format!("{option} {}", quoted(file?)))
}

/// The lines that give these steps below a row.
pub fn step_lines(steps: &[Step], operands: &Operands, presentation: &Presentation) -> Vec<String> {
    lines_with_operands(steps, operands, operands, presentation)
}

/// The same in fewer lines: the alternatives keep the word `PATH`.
pub fn brief_step_lines(steps: &[Step], operands: &Operands, presentation: &Presentation) -> Vec<String> {
    lines_with_operands(steps, operands, &Operands::default(), presentation)
}

fn lines_with_operands(
    steps: &[Step],
    of_first: &Operands,
    of_alternatives: &Operands,
    presentation: &Presentation,
) -> Vec<String> {
    let hanging = format!("{INDENT}      ");
    let mut lines = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let (label, operands) = if index == 0 { ("next: ", of_first) } else { ("or ", of_alternatives) };
        let label = format!("{INDENT}{label}");
        if step.command.is_empty() {
            lines.extend(presentation.wrapped(&label, &hanging, step.words));
            continue;
        }
        let command = operands.command_line(step.command, presentation);
        let one_line = format!("{} {}", format!("{label}{}", step.words).trim_end(), command.join(" "));
        if presentation.fits(&one_line) {
            lines.push(one_line);
        } else if step.words.is_empty() {
            lines.extend(continued(&label, &hanging, &command, presentation));
        } else {
            lines.extend(presentation.wrapped(&label, &hanging, step.words));
            lines.extend(continued(&hanging, &hanging, &command, presentation));
        }
    }
    lines
}

/// Breaks a command between its words, as a shell allows. A word that is too long is left to the terminal.
fn continued(lead: &str, hanging: &str, words: &[String], presentation: &Presentation) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = format!("{lead}{}", words.first().map_or("", String::as_str));
    for (index, word) in words.iter().enumerate().skip(1) {
        let continuation = if index + 1 < words.len() { " \\" } else { "" };
        if presentation.fits(&format!("{line} {word}{continuation}")) {
            line = format!("{line} {word}");
        } else {
            lines.push(format!("{line} \\"));
            line = format!("{hanging}{word}");
        }
    }
    lines.push(line);
    lines
}

/// A path as one word for a shell, in printable characters.
fn quoted(path: &Path) -> String {
    let bytes = path.as_os_str().as_bytes();
    if bytes.starts_with(b"-") {
        return quoted(&Path::new(".").join(path));
    }
    if path.to_str().is_none() {
        return format!("$'{}'", bytes.escape_ascii());
    }
    quoted_text(&text::from_path(path))
}

fn quoted_text(as_text: &str) -> String {
    match shlex::try_quote(as_text) {
        Ok(word) if !as_text.contains(text::is_unprintable) => word.into(),
        _ => format!("$'{}'", as_text.as_bytes().escape_ascii()),
    }
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;

    use super::*;

    #[test]
    fn a_path_is_one_word_and_no_option() {
        let cases: [(&[u8], &str); 6] = [
            (b"c/a.zip", "c/a.zip"),
            (b"s3://vault/a b.zip", "'s3://vault/a b.zip'"),
            (b"$(date);.zip", "'$(date);.zip'"),
            (b"--yes", "./--yes"),
            (b"it's\n", r"$'it\'s\n'"),
            (b"caf\xe9", r"$'caf\xe9'"),
        ];
        for (bytes, word) in cases {
            assert_eq!(quoted(Path::new(OsStr::from_bytes(bytes))), word);
        }
    }

    #[test]
    fn no_command_accepts_or_undoes_the_changes_of_a_whole_folder() {
        let folder = Operands { holds_others: true, ..Operands::of(Path::new("c")) };
        let lines = |code| step_lines(&steps_for(code), &folder, &Presentation::default());
        assert_eq!(lines(Code::Truncated), ["    next: fonds repair c --from COPY"]);
        assert!(lines(Code::MemberChanged).iter().all(|line| line.contains(" PATH ")));

        let collection = Some(NamedCollection { name: "-a b".into(), ..NamedCollection::default() });
        let presentation = Presentation { collection, ..Presentation::default() };
        let lines = step_lines(&steps_for(Code::MemberChanged), &folder, &presentation);
        assert_eq!(lines[0], "    next: fonds repair --collection='-a b' --changed PATH");
    }
}
