//! The baseline of either side says what both should hold, so it can name the good side even if the ledger has
//! never seen that side. A member is right only if no record and no baseline speaks against it, so where two
//! baselines disagree, no side is named.

use super::{
    content::ComparedContent,
    members::{Alignment, ComparedMembers},
};
use crate::{
    model::{Difference, MemberPath, Set, Verdict},
    report::{GoodCopy, MemberDifference},
};

/// Names the side that matches a baseline, of two whose members differ or cannot both be read.
pub fn by_baselines(a: &ComparedContent, b: &ComparedContent) -> Option<GoodCopy> {
    let matches_a_baseline = |content: &ComparedContent| {
        let Some(members) = &content.members else { return false };
        let mut baselines = [a, b].into_iter().filter_map(ComparedContent::baseline);
        !content.side.verdict.is_failure()
            && baselines.any(|baseline| members.align_with(baseline).differences.is_empty())
    };
    // A side that its own checksums prove may be another edition, and one that cannot be read may be sound.
    let may_be_right = |content: &ComparedContent| {
        matches!(content.side.verdict, Verdict::Intact | Verdict::Unreadable) || matches_a_baseline(content)
    };
    the_only_one(matches_a_baseline(a) && !may_be_right(b), matches_a_baseline(b) && !may_be_right(a))
}

/// Names the good side of each difference.
pub fn of_members(a: &ComparedContent, b: &ComparedContent, alignment: Alignment) -> Vec<MemberDifference> {
    let baselines: Vec<&ComparedMembers> = [a, b].into_iter().filter_map(ComparedContent::baseline).collect();
    let of_a = MemberEvidence::new(a, &alignment.own_root, &baselines);
    let of_b = MemberEvidence::new(b, &alignment.other_root, &baselines);
    let with_good_side = |difference: Difference| {
        let paths = paths_of(&difference);
        let good = the_only_one(of_a.is_better_than(&of_b, &paths), of_b.is_better_than(&of_a, &paths));
        MemberDifference { difference, good }
    };
    alignment.differences.into_iter().map(with_good_side).collect()
}

fn the_only_one(is_a: bool, is_b: bool) -> Option<GoodCopy> {
    match (is_a, is_b) {
        (true, false) => Some(GoodCopy::A),
        (false, true) => Some(GoodCopy::B),
        (true, true) | (false, false) => None,
    }
}

fn paths_of(difference: &Difference) -> Vec<&MemberPath> {
    match difference {
        Difference::Added { member } | Difference::Gone { member } | Difference::Changed { member, .. } => {
            vec![member]
        }
        Difference::Renamed { member, to } => vec![member, to],
    }
}

/// What is known of the members of one side. The paths are those that the differences have.
struct MemberEvidence {
    verified: Set<MemberPath>,
    failed: Set<MemberPath>,
    /// For each baseline of the pair, the paths at which this side differs from it.
    unlike_baselines: Vec<Set<MemberPath>>,
    /// The side is proven by its own checksums, and the ledger has nothing to hold against it.
    may_be_another_edition: bool,
}

impl MemberEvidence {
    fn new(content: &ComparedContent, root: &MemberPath, baselines: &[&ComparedMembers]) -> Self {
        let from_root = |paths: &[MemberPath]| paths.iter().map(|path| path.seen_from(root)).collect();
        let mut unlike_baselines = Vec::new();
        if let Some(members) = &content.members {
            for baseline in baselines {
                let differences = members.differences_at(root, baseline);
                unlike_baselines.push(differences.iter().flat_map(paths_of).cloned().collect());
            }
        }
        Self {
            verified: from_root(&content.verified),
            failed: from_root(&content.failed),
            unlike_baselines,
            may_be_another_edition: content.side.verdict == Verdict::Intact,
        }
    }

    /// Whether this side is known to be right at these paths, and the other to be wrong.
    fn is_better_than(&self, other: &Self, paths: &[&MemberPath]) -> bool {
        let has_any = |set: &Set<MemberPath>| paths.iter().any(|path| set.contains(*path));
        if has_any(&self.failed) || self.unlike_baselines.iter().any(has_any) {
            return false;
        }
        if has_any(&self.verified) && has_any(&other.failed) {
            return true;
        }
        other.unlike_baselines.iter().any(has_any) && !other.may_be_another_edition
    }
}
