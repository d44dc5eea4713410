//! The part of a packed header that the crate does not read.

use sevenz_rust2::{Archive, Password};

use super::{MAGIC, SevenZ};
use crate::{
    container::codec::Decoded,
    model::{Fault, limits},
};

const PACKED_HEADER: u8 = 0x17;

impl SevenZ<'_> {
    /// The crate stops at the last byte of a packed header, while 7-Zip also wants its stream to end soundly.
    pub(super) fn check_packed_header(&self) -> Result<(), Fault> {
        let header = self
            .source
            .read_range(self.header_start, (self.end - self.header_start).min(limits::KIB) as usize)?;
        let [PACKED_HEADER, streams @ .., 0] = &header[..] else { return Ok(()) };
        // The same description of streams, as the header of an archive of one file.
        let header = [b"\x01\x04", streams, b"\x08\0\0", b"\x05\x01\0\0"].concat();
        let start =
            [&[0; 8][..], &(header.len() as u64).to_le_bytes(), &crc32fast::hash(&header).to_le_bytes()]
                .concat();
        let bytes = [MAGIC, b"\0\x04", &crc32fast::hash(&start).to_le_bytes(), &start, &header].concat();
        let Ok(archive) = Archive::read(&mut std::io::Cursor::new(bytes), &Password::empty()) else {
            return Ok(());
        };
        let inner = Self { archive, ..*self };
        let (Some(Ok(mut decoder)), Some(mut span)) = (inner.own_decoder(0), inner.packed_bytes(0)) else {
            return Ok(());
        };
        match std::io::copy(&mut Decoded::new(&mut *decoder, &mut span), &mut std::io::sink())
            .map_err(Fault::from)
        {
            Err(fault) if fault.is_damage() => {
                Err(Fault::malformed("the end of the 7z's packed header is corrupt"))
            }
            drained => drained.map(drop),
        }
    }
}
