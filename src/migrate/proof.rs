//! The proof reads a new zip back with established libraries. It passes only if the zip has exactly the
//! expected entries, each with the expected name, size and BLAKE3 and with a CRC that fits.
//!
//! The `zip` crate finds the entries, and zlib-rs inflates them. The faster inflater of our audits is
//! not used: its library also helps to join the deflated chunks, so the two could share a mistake.

use std::{error::Error, io::BufRead, ops::Range, path::Path};

use flate2::{Decompress, FlushDecompress, Status};

use super::failure::failed_to;
use crate::{
    model::{Algorithm, Digest, Fault, MemberPath, text},
    store::{Extent, Source, Span},
    threads::Meter,
};

/// A thread takes neighbouring entries of about this many bytes at a time.
const UNIT_BYTES: u64 = 4 << 20;
/// Each entry counts for this many bytes beyond its size, since even an empty entry takes time.
const BYTES_PER_ENTRY: u64 = 1024;
const BUFFER_BYTES: usize = 256 << 10;

/// What one entry must be.
pub struct ExpectedEntry {
    /// A folder's name is given without its slash.
    pub name: MemberPath,
    /// An entry without a digest must be a folder.
    pub blake3: Option<[u8; 32]>,
}

/// The size and the BLAKE3 of a zip that has passed the proof, as a whole file.
pub struct ZipFixity {
    pub size: u64,
    pub digest: Digest,
    pub crc32: Option<u32>,
}

/// Proves the zip at `path`. `sizes` holds the size of each entry, and `expected` describes the entry of
/// an index.
pub fn prove(
    path: &Path,
    sizes: &[u64],
    expected: impl Fn(usize) -> ExpectedEntry + Sync,
    meter: &Meter,
) -> Result<ZipFixity, Fault> {
    let mut source = Source::open(path, Extent::Whole, meter).map_err(disproved)?;
    source.hash_whole_file(Algorithm::Blake3.into());
    source.gather_crc32();
    meter.expect_bytes(source.size());

    // A cancelled read fails too, and must not be reported as a bad zip. So each step checks for that first.
    let compared = compare_entries(&source, sizes, expected);
    meter.control.check()?;
    compared.map_err(disproved)?;

    let digests = source.whole_file_digests();
    meter.control.check()?;
    match digests.map_err(disproved)?.digest(Algorithm::Blake3) {
        Some(digest) => Ok(ZipFixity { size: source.size(), digest, crc32: source.crc32() }),
        None => Err(disproved("it has no digest")),
    }
}

fn disproved(cause: impl std::fmt::Display) -> Fault {
    failed_to("reading the zip back")(cause)
}

fn compare_entries(
    source: &Source,
    sizes: &[u64],
    expected: impl Fn(usize) -> ExpectedEntry + Sync,
) -> Result<(), String> {
    let archive = zip::ZipArchive::new(Span::of(source)).map_err(|error| error.to_string())?;
    if archive.len() != sizes.len() {
        return Err(format!("it has {} entries, not {}", archive.len(), sizes.len()));
    }
    let new_checker =
        || EntryChecker { archive: archive.clone(), data: Span::of(source), inflater: Inflater::new() };
    source.meter.cores.share(&units_of_work(sizes), new_checker, |checker, indices| {
        for index in indices.clone() {
            let entry = expected(index);
            if let Err(cause) = checker.check(index, &entry, sizes[index]) {
                return Err(format!("{}: {cause}", entry.name.text()));
            }
        }
        Ok(())
    })?;
    Ok(())
}

/// Splits the indices of the entries into the runs that one thread takes at a time.
fn units_of_work(sizes: &[u64]) -> Vec<Range<usize>> {
    let mut units = Vec::new();
    let mut start = 0;
    let mut bytes = 0;
    for (index, size) in sizes.iter().enumerate() {
        let end = index + 1;
        bytes += size + BYTES_PER_ENTRY;
        if bytes >= UNIT_BYTES || end == sizes.len() {
            units.push(start..end);
            start = end;
            bytes = 0;
        }
    }
    units
}

/// What one thread needs to check entries.
struct EntryChecker<'s> {
    archive: zip::ZipArchive<Span<'s>>,
    data: Span<'s>,
    inflater: Inflater,
}

impl EntryChecker<'_> {
    fn check(&mut self, index: usize, expected: &ExpectedEntry, size: u64) -> Result<(), Box<dyn Error>> {
        let entry = self.archive.by_index_raw(index)?;
        let name = entry.name_raw();
        let name_without_slash = name.strip_suffix(b"/").unwrap_or(name);
        if name_without_slash != expected.name.bytes() {
            return Err(format!("it came back as {}", text::from_bytes(name)).into());
        }

        let start = entry.data_start().ok_or("it has no data")?;
        self.data.select(start, start.saturating_add(entry.compressed_size()));
        let mut blake3 = blake3::Hasher::new();
        let mut crc = crc32fast::Hasher::new();
        let hash = |bytes: &[u8]| {
            blake3.update(bytes);
            crc.update(bytes);
        };
        match entry.compression() {
            zip::CompressionMethod::STORE => read_stored(&mut self.data, hash)?,
            zip::CompressionMethod::DEFLATE => self.inflater.read(&mut self.data, hash)?,
            method => return Err(format!("it came back in the method {method}").into()),
        }

        let has_expected_size = blake3.count() == size && entry.size() == size;
        let has_fitting_crc = entry.crc32() == crc.finalize();
        let has_expected_content = match expected.blake3 {
            Some(digest) => blake3.finalize() == digest,
            None => entry.is_dir(),
        };
        if has_expected_size && has_fitting_crc && has_expected_content {
            Ok(())
        } else {
            Err("it came back with other content".into())
        }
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

/// Inflates with zlib-rs, which is the back end that `Cargo.toml` chooses for flate2.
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
            let read_before = self.state.total_in();
            let written_before = self.state.total_out();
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

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::threads::{Control, Cores};

    #[test]
    fn a_deflate_stream_must_end_where_its_member_does() {
        let inflated = |stream: &[u8]| {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(file.path(), stream).unwrap();
            let meter = Meter::new(&Control::default(), &Cores::new(1), 0);
            let (source, mut content) =
                (Source::open(file.path(), Extent::Whole, &meter).unwrap(), Vec::new());
            let outcome =
                Inflater::new().read(&mut Span::of(&source), |bytes| content.extend_from_slice(bytes));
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
                |_| ExpectedEntry { name: MemberPath::new(name), blake3: Some(blake3::hash(content).into()) };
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
