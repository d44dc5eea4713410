//! The builder takes the bytes of members as they are read, and makes a zip of them. It gathers the
//! bytes in batches, has each batch deflated on whichever core is spare, and hands the batches to the
//! [`ZipWriter`] in their first order. So the zip is the same for any number of cores.

use std::{io, ops::Range};

use super::{
    deflate::{CHUNK_BYTES, ChunkPosition, Deflater, Effort},
    failure::failed_to,
    zip_entry::EntryMetadata,
    zip_writer::{Chunk, ZipWriter},
};
use crate::{
    model::Fault,
    store::StagedFile,
    threads::{Cores, OrderedPool},
};

/// Small members are deflated together, until their batch has this many bytes or this many writes.
const BATCH_BYTES: usize = 1 << 20;
const BATCH_WRITES: usize = 4096;

/// A call to the [`ZipWriter`] that waits until its batch is deflated.
enum PendingWrite {
    BeginEntry { metadata: EntryMetadata, declared_size: u64 },
    CopyEntry { metadata: EntryMetadata, original_index: usize },
    AddChunk(PendingChunk),
}

struct PendingChunk {
    /// The chunk is this part of its batch's bytes.
    range: Range<usize>,
    position: ChunkPosition,
    /// [`Batch::deflate`] fills in this and the CRC.
    deflated: Option<Vec<u8>>,
    crc: crc32fast::Hasher,
}

#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    writes: Vec<PendingWrite>,
}

impl Batch {
    fn deflate(mut self, effort: Effort) -> Self {
        let mut deflater = Deflater::new(effort);
        for write in &mut self.writes {
            if let PendingWrite::AddChunk(chunk) = write {
                let raw = &self.bytes[chunk.range.clone()];
                chunk.crc.update(raw);
                chunk.deflated = deflater.deflate_chunk(raw, chunk.position);
            }
        }
        self
    }

    /// Makes every pending call, and leaves the batch empty.
    fn write_to(&mut self, writer: &mut ZipWriter) -> io::Result<()> {
        for write in self.writes.drain(..) {
            match write {
                PendingWrite::BeginEntry { metadata, declared_size } => {
                    writer.begin_entry(metadata, declared_size)?;
                }
                PendingWrite::CopyEntry { metadata, original_index } => {
                    writer.copy_entry(metadata, original_index)?;
                }
                PendingWrite::AddChunk(chunk) => writer.add_chunk(Chunk {
                    raw: &self.bytes[chunk.range],
                    deflated: chunk.deflated.as_deref(),
                    crc: &chunk.crc,
                    position: chunk.position,
                })?,
            }
        }
        self.bytes.clear();
        Ok(())
    }
}

pub struct ZipBuilder<'f> {
    writer: ZipWriter<'f>,
    pool: OrderedPool<Batch>,
    effort: Effort,
    /// New bytes go into this batch.
    batch: Batch,
    /// The current chunk starts at this offset in the batch's bytes.
    chunk_start: usize,
    /// A batch that was written is kept here, so that its buffers serve again.
    spare_batch: Batch,
}

impl<'f> ZipBuilder<'f> {
    pub fn new(file: &'f dyn StagedFile, effort: Effort, cores: &Cores) -> Self {
        Self {
            writer: ZipWriter::new(file),
            pool: OrderedPool::new(cores),
            effort,
            batch: Batch::default(),
            chunk_start: 0,
            spare_batch: Batch::default(),
        }
    }

    pub fn begin_entry(&mut self, metadata: EntryMetadata, declared_size: u64) -> Result<(), Fault> {
        self.make_room_for_entry(declared_size)?;
        self.batch.writes.push(PendingWrite::BeginEntry { metadata, declared_size });
        self.chunk_start = self.batch.bytes.len();
        Ok(())
    }

    pub fn add_data(&mut self, mut bytes: &[u8]) -> Result<(), Fault> {
        while !bytes.is_empty() {
            // A full chunk waits until more bytes come, since the last chunk is deflated differently.
            if self.room_in_chunk() == 0 {
                self.end_chunk(ChunkPosition::NotLast);
                self.submit_batch()?;
                self.batch.bytes.reserve_exact(CHUNK_BYTES);
            }
            let (fitting, rest) = bytes.split_at(self.room_in_chunk().min(bytes.len()));
            self.batch.bytes.extend_from_slice(fitting);
            bytes = rest;
        }
        Ok(())
    }

    pub fn end_entry(&mut self) {
        self.end_chunk(ChunkPosition::Last);
    }

    /// Adds an entry with the same content as the earlier entry of this index.
    pub fn copy_entry(&mut self, metadata: EntryMetadata, original_index: usize) -> Result<(), Fault> {
        self.make_room_for_entry(0)?;
        self.batch.writes.push(PendingWrite::CopyEntry { metadata, original_index });
        Ok(())
    }

    /// Writes all that is pending, and ends the zip. Returns each entry's uncompressed size.
    pub fn finish(mut self, comment: &[u8]) -> Result<Vec<u64>, Fault> {
        self.submit_batch()?;
        while let Some(batch) = self.pool.take() {
            self.write_batch(batch)?;
        }
        self.writer.finish(comment).map_err(failed_to("writing the zip"))
    }

    fn room_in_chunk(&self) -> usize {
        CHUNK_BYTES - (self.batch.bytes.len() - self.chunk_start)
    }

    /// Starts a new batch if the current batch is full, or would outgrow a chunk with this entry.
    fn make_room_for_entry(&mut self, size: u64) -> Result<(), Fault> {
        let first_chunk_bytes = size.min(CHUNK_BYTES as u64) as usize;
        let is_full = self.batch.bytes.len() >= BATCH_BYTES || self.batch.writes.len() >= BATCH_WRITES;
        let would_outgrow_chunk = self.batch.bytes.len() + first_chunk_bytes > CHUNK_BYTES;
        if is_full || would_outgrow_chunk {
            self.submit_batch()?;
        }
        if first_chunk_bytes > BATCH_BYTES {
            self.batch.bytes.reserve_exact(first_chunk_bytes);
        }
        Ok(())
    }

    fn end_chunk(&mut self, position: ChunkPosition) {
        self.batch.writes.push(PendingWrite::AddChunk(PendingChunk {
            range: self.chunk_start..self.batch.bytes.len(),
            position,
            deflated: None,
            crc: crc32fast::Hasher::new(),
        }));
    }

    /// Hands the batch to the pool, and writes older batches until the pool has room for the next.
    fn submit_batch(&mut self) -> Result<(), Fault> {
        let batch = std::mem::take(&mut self.batch);
        let effort = self.effort;
        self.pool.submit(move || batch.deflate(effort));
        while !self.pool.has_room() {
            let Some(oldest) = self.pool.take() else { break };
            self.write_batch(oldest)?;
        }
        self.batch = std::mem::take(&mut self.spare_batch);
        self.chunk_start = 0;
        Ok(())
    }

    fn write_batch(&mut self, mut batch: Batch) -> Result<(), Fault> {
        batch.write_to(&mut self.writer).map_err(failed_to("writing the zip"))?;
        self.spare_batch = batch;
        Ok(())
    }
}
