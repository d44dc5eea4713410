//! A long table ends with the rows that need attention, so that the last screen names them above the summary.
//! Rows with the same next step form a group. The more there are, the less is said of each, and the worst come
//! first. Only as many rows are kept as a screen could show.

use std::path::PathBuf;

use super::{
    common_root::{CommonRoot, common_folder},
    next_step::{Operands, Step, brief_step_lines, step_lines},
    presentation::{INDENT, Presentation},
};
use crate::model::{Finding, Verdict, text};

/// A screen of 24 lines also has to hold the prompt, and perhaps a message.
pub const LAST_SCREEN_LINES: usize = 22;
/// The list gets this many lines, however long the summary is.
const FEWEST_LINES: usize = 6;
/// Where not all can be named, a group is shown by at most this many.
const MOST_EXAMPLES: usize = 5;

/// One row that needs attention.
pub struct Problem {
    pub path: PathBuf,
    /// The word for what is wrong, such as the verdict.
    pub label: String,
    /// The exit status that the row asks for.
    pub status: u8,
    pub verdict: Option<Verdict>,
    pub cause: Option<Cause>,
    pub steps: Vec<Step>,
    pub operands: Operands,
}

/// Why a row needs attention, without the record and the line that the row itself gives.
pub struct Cause {
    /// The member or the record that is at fault.
    subject: Option<String>,
    message: String,
}

impl Cause {
    /// `findings` are those of the same package, some of which may say the same of other members.
    pub fn new(cause: &Finding, findings: &[&Finding]) -> Self {
        let is_alike = |other: &Finding| (other.severity, other.code) == (cause.severity, cause.code);
        let more = findings.iter().filter(|other| is_alike(other) && other.member != cause.member).count();
        let subject = match &cause.member {
            Some(member) if more > 0 => Some(format!("{} and {more} more", member.text())),
            Some(member) => Some(member.text().into()),
            None => cause.place(),
        };
        Self { subject, message: cause.message.clone() }
    }

    /// A brief cause has only the first clause of its message, and shortens its subject to fit.
    fn lines(&self, is_brief: bool, presentation: &Presentation) -> Vec<String> {
        let message = match self.message.split_once("; ") {
            Some((first_clause, _)) if is_brief => first_clause,
            _ => &self.message,
        };
        let Some(subject) = &self.subject else { return presentation.indented(message) };
        let one_line = presentation.line_around(INDENT, subject, &format!(": {}", text::printable(message)));
        if is_brief && presentation.fits(&one_line) {
            vec![one_line]
        } else {
            presentation.indented(&format!("{subject}: {message}"))
        }
    }
}

/// Problems with one label and the same steps.
struct Group {
    /// The first few, and at least one.
    problems: Vec<Problem>,
    count: usize,
    /// The deepest path that holds them all.
    folder: PathBuf,
    /// They all have the same operands, so one command serves them all.
    shares_operands: bool,
}

/// How much is said of each group.
#[derive(Clone, Copy)]
struct Detail {
    named: usize,
    /// How many of those that are named get their cause too.
    explained: usize,
    has_brief_causes: bool,
    has_brief_steps: bool,
}

impl Detail {
    const LEAST: Self = Self { named: 1, explained: 0, has_brief_causes: true, has_brief_steps: true };

    /// It matters more that every row is named than that its cause is given.
    fn most_to_least() -> Vec<Self> {
        let all = LAST_SCREEN_LINES;
        let most = Self { named: all, explained: all, has_brief_causes: false, has_brief_steps: false };
        let mut details = vec![
            most,
            Self { has_brief_causes: true, ..most },
            Self { has_brief_causes: true, has_brief_steps: true, ..most },
            Self { named: all, explained: 1, ..Self::LEAST },
            Self { named: all, ..Self::LEAST },
        ];
        for explained in [1, 0] {
            details.extend((1..=MOST_EXAMPLES).rev().map(|named| Self { named, explained, ..Self::LEAST }));
        }
        details
    }
}

/// The rows of one job that need attention.
pub struct Attention {
    /// The PATHs of the command.
    paths: Vec<PathBuf>,
    groups: Vec<Group>,
}

impl Attention {
    pub fn new(paths: Vec<PathBuf>) -> Self {
        Self { paths, groups: Vec::new() }
    }

    pub fn add(&mut self, problem: Problem) {
        let is_alike = |first: &Problem| first.label == problem.label && first.steps == problem.steps;
        let Some(group) = self.groups.iter_mut().find(|group| is_alike(&group.problems[0])) else {
            let folder = problem.path.clone();
            self.groups.push(Group { problems: vec![problem], count: 1, folder, shares_operands: true });
            self.groups.sort_by_key(|group| (group.problems[0].status, group.problems[0].verdict));
            return;
        };
        group.count += 1;
        group.folder = common_folder([group.folder.as_path(), &problem.path]).into();
        if problem.operands != group.problems[0].operands {
            group.shares_operands = false;
        }
        if group.problems.len() < LAST_SCREEN_LINES {
            group.problems.push(problem);
        }
    }

    /// The list and an empty line, as far as they fit on the last screen above the `summary`.
    pub fn lines(&self, root: &CommonRoot, summary: &[String], presentation: &Presentation) -> Vec<String> {
        if self.groups.is_empty() {
            return Vec::new();
        }
        let room = LAST_SCREEN_LINES.saturating_sub(presentation.height(summary)).max(FEWEST_LINES);
        let every_group = Detail::most_to_least().into_iter().map(|detail| (self.groups.len(), detail));
        let fewer_groups = (1..self.groups.len()).rev().map(|groups| (groups, Detail::LEAST));
        let mut lines = Vec::new();
        for (groups, detail) in every_group.chain(fewer_groups) {
            lines = self.lines_of(groups, detail, root, presentation);
            if presentation.height(&lines) <= room {
                break;
            }
        }
        lines
    }

    fn lines_of(
        &self,
        shown_groups: usize,
        detail: Detail,
        root: &CommonRoot,
        presentation: &Presentation,
    ) -> Vec<String> {
        let count = |groups: &[Group]| groups.iter().map(|group| group.count).sum::<usize>();
        let heading = match count(&self.groups) {
            1 => "1 package needs attention".into(),
            count => format!("{count} packages need attention"),
        };
        let heading = root.heading(&format!("{heading} in "), presentation).unwrap_or(heading + ":");
        let mut lines = vec![heading];

        let (shown, left_out) = self.groups.split_at(shown_groups);
        let label_width = shown.iter().map(|group| group.problems[0].label.len()).max().unwrap_or(0);
        for group in shown {
            let named = &group.problems[..detail.named.min(group.problems.len())];
            for (index, problem) in named.iter().enumerate() {
                let label = presentation.coloured(&problem.label, label_width, Some(problem.status));
                let more = group.count - named.len();
                let is_last = index + 1 == named.len();
                let after = if is_last && more > 0 { format!(" and {more} more") } else { String::new() };
                lines.push(presentation.line_around(
                    &format!("{label}  "),
                    &root.name_of(&problem.path),
                    &after,
                ));
                if let Some(cause) = problem.cause.as_ref().filter(|_| index < detail.explained) {
                    lines.extend(cause.lines(detail.has_brief_causes, presentation));
                }
            }
            let lines_of_steps = if detail.has_brief_steps { brief_step_lines } else { step_lines };
            lines.extend(lines_of_steps(&group.problems[0].steps, &self.operands_of(group), presentation));
        }
        if !left_out.is_empty() {
            let others = text::count(count(left_out), "other");
            lines.extend(presentation.sentences(&[format!("And {others}, further up.")]));
        }
        lines.push(String::new());
        lines
    }

    /// One command for several packages names the PATH that holds them, and never a folder above a PATH.
    fn operands_of(&self, group: &Group) -> Operands {
        if group.shares_operands {
            return group.problems[0].operands.clone();
        }
        let path = self.paths.iter().find(|path| group.folder.starts_with(path));
        Operands { path: path.cloned(), copy: None, holds_others: true }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{model::Code, report::next_step::steps_for};

    #[test]
    fn problems_of_every_kind_fit_and_the_worst_comes_first() {
        let mut attention = Attention::new(vec!["c".into()]);
        for (number, &code) in Code::ALL.iter().rev().cycle().take(900).enumerate() {
            let path = PathBuf::from(format!("c/{number}.zip"));
            attention.add(Problem {
                label: code.verdict().to_string(),
                status: 1,
                verdict: Some(code.verdict()),
                cause: Some(Cause::new(&Finding::new(code, "a long cause ".repeat(20)), &[])),
                steps: steps_for(code),
                operands: Operands::of(&path),
                path,
            });
        }
        for width in [40, 80, 160] {
            let presentation = Presentation { width: Some(width), ..Presentation::default() };
            let lines = attention.lines(&CommonRoot::default(), &["Summary.".into()], &presentation);
            assert!(lines.len() < LAST_SCREEN_LINES && lines.iter().all(|line| presentation.fits(line)));
            assert_eq!(lines[0], "900 packages need attention:");
            assert!(lines[1].starts_with("missing") && lines[2].contains("fonds repair c "), "{lines:#?}");
        }
    }
}
