//! A history has patterns, written as in `.gitignore`, for the files that it leaves out. Such a file needs no
//! checksum, and need not be there. But one that is there is still held to any hash that it was given.
//!
//! A pattern can leave out anything, so whatever it spares a check is reported.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{
    super::{ParsedRecords, Place, Root, checksums::ListName, lines, paths::is_apple_double},
    history::History,
    layout::{HISTORY_FOLDER, is_hash_list, is_in_history},
};
use crate::model::{Code, Finding, Map, MemberPath, Set, text};

/// Every file without a hash is held against every pattern.
const MOST_PATTERN_BYTES: usize = 256 << 10;

/// The patterns of the nearest history decide on each file below the root.
pub fn apply_patterns(histories: &mut [History], root: &Root, parsed: &mut ParsedRecords) {
    if histories.is_empty() {
        return;
    }
    let files = files_by_history(histories, root);
    // A package of which every file is ignored must not pass on the strength of its chain alone.
    let records_any_file =
        histories.iter().flat_map(History::claims).any(|claim| !is_generation(&claim.name));
    for (history, files) in histories.iter_mut().zip(files) {
        let patterns = compile(history, parsed);
        excuse_absent_files(history, &patterns, root, parsed);
        if records_any_file {
            exempt_unlisted_files(history, &files, &patterns, parsed);
        }
    }
}

fn is_generation(name: &[u8]) -> bool {
    is_in_history(&MemberPath::new(name))
}

fn files_by_history<'r>(histories: &[History], root: &Root<'r>) -> Vec<Vec<&'r MemberPath>> {
    let indexes: Map<&[u8], usize> =
        histories.iter().enumerate().map(|(index, history)| (history.folder.bytes(), index)).collect();
    let mut files = vec![Vec::new(); histories.len()];
    for member in root.members.below(&root.folder).filter(|member| member.kind.has_content()) {
        if let Some(&index) = member.path.ancestors().filter_map(|folder| indexes.get(folder)).last() {
            files[index].push(&member.path);
        }
    }
    files
}

/// A pattern that cannot be used is reported, and leaves nothing out.
fn compile(history: &History, parsed: &mut ParsedRecords) -> Gitignore {
    let record = &history.last_generation;
    if history.ignore_patterns.iter().map(String::len).sum::<usize>() > MOST_PATTERN_BYTES {
        let message =
            format!("its ignore patterns are longer than {}", text::size(MOST_PATTERN_BYTES as u64));
        parsed.report(record, Place::Unknown, Code::LimitExceeded, message);
        return Gitignore::empty();
    }
    let mut warn = |message: String| parsed.report(record, Place::Unknown, Code::RecordTolerated, message);
    let mut builder = GitignoreBuilder::new(".");
    // A history never lists its own folder, whether or not it says so.
    for pattern in history.ignore_patterns.iter().map(String::as_str).chain([HISTORY_FOLDER]) {
        if builder.add_line(None, &with_literal_braces(pattern)).is_err() {
            warn(format!("the ignore pattern {} cannot be used", lines::quoted(pattern.as_bytes())));
        }
    }
    builder.build().unwrap_or_else(|_| {
        warn("its ignore patterns cannot be used".into());
        Gitignore::empty()
    })
}

/// The library reads `{a,b}` as a choice, which `.gitignore` does not have.
fn with_literal_braces(pattern: &str) -> String {
    let mut escaped = String::new();
    let mut is_escaped = false;
    for character in pattern.chars() {
        if matches!(character, '{' | '}') && !is_escaped {
            escaped.push('\\');
        }
        escaped.push(character);
        is_escaped = character == '\\' && !is_escaped;
    }
    escaped
}

fn is_ignored(path: &MemberPath, is_folder: bool, patterns: &Gitignore) -> bool {
    patterns.matched_path_or_any_parents(path.as_path(), is_folder).is_ignore()
}

/// Drops the claims of earlier generations on files that have since been ignored and removed.
fn excuse_absent_files(history: &mut History, patterns: &Gitignore, root: &Root, parsed: &mut ParsedRecords) {
    let mut excused = Set::default();
    for manifest in &mut history.earlier {
        manifest.claims.retain(|claim| {
            let path = history.folder.join(&claim.name);
            let is_excused = (root.kind_at)(&path).is_none() && may_be_absent(&claim.name, patterns);
            if is_excused {
                excused.insert(path);
            }
            !is_excused
        });
    }
    let message = "it was recorded and is absent, but the history now ignores it";
    report_once(excused.iter(), message, history, parsed);
}

/// Every history ignores `ascmhl`, so a nested history's generation may be absent only with its whole folder.
fn may_be_absent(name: &[u8], patterns: &Gitignore) -> bool {
    let path = MemberPath::new(name);
    if is_in_history(&path) {
        return is_ignored(&path.parent().parent(), true, patterns);
    }
    is_ignored(&path, false, patterns)
}

fn exempt_unlisted_files(
    history: &History,
    files: &[&MemberPath],
    patterns: &Gitignore,
    parsed: &mut ParsedRecords,
) {
    let names = history.claims().map(|claim| &*claim.name);
    let listed: Set<&[u8]> = names.map(|name| name.strip_prefix(b"./").unwrap_or(name)).collect();

    let mut exempt = Vec::new();
    for &path in files {
        let Some(name) = path.inside(&history.folder) else { continue };
        if listed.contains(name) || parsed.records.contains(path) || is_left_to_audit(path.name()) {
            continue;
        }
        if is_ignored(&MemberPath::new(name), false, patterns) {
            parsed.records.insert(path.clone());
            exempt.push(path);
        }
    }
    let message = "the history ignores it, so it has no checksum there and does not count as content";
    report_once(exempt.into_iter(), message, history, parsed);
}

/// The audit knows the files of macOS by their content. And a checksum list would not be read once it is exempt.
fn is_left_to_audit(file_name: &[u8]) -> bool {
    let is_list = ListName::of(file_name).is_some() || is_hash_list(file_name);
    file_name == b".DS_Store" || is_apple_double(file_name) || is_list
}

/// Gives one warning, about the first of the paths.
fn report_once<'p>(
    paths: impl ExactSizeIterator<Item = &'p MemberPath>,
    message: &str,
    history: &History,
    parsed: &mut ParsedRecords,
) {
    let count = text::count(paths.len(), "such file");
    let Some(first) = paths.min() else { return };
    let finding = Finding::new(Code::RecordTolerated, format!("{message} ({count} in all)"));
    parsed.add_finding(finding.in_record(&history.last_generation).about(first));
}
