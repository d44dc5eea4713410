//! Keys in, screen out.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use crossterm::event::{KeyCode, KeyEvent};
use fonds::{
    Settings,
    tui::{Characters, Colours, Explorer, Look, Request},
};
use ratatui::{Terminal, backend::TestBackend, buffer::Buffer};
use unicode_width::UnicodeWidthStr;

use crate::support::{Scratch, packing, payload, project};

pub const SMALL: (u16, u16) = (80, 24);
pub const LARGE: (u16, u16) = (160, 50);

pub struct Journey {
    explorer: Option<Explorer>,
    terminal: Terminal<TestBackend>,
}

/// A bag of two small files.
pub fn small_bag() -> packing::Files {
    packing::bag(&payload(), &["sha256"], "")
}

impl Journey {
    pub fn with(paths: Vec<PathBuf>, ledger: Option<PathBuf>, size: (u16, u16), look: Look) -> Self {
        let explorer = Explorer::start(Settings { ledger, ..Settings::default() }, paths, look);
        let mut journey = Self {
            explorer: Some(explorer),
            terminal: Terminal::new(TestBackend::new(size.0, size.1)).unwrap(),
        };
        journey.settle();
        journey
    }

    /// On the scratch folder's `aips`, with its ledger.
    pub fn through(scratch: &Scratch, size: (u16, u16)) -> Self {
        Self::with(
            vec![scratch.path("aips")],
            Some(scratch.ledger()),
            size,
            Look::new(Colours::True, Characters::Unicode),
        )
    }

    /// On the sound and the damaged fixtures, without a ledger.
    pub fn through_fixtures(size: (u16, u16)) -> Self {
        Self::through_fixtures_with(size, Look::new(Colours::True, Characters::Unicode))
    }

    pub fn through_fixtures_with(size: (u16, u16), look: Look) -> Self {
        Self::with(["fixtures/collection", "fixtures/damaged"].map(project).into(), None, size, look)
    }

    fn explorer(&mut self) -> &mut Explorer {
        self.explorer.as_mut().unwrap()
    }

    fn draw(&mut self) {
        let explorer = self.explorer.as_mut().unwrap();
        self.terminal.draw(|frame| explorer.draw(frame)).unwrap();
    }

    #[track_caller]
    fn until(&mut self, is_met: impl Fn(&mut Self) -> bool) -> &mut Self {
        let deadline = Instant::now() + Duration::from_secs(60);
        self.draw();
        while !is_met(self) {
            let timed_out = self.explorer().wait(&crossbeam_channel::at(deadline));
            assert!(timed_out.is_none(), "still waiting at\n{}", self.text());
            self.draw();
        }
        self
    }

    pub fn settle(&mut self) -> &mut Self {
        self.until(|journey| journey.explorer().is_idle())
    }

    #[track_caller]
    pub fn awaits(&mut self, text: &str) -> &mut Self {
        self.until(|journey| journey.text().contains(text))
    }

    pub fn press(&mut self, key: impl Into<KeyEvent>) -> &mut Self {
        self.explorer().press(key.into());
        self.draw();
        self
    }

    /// Presses keys without waiting for what they start. `⏎` is Enter, `⎋` is Esc and `⌫` is Backspace.
    pub fn hurry(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            self.press(match key {
                '⏎' => KeyCode::Enter,
                '⎋' => KeyCode::Esc,
                '⌫' => KeyCode::Backspace,
                '\t' => KeyCode::Tab,
                letter => KeyCode::Char(letter),
            });
        }
        self
    }

    /// Presses keys, and waits after each until nothing is under way.
    pub fn keys(&mut self, keys: &str) -> &mut Self {
        keys.chars().for_each(|key| _ = self.hurry(&key.to_string()).settle());
        self
    }

    /// Types a path into a form, and asks for the plan.
    pub fn plans(&mut self, path: PathBuf) -> &mut Self {
        self.hurry(path.to_str().unwrap()).keys("⏎")
    }

    pub fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.terminal.backend_mut().resize(width, height);
        self.draw();
        self
    }

    pub fn requests(&mut self) -> Vec<Request> {
        self.explorer().requests()
    }

    pub fn buffer(&self) -> &Buffer {
        self.terminal.backend().buffer()
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for row in self.buffer().content.chunks(self.buffer().area.width.max(1).into()) {
            let mut column = 0;
            while let Some(cell) = row.get(column) {
                text += cell.symbol();
                column += cell.symbol().width().max(1);
            }
            text.push('\n');
        }
        text
    }

    /// The screen has these texts, in this order.
    #[track_caller]
    pub fn shows(&mut self, texts: &[&str]) -> &mut Self {
        let screen = self.text();
        let mut rest = &screen[..];
        for text in texts {
            rest = rest.split_once(text).unwrap_or_else(|| panic!("no {text:?} in its place in\n{screen}")).1;
        }
        self
    }

    /// One line has all of these texts.
    #[track_caller]
    pub fn line(&mut self, texts: &[&str]) -> &mut Self {
        let screen = self.text();
        let has_all = |line: &str| texts.iter().all(|text| line.contains(text));
        assert!(screen.lines().any(has_all), "no line with {texts:?} in\n{screen}");
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        assert!(!self.text().contains(text), "{text:?} in\n{}", self.text());
        self
    }
}

impl Drop for Journey {
    fn drop(&mut self) {
        self.explorer.take().into_iter().for_each(Explorer::finish);
    }
}
