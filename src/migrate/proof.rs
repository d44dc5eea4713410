//! Reads a new zip back with established libraries, and compares every member.
//!
//! The `zip` crate finds the entries, and zlib-rs inflates them. The faster inflater of our audits is
//! not used: its library also helps to join the deflated chunks, so the two could share a mistake.

use std::{error::Error, io::BufRead, ops::Range, path::Path};

use flate2::{Decompress, FlushDecompress, Status};

use super::failed_to;
use crate::{
    model::{Algorithm, Digest, Fault, text},
    store::{Source, Span},
    threads::Meter,
};

const UNIT_BYTES: u64 = 4 << 20;
const BUFFER_BYTES: usize = 256 << 10;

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
    source.hash_whole_file(Algorithm::Blake3.into());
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
        let reader = || Reader { archive: archive.clone(), data: source.span(), inflater: Inflater::new() };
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

struct Reader<'s> {
    archive: zip::ZipArchive<Span<'s>>,
    data: Span<'s>,
    inflater: Inflater,
}

impl Reader<'_> {
    fn check(&mut self, index: usize, expected: &Expected, size: u64) -> Result<(), Box<dyn Error>> {
        let entry = self.archive.by_index_raw(index)?;
        let name = entry.name_raw();
        if name.strip_suffix(b"/").unwrap_or(name) != expected.name.bytes() {
            return Err(format!("it came back as {}", text::from_bytes(name)).into());
        }
        let start = entry.data_start().ok_or("it has no data")?;
        self.data.select(start, start.saturating_add(entry.compressed_size()));
        let (mut hasher, mut crc) = (blake3::Hasher::new(), crc32fast::Hasher::new());
        let take = |bytes: &[u8]| {
            hasher.update(bytes);
            crc.update(bytes);
        };
        match entry.compression() {
            zip::CompressionMethod::STORE => read_stored(&mut self.data, take)?,
            zip::CompressionMethod::DEFLATE => self.inflater.read(&mut self.data, take)?,
            method => return Err(format!("it came back in the method {method}").into()),
        }
        let is_same = hasher.count() == size
            && entry.size() == size
            && entry.crc32() == crc.finalize()
            && expected.blake3.map_or(entry.is_dir(), |blake3| hasher.finalize() == blake3);
        if is_same { Ok(()) } else { Err("it came back with other content".into()) }
    }
}

fn read_stored(data: &mut Span, mut take: impl FnMut(&[u8])) -> Result<(), Box<dyn Error>> {
    while data.remaining() > 0 {
        data.source.meter.control.check()?;
        let bytes = data.fill_buf()?;
        take(bytes);
        let length = bytes.len();
        data.consume(length);
    }
    Ok(())
}

/// zlib-rs, which is the back end that `Cargo.toml` chooses for flate2.
struct Inflater {
    state: Decompress,
    buffer: Vec<u8>,
}

impl Inflater {
    /// A zip holds bare deflate streams.
    const HAS_ZLIB_HEADER: bool = false;

    fn new() -> Self {
        Self { state: Decompress::new(Self::HAS_ZLIB_HEADER), buffer: vec![0; BUFFER_BYTES] }
    }

    /// Inflates one stream, which must end exactly where `data` does.
    fn read(&mut self, data: &mut Span, mut take: impl FnMut(&[u8])) -> Result<(), Box<dyn Error>> {
        self.state.reset(Self::HAS_ZLIB_HEADER);
        loop {
            data.source.meter.control.check()?;
            let (read_before, written_before) = (self.state.total_in(), self.state.total_out());
            let status = self.state.decompress(data.fill_buf()?, &mut self.buffer, FlushDecompress::None)?;
            let read = (self.state.total_in() - read_before) as usize;
            let written = (self.state.total_out() - written_before) as usize;
            data.consume(read);
            take(&self.buffer[..written]);
            if status == Status::StreamEnd {
                break;
            }
            if read == 0 && written == 0 {
                return Err("its deflate stream has no end".into());
            }
        }
        if data.remaining() > 0 {
            return Err("bytes follow the end of its deflate stream".into());
        }
        Ok(())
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
    fn a_deflate_stream_must_end_where_its_member_does() {
        let inflated = |stream: &[u8]| {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(file.path(), stream).unwrap();
            let meter = Meter::new(&Control::default(), &Cores::new(1), 0);
            let (source, mut content) = (Source::open(file.path(), &meter).unwrap(), Vec::new());
            let outcome = Inflater::new().read(&mut source.span(), |bytes| content.extend_from_slice(bytes));
            outcome.ok().map(|()| content)
        };
        // One stored block. The first bit says whether it is the last.
        assert_eq!(inflated(b"\x01\x02\0\xfd\xffab").unwrap(), b"ab");
        assert_eq!(inflated(b"\x00\x02\0\xfd\xffab"), None);
        assert_eq!(inflated(b"\x01\x02\0\xfd\xffab\0"), None);
        assert_eq!(inflated(b""), None);
        let long = vec![7; 3 * BUFFER_BYTES];
        assert!(inflated(&miniz_oxide::deflate::compress_to_vec(&long, 6)) == Some(long));
    }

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
