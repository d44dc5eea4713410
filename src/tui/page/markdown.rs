//! A package's description may be written in CommonMark, which is rendered here as styled passages. HTML is
//! shown as text, and a link is shown with its address. Nothing is ever fetched.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use ratatui::{
    style::{Modifier, Style},
    text::Span,
};

use crate::tui::{
    passage::Passage,
    style::{LITERAL, MUTED, PLAIN, STRONG},
    text::span,
};

// Deeper nesting than this is not indented any further, so that the text keeps some room.
const DEEPEST_QUOTE: usize = 4;
const DEEPEST_LIST: usize = 8;

pub fn render(markdown: &str) -> Vec<Passage> {
    let mut renderer = MarkdownRenderer::default();
    for event in Parser::new(markdown) {
        match event {
            Event::Start(tag) => renderer.open(tag),
            Event::End(tag) => renderer.close(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                renderer.write(&text, renderer.style());
            }
            Event::Code(code) => renderer.write(&code, LITERAL),
            Event::SoftBreak => renderer.write(" ", PLAIN),
            Event::HardBreak => renderer.end_line(),
            Event::Rule => renderer.write("────────\n", MUTED),
            _ => {}
        }
    }
    renderer.finish()
}

struct OpenTag {
    /// The style of the text inside the tag.
    style: Style,
    /// What is written when the tag closes. A link writes its address.
    closing_text: Option<String>,
}

enum OpenList {
    Bulleted,
    Numbered { next: u64 },
}

#[derive(Default)]
struct MarkdownRenderer {
    finished: Vec<Passage>,
    current: Passage,
    /// The innermost tag comes last.
    open_tags: Vec<OpenTag>,
    /// The innermost list comes last.
    open_lists: Vec<OpenList>,
    quote_depth: usize,
}

impl MarkdownRenderer {
    fn style(&self) -> Style {
        self.open_tags.last().map_or(PLAIN, |tag| tag.style)
    }

    fn write(&mut self, text: &str, style: Style) {
        for line in text.split_inclusive('\n') {
            if self.current.lead.content.is_empty() {
                self.current.lead = self.indentation();
            }
            let words = line.trim_end_matches(['\r', '\n']).replace('\t', "    ");
            self.current.body.push(span(words, style));
            if line.ends_with('\n') {
                self.end_line();
            }
        }
    }

    fn indentation(&self) -> Span<'static> {
        let for_quotes = "│ ".repeat(self.quote_depth.min(DEEPEST_QUOTE));
        let for_lists = "  ".repeat(self.open_lists.len().min(DEEPEST_LIST));
        span(for_quotes + &for_lists, MUTED)
    }

    fn end_line(&mut self) {
        if !self.current.is_blank() {
            self.finished.push(std::mem::take(&mut self.current));
        }
    }

    /// Outside a list, one blank line follows a block.
    fn end_block(&mut self) {
        self.end_line();
        let ends_with_text = self.finished.last().is_some_and(|last| !last.is_blank());
        if ends_with_text && self.open_lists.is_empty() {
            self.finished.push(Passage::blank());
        }
    }

    fn open(&mut self, tag: Tag) {
        let mut style = self.style();
        let mut closing_text = None;
        match tag {
            Tag::Heading { .. } => style = STRONG.add_modifier(Modifier::UNDERLINED),
            Tag::Strong => style = style.patch(STRONG),
            Tag::Emphasis => style = style.add_modifier(Modifier::ITALIC),
            Tag::CodeBlock(_) => style = LITERAL,
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                closing_text = Some(format!(" <{dest_url}>"));
            }
            Tag::BlockQuote(_) => self.quote_depth += 1,
            Tag::List(first_number) => {
                self.end_line();
                self.open_lists.push(match first_number {
                    Some(next) => OpenList::Numbered { next },
                    None => OpenList::Bulleted,
                });
            }
            Tag::Item => self.start_item(),
            _ => {}
        }
        self.open_tags.push(OpenTag { style, closing_text });
    }

    fn start_item(&mut self) {
        let outer_lists = self.open_lists.len().min(DEEPEST_LIST).saturating_sub(1);
        let indent = "  ".repeat(outer_lists);
        let lead = match self.open_lists.last_mut() {
            Some(OpenList::Numbered { next }) => {
                let number = *next;
                *next += 1;
                format!("{indent}{number}. ")
            }
            Some(OpenList::Bulleted) | None => format!("{indent}• "),
        };
        self.current.lead = span(lead, MUTED);
    }

    fn close(&mut self, tag: TagEnd) {
        if let Some(OpenTag { closing_text: Some(text), .. }) = self.open_tags.pop() {
            self.write(&text, MUTED);
        }
        match tag {
            TagEnd::Item | TagEnd::Heading(_) => self.end_line(),
            TagEnd::List(_) => {
                self.open_lists.pop();
                self.end_block();
            }
            TagEnd::BlockQuote(_) => self.quote_depth = self.quote_depth.saturating_sub(1),
            TagEnd::Paragraph | TagEnd::CodeBlock | TagEnd::HtmlBlock => self.end_block(),
            _ => {}
        }
    }

    fn finish(mut self) -> Vec<Passage> {
        self.end_line();
        self.finished.pop_if(|last| last.is_blank());
        self.finished
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tui::passage::wrapped;

    #[test]
    fn blocks_become_lines_and_links_keep_their_addresses() {
        let cases: [(&str, &[&str]); 4] = [
            ("one\ntwo\n\nthree", &["one two", "", "three"]),
            ("3. a\n3. b\n   - c", &["3. a", "4. b", "  • c"]),
            ("> said", &["│ said"]),
            ("[map](maps/1.tif) <b>", &["map <maps/1.tif> <b>"]),
        ];
        for (markdown, expected) in cases {
            let lines: Vec<String> = wrapped(&render(markdown), 80).map(|line| line.to_string()).collect();
            assert_eq!(lines, expected, "{markdown}");
        }
    }
}
