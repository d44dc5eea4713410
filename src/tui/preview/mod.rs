//! A look at one member without unpacking the package. Nothing here is verified.

mod highlight;
mod picture;
mod plain;

use std::sync::{Arc, Weak};

use image::{DynamicImage, ImageFormat};
use ratatui::{layout::Size, text::Line};

use self::highlight::Syntax;
use super::{
    Look,
    look::DOUBTFUL,
    state::{Body, Contents, Preview},
    text::Passage,
};
use crate::{
    audit::Listed,
    engine::{Engine, Error},
    model::{Kind, text},
    threads::Control,
};

const TEXT_BYTES: usize = 256 << 10;
const HEX_BYTES: usize = 64 << 10;
const PICTURE_FILE_BYTES: u64 = 128 << 20;

impl Preview {
    fn of_lines(caption: String, lines: Vec<Line<'static>>) -> Self {
        let width = lines.iter().map(Line::width).max().unwrap_or(0).try_into().unwrap_or(u16::MAX);
        Self { caption, body: Body::Lines(lines), width }
    }

    pub fn excuse(cause: &str, size: Size) -> Self {
        Self::of_lines(
            String::new(),
            Passage::new(format!("No preview: {cause}"), DOUBTFUL).wrap(size.width.into()),
        )
    }
}

#[derive(Default)]
enum Material {
    #[default]
    Nothing,
    Bytes {
        start: Vec<u8>,
        /// Why it is not shown as the picture that it seems to be.
        excuse: Option<String>,
    },
    Picture(DynamicImage, String),
}

/// Keeps the last member that it read, so that another size costs no second pass through a large tar.
#[derive(Default)]
pub struct Previewer {
    source: Weak<Contents>,
    member: Option<(usize, Listed)>,
    material: Material,
}

fn is_picture(format: &ImageFormat) -> bool {
    matches!(format, ImageFormat::Tiff | ImageFormat::Jpeg | ImageFormat::Png)
}

impl Previewer {
    pub fn load(
        &mut self,
        engine: &Engine,
        contents: &Arc<Contents>,
        index: usize,
        control: &Control,
    ) -> Result<(), Error> {
        let source = Arc::downgrade(contents);
        if self.source.ptr_eq(&source) && self.member.as_ref().is_some_and(|(loaded, _)| *loaded == index) {
            return Ok(());
        }
        *self = Self::default();
        let member = &contents.listing.members[index];
        if !member.kind.has_content() {
            return Err(Error::Usage(format!("it is a {}", member.kind)));
        }
        if contents.package.touched() != contents.touched {
            return Err(Error::Usage(
                "the package has changed since it was listed; R in the table starts afresh".into(),
            ));
        }
        let peek = |most: u64| engine.peek(&contents.package, member.origin, most as usize, control);
        let size = contents.listing.members.get(member.origin).unwrap_or(member).size;
        let fits = size <= PICTURE_FILE_BYTES;
        // Going by the name first spares a second pass through a tar.
        let is_named_picture =
            ImageFormat::from_path(member.path.as_path()).is_ok_and(|format| is_picture(&format));
        let mut start = peek(if is_named_picture && fits { size } else { TEXT_BYTES as u64 })?;
        let picture = match image::guess_format(&start).ok().filter(is_picture) {
            Some(_) if !fits => Err(Some(format!("it is larger than {}", text::size(PICTURE_FILE_BYTES)))),
            Some(format) => {
                if !is_named_picture && (start.len() as u64) < size {
                    start = peek(size)?;
                }
                picture::decode(&start, format).map_err(|error| Some(error.to_string()))
            }
            None => Err(None),
        };
        let material = match picture {
            Ok((picture, caption)) => Material::Picture(picture, caption),
            Err(excuse) => Material::Bytes { start: start[..start.len().min(TEXT_BYTES)].to_vec(), excuse },
        };
        *self = Self { source, member: Some((index, Listed::clone(member))), material };
        Ok(())
    }

    pub fn render(&self, size: Size, look: &Look) -> Preview {
        match (&self.material, &self.member) {
            (Material::Picture(picture, caption), _) => match picture::draw(picture, size, look) {
                Ok(body) => Preview { caption: caption.clone(), body, width: 0 },
                Err(error) => Preview::excuse(&error.to_string(), size),
            },
            (Material::Bytes { start, excuse }, Some((_, member))) => {
                of_bytes(member, start, excuse.as_deref(), size.width.into())
            }
            _ => Preview::excuse("nothing was read", size),
        }
    }
}

fn of_bytes(member: &Listed, start: &[u8], excuse: Option<&str>, width: usize) -> Preview {
    let caption = |kind: &str, shown: usize| match shown as u64 {
        _ if member.kind == Kind::Symlink => "link target".into(),
        shown if shown < member.size => format!("{kind}, first {}", text::size(shown)),
        0 => "empty".into(),
        _ => kind.into(),
    };
    let Some(words) = plain::decode(start).filter(|_| excuse.is_none()) else {
        let shown = &start[..start.len().min(HEX_BYTES)];
        let excuse = excuse
            .map(|excuse| Passage::new(format!("Not shown as a picture: {excuse}"), DOUBTFUL).wrap(width));
        let lines = excuse.into_iter().flatten().chain(plain::hex(shown, width)).collect();
        return Preview::of_lines(caption("hex", shown.len()), lines);
    };
    let extension = member.path.as_path().extension().unwrap_or_default().to_ascii_lowercase();
    let (kind, lines) = match extension.as_encoded_bytes() {
        b"csv" | b"tsv" => ("table", plain::table(&words)),
        b"json" | b"jsonl" | b"jsonld" | b"geojson" => {
            ("JSON", highlight::lines(&words, Syntax::Json, width))
        }
        _ if words.trim_start().starts_with('<') => ("XML", highlight::lines(&words, Syntax::Xml, width)),
        _ => ("text", highlight::lines(&words, Syntax::Plain, width)),
    };
    Preview::of_lines(caption(kind, start.len()), lines)
}
