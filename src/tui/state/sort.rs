//! Orders that are quick enough to make between two frames.

use super::{Row, fuzzy_filter::FuzzyFilter};
use crate::model::padded_start;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Column {
    #[default]
    Path,
    Verdict,
    Name,
    Title,
    Identifier,
    Container,
    Size,
    Members,
    Audited,
}

impl Column {
    /// A row's place, for the columns that are not text.
    pub fn rank(self, row: &Row) -> Option<u64> {
        let report = &row.report;
        match self {
            Self::Verdict => Some(row.health as u64),
            Self::Container => Some(report.identity.container.map_or(u64::MAX, |container| container as u64)),
            Self::Size => Some(report.identity.size.unwrap_or(0)),
            Self::Members => Some(report.identity.members.unwrap_or(0)),
            Self::Audited => Some(report.audit.time.map_or(0, |time| time.as_millisecond().unsigned_abs())),
            Self::Path | Self::Name | Self::Title | Self::Identifier => None,
        }
    }

    /// The indices of the rows, in this column's rising order.
    pub(super) fn order(self, rows: &[std::sync::Arc<Row>], filter: &FuzzyFilter) -> Vec<u32> {
        let ranked = rows.iter().zip(0..).map(|(row, index)| Some(u128::from(self.rank(row)?) << 32 | index));
        if let Some(mut keys) = ranked.collect::<Option<Vec<u128>>>() {
            keys.sort_by_key(|key| (key >> 32) as u64);
            return keys.into_iter().map(|key| key as u32).collect();
        }
        let text = |row| match self {
            Self::Title => filter.field(row, 1),
            Self::Identifier => filter.field(row, 2),
            Self::Name => {
                let path = filter.field(row, 0);
                &path[memchr::memrchr(b'/', path).map_or(0, |at| at + 1)..]
            }
            _ => filter.field(row, 0),
        };
        let blanks_last = |text| if <[u8]>::is_empty(text) { &[u8::MAX] } else { text };
        order_of(&(0..rows.len()).map(text).map(blanks_last).collect::<Vec<_>>())
    }
}

/// The indices of the texts, in byte order. It sorts integers that hold a few bytes and an index, and goes
/// on to the next bytes only among ties, which is several times quicker than comparing the texts.
pub fn order_of(texts: &[&[u8]]) -> Vec<u32> {
    const STEP: usize = 4;
    const FEW: usize = 24;
    let rest = |key: u64, depth: usize| texts[key as u32 as usize].get(depth..).unwrap_or_default();
    let mut keys: Vec<u64> = (0..texts.len() as u64).collect();
    let mut ties = vec![(0..texts.len(), 0)];
    while let Some((range, depth)) = ties.pop() {
        let (mut start, mut goes_on) = (range.start, false);
        let keys = &mut keys[range];
        if keys.len() < FEW {
            keys.sort_by_key(|&key| rest(key, depth));
            continue;
        }
        let depth = depth + shared_length(keys.iter().map(|&key| rest(key, depth)));
        for key in keys.iter_mut() {
            let rest = rest(*key, depth);
            let bytes = u32::from_be_bytes(padded_start(rest));
            *key = u64::from(bytes) << 32 | u64::from(*key as u32);
            goes_on |= rest.len() > STEP;
        }
        keys.sort_unstable();
        for run in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
            ties.extend((goes_on && run.len() > 1).then(|| (start..start + run.len(), depth + STEP)));
            start += run.len();
        }
    }
    keys.into_iter().map(|key| key as u32).collect()
}

/// How many bytes all of these start with.
fn shared_length<'t>(mut texts: impl Iterator<Item = &'t [u8]>) -> usize {
    let mut shared = texts.next().unwrap_or_default();
    while let (false, Some(text)) = (shared.is_empty(), texts.next()) {
        if !text.starts_with(shared) {
            shared = &shared[..shared.iter().zip(text).take_while(|(a, b)| a == b).count()];
        }
    }
    shared.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_comparing_the_texts() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = |_| (0..random.usize(..60)).map(|_| b'a' + u8::from(random.u8(..) < 12)).collect();
        let texts: Vec<Vec<u8>> = (0..2000).map(&mut text).collect();
        let mut expected: Vec<u32> = (0..2000).collect();
        expected.sort_by_key(|&index| &texts[index as usize]);
        assert_eq!(order_of(&texts.iter().map(Vec::as_slice).collect::<Vec<_>>()), expected);
    }
}
