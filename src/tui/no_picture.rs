//! A build without the feature `pictures` compiles this file in place of `picture.rs`.
//!
//! No member is recognised as a picture here, so each is previewed like any other binary file. The types are
//! enums without variants: no value of them can exist, and the methods that take one can never be called.

use std::path::Path;

use ratatui::{
    buffer::Buffer,
    layout::{Rect, Size},
    text::Line,
};

#[derive(Clone)]
pub enum Graphics {}

impl Graphics {
    pub fn of_terminal() -> Option<Self> {
        None
    }
}

#[derive(Clone, Copy)]
pub enum PictureFormat {}

impl PictureFormat {
    pub fn of_name(_path: &Path) -> Option<Self> {
        None
    }

    pub fn of_content(_start: &[u8]) -> Option<Self> {
        None
    }
}

pub enum Picture {}

impl Picture {
    pub fn decode(_bytes: &[u8], format: PictureFormat) -> Result<Self, String> {
        match format {}
    }

    pub fn caption(&self) -> &str {
        match *self {}
    }

    pub fn in_colour(&self, _room: Size, _graphics: Option<&Graphics>) -> Result<Drawing, String> {
        match *self {}
    }

    pub fn in_letters(&self, _room: Size) -> Vec<Line<'static>> {
        match *self {}
    }
}

pub enum Drawing {}

impl Drawing {
    pub fn size(&self) -> Size {
        match *self {}
    }

    pub fn render(&self, _area: Rect, _buffer: &mut Buffer) {
        match *self {}
    }
}
