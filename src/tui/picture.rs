//! A TIFF, JPEG or PNG member is previewed as a picture, in the best form that the terminal has: its own
//! graphics, half blocks, or letters. Decoding is held to a limit of memory, whatever the file declares.
//!
//! No other file of the explorer uses the crates `image` and `ratatui-image`. A build without the feature
//! `pictures` compiles `no_picture.rs` in place of this file, so the two must offer the same items.

use std::{io::Cursor, path::Path};

use image::{
    DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, Limits, imageops::FilterType,
};
use ratatui::{
    buffer::Buffer,
    layout::{Rect, Size},
    text::Line,
    widgets::Widget,
};
use ratatui_image::{
    Image, Resize,
    picker::{Picker, ProtocolType, cap_parser::QueryStdioOptions},
    protocol::{Protocol, halfblocks::Halfblocks},
};

const MOST_DECODED_BYTES: u64 = 256 << 20;
/// No terminal shows a picture with a longer side than this, so no more pixels are kept.
const LONGEST_SIDE: u32 = 1600;
/// How long the terminal has to say which graphics it can draw.
const QUERY_TIMEOUT_MS: i32 = 1000;

/// A terminal's own way to draw pixels, which is better than half blocks.
#[derive(Clone)]
pub struct Graphics(Picker);

impl Graphics {
    /// Asks the terminal whether it has graphics.
    pub fn of_terminal() -> Option<Self> {
        // In tmux the query would run `tmux set` and change the user's settings.
        if is_in_multiplexer() {
            return None;
        }
        let width_in_pixels = crossterm::terminal::window_size().ok()?.width;
        if width_in_pixels == 0 {
            return None;
        }
        let options = QueryStdioOptions { timeout_ms: QUERY_TIMEOUT_MS, ..QueryStdioOptions::default() };
        let picker = Picker::from_query_stdio_with_options(options).ok()?;
        if picker.protocol_type() == ProtocolType::Halfblocks {
            return None;
        }
        Some(Self(picker))
    }
}

fn is_in_multiplexer() -> bool {
    let mut terminal_names = ["TERM", "TERM_PROGRAM"].into_iter().filter_map(|name| std::env::var(name).ok());
    terminal_names.any(|name| name.starts_with("tmux") || name.starts_with("screen"))
}

/// A format that the explorer can decode.
#[derive(Clone, Copy)]
pub struct PictureFormat(ImageFormat);

impl PictureFormat {
    /// Returns the format that a file's extension suggests.
    pub fn of_name(path: &Path) -> Option<Self> {
        Self::if_supported(ImageFormat::from_path(path).ok()?)
    }

    /// Returns the format that a file's first bytes announce.
    pub fn of_content(start: &[u8]) -> Option<Self> {
        Self::if_supported(image::guess_format(start).ok()?)
    }

    fn if_supported(format: ImageFormat) -> Option<Self> {
        match format {
            ImageFormat::Tiff | ImageFormat::Jpeg | ImageFormat::Png => Some(Self(format)),
            _ => None,
        }
    }
}

/// A decoded picture, turned upright and no larger than a terminal can show.
pub struct Picture {
    pixels: DynamicImage,
    caption: String,
}

impl Picture {
    /// Decodes a whole file. The error says why that failed.
    pub fn decode(bytes: &[u8], format: PictureFormat) -> Result<Self, String> {
        Self::decode_within_limits(bytes, format.0).map_err(|error| error.to_string())
    }

    fn decode_within_limits(bytes: &[u8], format: ImageFormat) -> ImageResult<Self> {
        let mut limits = Limits::default();
        limits.max_alloc = Some(MOST_DECODED_BYTES);
        let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
        reader.limits(limits.clone());
        let mut decoder = reader.into_decoder()?;
        limits.reserve(decoder.total_bytes())?;
        let orientation = decoder.orientation()?;
        let mut pixels = DynamicImage::from_decoder(decoder)?;

        let format_name = format!("{format:?}").to_uppercase();
        let caption = format!("{format_name} {} x {}", pixels.width(), pixels.height());
        if pixels.width().max(pixels.height()) > LONGEST_SIDE {
            pixels = pixels.thumbnail(LONGEST_SIDE, LONGEST_SIDE);
        }
        pixels.apply_orientation(orientation);
        Ok(Self { pixels, caption })
    }

    /// Names the file's format and its size in pixels.
    pub fn caption(&self) -> &str {
        &self.caption
    }

    /// Prepares the picture for the terminal's graphics, or else draws it in half blocks.
    pub fn in_colour(&self, room: Size, graphics: Option<&Graphics>) -> Result<Drawing, String> {
        let pixels = self.pixels.clone();
        let protocol = match graphics {
            Some(Graphics(picker)) if room.width > 0 && room.height > 0 => {
                picker.new_protocol(pixels, room, Resize::Scale(Some(FilterType::Triangle)))
            }
            _ => Halfblocks::new(pixels, self.size_within(room)).map(Protocol::Halfblocks),
        };
        protocol.map(Drawing).map_err(|error| error.to_string())
    }

    /// Draws the picture in ASCII. Dark parts get dense letters, like ink on paper.
    pub fn in_letters(&self, room: Size) -> Vec<Line<'static>> {
        let size = self.size_within(room);
        let resized = self.pixels.resize_exact(size.width.into(), size.height.into(), FilterType::Triangle);
        let grey = resized.into_luma8();
        let darkest = grey.iter().min().copied().unwrap_or(0);
        let lightest = grey.iter().max().copied().unwrap_or(0);

        let mut lines = Vec::new();
        for row in grey.chunks(size.width.into()) {
            let letters: String = row.iter().map(|&level| letter_for(level, darkest, lightest)).collect();
            lines.push(Line::from(letters));
        }
        lines
    }

    /// Returns the most cells that the picture can fill undistorted. A cell is twice as high as it is wide.
    fn size_within(&self, room: Size) -> Size {
        let width = f64::from(self.pixels.width());
        let height = f64::from(self.pixels.height()) / 2.0;
        let scale = f64::min(f64::from(room.width) / width, f64::from(room.height) / height);
        let columns = (width * scale) as u16;
        let rows = (height * scale) as u16;
        Size::new(columns.max(1), rows.max(1))
    }
}

/// Spreads the levels from `darkest` to `lightest` evenly over the letters.
fn letter_for(level: u8, darkest: u8, lightest: u8) -> char {
    const DENSE_TO_SPARSE: &[u8] = b"@%#*+=-:. ";
    let levels = usize::from(lightest - darkest) + 1;
    let shade = usize::from(level - darkest) * DENSE_TO_SPARSE.len() / levels;
    char::from(DENSE_TO_SPARSE[shade])
}

/// A picture that has been scaled and encoded for the terminal, so that a frame only has to copy it.
pub struct Drawing(Protocol);

impl Drawing {
    /// Returns the size in cells.
    pub fn size(&self) -> Size {
        self.0.size()
    }

    pub fn render(&self, area: Rect, buffer: &mut Buffer) {
        Image::new(&self.0).render(area, buffer);
    }
}
