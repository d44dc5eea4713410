//! An object's versions are named `v1`, `v2` and so on without a gap, or all padded with zeros to one length
//! (section 3.3).

use super::reporter::{Reporter, quoted};

/// Returns the number in a name such as `v2` or `v002`. Numbers start at 1.
pub fn number_of(name: &[u8]) -> Option<u64> {
    let digits = name.strip_prefix(b"v")?;
    if !digits.iter().all(u8::is_ascii_digit) {
        return None;
    }
    str::from_utf8(digits).ok()?.parse().ok().filter(|&number| number > 0)
}

/// Checks the keys of an inventory's `versions`, which must be given in the order of their numbers.
pub fn check<'n>(names: impl Iterator<Item = &'n str>, reporter: &mut Reporter) {
    let mut first = None;
    let mut last_number = 0;
    for name in names {
        let Some(number) = number_of(name.as_bytes()) else {
            let rule = if name.starts_with('v') { "E105" } else { "E104" };
            reporter.broken(rule, format!("{} is not \"v\" and a number from 1 on", quoted(name)));
            continue;
        };
        if number == last_number {
            reporter.broken("E012", format!("version {number} stands twice"));
        } else if number - 1 != last_number {
            let rule = if last_number == 0 { "E009" } else { "E010" };
            reporter.broken(rule, format!("version {} is left out", last_number + 1));
        }
        last_number = number;
        check_padding(name, first.get_or_insert(name), reporter);
    }
}

/// The first version sets the way in which all are written.
fn check_padding(name: &str, first: &str, reporter: &mut Reporter) {
    let is_padded = |name: &str| name.starts_with("v0");
    let rule = match (is_padded(first), is_padded(name)) {
        (false, false) => return,
        (true, true) if name.len() == first.len() => return,
        (true, false) => "E011, E013",
        (_, true) => "E012, E013",
    };
    reporter.broken(rule, format!("{} is not padded with zeros as {} is", quoted(name), quoted(first)));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{model::MemberPath, standard::ParsedRecords};

    #[test]
    fn each_sequence_gives_its_codes() {
        let cases = [
            ("v1 v2 v3", ""),
            ("v001 v002", ""),
            ("1", "[E104]"),
            ("v0", "[E105]"),
            ("v+1", "[E105]"),
            ("v99999999999999999999", "[E105]"),
            ("v2 v3", "[E009]"),
            ("v1 v3", "[E010]"),
            ("v1 v1", "[E012]"),
            ("v01 v2", "[E011, E013]"),
            ("v1 v02", "[E012, E013]"),
            ("v01 v002", "[E012, E013]"),
        ];
        for (names, expected) in cases {
            let mut parsed = ParsedRecords::default();
            check(names.split(' '), &mut Reporter::new(&MemberPath::default(), &mut parsed));
            let codes = parsed.findings.iter().filter_map(|found| found.message.split_inclusive(']').next());
            assert_eq!(codes.collect::<String>(), expected, "{names}");
        }
    }
}
