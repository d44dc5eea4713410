//! Seeded stand-ins for what archives hold. Each kind deflates about as its real counterpart does.

use std::io::Write;

use fastrand::Rng;

use crate::packing::Files;

pub struct Generator {
    random: Rng,
    words: Vec<String>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let syllables: Vec<String> = (0..400)
            .map(|_| {
                ["ttnnssrrhldcmfpgwbvk", "eeeaaooiiu", "nrst  e "]
                    .iter()
                    .filter_map(|letters| random.choice(letters.chars().collect::<Vec<_>>()))
                    .filter(|c| *c != ' ')
                    .collect()
            })
            .collect();
        let words = (1..20_000u32)
            .map(|rank| {
                (0..1 + rank.ilog10() / 2 + random.u32(0..2))
                    .map(|_| &*syllables[random.usize(..400)])
                    .collect()
            })
            .collect();
        Self { random, words }
    }

    /// A rank below `count`, by Zipf's law.
    fn rank(&mut self, count: usize) -> usize {
        (count as f64).powf(self.random.f64()) as usize - 1
    }

    fn phrase(&mut self, output: &mut Vec<u8>, words: usize) {
        let mut rank = self.rank(self.words.len());
        for _ in 0..words {
            output.extend(self.words[rank].bytes().chain([b' ']));
            // Half the time a word has its usual successor, which gives text its repeats.
            rank = if self.random.bool() { (rank * 31 + 7) % 500 } else { self.rank(self.words.len()) };
        }
        output.pop();
    }

    fn fill(&mut self, size: usize, mut more: impl FnMut(&mut Self, &mut Vec<u8>)) -> Vec<u8> {
        let mut output = Vec::with_capacity(size + 4096);
        while output.len() < size {
            more(self, &mut output);
        }
        output.truncate(size);
        output
    }

    pub fn of_kind(&mut self, extension: &str, size: usize) -> Vec<u8> {
        match extension {
            "txt" => self.fill(size, |this, output| {
                this.phrase(output, 12);
                output.extend(b".\n");
            }),
            "xml" => self.fill(size, |this, output| {
                write!(
                    output,
                    "  <record id=\"r{}\" year=\"{}\">\n    <title>",
                    output.len() / 150,
                    this.random.u32(1750..1950)
                )
                .unwrap();
                this.phrase(output, 7);
                output.extend(b"</title>\n    <rights>public domain</rights>\n  </record>\n");
            }),
            "csv" => self.fill(size, |this, output| {
                write!(
                    output,
                    "{},{}-{:02}-{:02},{:.2},",
                    output.len() / 40,
                    this.random.u32(1800..1900),
                    this.random.u8(1..13),
                    this.random.u8(1..29),
                    this.random.f64() * 500.0
                )
                .unwrap();
                this.phrase(output, 2);
                output.push(b'\n');
            }),
            // Like machine code: short stretches from nearby, between new operands.
            "bin" => self.fill(size, |this, output| {
                let back = this.rank(output.len().clamp(1, 30_000)) + 24;
                if let Some(start) = output.len().checked_sub(back) {
                    output.extend_from_within(start..start + this.random.usize(3..16));
                }
                (0..this.random.u8(1..4)).for_each(|_| output.push(this.rank(257) as u8));
            }),
            // An uncompressed scan: paper and ink, under sensor noise.
            "tif" => self.fill(size, |this, output| {
                let (tone, length) = if this.random.u8(..4) == 0 { (50, 12) } else { (215, 160) };
                (0..this.random.usize(3..length))
                    .for_each(|_| output.push(tone + this.random.u8(..12) + this.random.u8(..12)));
            }),
            _ => self.fill(size, |this, output| output.extend(this.random.u64(..).to_le_bytes())),
        }
    }

    /// Files of these kinds in turn, with sizes spread evenly on a logarithmic scale.
    pub fn files(&mut self, count: usize, kinds: &[&str], smallest: usize, largest: usize) -> Files {
        let file = |index: usize| {
            let (kind, size) = (
                kinds[index % kinds.len()],
                smallest as f64 * (largest as f64 / smallest as f64).powf(self.random.f64()),
            );
            (format!("box-{:03}/item-{index:06}.{kind}", index / 200), self.of_kind(kind, size as usize))
        };
        (0..count).map(file).collect()
    }
}
