//! Lays out a zip from bytes that are already deflated.
//!
//! The `zip` crate cannot take such bytes, and `rawzip` gives every member a data descriptor, which
//! costs space and keeps Java's stream reader from reading stored members.

use std::io::{self, Write};

use super::{
    deflate::{self, CHUNK},
    headers::{Data, Head, put},
};
use crate::{
    container::zip::format::{self, IN_ZIP64},
    store::StagedFile,
};

const BUFFER: usize = 1 << 20;

struct Open {
    head: Head,
    offset: u64,
    declared: u64,
    is_wide: bool,
    data: Data,
    crc: crc32fast::Hasher,
}

/// One chunk of a member.
pub struct Piece<'a> {
    pub raw: &'a [u8],
    pub deflated: Option<&'a [u8]>,
    pub crc: &'a crc32fast::Hasher,
    pub is_last: bool,
}

/// Dropping it leaves no directory, so a zip that was not finished never looks whole.
pub struct ZipWriter<'f> {
    file: &'f dyn StagedFile,
    /// The bytes from `flushed` on.
    buffer: Vec<u8>,
    flushed: u64,
    directory: Vec<u8>,
    entries: Vec<Data>,
    open: Option<Open>,
}

impl<'f> ZipWriter<'f> {
    pub fn new(file: &'f dyn StagedFile) -> Self {
        Self { file, buffer: Vec::new(), flushed: 0, directory: Vec::new(), entries: Vec::new(), open: None }
    }

    fn position(&self) -> u64 {
        self.flushed + self.buffer.len() as u64
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.write_all_at(&self.buffer, self.flushed)?;
        self.flushed = self.position();
        self.buffer.clear();
        Ok(())
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.buffer.len() + bytes.len() > BUFFER {
            self.flush()?;
        }
        if bytes.len() > BUFFER {
            self.file.write_all_at(bytes, self.flushed)?;
            self.flushed += bytes.len() as u64;
            return Ok(());
        }
        self.buffer.write_all(bytes)
    }

    pub fn begin(&mut self, head: Head, declared: u64) -> io::Result<()> {
        let is_wide = declared.saturating_add(deflate::framing(declared)) >= IN_ZIP64;
        let offset = self.position();
        self.append(&head.local_header(&Data::default(), is_wide))?;
        let data = Data { start: self.position(), ..Data::default() };
        self.open = Some(Open { head, offset, declared, is_wide, data, crc: crc32fast::Hasher::new() });
        Ok(())
    }

    /// A member is stored until a chunk saves more than turning all of it into deflate blocks costs.
    pub fn add(&mut self, piece: Piece) -> io::Result<()> {
        let mut open = self.open.take().ok_or(io::ErrorKind::InvalidInput)?;
        let cost = if piece.is_last && open.data.size == 0 {
            0
        } else {
            deflate::framing(open.declared).min(CHUNK as u64 / 100)
        };
        if !open.data.deflated
            && piece.deflated.is_some_and(|deflated| (deflated.len() as u64 + cost) < piece.raw.len() as u64)
        {
            self.frame_stored(&open.data)?;
            open.data.deflated = true;
        }
        match piece.deflated {
            _ if !open.data.deflated => self.append(piece.raw)?,
            Some(deflated) => self.append(deflated)?,
            None => self.append(&deflate::stored_blocks(piece.raw, piece.is_last))?,
        }
        open.crc.combine(piece.crc);
        open.data.size += piece.raw.len() as u64;
        if !piece.is_last {
            self.open = Some(open);
            return Ok(());
        }
        open.data.crc = open.crc.clone().finalize();
        self.close(open)
    }

    /// Turns the whole chunks that were written raw into stored blocks, in place, last first.
    fn frame_stored(&mut self, data: &Data) -> io::Result<()> {
        if data.size == 0 {
            return Ok(());
        }
        self.flush()?;
        let mut chunk = vec![0; CHUNK];
        for offset in (0..data.size / CHUNK as u64).rev().map(|index| index * CHUNK as u64) {
            self.file.read_exact_at(&mut chunk, data.start + offset)?;
            self.file.write_all_at(
                &deflate::stored_blocks(&chunk, false),
                data.start + offset + deflate::framing(offset),
            )?;
        }
        self.flushed += deflate::framing(data.size);
        Ok(())
    }

    fn close(&mut self, mut open: Open) -> io::Result<()> {
        open.data.packed = self.position() - open.data.start;
        let header = open.head.local_header(&open.data, open.is_wide);
        match open.offset.checked_sub(self.flushed) {
            Some(at) => self.buffer[at as usize..][..header.len()].copy_from_slice(&header),
            None => self.file.write_all_at(&header, open.offset)?,
        }
        open.head.put_central_header(&mut self.directory, &open.data, open.offset);
        self.entries.push(open.data);
        Ok(())
    }

    /// Adds a member with the content of an earlier one.
    pub fn copy(&mut self, head: Head, entry: usize) -> io::Result<()> {
        let original = *self.entries.get(entry).ok_or(io::ErrorKind::InvalidInput)?;
        self.begin(head, original.size)?;
        let mut open = self.open.take().ok_or(io::ErrorKind::InvalidInput)?;
        self.flush()?;
        for offset in (0..original.packed).step_by(BUFFER) {
            let mut bytes = vec![0; (original.packed - offset).min(BUFFER as u64) as usize];
            self.file.read_exact_at(&mut bytes, original.start + offset)?;
            self.append(&bytes)?;
        }
        open.data = Data { start: open.data.start, ..original };
        self.close(open)
    }

    /// Writes the directory, and returns each entry's size.
    pub fn finish(mut self, comment: &[u8]) -> io::Result<Vec<u64>> {
        let (start, count) = (self.position(), self.entries.len() as u64);
        let mut end = std::mem::take(&mut self.directory);
        let length = end.len() as u64;
        if count >= 0xffff || start.max(length) >= IN_ZIP64 {
            end.extend(format::END64);
            put(
                &mut end,
                &[
                    (44, 8),
                    (45, 1),
                    (format::HOST_UNIX.into(), 1),
                    (45, 2),
                    (0, 8),
                    (count, 8),
                    (count, 8),
                    (length, 8),
                    (start, 8),
                ],
            );
            end.extend(format::END64_LOCATOR);
            put(&mut end, &[(0, 4), (start + length, 8), (1, 4)]);
        }
        end.extend(format::END);
        put(
            &mut end,
            &[
                (0, 4),
                (count.min(0xffff), 2),
                (count.min(0xffff), 2),
                (length.min(IN_ZIP64), 4),
                (start.min(IN_ZIP64), 4),
                (comment.len() as u64, 2),
            ],
        );
        end.extend(comment);
        self.append(&end)?;
        self.flush()?;
        self.file.set_len(self.flushed)?;
        Ok(self.entries.iter().map(|data| data.size).collect())
    }
}
