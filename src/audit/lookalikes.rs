//! A list that names no algorithm is read by its digests' length. Where nothing then matches, the other
//! algorithms of that length are tried.

use super::{MatchedClaims, Survey};
use crate::model::{Algorithms, Digest};

impl MatchedClaims {
    /// The claims of a manifest whose algorithm was guessed, and of which none holds.
    fn misguessed(&self, survey: &Survey, index: usize) -> Option<Vec<(&Digest, usize)>> {
        let manifest = Some(&self.parsed.manifests[index]).filter(|manifest| manifest.guessed)?;
        let claims: Vec<_> = manifest
            .claims
            .iter()
            .zip(&self.matches[index])
            .filter_map(|(claim, found)| Some((claim.digest.as_ref()?, (*found)? as usize)))
            .collect();
        let holds = claims
            .iter()
            .any(|(digest, ordinal)| survey.digests(*ordinal).get(digest.algorithm) == Some(&digest.bytes));
        (!holds && !claims.is_empty()).then_some(claims)
    }

    /// What it takes to try the other algorithms of the same length on such manifests.
    pub fn needs_for_other_guesses(&self, survey: &Survey) -> Option<Vec<Algorithms>> {
        let mut needs = None;
        for (digest, ordinal) in
            (0..self.matches.len()).filter_map(|index| self.misguessed(survey, index)).flatten()
        {
            let need = &mut needs.get_or_insert_with(|| vec![Algorithms::NONE; survey.members().len()])
                [survey.origin(ordinal)];
            *need = *need | digest.algorithm.and_lookalikes();
        }
        needs
    }

    pub fn correct_guesses(&mut self, survey: &Survey) {
        for index in 0..self.matches.len() {
            let fitting = |(digest, ordinal): &(&Digest, usize)| {
                survey.digests(*ordinal).algorithm_giving(&digest.bytes)
            };
            let Some(algorithm) =
                self.misguessed(survey, index).and_then(|claims| claims.iter().find_map(fitting))
            else {
                continue;
            };
            let digests =
                self.parsed.manifests[index].claims.iter_mut().filter_map(|claim| claim.digest.as_mut());
            digests
                .filter(|digest| digest.bytes.len() == algorithm.length())
                .for_each(|digest| digest.algorithm = algorithm);
        }
    }
}
