//! ffmpeg writes digests of decoded frames and streams, and people save them under names such as
//! `reel.md5`. They are not digests of any file's bytes, so such a file is no list.

use bstr::ByteSlice;

use crate::standard::lines::{self, is_hex};

const FRAME_HEADING: &[u8] = b"#format: frame checksums";
/// The stream, two time stamps, the duration and the size come before a frame's digest.
const NUMBERS_OF_FRAME: usize = 5;

/// Says whether a text is the output of `framemd5`, `framehash`, `framecrc`, `streamhash`, `md5` or `hash`.
pub fn is_output(text: &[u8]) -> bool {
    if text.starts_with(FRAME_HEADING) {
        return true;
    }
    let all_lines = lines::numbered(text).map(|(_, line)| line.trim_ascii());
    let mut entries = all_lines.filter(|line| !line.starts_with(b"#")).peekable();
    entries.peek().is_some() && entries.all(|line| is_of_frame(line) || is_of_stream(line))
}

fn is_of_frame(line: &[u8]) -> bool {
    let mut cells = line.split_str(",").map(<[u8]>::trim_ascii);
    cells.by_ref().take(NUMBERS_OF_FRAME).all(is_integer) && cells.next().is_some_and(is_digest)
}

/// Reads `0,v,MD5=hex` and `MD5=hex`.
fn is_of_stream(line: &[u8]) -> bool {
    let Some((label, digest)) = line.split_once_str("=") else { return false };
    let algorithm = match label.split_once_str(",") {
        Some((stream, [_media_type, b',', algorithm @ ..])) if is_integer(stream) => algorithm,
        _ => label,
    };
    let is_word = algorithm.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'/');
    !algorithm.is_empty() && is_word && is_digest(digest)
}

fn is_integer(word: &[u8]) -> bool {
    word.to_str().is_ok_and(|word| word.parse::<i64>().is_ok())
}

fn is_digest(word: &[u8]) -> bool {
    is_hex(word.strip_prefix(b"0x").unwrap_or(word))
}
