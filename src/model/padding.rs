//! Fixed-size fields are filled from byte strings whose length is not known beforehand.

/// The first `N` bytes, filled up with zeros if there are fewer.
pub fn padded_start<const N: usize>(bytes: &[u8]) -> [u8; N] {
    if let Some(start) = bytes.first_chunk() {
        return *start;
    }
    let mut padded = [0; N];
    padded[..bytes.len()].copy_from_slice(bytes);
    padded
}
