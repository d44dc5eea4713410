//! A version of the specification is called an *edition* here, since *version* means a version of an object.
//! An object names its edition in its declaration, and in the `type` of each inventory.

use super::reporter::Reporter;
use crate::model::Code;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edition {
    V1_0,
    V1_1,
}

impl Edition {
    pub const ALL: [Self; 2] = [Self::V1_0, Self::V1_1];

    pub fn number(self) -> &'static str {
        match self {
            Self::V1_0 => "1.0",
            Self::V1_1 => "1.1",
        }
    }

    /// Reads a name that is `start` and the number of an edition.
    pub fn in_name(name: &[u8], start: &str) -> Option<Self> {
        let number = name.strip_prefix(start.as_bytes())?;
        Self::ALL.into_iter().find(|edition| edition.number().as_bytes() == number)
    }

    /// Reads an inventory's `type` (section 3.5.1).
    pub fn of_inventory_type(uri: &str) -> Option<Self> {
        Self::in_name(uri.strip_suffix("/spec/#inventory")?.as_bytes(), "https://ocfl.io/")
    }
}

/// Follows the editions of one object's inventories, from the oldest version to the root.
pub struct Editions {
    declared: Option<Edition>,
    first: Option<Edition>,
    latest: Option<Edition>,
}

impl Editions {
    pub fn new(declared: Option<Edition>) -> Self {
        Self { declared, first: None, latest: None }
    }

    /// No version may follow an older edition than the version before it (section 3.7.1).
    pub fn check_next(&mut self, edition: Option<Edition>, reporter: &mut Reporter) {
        let Some(edition) = edition else { return };
        self.first.get_or_insert(edition);
        if let Some(earlier) = self.latest.replace(edition)
            && edition < earlier
        {
            let message =
                format!("it follows OCFL {}, after a version of {}", edition.number(), earlier.number());
            reporter.at("type").broken("E103", message);
        }
    }

    /// The root inventory must follow the edition that is declared (section 3.5.1).
    pub fn check_root(&mut self, edition: Option<Edition>, reporter: &mut Reporter) {
        self.check_next(edition, reporter);
        let (Some(stated), Some(declared)) = (edition, self.declared) else { return };
        if stated == declared {
            return;
        }
        // ocfl-py upgrades an object whenever it adds a version, and leaves the declaration as it was.
        let was_upgraded = self.first == Some(declared) && stated > declared;
        let code = if was_upgraded { Code::RecordTolerated } else { Code::RuleBroken };
        let message = format!(
            "the type is that of OCFL {}, but the declaration names {}",
            stated.number(),
            declared.number()
        );
        reporter.at("type").report(code, "E038", message);
    }
}
