//! A [`Hasher`] computes one checksum of any algorithm, with the fastest back end for that algorithm. Each back
//! end picks its CPU features at run time.
//!
//! MD5 comes from `md5-simd`, because the `md-5` crate takes 13 to 17% longer, measured on two cores.
//! `md5-simd` is very young, so the tests here compare it with `md-5`.

use std::hash::Hasher as _;

use blake2::{Blake2b, digest::consts};
use sha2::digest::DynDigest;
use twox_hash::{XxHash3_64, XxHash3_128, XxHash32, XxHash64};

use super::{
    algorithm::{Algorithm, Algorithms},
    digest::Digests,
};

/// One running checksum.
pub struct Hasher {
    algorithm: Algorithm,
    backend: Backend,
}

enum Backend {
    Md5(Box<md5_simd::Md5>),
    Blake3(Box<blake3::Hasher>),
    Crc32(crc32fast::Hasher),
    RustCrypto(Box<dyn DynDigest + Send>),
    Xxh32(Box<XxHash32>),
    Xxh64(Box<XxHash64>),
    Xxh3(Box<XxHash3_64>),
    Xxh128(Box<XxHash3_128>),
}

fn rust_crypto<D: DynDigest + Default + Send + 'static>() -> Backend {
    Backend::RustCrypto(Box::new(D::default()))
}

impl Hasher {
    pub fn new(algorithm: Algorithm) -> Self {
        let backend = match algorithm {
            Algorithm::Md5 => Backend::Md5(Box::default()),
            Algorithm::Sha1 => rust_crypto::<sha1::Sha1>(),
            Algorithm::Sha224 => rust_crypto::<sha2::Sha224>(),
            Algorithm::Sha256 => rust_crypto::<sha2::Sha256>(),
            Algorithm::Sha384 => rust_crypto::<sha2::Sha384>(),
            Algorithm::Sha512 => rust_crypto::<sha2::Sha512>(),
            Algorithm::Sha512_224 => rust_crypto::<sha2::Sha512_224>(),
            Algorithm::Sha512_256 => rust_crypto::<sha2::Sha512_256>(),
            Algorithm::Sha3_224 => rust_crypto::<sha3::Sha3_224>(),
            Algorithm::Sha3_256 => rust_crypto::<sha3::Sha3_256>(),
            Algorithm::Sha3_384 => rust_crypto::<sha3::Sha3_384>(),
            Algorithm::Sha3_512 => rust_crypto::<sha3::Sha3_512>(),
            Algorithm::Blake2b160 => rust_crypto::<Blake2b<consts::U20>>(),
            Algorithm::Blake2b256 => rust_crypto::<Blake2b<consts::U32>>(),
            Algorithm::Blake2b384 => rust_crypto::<Blake2b<consts::U48>>(),
            Algorithm::Blake2b512 => rust_crypto::<Blake2b<consts::U64>>(),
            Algorithm::Blake3 => Backend::Blake3(Box::default()),
            Algorithm::Crc32 => Backend::Crc32(crc32fast::Hasher::new()),
            Algorithm::Xxh32 => Backend::Xxh32(Box::default()),
            Algorithm::Xxh64 | Algorithm::Xxh64Le => Backend::Xxh64(Box::default()),
            Algorithm::Xxh3 => Backend::Xxh3(Box::default()),
            Algorithm::Xxh128 => Backend::Xxh128(Box::default()),
        };
        Self { algorithm, backend }
    }

    /// One hasher for each algorithm.
    pub fn each(algorithms: Algorithms) -> Vec<Self> {
        algorithms.iter().map(Self::new).collect()
    }

    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match &mut self.backend {
            Backend::Md5(backend) => backend.update(bytes),
            Backend::Blake3(backend) => {
                backend.update(bytes);
            }
            Backend::Crc32(backend) => backend.update(bytes),
            Backend::RustCrypto(backend) => backend.update(bytes),
            Backend::Xxh32(backend) => backend.write(bytes),
            Backend::Xxh64(backend) => backend.write(bytes),
            Backend::Xxh3(backend) => backend.write(bytes),
            Backend::Xxh128(backend) => backend.write(bytes),
        }
    }

    /// Gives the same bytes to each hasher.
    pub fn update_each(hashers: &mut [Self], bytes: &[u8]) {
        for hasher in hashers {
            hasher.update(bytes);
        }
    }

    /// Ends each hasher, and gives their digests.
    pub fn finish(hashers: impl IntoIterator<Item = Self>) -> Digests {
        let mut digests = Digests::default();
        for Self { algorithm, backend } in hashers {
            match backend {
                Backend::Md5(backend) => digests.insert(algorithm, &backend.finalize()),
                Backend::Blake3(backend) => digests.insert(algorithm, backend.finalize().as_bytes()),
                Backend::Crc32(backend) => digests.insert(algorithm, &backend.finalize().to_be_bytes()),
                Backend::RustCrypto(backend) => digests.insert(algorithm, &backend.finalize()),
                Backend::Xxh32(backend) => digests.insert(algorithm, &backend.finish_32().to_be_bytes()),
                Backend::Xxh64(backend) if algorithm == Algorithm::Xxh64Le => {
                    digests.insert(algorithm, &backend.finish().to_le_bytes());
                }
                Backend::Xxh64(backend) => digests.insert(algorithm, &backend.finish().to_be_bytes()),
                Backend::Xxh3(backend) => digests.insert(algorithm, &backend.finish().to_be_bytes()),
                Backend::Xxh128(backend) => digests.insert(algorithm, &backend.finish_128().to_be_bytes()),
            }
        }
        digests
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use md5::Digest as _;

    use super::*;

    const SEED: u64 = 1321;
    const MD5_BLOCK_BYTES: usize = 64;

    fn random_bytes(rng: &mut Rng, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        rng.fill(&mut bytes);
        bytes
    }

    /// Hashes the pieces one by one with our hasher, and all at once with the `md-5` crate.
    fn assert_md5_agrees(pieces: &[&[u8]]) {
        let mut hasher = Hasher::new(Algorithm::Md5);
        for piece in pieces {
            hasher.update(piece);
        }
        let ours = Hasher::finish([hasher]);
        let reference = md5::Md5::digest(pieces.concat());
        let lengths: Vec<usize> = pieces.iter().map(|piece| piece.len()).collect();
        assert_eq!(ours.get(Algorithm::Md5), Some(&reference[..]), "pieces of {lengths:?} bytes");
    }

    /// The padding needs a further block from 56 bytes on, so every length up to four blocks is tried, and
    /// every way to cut it in two.
    #[test]
    fn md5_agrees_with_the_md_5_crate_round_the_block_size() {
        let mut rng = Rng::with_seed(SEED);
        for length in 0..=4 * MD5_BLOCK_BYTES + 1 {
            let bytes = random_bytes(&mut rng, length);
            assert_md5_agrees(&[&bytes]);
            for cut in 0..=length {
                assert_md5_agrees(&[&bytes[..cut], &bytes[cut..]]);
            }
        }
    }

    #[test]
    fn md5_agrees_with_the_md_5_crate_on_random_splits() {
        let mut rng = Rng::with_seed(SEED);
        for _ in 0..200 {
            let length = rng.usize(..300_000);
            let bytes = random_bytes(&mut rng, length);
            let mut pieces = Vec::new();
            let mut rest = &bytes[..];
            while !rest.is_empty() {
                // Short pieces, and empty ones, fill the hasher's buffer. Long pieces start at any alignment.
                let longest = if rng.bool() { 2 * MD5_BLOCK_BYTES } else { 70_000 };
                let (piece, after) = rest.split_at(rng.usize(..=longest.min(rest.len())));
                pieces.push(piece);
                rest = after;
            }
            assert_md5_agrees(&pieces);
        }
    }
}
