//! Once both sides of a pair have been read, the functions here say how alike they are, and which copy is the
//! good one. They read nothing. Two sides are the same only if both could be read to their end.

use super::{content::ComparedContent, good_side};
use crate::{
    model::{Fingerprint, Map, Verdict},
    report::{Comparison, GoodCopy, Likeness, MemberDifference, Side},
};

pub struct ComparedPair {
    comparison: Comparison,
    /// The content of a target without a partner. The other side may have it under another name.
    unpaired_content: Option<Fingerprint>,
}

pub fn conclude(a: Option<ComparedContent>, b: Option<ComparedContent>) -> ComparedPair {
    match (a, b) {
        (Some(a), Some(b)) => ComparedPair { comparison: compare_both(a, b), unpaired_content: None },
        (a, b) => without_partner(a, b),
    }
}

fn without_partner(a: Option<ComparedContent>, b: Option<ComparedContent>) -> ComparedPair {
    let unpaired_content = a.as_ref().or(b.as_ref()).and_then(ComparedContent::fingerprint);
    let comparison = Comparison {
        result: if a.is_some() { Likeness::Gone } else { Likeness::Added },
        a: a.map(|content| content.side),
        b: b.map(|content| content.side),
        good: None,
        differences: Vec::new(),
    };
    ComparedPair { comparison, unpaired_content }
}

fn compare_both(a: ComparedContent, b: ComparedContent) -> Comparison {
    let mut likeness = Likeness::Unknown;
    let mut differences = Vec::new();
    if let (Some(of_a), Some(of_b)) = (&a.members, &b.members) {
        let alignment = of_a.align_with(of_b);
        if alignment.differences.is_empty() {
            return comparison_of(a.side, b.side, Likeness::Same, differences);
        }
        likeness = Likeness::Different;
        // A loose file has no members that a difference could name.
        if !a.side.is_loose && !b.side.is_loose {
            differences = good_side::of_members(&a, &b, alignment);
        }
    }
    let by_baselines = good_side::by_baselines(&a, &b);
    let by_verdicts = comparison_of(a.side, b.side, likeness, differences);
    Comparison { good: by_verdicts.good.or(by_baselines), ..by_verdicts }
}

/// `of_members` says how alike the members are, whatever the verdicts of the two sides.
fn comparison_of(a: Side, b: Side, of_members: Likeness, differences: Vec<MemberDifference>) -> Comparison {
    // Equal members do not make a copy that other tools would refuse as good as a sound one.
    if of_members == Likeness::Same && a.is_damaged() != b.is_damaged() {
        let good = Some(if b.is_damaged() { GoodCopy::A } else { GoodCopy::B });
        return Comparison { a: Some(a), b: Some(b), result: Likeness::Different, good, differences };
    }
    let good = if is_better(a.verdict, b.verdict) {
        Some(GoodCopy::A)
    } else if is_better(b.verdict, a.verdict) {
        Some(GoodCopy::B)
    } else {
        None
    };
    Comparison { a: Some(a), b: Some(b), result: of_members, good, differences }
}

/// Whether one side is known to be right, and the other to be wrong.
fn is_better(one: Verdict, other: Verdict) -> bool {
    matches!(one, Verdict::Intact | Verdict::Unchanged)
        && matches!(other, Verdict::Damaged | Verdict::Changed | Verdict::Invalid)
}

/// Sorts by the paths on side A, and puts what only side B has last.
pub fn sort_by_path(pairs: &mut [ComparedPair]) {
    let path_of = |side: &Option<Side>| side.as_ref().map(|side| side.path.clone().into_os_string());
    pairs.sort_by_cached_key(|pair| {
        let Comparison { a, b, .. } = &pair.comparison;
        (a.is_none(), path_of(a), path_of(b))
    });
}

/// Joins what only side A has with what only side B has, where their content is the same. The pairs must be
/// sorted by [`sort_by_path`].
pub fn join_renamed(pairs: Vec<ComparedPair>) -> Vec<Comparison> {
    let mut comparisons: Vec<Comparison> = Vec::new();
    let mut positions_of_gone: Map<Fingerprint, Vec<usize>> = Map::default();
    for ComparedPair { comparison, unpaired_content } in pairs {
        if let Some(content) = unpaired_content {
            if comparison.result == Likeness::Gone {
                positions_of_gone.entry(content).or_default().push(comparisons.len());
            } else if let Some(position) = positions_of_gone.get_mut(&content).and_then(Vec::pop) {
                comparisons[position].b = comparison.b;
                comparisons[position].result = Likeness::Renamed;
                continue;
            }
        }
        comparisons.push(comparison);
    }
    comparisons
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_verdicts_decide_which_copy_is_good() {
        use Likeness::{Different, Same, Unknown};
        use Verdict::{Changed, Damaged, Intact, Unreadable, Unverified};
        let side = |verdict| Side { path: "x.zip".into(), verdict, findings: Vec::new(), is_loose: false };
        // Each case has both verdicts and the likeness of the members, and then the result and the good copy.
        let cases = [
            (Intact, Intact, Same, Same, None),
            (Damaged, Damaged, Same, Same, None),
            (Unverified, Damaged, Same, Different, Some(GoodCopy::A)),
            (Damaged, Intact, Same, Different, Some(GoodCopy::B)),
            (Changed, Intact, Different, Different, Some(GoodCopy::B)),
            (Unverified, Damaged, Different, Different, None),
            (Intact, Unreadable, Unknown, Unknown, None),
        ];
        for (a, b, of_members, result, good) in cases {
            let comparison = comparison_of(side(a), side(b), of_members, Vec::new());
            assert_eq!((comparison.result, comparison.good), (result, good), "{a} {b} {of_members:?}");
        }
    }
}
