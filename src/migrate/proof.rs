//! Reads a new zip back with a reader that is not ours, and compares every member.

use std::{io::BufRead, ops::Range, path::Path};

use super::failed_to;
use crate::{
    container::codec::{Decoded, Inflate},
    model::{Algorithm, Digest, Fault, text},
    store::{Source, Span},
    threads::Meter,
};

const UNIT_BYTES: u64 = 4 << 20;

/// What one entry must be.
pub struct Expected {
    /// Without a folder's slash.
    pub name: crate::model::MemberPath,
    pub blake3: Option<[u8; 32]>,
}

/// Returns the zip's own size and digest.
pub fn prove(
    path: &Path,
    sizes: &[u64],
    expected: impl Fn(usize) -> Expected + Sync,
    meter: &Meter,
) -> Result<(u64, Digest), Fault> {
    let disproved = failed_to::<String>("reading the zip back");
    let mut source = Source::open(path, meter).map_err(failed_to("reading the zip back"))?;
    source.tap(Algorithm::Blake3.into());
    meter.expect(source.size());
    let compare = || {
        let archive = zip::ZipArchive::new(source.span()).map_err(|error| error.to_string())?;
        if archive.len() != sizes.len() {
            return Err(format!("it has {} entries, not {}", archive.len(), sizes.len()));
        }
        let check = |reader: &mut Reader, unit: &Range<usize>| {
            unit.clone().try_for_each(|index| {
                let expected = expected(index);
                reader
                    .check(index, &expected, sizes[index])
                    .map_err(|cause| format!("{}: {cause}", expected.name.text()))
            })
        };
        let reader = || Reader { archive: archive.clone(), data: source.span(), inflate: Inflate::default() };
        meter.cores.share(&units(sizes), reader, check).map(drop)
    };
    let compared = compare();
    meter.control.check()?;
    compared.map_err(&disproved)?;
    let digest = source.tapped_digests().map(|digests| digests.digest(Algorithm::Blake3));
    meter.control.check()?;
    Ok((
        source.size(),
        digest
            .map_err(failed_to("reading the zip back"))?
            .ok_or_else(|| disproved("it has no digest".into()))?,
    ))
}

/// The `zip` crate finds each entry. Its bytes go to our faster inflater, which has no part in deflating.
struct Reader<'s> {
    archive: zip::ZipArchive<Span<'s>>,
    data: Span<'s>,
    inflate: Inflate,
}

impl Reader<'_> {
    fn check(
        &mut self,
        index: usize,
        expected: &Expected,
        size: u64,
    ) -> Result<(), Box<dyn std::error::Error>> {
        let entry = self.archive.by_index_raw(index)?;
        let name = entry.name_raw();
        if name.strip_suffix(b"/").unwrap_or(name) != expected.name.bytes() {
            return Err(format!("it came back as {}", text::from_bytes(name)).into());
        }
        let start = entry.data_start().ok_or("it has no data")?;
        self.data.select(start, start.saturating_add(entry.compressed_size()));
        self.inflate.restart();
        let content: &mut dyn BufRead = match entry.compression() {
            zip::CompressionMethod::STORE => &mut self.data,
            zip::CompressionMethod::DEFLATE => &mut Decoded::new(&mut self.inflate, &mut self.data),
            method => return Err(format!("it came back in the method {method}").into()),
        };
        let (mut hasher, mut crc) = (blake3::Hasher::new(), crc32fast::Hasher::new());
        while let bytes @ [_, ..] = content.fill_buf()? {
            hasher.update(bytes);
            crc.update(bytes);
            let length = bytes.len();
            content.consume(length);
        }
        let is_same = (hasher.count(), entry.size(), entry.crc32(), self.data.remaining())
            == (size, size, crc.finalize(), 0)
            && expected.blake3.map_or(entry.is_dir(), |blake3| hasher.finalize() == blake3);
        if is_same { Ok(()) } else { Err("it came back with other content".into()) }
    }
}

fn units(sizes: &[u64]) -> Vec<Range<usize>> {
    let (mut units, mut start, mut bytes) = (Vec::new(), 0, 0);
    for (index, size) in sizes.iter().enumerate() {
        bytes += size + 1024;
        if bytes >= UNIT_BYTES || index + 1 == sizes.len() {
            units.push(start..index + 1);
            (start, bytes) = (index + 1, 0);
        }
    }
    units
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::{
        model::MemberPath,
        threads::{Control, Cores},
    };

    #[test]
    fn only_the_expected_name_size_and_bytes_pass() {
        let text = b"the same words, the same words, the same words";
        let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        writer.start_file("a", zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(text).unwrap();
        let zip = writer.finish().unwrap().into_inner();
        let passes = |zip: &[u8], name: &str, size: usize, content: &[u8]| {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(file.path(), zip).unwrap();
            let expected =
                |_| Expected { name: MemberPath::new(name), blake3: Some(blake3::hash(content).into()) };
            prove(file.path(), &[size as u64], expected, &Meter::new(&Control::default(), &Cores::new(1), 0))
                .is_ok()
        };
        assert!(passes(&zip, "a", text.len(), text));
        assert!(!passes(&zip, "b", text.len(), text));
        assert!(!passes(&zip, "a", text.len() - 1, text));
        assert!(!passes(&zip, "a", text.len(), b"other words"));
        let directory = memchr::memmem::find(&zip, b"PK\x01\x02").unwrap();
        for (place, what) in [(35, "data"), (directory + 16, "CRC")] {
            let mut flipped = zip.clone();
            flipped[place] ^= 4;
            assert!(!passes(&flipped, "a", text.len(), text), "{what}");
        }
    }
}
