//! The writer lays out a zip from chunks that are already deflated. It goes back to fill in each local
//! header, so no entry has a data descriptor. The central directory comes only with
//! [`ZipWriter::finish`], so a zip that was not finished never looks whole.
//!
//! The `zip` crate cannot take deflated bytes. `rawzip` gives every member a data descriptor, which
//! costs space and keeps Java's stream reader from reading stored members.

use std::io;

use super::{
    deflate::{self, CHUNK_BYTES, ChunkPosition},
    zip_entry::{EntryData, EntryMetadata, SizeFields},
    zip_records::EndRecords,
};
use crate::{container::zip::format::IN_ZIP64, store::StagedFile};

const BUFFER_BYTES: usize = 1 << 20;
/// A chunk that saves more than 1% of a whole chunk is worth deflating, however large its member is.
const SUFFICIENT_SAVING: u64 = CHUNK_BYTES as u64 / 100;

/// One chunk of a member. Every chunk but the last has exactly [`CHUNK_BYTES`] bytes.
pub struct Chunk<'a> {
    pub raw: &'a [u8],
    /// This is `None` if deflating did not make the chunk smaller.
    pub deflated: Option<&'a [u8]>,
    /// This has hashed the raw bytes of this chunk alone.
    pub crc: &'a crc32fast::Hasher,
    pub position: ChunkPosition,
}

/// An entry whose data is still being written.
struct OpenEntry {
    metadata: EntryMetadata,
    header_offset: u64,
    /// The source announced this size. A damaged source may deliver fewer bytes.
    declared_size: u64,
    size_fields: SizeFields,
    data: EntryData,
    crc: crc32fast::Hasher,
}

impl OpenEntry {
    /// Whether the chunk saves more than it costs to turn the whole member into deflate blocks.
    fn gains_by_deflating(&self, chunk: &Chunk) -> bool {
        let Some(deflated) = chunk.deflated else { return false };
        let is_only_chunk = chunk.position == ChunkPosition::Last && self.data.uncompressed_size == 0;
        let cost = if is_only_chunk {
            0
        } else {
            deflate::stored_block_overhead(self.declared_size).min(SUFFICIENT_SAVING)
        };
        deflated.len() as u64 + cost < chunk.raw.len() as u64
    }
}

pub struct ZipWriter<'f> {
    file: &'f dyn StagedFile,
    /// The file holds this many bytes of the zip, and `buffer` holds those that follow.
    flushed: u64,
    buffer: Vec<u8>,
    central_directory: Vec<u8>,
    closed_entries: Vec<EntryData>,
    open_entry: Option<OpenEntry>,
}

impl<'f> ZipWriter<'f> {
    pub fn new(file: &'f dyn StagedFile) -> Self {
        Self {
            file,
            flushed: 0,
            buffer: Vec::new(),
            central_directory: Vec::new(),
            closed_entries: Vec::new(),
            open_entry: None,
        }
    }

    /// Begins an entry, whose data then comes through [`Self::add_chunk`].
    pub fn begin_entry(&mut self, metadata: EntryMetadata, declared_size: u64) -> io::Result<()> {
        self.open_entry = Some(self.open(metadata, declared_size)?);
        Ok(())
    }

    /// Adds a chunk to the open entry. The last chunk closes the entry.
    ///
    /// An entry is stored until one of its chunks is worth deflating. From then on it is one deflate
    /// stream, in which the chunks that do not shrink are stored blocks.
    pub fn add_chunk(&mut self, chunk: Chunk) -> io::Result<()> {
        let mut entry = self.open_entry.take().ok_or(io::ErrorKind::InvalidInput)?;
        if !entry.data.is_deflated && entry.gains_by_deflating(&chunk) {
            self.rewrite_as_stored_blocks(&entry.data)?;
            entry.data.is_deflated = true;
        }

        if !entry.data.is_deflated {
            self.append(chunk.raw)?;
        } else if let Some(deflated) = chunk.deflated {
            self.append(deflated)?;
        } else {
            self.append(&deflate::stored_blocks(chunk.raw, chunk.position))?;
        }
        entry.crc.combine(chunk.crc);
        entry.data.uncompressed_size += chunk.raw.len() as u64;

        if chunk.position == ChunkPosition::NotLast {
            self.open_entry = Some(entry);
            return Ok(());
        }
        entry.data.crc = entry.crc.clone().finalize();
        self.close(entry)
    }

    /// Adds an entry with the same content as the earlier entry of this index.
    pub fn copy_entry(&mut self, metadata: EntryMetadata, original_index: usize) -> io::Result<()> {
        let original = *self.closed_entries.get(original_index).ok_or(io::ErrorKind::InvalidInput)?;
        let mut entry = self.open(metadata, original.uncompressed_size)?;
        // The original's data may still be in the buffer.
        self.flush()?;
        for copied in (0..original.compressed_size).step_by(BUFFER_BYTES) {
            let length = (original.compressed_size - copied).min(BUFFER_BYTES as u64);
            let mut bytes = vec![0; length as usize];
            self.file.read_exact_at(&mut bytes, original.offset + copied)?;
            self.append(&bytes)?;
        }
        entry.data = EntryData { offset: entry.data.offset, ..original };
        self.close(entry)
    }

    /// Writes the central directory and the end records. Returns each entry's uncompressed size.
    pub fn finish(mut self, comment: &[u8]) -> io::Result<Vec<u64>> {
        let end_records = EndRecords {
            entry_count: self.closed_entries.len() as u64,
            directory_size: self.central_directory.len() as u64,
            directory_offset: self.position(),
            comment,
        };
        let mut ending = std::mem::take(&mut self.central_directory);
        end_records.append_to(&mut ending);
        self.append(&ending)?;
        self.flush()?;
        // An earlier pass over the source may have left a longer zip in the same file.
        self.file.set_len(self.flushed)?;
        Ok(self.closed_entries.iter().map(|data| data.uncompressed_size).collect())
    }

    /// Writes a local header that has its final length, but no sizes or CRC yet.
    fn open(&mut self, metadata: EntryMetadata, declared_size: u64) -> io::Result<OpenEntry> {
        let largest_size = declared_size.saturating_add(deflate::stored_block_overhead(declared_size));
        let size_fields = if largest_size >= IN_ZIP64 { SizeFields::Zip64 } else { SizeFields::ThirtyTwoBit };
        let header_offset = self.position();
        self.append(&metadata.local_header(&EntryData::default(), size_fields))?;
        Ok(OpenEntry {
            metadata,
            header_offset,
            declared_size,
            size_fields,
            data: EntryData { offset: self.position(), ..EntryData::default() },
            crc: crc32fast::Hasher::new(),
        })
    }

    /// Fills in the entry's local header, and adds the entry to the central directory.
    fn close(&mut self, mut entry: OpenEntry) -> io::Result<()> {
        entry.data.compressed_size = self.position() - entry.data.offset;
        let header = entry.metadata.local_header(&entry.data, entry.size_fields);
        self.overwrite(&header, entry.header_offset)?;
        entry.metadata.append_central_header(&mut self.central_directory, &entry.data, entry.header_offset);
        self.closed_entries.push(entry.data);
        Ok(())
    }

    /// Turns the whole chunks that were written raw into stored deflate blocks, in place.
    fn rewrite_as_stored_blocks(&mut self, data: &EntryData) -> io::Result<()> {
        if data.uncompressed_size == 0 {
            return Ok(());
        }
        self.flush()?;
        let chunk_count = data.uncompressed_size / CHUNK_BYTES as u64;
        let mut chunk = vec![0; CHUNK_BYTES];
        // Each chunk grows into the place of the next, so the last chunk must move first.
        for index in (0..chunk_count).rev() {
            let bytes_before = index * CHUNK_BYTES as u64;
            let old_offset = data.offset + bytes_before;
            let new_offset = old_offset + deflate::stored_block_overhead(bytes_before);
            self.file.read_exact_at(&mut chunk, old_offset)?;
            self.file.write_all_at(&deflate::stored_blocks(&chunk, ChunkPosition::NotLast), new_offset)?;
        }
        self.flushed += deflate::stored_block_overhead(data.uncompressed_size);
        Ok(())
    }

    fn position(&self) -> u64 {
        self.flushed + self.buffer.len() as u64
    }

    /// The bytes of one call go either all to the buffer or all to the file.
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.buffer.len() + bytes.len() > BUFFER_BYTES {
            self.flush()?;
        }
        if bytes.len() > BUFFER_BYTES {
            self.file.write_all_at(bytes, self.flushed)?;
            self.flushed += bytes.len() as u64;
        } else {
            self.buffer.extend_from_slice(bytes);
        }
        Ok(())
    }

    /// Replaces the bytes of one earlier call of [`Self::append`].
    fn overwrite(&mut self, bytes: &[u8], offset: u64) -> io::Result<()> {
        if offset < self.flushed {
            return self.file.write_all_at(bytes, offset);
        }
        let start = (offset - self.flushed) as usize;
        self.buffer[start..start + bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.write_all_at(&self.buffer, self.flushed)?;
        self.flushed = self.position();
        self.buffer.clear();
        Ok(())
    }
}
