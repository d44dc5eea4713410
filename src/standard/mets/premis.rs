//! A `techMD` may hold a PREMIS object or Rosetta's DNX with the digests and the size of a file, and the
//! file's `ADMID` points to that section. METS 2 has `md` and `MDID` for these.
//!
//! The fixity of each section is gathered here as the document streams by, and
//! can then be looked up by identifier. Sections are those of the PREMIS Data Dictionary, version 3.

use super::fixity::{RecordedFixity, read_size};
use crate::{
    model::{Algorithm, Map, MemberPath},
    standard::{ParsedRecords, Place},
};

/// The elements of `objectCharacteristics` (section 1.5) that we read.
#[derive(Clone, Copy)]
pub enum PremisElement {
    CompositionLevel,
    /// A `fixity` holds one algorithm and one digest.
    Fixity,
    MessageDigestAlgorithm,
    MessageDigest,
    Size,
}

impl PremisElement {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "compositionLevel" => Some(Self::CompositionLevel),
            "fixity" => Some(Self::Fixity),
            "messageDigestAlgorithm" => Some(Self::MessageDigestAlgorithm),
            "messageDigest" => Some(Self::MessageDigest),
            "size" => Some(Self::Size),
            _ => None,
        }
    }
}

/// One `objectCharacteristics`. A file that is compressed or encrypted has one for each layer of encoding.
#[derive(Default)]
struct Layer {
    fixity: RecordedFixity,
    /// The layer with the highest level is the outermost, and so describes the bytes that are stored.
    composition_level: u32,
    /// The number of the PREMIS object that the layer belongs to.
    object: usize,
}

/// The two values of a `fixity` element, as they are written.
#[derive(Default)]
struct OpenFixity {
    algorithm: String,
    hex: String,
}

/// The PREMIS fixity in the sections of one METS.
#[derive(Default)]
pub struct PremisSections {
    /// Each closed `techMD` that had PREMIS has one entry here.
    fixities: Vec<RecordedFixity>,
    /// The identifier of a `techMD` or an `amdSec` gives an index of `fixities`.
    index_by_id: Map<String, usize>,
    /// These indexes of `fixities` belong to the open `amdSec`.
    in_open_administrative_section: Vec<usize>,
    /// These layers belong to the open `techMD`.
    open_layers: Vec<Layer>,
    open_fixity: OpenFixity,
    /// So many PREMIS objects have been opened.
    objects: usize,
}

impl PremisSections {
    /// Counts the sections and layers that are held in memory.
    pub fn count(&self) -> usize {
        self.fixities.len() + self.open_layers.len()
    }

    /// Returns the fixity in the sections that an `ADMID` names. A section without fixity is passed over.
    pub fn named_by<'s>(&'s self, section_ids: Option<&'s str>) -> impl Iterator<Item = &'s RecordedFixity> {
        let ids = section_ids.unwrap_or_default().split_whitespace();
        ids.filter_map(|id| self.with_id(id))
    }

    fn with_id(&self, id: &str) -> Option<&RecordedFixity> {
        let index = *self.index_by_id.get(id)?;
        self.fixities.get(index)
    }

    pub fn open_object(&mut self) {
        self.objects += 1;
    }

    pub fn open_layer(&mut self) {
        self.open_layers.push(Layer { object: self.objects, ..Layer::default() });
    }

    /// Takes the text of an element in the open layer. A size or a digest that cannot be read is reported.
    pub fn close_element(
        &mut self,
        element: PremisElement,
        text: &str,
        record: &MemberPath,
        place: Place,
        parsed: &mut ParsedRecords,
    ) {
        let Some(layer) = self.open_layers.last_mut() else { return };
        match element {
            PremisElement::CompositionLevel => layer.composition_level = text.parse().unwrap_or(0),
            PremisElement::MessageDigestAlgorithm => self.open_fixity.algorithm = text.into(),
            PremisElement::MessageDigest => self.open_fixity.hex = text.into(),
            PremisElement::Size => {
                layer.fixity.size =
                    if text.is_empty() { None } else { read_size(record, place, text, parsed) };
            }
            PremisElement::Fixity => {
                let OpenFixity { algorithm, mut hex } = std::mem::take(&mut self.open_fixity);
                if hex.is_empty() {
                    return;
                }
                // A CRC is a number, and is often written without its leading zeros.
                if Algorithm::named(&algorithm) == Some(Algorithm::Crc32) {
                    hex = format!("{hex:0>8}");
                }
                if let Some(digest) = parsed.read_digest(record, place, &algorithm, hex.as_bytes()) {
                    layer.fixity.digests.push(digest);
                }
            }
        }
    }

    /// Most sections have a `dnx`, and only some of them have fixity.
    pub fn drop_layer_if_empty(&mut self) {
        self.open_layers.pop_if(|layer| layer.fixity.is_empty());
    }

    /// Keeps the outermost layer of the `techMD`. Of several layers at that level, the first counts.
    pub fn close_technical_section(&mut self, id: Option<String>) {
        // A section that describes several files does not say which of them is meant.
        if self.open_layers.windows(2).any(|pair| pair[0].object != pair[1].object) {
            self.open_layers.clear();
        }
        // `max_by_key` returns the last of equal items, so the layers are reversed.
        let outermost = self.open_layers.drain(..).rev().max_by_key(|layer| layer.composition_level);
        let Some(outermost) = outermost else { return };
        let index = self.fixities.len();
        self.fixities.push(outermost.fixity);
        self.in_open_administrative_section.push(index);
        if let Some(id) = id {
            self.index_by_id.insert(id, index);
        }
    }

    /// An `ADMID` may name a whole `amdSec`. If that section describes several files, it does not say which
    /// of them is meant, and so gives no fixity.
    pub fn close_administrative_section(&mut self, id: Option<String>) {
        if let Some(id) = id
            && let [only] = self.in_open_administrative_section[..]
        {
            self.index_by_id.insert(id, only);
        }
        self.in_open_administrative_section.clear();
    }
}
