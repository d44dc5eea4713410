//! What a search met and did not audit is counted in every summary, so that nobody takes it for audited.
//! A table counts it in one line, and names each item on request.

use std::{collections::BTreeMap, fmt::Display};

use super::presentation::Presentation;
use crate::{collection::PassedOver, model::text};

/// A sentence gives this many names, and counts the rest.
const MOST_NAMES_SHOWN: usize = 3;

/// The sentences for a page or a log. Each reason gets a line, with a few of its paths.
pub fn left_out_lines(passed_over: &[PassedOver], excluded: u64) -> Vec<String> {
    let mut lines = Vec::from_iter(excluded_line(excluded));
    if !passed_over.is_empty() {
        lines.push(format!("{} passed over, and not audited:", text::count(passed_over.len(), "item")));
    }
    for (reason, items) in by_reason(passed_over) {
        let paths = items.iter().map(|item| text::from_path(&item.path));
        lines.push(format!("  {reason}: {}", first_few(paths)));
    }
    lines
}

/// The sentences for the summary of a table.
pub fn in_brief(passed_over: &[PassedOver], excluded: u64, presentation: &Presentation) -> Vec<String> {
    let mut lines = Vec::from_iter(excluded_line(excluded));
    if !passed_over.is_empty() {
        let items = text::count(passed_over.len(), "item");
        let reasons: Vec<&str> = by_reason(passed_over).into_keys().collect();
        let hint = if presentation.is_verbose { "" } else { "; `--verbose` names each" };
        lines.push(format!("{items} passed over ({}){hint}.", reasons.join("; ")));
    }
    lines
}

/// A line for each item and an empty line, if the reader has asked for them.
pub fn each_if_verbose(passed_over: &[PassedOver], presentation: &Presentation) -> Vec<String> {
    if !presentation.is_verbose || passed_over.is_empty() {
        return Vec::new();
    }
    let mut lines = vec!["Passed over, and not audited:".into()];
    for (reason, items) in by_reason(passed_over) {
        for item in items {
            lines.extend(presentation.indented(&format!("{reason}: {}", text::from_path(&item.path))));
        }
    }
    lines.push(String::new());
    lines
}

fn excluded_line(excluded: u64) -> Option<String> {
    (excluded > 0).then(|| format!("{} excluded, and not audited.", text::count(excluded, "item")))
}

fn by_reason(passed_over: &[PassedOver]) -> BTreeMap<&str, Vec<&PassedOver>> {
    let mut by_reason: BTreeMap<&str, Vec<&PassedOver>> = BTreeMap::new();
    for item in passed_over {
        by_reason.entry(item.reason).or_default().push(item);
    }
    by_reason
}

/// Joins the first few names and counts the rest, as in `a, b, c and 2 more`.
pub fn first_few(names: impl ExactSizeIterator<Item = impl Display>) -> String {
    let more = names.len().saturating_sub(MOST_NAMES_SHOWN);
    let shown: Vec<String> = names.take(MOST_NAMES_SHOWN).map(|name| name.to_string()).collect();
    let shown = shown.join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}
