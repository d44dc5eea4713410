//! Scans as pictures, in the best form that the terminal has.

use std::io::Cursor;

use image::{
    DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, Limits, imageops::FilterType,
};
use ratatui::{layout::Size, text::Line};
use ratatui_image::{
    Resize,
    errors::Errors,
    protocol::{Protocol, halfblocks::Halfblocks},
};

use super::Body;
use crate::tui::{Colours, Look};

const DECODED_BYTES: u64 = 256 << 20;
/// No terminal shows more, so no more is kept.
const KEPT_PIXELS: u32 = 1600;

/// The picture, upright and no larger than is of use, and its caption.
pub fn decode(bytes: &[u8], format: ImageFormat) -> ImageResult<(DynamicImage, String)> {
    let mut limits = Limits::default();
    limits.max_alloc = Some(DECODED_BYTES);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits.clone());
    let mut decoder = reader.into_decoder()?;
    limits.reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let whole = DynamicImage::from_decoder(decoder)?;
    let caption = format!("{} {} x {}", format!("{format:?}").to_uppercase(), whole.width(), whole.height());
    let is_large = whole.width().max(whole.height()) > KEPT_PIXELS;
    let mut kept = if is_large { whole.thumbnail(KEPT_PIXELS, KEPT_PIXELS) } else { whole };
    kept.apply_orientation(orientation);
    Ok((kept, caption))
}

/// The most cells that the picture can fill undistorted. A cell is twice as high as wide.
fn cells(picture: &DynamicImage, room: Size) -> Size {
    let (width, height) = (f64::from(picture.width()), f64::from(picture.height()) / 2.0);
    let scale = (f64::from(room.width) / width).min(f64::from(room.height) / height);
    Size::new(((width * scale) as u16).max(1), ((height * scale) as u16).max(1))
}

pub fn draw(picture: &DynamicImage, room: Size, look: &Look) -> Result<Body, Errors> {
    let size = cells(picture, room);
    match &look.picker {
        _ if look.colours == Colours::None || !look.is_unicode => Ok(Body::Lines(in_letters(picture, size))),
        Some(picker) if room.width > 0 && room.height > 0 => picker
            .new_protocol(picture.clone(), room, Resize::Scale(Some(FilterType::Triangle)))
            .map(Body::Picture),
        _ => Ok(Body::Picture(Protocol::Halfblocks(Halfblocks::new(picture.clone(), size)?))),
    }
}

/// Dark becomes dense, as ink on paper.
fn in_letters(picture: &DynamicImage, size: Size) -> Vec<Line<'static>> {
    const SHADES: &[u8] = b"@%#*+=-:. ";
    let grey = picture.resize_exact(size.width.into(), size.height.into(), FilterType::Triangle).into_luma8();
    let (darkest, lightest) =
        (grey.iter().min().copied().unwrap_or(0), grey.iter().max().copied().unwrap_or(0));
    let shade = |level: &u8| {
        char::from(
            SHADES[usize::from(level - darkest) * SHADES.len() / (usize::from(lightest - darkest) + 1)],
        )
    };
    grey.chunks(size.width.into()).map(|row| Line::from(row.iter().map(shade).collect::<String>())).collect()
}
