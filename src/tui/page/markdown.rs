//! CommonMark as styled passages. HTML and links stay text.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use ratatui::style::{Modifier, Style};

use crate::tui::{
    look::{LITERAL, MUTED, PLAIN, STRONG},
    text::{Passage, span},
};

#[derive(Default)]
struct Writer {
    page: Vec<Passage>,
    passage: Passage,
    /// Of the tags that are open, with what each writes when it closes.
    styles: Vec<(Style, String)>,
    /// For each open list, the number of its next item.
    lists: Vec<Option<u64>>,
    quotes: usize,
}

impl Writer {
    fn style(&self) -> Style {
        self.styles.last().map_or(PLAIN, |(style, _)| *style)
    }

    fn write(&mut self, text: &str, style: Style) {
        for line in text.split_inclusive('\n') {
            if self.passage.lead.content.is_empty() {
                self.passage.lead =
                    span("│ ".repeat(self.quotes.min(4)) + &"  ".repeat(self.lists.len().min(8)), MUTED);
            }
            self.passage.body.push(span(line.trim_end_matches(['\r', '\n']).replace('\t', "    "), style));
            if line.ends_with('\n') {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        if !self.passage.body.is_empty() {
            self.page.push(std::mem::take(&mut self.passage));
        }
    }

    fn end_block(&mut self) {
        self.end_line();
        if self.lists.is_empty() && self.page.last().is_some_and(|last| !last.body.is_empty()) {
            self.page.push(Passage::default());
        }
    }

    fn open(&mut self, tag: Tag) {
        let (mut style, mut closing) = (self.style(), String::new());
        match tag {
            Tag::Heading { .. } => style = STRONG.add_modifier(Modifier::UNDERLINED),
            Tag::Strong => style = style.patch(STRONG),
            Tag::Emphasis => style = style.add_modifier(Modifier::ITALIC),
            Tag::CodeBlock(_) => style = LITERAL,
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => closing = format!(" <{dest_url}>"),
            Tag::BlockQuote(_) => self.quotes += 1,
            Tag::List(first) => {
                self.end_line();
                self.lists.push(first);
            }
            Tag::Item => {
                let indent = "  ".repeat(self.lists.len().clamp(1, 8) - 1);
                let number = self.lists.last_mut().and_then(|next| next.replace((*next)? + 1));
                self.passage.lead =
                    span(number.map_or(format!("{indent}• "), |number| format!("{indent}{number}. ")), MUTED);
            }
            _ => {}
        }
        self.styles.push((style, closing));
    }

    fn close(&mut self, tag: TagEnd) {
        let (_, closing) = self.styles.pop().unwrap_or_default();
        self.write(&closing, MUTED);
        match tag {
            TagEnd::Item | TagEnd::Heading(_) => self.end_line(),
            TagEnd::List(_) => {
                self.lists.pop();
                self.end_block();
            }
            TagEnd::BlockQuote(_) => self.quotes = self.quotes.saturating_sub(1),
            TagEnd::Paragraph | TagEnd::CodeBlock | TagEnd::HtmlBlock => self.end_block(),
            _ => {}
        }
    }
}

pub fn render(markdown: &str) -> Vec<Passage> {
    let mut writer = Writer::default();
    for event in Parser::new(markdown) {
        match event {
            Event::Start(tag) => writer.open(tag),
            Event::End(tag) => writer.close(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                writer.write(&text, writer.style())
            }
            Event::Code(code) => writer.write(&code, LITERAL),
            Event::SoftBreak => writer.write(" ", PLAIN),
            Event::HardBreak => writer.end_line(),
            Event::Rule => writer.write("────────\n", MUTED),
            _ => {}
        }
    }
    writer.end_line();
    writer.page.pop_if(|last| last.body.is_empty());
    writer.page
}
