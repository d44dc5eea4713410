//! The pipeline from members' bytes to a zip: batches, deflate workers, and the writer in order.

use std::ops::Range;

use super::{
    deflate::{CHUNK, Deflater, Effort},
    failed_to,
    headers::Head,
    writer::{Piece, ZipWriter},
};
use crate::{
    model::Fault,
    store::StagedFile,
    threads::{Cores, OrderedPool},
};

/// Small members are deflated together, to this many bytes or members at a time.
const BATCH_BYTES: usize = 1 << 20;
const BATCH_STEPS: usize = 4096;

enum Step {
    Begin(Head, u64),
    Copy(Head, usize),
    Chunk { range: Range<usize>, is_last: bool, deflated: Option<Vec<u8>>, crc: crc32fast::Hasher },
}

#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    steps: Vec<Step>,
}

impl Batch {
    fn deflate(mut self, effort: Effort) -> Self {
        let mut deflater = Deflater::new(effort);
        for step in &mut self.steps {
            if let Step::Chunk { range, is_last, deflated, crc } = step {
                crc.update(&self.bytes[range.clone()]);
                *deflated = deflater.chunk(&self.bytes[range.clone()], *is_last);
            }
        }
        self
    }
}

pub struct Builder<'f> {
    writer: ZipWriter<'f>,
    pool: OrderedPool<Batch>,
    effort: Effort,
    batch: Batch,
    /// A batch that was written, kept for its buffer.
    spare: Batch,
    /// Where in the batch the current chunk starts.
    chunk_start: usize,
}

impl<'f> Builder<'f> {
    pub fn new(file: &'f dyn StagedFile, effort: Effort, cores: &Cores) -> Self {
        Self {
            writer: ZipWriter::new(file),
            pool: OrderedPool::new(cores),
            effort,
            batch: Batch::default(),
            spare: Batch::default(),
            chunk_start: 0,
        }
    }

    pub fn begin(&mut self, head: Head, size: u64) -> Result<(), Fault> {
        self.make_room(size)?;
        self.batch.steps.push(Step::Begin(head, size));
        self.chunk_start = self.batch.bytes.len();
        Ok(())
    }

    pub fn data(&mut self, mut bytes: &[u8]) -> Result<(), Fault> {
        while !bytes.is_empty() {
            // A full chunk waits until more comes, since the last one is deflated differently.
            if self.batch.bytes.len() - self.chunk_start == CHUNK {
                self.end_chunk(false);
                self.submit()?;
                self.batch.bytes.reserve_exact(CHUNK);
            }
            let room = CHUNK - (self.batch.bytes.len() - self.chunk_start);
            self.batch.bytes.extend_from_slice(bytes.split_off(..room.min(bytes.len())).unwrap_or_default());
        }
        Ok(())
    }

    pub fn end(&mut self) {
        self.end_chunk(true);
    }

    /// Adds a member with the content of the zip's entry of this index.
    pub fn copy(&mut self, head: Head, entry: usize) -> Result<(), Fault> {
        self.make_room(0)?;
        self.batch.steps.push(Step::Copy(head, entry));
        Ok(())
    }

    fn make_room(&mut self, size: u64) -> Result<(), Fault> {
        let first_chunk = size.min(CHUNK as u64) as usize;
        if self.batch.bytes.len() >= BATCH_BYTES
            || self.batch.steps.len() >= BATCH_STEPS
            || self.batch.bytes.len() + first_chunk > CHUNK
        {
            self.submit()?;
        }
        if first_chunk > BATCH_BYTES {
            self.batch.bytes.reserve_exact(first_chunk);
        }
        Ok(())
    }

    fn end_chunk(&mut self, is_last: bool) {
        let range = self.chunk_start..self.batch.bytes.len();
        self.batch.steps.push(Step::Chunk { range, is_last, deflated: None, crc: crc32fast::Hasher::new() });
    }

    fn submit(&mut self) -> Result<(), Fault> {
        let (batch, effort) = (std::mem::take(&mut self.batch), self.effort);
        self.pool.submit(move || batch.deflate(effort));
        while !self.pool.has_room() && self.write_oldest()? {}
        (self.batch, self.chunk_start) = (std::mem::take(&mut self.spare), 0);
        Ok(())
    }

    fn write_oldest(&mut self) -> Result<bool, Fault> {
        let Some(mut batch) = self.pool.take() else { return Ok(false) };
        for step in batch.steps.drain(..) {
            match step {
                Step::Begin(head, size) => self.writer.begin(head, size),
                Step::Copy(head, entry) => self.writer.copy(head, entry),
                Step::Chunk { range, is_last, deflated, crc } => self.writer.add(Piece {
                    raw: &batch.bytes[range],
                    deflated: deflated.as_deref(),
                    crc: &crc,
                    is_last,
                }),
            }
            .map_err(failed_to("writing the zip"))?;
        }
        batch.bytes.clear();
        self.spare = batch;
        Ok(true)
    }

    /// Returns each entry's size.
    pub fn finish(mut self, comment: &[u8]) -> Result<Vec<u64>, Fault> {
        self.submit()?;
        while self.write_oldest()? {}
        self.writer.finish(comment).map_err(failed_to("writing the zip"))
    }
}
