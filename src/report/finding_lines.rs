//! A table gives a package's findings below its row. Every cause of an error is shown. A warning or a note is
//! shown where it first occurs, and from then on it is only counted, unless the reader has asked for each.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use super::{
    causes::{causes, chief_cause},
    next_step::{Operands, step_lines, steps_for},
    presentation::{INDENT, Presentation},
};
use crate::model::{Code, Finding, Severity, text};

/// Of the warnings or notes with one code, this many different ones are shown.
const MOST_ALIKE_SHOWN: usize = 3;
/// A longer value is a digest, which tells a reader no more than the message does.
const LONGEST_VALUE_SHOWN: usize = 30;

/// The warnings or the notes with one code.
#[derive(Default)]
struct Alike {
    /// Each message that has been shown, and how often it has occurred.
    shown: Vec<(String, u64)>,
    /// How many had yet another message.
    others: u64,
}

/// The findings of one table.
#[derive(Default)]
pub struct FindingLines {
    seen: BTreeMap<(Severity, Code), Alike>,
    /// How many moves were not shown.
    moves: u64,
}

impl FindingLines {
    /// The lines below one row: its findings, and then what to do about the worst error.
    pub fn of(&mut self, path: &Path, findings: &[Finding], presentation: &Presentation) -> Vec<String> {
        self.with_past(path, findings, &[], presentation)
    }

    /// The same for a row of a job that may have mended some findings. Those come first, and are told as past.
    pub fn with_past(
        &mut self,
        path: &Path,
        findings: &[Finding],
        mended: &[Finding],
        presentation: &Presentation,
    ) -> Vec<String> {
        let causes = causes(findings);
        let mended: BTreeSet<&Finding> = mended.iter().collect();
        let mut lines = Vec::new();
        let shown = if presentation.is_verbose { findings.iter().collect() } else { causes.clone() };
        let (past, present): (Vec<&Finding>, Vec<&Finding>) =
            shown.into_iter().partition(|finding| mended.contains(finding));
        if presentation.is_verbose {
            lines.extend(present.iter().flat_map(|finding| finding_lines(finding, presentation)));
        } else {
            for alike in present.chunk_by(|a, b| a.severity == b.severity && a.code == b.code) {
                lines.extend(self.of_alike(alike, presentation));
            }
        }
        lines.splice(..0, past.iter().flat_map(|finding| labelled_lines("was:", finding, presentation)));
        if let Some(cause) = chief_cause(&causes).filter(|cause| cause.severity == Severity::Error) {
            lines.extend(step_lines(&steps_for(cause.code), &Operands::of(path), presentation));
        }
        lines
    }

    /// The lines for findings of one package that share their severity and their code.
    fn of_alike(&mut self, alike: &[&Finding], presentation: &Presentation) -> Vec<String> {
        let mut lines = Vec::new();
        for (index, finding) in alike.iter().enumerate() {
            let is_shown = match finding.code {
                _ if finding.severity == Severity::Error => true,
                Code::Moved => {
                    self.moves += 1;
                    false
                }
                code if belongs_to_its_row(code) && index < MOST_ALIKE_SHOWN => true,
                _ => self.count_and_tell_if_new(finding),
            };
            if is_shown {
                lines.extend(finding_lines(finding, presentation));
            }
        }
        lines
    }

    fn count_and_tell_if_new(&mut self, finding: &Finding) -> bool {
        let alike = self.seen.entry((finding.severity, finding.code)).or_default();
        if let Some((_, count)) = alike.shown.iter_mut().find(|(message, _)| *message == finding.message) {
            *count += 1;
            false
        } else if alike.shown.len() < MOST_ALIKE_SHOWN {
            alike.shown.push((finding.message.clone(), 1));
            true
        } else {
            alike.others += 1;
            false
        }
    }

    /// A count of each finding that was not shown every time, and an empty line.
    pub fn repeats(&self, presentation: &Presentation) -> Vec<String> {
        let mut lines = Vec::new();
        for ((severity, code), alike) in &self.seen {
            let kind = format!("{severity} {}", code.name());
            for (message, count) in alike.shown.iter().filter(|(_, count)| *count > 1) {
                lines.extend(presentation.indented(&format!("{count} times {kind}: {message}")));
            }
            if alike.others > 0 {
                lines.extend(presentation.indented(&format!("{} more of {kind}", alike.others)));
            }
        }
        if !lines.is_empty() {
            lines.splice(..0, presentation.sentences(&["These repeat, and `--verbose` shows each:".into()]));
            lines.push(String::new());
        }
        lines
    }

    /// The sentence for the summary that counts the moves.
    pub fn moves(&self) -> Option<String> {
        let packages = text::count(self.moves, "package");
        (self.moves > 0).then(|| format!("{packages} moved; `--verbose` says from where."))
    }
}

/// Whether a warning or a note explains the row's verdict or outcome, or says what was done to its files.
fn belongs_to_its_row(code: Code) -> bool {
    matches!(
        code,
        Code::Diagnosis | Code::NotRepaired | Code::ContainerUnproven | Code::PutBack | Code::Quarantined
    )
}

fn finding_lines(finding: &Finding, presentation: &Presentation) -> Vec<String> {
    labelled_lines(&finding.severity.to_string(), finding, presentation)
}

fn labelled_lines(label: &str, finding: &Finding, presentation: &Presentation) -> Vec<String> {
    let sentence = format!("{label} {}: {}", finding.code.name(), finding.sentence());
    let mut lines = presentation.indented(&sentence);
    // Sizes are in the message already.
    if finding.code != Code::SizeMismatch
        && let (Some(expected), Some(actual)) = (&finding.expected, &finding.actual)
        && (presentation.is_verbose || expected.len().max(actual.len()) <= LONGEST_VALUE_SHOWN)
    {
        for (label, value) in [("expected", expected), ("actual  ", actual)] {
            let lead = format!("{INDENT}  {label} ");
            lines.extend(presentation.wrapped(&lead, &" ".repeat(lead.len()), value));
        }
    }
    lines
}
