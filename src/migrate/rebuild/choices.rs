//! [`Choices`] holds which variants of each stretch may still be the original's. Every check narrows them.

use std::cmp::Reverse;

use super::stretches::Stretch;

/// Some stretches, each with one of its variants.
pub type Combination = Vec<(usize, usize)>;

#[derive(Clone, PartialEq)]
pub struct Choices {
    /// For each stretch, the variants that are left. There is always one.
    left: Vec<Vec<usize>>,
    /// For each stretch, the variant that is being tried.
    pub picks: Vec<usize>,
    /// Stretches that one check covers together, so that changing only one of them may show nothing.
    linked: Vec<Vec<usize>>,
}

impl Choices {
    /// Every variant is possible. The likeliest is picked.
    pub fn all(stretches: &[Stretch]) -> Self {
        Self::of(stretches.iter().map(by_likelihood).collect())
    }

    /// Zeroed runs are taken for damage, and so is what a majority contradicts. The byte at the border of a run
    /// is taken for a part of it only if the file's CRC will show whether that is so.
    pub fn presumed(stretches: &[Stretch], has_crc: bool) -> Self {
        Self::of(stretches.iter().map(|stretch| presumed_variants(stretch, has_crc)).collect())
    }

    fn of(left: Vec<Vec<usize>>) -> Self {
        Self { picks: left.iter().map(|variants| variants[0]).collect(), left, linked: Vec::new() }
    }

    pub fn left(&self, stretch: usize) -> &[usize] {
        &self.left[stretch]
    }

    /// Those of these stretches that have more than one variant left.
    pub fn open_among(&self, stretches: impl IntoIterator<Item = usize>) -> Vec<usize> {
        stretches.into_iter().filter(|&stretch| self.left[stretch].len() > 1).collect()
    }

    pub fn open(&self) -> Vec<usize> {
        self.open_among(0..self.left.len())
    }

    /// Every combination of what is left of these stretches, unless there are more than `most`.
    pub fn combinations(&self, stretches: &[usize], most: usize) -> Option<Vec<Combination>> {
        let mut combinations = vec![Combination::new()];
        for &stretch in stretches {
            if combinations.len() * self.left[stretch].len() > most {
                return None;
            }
            let mut longer = Vec::new();
            for start in &combinations {
                for &variant in &self.left[stretch] {
                    longer.push([start.as_slice(), &[(stretch, variant)]].concat());
                }
            }
            combinations = longer;
        }
        Some(combinations)
    }

    /// Returns a function that gives each stretch's variant: that of the combination, or else the picked one.
    pub fn with(&self, combination: &Combination) -> impl Fn(usize) -> usize {
        move |stretch| match combination.iter().find(|&&(other, _)| other == stretch) {
            Some(&(_, variant)) => variant,
            None => self.picks[stretch],
        }
    }

    pub fn is_picked(&self, combination: &Combination) -> bool {
        combination.iter().all(|&(stretch, variant)| self.picks[stretch] == variant)
    }

    pub fn picks_with(&self, combination: &Combination) -> Vec<usize> {
        let mut picks = self.picks.clone();
        for &(stretch, variant) in combination {
            picks[stretch] = variant;
        }
        picks
    }

    /// Keeps only the variants that occur in these combinations, which are all of the same stretches, and picks
    /// one. No combination at all changes nothing, since the check that gave none may itself be damaged.
    pub fn keep(&mut self, combinations: &[Combination]) {
        let Some(first) = combinations.first() else { return };
        let picked = combinations.iter().find(|kept| self.is_picked(kept)).unwrap_or(first);
        for (index, &(stretch, picked)) in picked.iter().enumerate() {
            self.left[stretch].retain(|&variant| combinations.iter().any(|kept| kept[index].1 == variant));
            self.picks[stretch] = picked;
        }
        let open = self.open_among(first.iter().map(|&(stretch, _)| stretch));
        if open.len() > 1 && !self.linked.contains(&open) {
            self.linked.push(open);
        }
    }

    /// The sets of open stretches that are worth changing together: each alone, and then those that are linked.
    /// The last in the file come first, because a zip's directory lies there.
    pub fn units(&self) -> Vec<Vec<usize>> {
        let alone = self.open().into_iter().rev().map(|stretch| vec![stretch]);
        let linked = self.linked.iter().map(|stretches| self.open_among(stretches.iter().copied()));
        alone.chain(linked.filter(|stretches| stretches.len() > 1)).collect()
    }
}

fn by_likelihood(stretch: &Stretch) -> Vec<usize> {
    let mut order: Vec<usize> = (0..stretch.variants.len()).collect();
    order.sort_by_key(|&index| {
        let variant = &stretch.variants[index];
        ((stretch.has_zeroed_run || stretch.borders_zeroed_run) && variant.is_zeros, Reverse(variant.votes))
    });
    order
}

/// Two copies can get the same zeros by separate faults, so zeros never make a majority.
fn presumed_variants(stretch: &Stretch, has_crc: bool) -> Vec<usize> {
    let mut left = by_likelihood(stretch);
    let is_zeroed = stretch.has_zeroed_run || (stretch.borders_zeroed_run && has_crc);
    left.retain(|&index| !(is_zeroed && stretch.variants[index].is_zeros));
    let votes: usize = left.iter().map(|&index| stretch.variants[index].votes).sum();
    let likeliest = &stretch.variants[left[0]];
    if 2 * likeliest.votes > votes && !likeliest.is_zeros {
        left.truncate(1);
    }
    left
}
