//! A WACZ lists its pages in JSON Lines, each with a `url` and a `ts` ("pages.jsonl"). A list can hold the text
//! of every page of a crawl, so it is checked as it streams by, and only its flaws are kept.

use std::io::{BufRead, BufReader, Read};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::layout::{MAIN_PAGE_LIST, PAGES_FOLDER};
use crate::{
    model::{Code, MemberPath, limits, text},
    standard::{
        ParsedRecords, Place, RecordRole, Root, Standard, StreamParser, budget::MemoryBudget,
        datapackage::time::is_rfc_3339,
    },
};

/// Further lists may have any name, and so cannot be told from other content while a package is read.
const LIST_NAMES: [&str; 2] = [MAIN_PAGE_LIST, "extraPages.jsonl"];

/// A standard streams either all its records or none, so the lists of pages stand apart from the descriptor.
pub struct PageLists;

impl Standard for PageLists {
    fn role(&self, file_name: &[u8]) -> Option<RecordRole> {
        LIST_NAMES.iter().any(|name| name.as_bytes() == file_name).then_some(RecordRole::Record)
    }

    fn stream_parser(&self) -> Option<StreamParser> {
        Some(find_flaws)
    }

    /// The lists count only in a WACZ, whose descriptor leads to [`report_flaws`].
    fn parse(&self, _root: &mut Root, _parsed: &mut ParsedRecords) {}
}

/// Reports what is wrong with the lists of the WACZ in `folder`.
pub fn report_flaws(folder: &MemberPath, root: &mut Root, parsed: &mut ParsedRecords) {
    for name in LIST_NAMES {
        let path = folder.join(PAGES_FOLDER).join(name);
        if let Some(list) = root.take_parsed(&path, parsed) {
            parsed.absorb(list);
        }
        // A list is still content, which needs a checksum.
        parsed.records.remove(&path);
    }
}

/// The properties of a line that have a rule. They stay text, so a large one takes no further memory.
#[derive(Deserialize)]
struct Page<'j> {
    #[serde(borrow)]
    url: Option<&'j RawValue>,
    #[serde(borrow)]
    ts: Option<&'j RawValue>,
    /// A line with this property and no URL is the list's heading.
    #[serde(borrow)]
    format: Option<&'j RawValue>,
}

fn find_flaws(path: &MemberPath, input: &mut dyn Read, _budget: &MemoryBudget) -> ParsedRecords {
    let mut parsed = ParsedRecords::default();
    if path.parent().name() != PAGES_FOLDER.as_bytes() {
        return parsed;
    }
    let mut input = BufReader::new(input);
    let mut line = Vec::new();
    let mut has_reported_time = false;
    for number in 1..=u32::MAX {
        line.clear();
        // The container reports a member that cannot be read.
        let Ok(1..) = input.by_ref().take(limits::PAGE_BYTES + 1).read_until(b'\n', &mut line) else { break };
        let place = Place::Line(number);
        if line.len() as u64 > limits::PAGE_BYTES {
            let message = format!("the line is longer than {}", text::size(limits::PAGE_BYTES));
            parsed.report(path, place, Code::LimitExceeded, message);
            break;
        }
        let Some((code, message)) = flaw_in_line(&line) else { continue };
        if code == Code::RecordTolerated {
            // A tool that omits one time omits them all.
            if has_reported_time {
                continue;
            }
            has_reported_time = true;
        }
        parsed.report(path, place, code, message);
    }
    parsed
}

fn flaw_in_line(line: &[u8]) -> Option<(Code, &'static str)> {
    let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    if json.is_empty() {
        return None;
    }
    // serde would also take an array for the struct.
    let page: Option<Page> = if json.starts_with(b"{") { serde_json::from_slice(json).ok() } else { None };
    let Some(page) = page else { return Some((Code::RecordMalformed, "the line is not a JSON object")) };
    if page.url.is_none() && page.format.is_some() {
        return None;
    }
    if string_in(page.url).is_none_or(|url| url.is_empty()) {
        return Some((Code::RuleBroken, "a page must have a url"));
    }
    // py-wacz and js-wacz pass on the pages that they are given, with any time or none.
    if !string_in(page.ts).is_some_and(|time| is_rfc_3339(&time)) {
        return Some((
            Code::RecordTolerated,
            "the page has no RFC 3339 time as its ts; later pages without one are not reported",
        ));
    }
    None
}

fn string_in(value: Option<&RawValue>) -> Option<String> {
    serde_json::from_str(value?.get()).ok()
}
