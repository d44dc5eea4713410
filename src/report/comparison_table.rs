//! The table of `fonds compare` gives each pair its result, why it fails, which copy to keep and what to do next.
//! On a terminal it says once which collections A and B are, and names each pair from there.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use super::{
    attention::{Attention, Cause, LAST_SCREEN_LINES, Problem},
    causes::{causes, chief_cause},
    common_root::CommonRoot,
    comparison::{Comparison, GoodCopy, Likeness, MemberDifference, Side},
    grid::or_dash,
    next_step::{Operands, Step, step_lines, steps_for},
    presentation::{INDENT, Presentation, write_prepared},
};
use crate::model::{Code, Difference, text};

const ONLY_IN_A: &str = "only in A";
const ONLY_IN_B: &str = "only in B";
const RESULT_WIDTH: usize = 9;

/// Neither collection comes before the other, so people are not told that something is "gone" or "added".
pub fn result_in_words(result: Likeness) -> String {
    match result {
        Likeness::Gone => ONLY_IN_A.into(),
        Likeness::Added => ONLY_IN_B.into(),
        other => other.to_string(),
    }
}

pub struct ComparisonTable<'a> {
    /// A and B, as the user gave them.
    pub paths: &'a [PathBuf; 2],
    pub presentation: &'a Presentation,
}

impl ComparisonTable<'_> {
    /// `details` and `summary` are the prepared lines that go before and after what needs attention.
    pub fn write(
        &self,
        output: &mut dyn Write,
        rows: &[&Comparison],
        details: &[String],
        summary: &[String],
    ) -> io::Result<()> {
        let presentation = self.presentation;
        let mut lines = Vec::new();
        if presentation.width.is_some() && !rows.is_empty() {
            for (lead, path) in ["A is ", "B is "].iter().zip(self.paths) {
                lines.push(presentation.line_around(lead, &text::from_path(path), ""));
            }
            lines.push(format!("{:<RESULT_WIDTH$}  {:<10} {:<10} PACKAGE", "RESULT", "A", "B"));
        }
        // A repair needs its own side and its copy, so no PATH stands for several pairs.
        let mut attention = Attention::new(Vec::new());
        for pair in rows {
            lines.push(self.row(pair));
            lines.extend(pair.differences.iter().map(|difference| self.difference_line(difference)));
            lines.extend(explanation(pair).iter().flat_map(|sentence| presentation.indented(sentence)));
            if let Some(problem) = problem_of(pair) {
                // The same step below each of many pairs would only hide them.
                if pair.a.is_some() && pair.b.is_some() {
                    lines.extend(step_lines(&problem.steps, &problem.operands, presentation));
                }
                attention.add(problem);
            }
        }
        lines.push(String::new());
        lines.extend_from_slice(details);
        if presentation.height(&lines) + summary.len() > LAST_SCREEN_LINES {
            let root = CommonRoot::of(self.paths.iter().map(PathBuf::as_path), presentation);
            lines.extend(attention.lines(&root, summary, presentation));
        }
        lines.extend_from_slice(summary);
        write_prepared(output, &lines)
    }

    fn row(&self, pair: &Comparison) -> String {
        let presentation = self.presentation;
        let result =
            presentation.coloured(&result_in_words(pair.result), RESULT_WIDTH, Some(pair.exit_status()));
        if presentation.width.is_none() {
            let sides = pair
                .sides()
                .map(|side| format!("{} ({})", text::from_path(&side.path), verdict_in_words(side)));
            return presentation.line_around(&format!("{result}  "), &Vec::from_iter(sides).join("  "), "");
        }
        let mut cells = format!("{result}  ");
        let mut names = Vec::new();
        for (side, path) in [&pair.a, &pair.b].into_iter().zip(self.paths) {
            cells += &format!("{:<10} ", or_dash(side.as_ref().map(verdict_in_words)));
            if let Some(side) = side {
                let folders = [path.as_path()].into_iter().chain(side.path.parent());
                names.push(CommonRoot::of(folders, presentation).name_of(&side.path));
            }
        }
        names.dedup();
        presentation.line_around(&cells, &names.join(" -> "), "")
    }

    fn difference_line(&self, MemberDifference { difference, good }: &MemberDifference) -> String {
        let (change, names) = match difference {
            Difference::Gone { member } => (ONLY_IN_A, member.text()),
            Difference::Added { member } => (ONLY_IN_B, member.text()),
            Difference::Changed { member, .. } => ("changed", member.text()),
            Difference::Renamed { member, to } => {
                ("renamed", format!("{} -> {}", member.text(), to.text()).into())
            }
        };
        let good = match good {
            Some(GoodCopy::A) => "  (A is right)",
            Some(GoodCopy::B) => "  (B is right)",
            None => "",
        };
        self.presentation.line_around(&format!("{INDENT}{change:<RESULT_WIDTH$}  "), &names, good)
    }
}

fn problem_of(pair: &Comparison) -> Option<Problem> {
    if !pair.needs_attention() {
        return None;
    }
    let worst = pair.sides().min_by_key(|side| side.verdict)?;
    let causes = causes(&worst.findings);
    let cause = chief_cause(&causes);
    let good = pair.good_side().map(|good| good.path.clone()).filter(|good| *good != worst.path);
    let steps = match cause {
        Some(cause) if cause.code != Code::NoChecksum => steps_for(cause.code),
        _ if pair.sides().count() == 1 => {
            vec![Step::new("If both should have it, use `fonds copy` or `fonds repair`.", "")]
        }
        _ => vec![Step::new("Find out which is right, and replace the other.", "")],
    };
    Some(Problem {
        path: worst.path.clone(),
        label: result_in_words(pair.result),
        status: pair.exit_status(),
        verdict: Some(worst.verdict),
        cause: cause.map(|cause| Cause::new(cause, &causes)),
        steps,
        operands: Operands { copy: good, ..Operands::of(&worst.path) },
    })
}

/// The sentences that say why a pair fails, and which copy to keep.
fn explanation(pair: &Comparison) -> Vec<String> {
    let mut sentences = Vec::new();
    // If no difference explains the failure, the first finding of each side has to.
    if pair.needs_attention() && pair.differences.is_empty() {
        sentences.extend(pair.sides().filter_map(|side| side.findings.first()).map(|first| first.sentence()));
    }
    if let Some(Side { path, .. }) = pair.good_side() {
        let path = text::from_path(path);
        sentences.push(format!("the good copy is {path}: only it matches its records or a baseline"));
    } else if pair.differences.iter().any(|difference| difference.good.is_some()) {
        sentences.push("neither is known to be good as a whole".into());
    } else if pair.result == Likeness::Different {
        sentences.push("the records and the ledger do not tell which is the good copy".into());
    }
    sentences
}

/// A side in cold storage has no verdict.
fn verdict_in_words(side: &Side) -> String {
    side.shown_verdict().map_or_else(|| "left over".into(), |verdict| verdict.to_string())
}
