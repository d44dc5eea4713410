//! A sound copy may be another package. Where the ledger has no baseline, only what is left of a damaged
//! archive can show that a copy is the same: its members, its records, and the checks that it has failed.

use crate::{
    audit::{Examined, MemberState},
    model::{Map, Member, MemberPath, Set},
    standard::Check,
};

/// Says what leaves it open that `copy` is the package of which `remains` could still be read. The copy must
/// have passed its audit in that package's place, and so has passed the `open_checks`.
pub fn doubt_about_identity(
    remains: Option<&Examined>,
    copy: &Examined,
    open_checks: &[Check],
) -> Option<String> {
    let members = copy.survey.members();
    let surviving: Map<&MemberPath, &Member> = match remains {
        Some(remains) => with_content(remains).map(|member| (&member.path, member)).collect(),
        None => Map::default(),
    };
    let in_copy: Set<&MemberPath> = with_content(copy).map(|member| &member.path).collect();
    if let Some(lacking) = surviving.keys().filter(|path| !in_copy.contains(*path)).min() {
        return Some(format!("it lacks {}, and so seems to be another package", lacking.text()));
    }

    let mut alike: Set<&MemberPath> = Set::default();
    let mut recorded: Set<&MemberPath> = Set::default();
    for member in with_content(copy) {
        let (Some(remains), Some(old)) = (remains, surviving.get(&member.path)) else { continue };
        if remains.survey.digests(old.ordinal).blake3() == copy.survey.digests(member.ordinal).blake3() {
            alike.insert(&member.path);
        }
        let crc32 = remains.survey.contents.crc32s.get(old.ordinal);
        if crc32.is_some()
            && crc32 == copy.survey.contents.crc32s.get(member.ordinal)
            && old.size == member.size
        {
            recorded.insert(&member.path);
        }
    }
    let failed_digests = open_checks.iter().filter(|check| check.digest.is_some());
    recorded.extend(failed_digests.filter_map(|check| check.member.as_ref()));
    // A record that is proven proves what it names, and that may be another record.
    loop {
        let known_before = recorded.len();
        for (record, ordinal) in copy.confirmed_digests() {
            if record.is_none_or(|record| alike.contains(record) || recorded.contains(record)) {
                recorded.insert(&members[ordinal].path);
            }
        }
        if recorded.len() == known_before {
            break;
        }
    }

    // If members may have been lost unseen, a copy that agrees with the rest may still hold other content.
    let is_listed_whole = remains.is_some_and(is_listed_whole);
    if !is_listed_whole && recorded.is_empty() {
        return Some(
            "there is no baseline, and no record is left to prove that it is the same package".into(),
        );
    }
    let last_seen = remains.and_then(|remains| remains.survey.members().last()).map(|member| &member.path);
    let is_proven = |member: &Member| {
        let path = &member.path;
        if recorded.contains(path) {
            return true;
        }
        if is_listed_whole {
            return alike.contains(path);
        }
        // Nothing names the outermost records. Those behind the break are taken if all the content is proven.
        let is_behind_break = !surviving.contains_key(path) || last_seen == Some(path);
        let is_content = copy.audit.states.get(member.ordinal) != Some(&MemberState::NotContent);
        !is_content && (alike.contains(path) || is_behind_break)
    };
    let unproven = with_content(copy).find(|member| !is_proven(member))?;
    Some(format!("there is no baseline, and no surviving record proves its {}", unproven.path.text()))
}

fn with_content(package: &Examined) -> impl Iterator<Item = &Member> {
    package.survey.members().iter().filter(|member| member.kind.has_content())
}

fn is_listed_whole(package: &Examined) -> bool {
    let contents = &package.survey.contents;
    !contents.broken_off && !contents.lacks_end_marker && !contents.has_destroyed_header
}
