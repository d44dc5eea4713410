//! A [`Branch`] inflates a deflate stream under one combination of variants. It is cloned at each stretch.

use sirocco::{Format, inflate};

use super::choices::Combination;
use crate::container::{TAR_BLOCK, is_tar_header, size_in_tar_header};

/// The buffer holds deflate's window of 32 KiB, and room for new output.
const BUFFER_BYTES: usize = 128 << 10;

#[derive(Clone)]
pub struct Branch {
    /// The variants that it has taken since the branches were last joined.
    pub combination: Combination,
    decoder: Box<inflate::Decoder>,
    buffer: Vec<u8>,
    /// The CRC-32 and the size of all its output.
    pub crc: crc32fast::Hasher,
    pub size: u64,
    /// The CRC-32 of the output of the last step.
    pub step_crc32: u32,
    /// Where in the file its stream has ended.
    pub end: Option<u64>,
    pub tar: Option<TarFollower>,
}

impl Branch {
    pub fn new(holds_tar: bool) -> Self {
        Self {
            combination: Combination::new(),
            decoder: Box::new(inflate::Decoder::new(Format::Deflate)),
            buffer: vec![0; BUFFER_BYTES],
            crc: crc32fast::Hasher::new(),
            size: 0,
            step_crc32: 0,
            end: None,
            tar: holds_tar.then(TarFollower::default),
        }
    }

    /// Inflates the bytes that lie at `offset`. Returns false if the stream breaks.
    pub fn step(&mut self, bytes: &[u8], offset: u64) -> bool {
        let mut step_crc = crc32fast::Hasher::new();
        let mut consumed = 0;
        while self.end.is_none() {
            let Ok(progress) = self.decoder.decompress(&bytes[consumed..], &mut self.buffer, false) else {
                return false;
            };
            consumed += progress.consumed;
            step_crc.update(progress.output);
            self.size += progress.output.len() as u64;
            if let Some(tar) = &mut self.tar {
                tar.follow(progress.output);
            }
            if progress.done {
                self.end = Some(offset + consumed as u64);
            } else if progress.full {
                self.decoder.make_room(&mut self.buffer);
            } else {
                break;
            }
        }
        self.crc.combine(&step_crc);
        self.step_crc32 = step_crc.finalize();
        true
    }
}

/// Steps from header to header in a tar. Output of a wrong length shows at the next header.
#[derive(Clone, Default)]
pub struct TarFollower {
    position: u64,
    bytes_to_skip: u64,
    block: Vec<u8>,
    /// The number of sound headers since the last stretch.
    pub headers: u64,
    /// The end of the first block that stood where a header should, and was neither that nor zeros.
    pub first_miss: Option<u64>,
}

impl TarFollower {
    fn follow(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let skipped = self.bytes_to_skip.min(bytes.len() as u64);
            self.bytes_to_skip -= skipped;
            bytes = &bytes[skipped as usize..];
            let (taken, rest) = bytes.split_at(bytes.len().min(TAR_BLOCK - self.block.len()));
            self.block.extend_from_slice(taken);
            self.position += skipped + taken.len() as u64;
            bytes = rest;
            let Some(block) = self.block.first_chunk::<TAR_BLOCK>() else { continue };
            if is_tar_header(block) {
                self.headers += 1;
                self.bytes_to_skip =
                    size_in_tar_header(block).unwrap_or(0).next_multiple_of(TAR_BLOCK as u64);
            } else if *block != [0; TAR_BLOCK] {
                self.first_miss.get_or_insert(self.position);
            }
            self.block.clear();
        }
    }
}
