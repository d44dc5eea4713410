//! Shrink, reduce and implode, which no tool of today writes. The streams here are put together bit by bit.

use crate::{check::*, craft::*, support::packing::files};

/// The content is this text, and then so many copies of its last byte that it fills several buffers.
const TEXT: &[u8] = b"Dear Sirs";
const MATCHES: usize = 4000;
const MATCH_BYTES: usize = 60;

/// Each value at its width in bits, lowest bit first.
fn bits(fields: impl IntoIterator<Item = (usize, usize)>) -> Vec<u8> {
    let fields = fields.into_iter();
    let bits =
        Vec::from_iter(fields.flat_map(|(value, width)| (0..width).map(move |bit| (value >> bit & 1) as u8)));
    bits.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit)).collect()
}

/// The codes are widened to 13 bits at once. Each new code stands for one more copy than the code before.
fn shrunk() -> Vec<u8> {
    let widening = (9..13).flat_map(|width| [(256, width), (1, width)]);
    let code_of = |copies: usize| 257 + TEXT.len() + copies - 3;
    let growing = (2..=MATCH_BYTES).map(code_of);
    let left = MATCHES * MATCH_BYTES - (2..=MATCH_BYTES).sum::<usize>();
    let rest =
        std::iter::repeat_n(code_of(MATCH_BYTES), left / MATCH_BYTES).chain([code_of(left % MATCH_BYTES)]);
    let codes = TEXT.iter().map(|&byte| byte.into()).chain(growing).chain(rest);
    bits(widening.chain(codes.map(|code| (code, 13))))
}

/// All follower sets are empty, so each byte stands for itself.
fn reduced(factor: u16) -> Vec<u8> {
    let (length, most_in_first_byte) = (MATCH_BYTES as u8 - 3, 0xff >> factor);
    let one_match = match length.checked_sub(most_in_first_byte) {
        Some(rest) => vec![0x90, most_in_first_byte, rest, 0],
        None => vec![0x90, length, 0],
    };
    [&[0; 256 * 6 / 8], TEXT, &one_match.repeat(MATCHES)].concat()
}

/// All codes of a tree have one length. A code is its symbol inverted, highest bit first.
fn imploded(flags: u16) -> Vec<u8> {
    let (has_large_window, has_literal_tree) = (flags & 2 != 0, flags & 4 != 0);
    let tree =
        |width: u8| [vec![(1 << (width - 4)) - 1], vec![0xf0 | (width - 1); 1 << (width - 4)]].concat();
    let code =
        |symbol: usize, width: usize| ((!symbol).reverse_bits() >> (usize::BITS as usize - width), width);
    let literal =
        |&byte: &u8| [(1, 1), if has_literal_tree { code(byte.into(), 8) } else { (byte.into(), 8) }];
    let low_distance = (0, if has_large_window { 7 } else { 6 });
    let shortest = if has_literal_tree { 3 } else { 2 };
    let one_match = [(0, 1), low_distance, code(0, 6), code(MATCH_BYTES - shortest, 6)];
    let stream = bits(TEXT.iter().flat_map(literal).chain(one_match.repeat(MATCHES)));
    [if has_literal_tree { tree(8) } else { Vec::new() }, tree(6), tree(6), stream].concat()
}

#[test]
fn each_is_read_to_its_last_byte_and_checked() {
    let content = [TEXT, &b"s".repeat(MATCHES * MATCH_BYTES)].concat();
    let sound = stored(&listed(&with(&files(&[]), "LETTER.TXT", content)));
    let reduced = (2..=5).map(|method| (method, 0, reduced(method - 1), 192));
    let imploded = [0, 2, 4, 6].map(|flags| (6, flags, imploded(flags), if flags < 4 { 12 } else { 29 }));
    for (method, flags, packed, in_text) in reduced.chain(imploded).chain([(1, 0, shrunk(), 12)]) {
        let audit = |packed: &[u8]| {
            let entry = ZipEntry { method, flags, packed: packed.into(), ..sound[1].clone() };
            audit_bytes("p.zip", &zip_of(&[sound[0].clone(), entry]))
        };
        audit(&packed).intact().warns(&[]);
        for wrong in [&packed[..packed.len() - 2], &[&packed[..], b"\0"].concat()] {
            audit(wrong).has("damaged", "container-corrupt LETTER.TXT");
        }

        assert_eq!(audit(&flipped(&packed, in_text)).0["verdict"], "damaged", "method {method}");
    }
}
