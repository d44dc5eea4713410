//! Data Package and WACZ write their times as RFC 3339 does.

/// jiff accepts more forms than RFC 3339, section 5.6, does. So the text is first reduced to its shape,
/// with `0` for every digit, and jiff then checks only that the numbers are in range.
pub fn is_rfc_3339(text: &str) -> bool {
    let shape: String = text.chars().map(shape_of).collect();
    let Some(after_seconds) = shape.strip_prefix("0000-00-00T00:00:00") else { return false };
    let offset = match after_seconds.strip_prefix(".0") {
        Some(rest_of_fraction) => rest_of_fraction.trim_start_matches('0'),
        None => after_seconds,
    };
    matches!(offset, "Z" | "+00:00" | "-00:00") && jiff::fmt::temporal::Pieces::parse(text).is_ok()
}

fn shape_of(character: char) -> char {
    if character.is_ascii_digit() { '0' } else { character.to_ascii_uppercase() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_needs_seconds_an_offset_and_numbers_in_range() {
        for text in ["1985-04-12T23:20:50Z", "1985-04-12t23:20:50.52z", "1985-04-12T23:20:50-08:00"] {
            assert!(is_rfc_3339(text), "{text}");
        }
        for text in ["1985-04-12", "1985-04-12T23:20Z", "1985-04-12T23:20:50", "1985-13-12T23:20:50Z"] {
            assert!(!is_rfc_3339(text), "{text}");
        }
    }
}
