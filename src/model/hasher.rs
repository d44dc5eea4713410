//! One running checksum, on the fastest back end for its algorithm. Each picks its CPU features at run time.

use blake2::{Blake2b, digest::consts};
use sha2::digest::DynDigest;

use super::{Algorithm, Algorithms, Digests};

pub struct Hasher {
    algorithm: Algorithm,
    state: State,
}

enum State {
    Md5(Box<md5_simd::Md5>),
    Blake3(Box<blake3::Hasher>),
    Crc32(crc32fast::Hasher),
    Other(Box<dyn DynDigest + Send>),
}

impl Hasher {
    pub fn new(algorithm: Algorithm) -> Self {
        fn other<D: DynDigest + Default + Send + 'static>() -> State {
            State::Other(Box::new(D::default()))
        }
        let state = match algorithm {
            Algorithm::Md5 => State::Md5(Box::default()),
            Algorithm::Sha1 => other::<sha1::Sha1>(),
            Algorithm::Sha224 => other::<sha2::Sha224>(),
            Algorithm::Sha256 => other::<sha2::Sha256>(),
            Algorithm::Sha384 => other::<sha2::Sha384>(),
            Algorithm::Sha512 => other::<sha2::Sha512>(),
            Algorithm::Sha512_224 => other::<sha2::Sha512_224>(),
            Algorithm::Sha512_256 => other::<sha2::Sha512_256>(),
            Algorithm::Sha3_224 => other::<sha3::Sha3_224>(),
            Algorithm::Sha3_256 => other::<sha3::Sha3_256>(),
            Algorithm::Sha3_384 => other::<sha3::Sha3_384>(),
            Algorithm::Sha3_512 => other::<sha3::Sha3_512>(),
            Algorithm::Blake2b160 => other::<Blake2b<consts::U20>>(),
            Algorithm::Blake2b256 => other::<Blake2b<consts::U32>>(),
            Algorithm::Blake2b384 => other::<Blake2b<consts::U48>>(),
            Algorithm::Blake2b512 => other::<Blake2b<consts::U64>>(),
            Algorithm::Blake3 => State::Blake3(Box::default()),
            Algorithm::Crc32 => State::Crc32(crc32fast::Hasher::new()),
        };
        Self { algorithm, state }
    }

    /// One hasher for each algorithm.
    pub fn each(algorithms: Algorithms) -> Vec<Self> {
        algorithms.iter().map(Self::new).collect()
    }

    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match &mut self.state {
            State::Md5(state) => state.update(bytes),
            State::Blake3(state) => _ = state.update(bytes),
            State::Crc32(state) => state.update(bytes),
            State::Other(state) => state.update(bytes),
        }
    }

    pub fn finish(hashers: impl IntoIterator<Item = Self>) -> Digests {
        let mut digests = Digests::default();
        for Self { algorithm, state } in hashers {
            let mut keep = |bytes: &[u8]| digests.insert(algorithm, bytes);
            match state {
                State::Md5(state) => keep(&state.finalize()),
                State::Blake3(state) => keep(state.finalize().as_bytes()),
                State::Crc32(state) => keep(&state.finalize().to_be_bytes()),
                State::Other(state) => keep(&state.finalize()),
            }
        }
        digests
    }
}
