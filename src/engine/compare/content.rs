//! Each side of a comparison is read into an inventory of its members, and judged. It keeps what its records
//! and its baseline say of each member, since that may tell which side is good.

use super::members::ComparedMembers;
use crate::{
    audit::{Depth, Examined, MemberState},
    collection::{AuditedAs, Package},
    engine::{
        error::Error,
        instance::Engine,
        knowledge::Knowledge,
        reading::{PreparedReading, UnjudgedReading},
    },
    judge::{Judgement, Reading},
    ledger::Trust,
    model::{Fingerprint, Inventory, Kind, MemberPath, NameEncoding, Severity, Verdict},
    report::Side,
    threads::Meter,
};

/// One package or loose file of a comparison, after it has been read.
pub struct ComparedContent {
    pub side: Side,
    /// This is `None` if the content could not be read to its end.
    pub members: Option<ComparedMembers>,
    /// The members that matched a recorded checksum, with their paths from the top of the container.
    pub verified: Vec<MemberPath>,
    /// The members that are damaged or absent by the records, with their paths from the top of the container.
    pub failed: Vec<MemberPath>,
    baseline: SideBaseline,
}

/// What the ledger expects of one side.
enum SideBaseline {
    /// There is no baseline, or none that can be held against another package.
    None,
    /// The baseline is what was read.
    Matched,
    Other(ComparedMembers),
}

impl ComparedContent {
    pub fn read(
        engine: &Engine,
        package: &Package,
        knowledge: &Knowledge,
        meter: &Meter,
    ) -> Result<Self, Error> {
        let prepared = PreparedReading::new(package, knowledge);
        let mut roots = vec![MemberPath::default()];
        let mut verified = Vec::new();
        let mut as_unpacked = None;
        let unjudged = match package.form {
            AuditedAs::Package => match engine.examine(&prepared, Depth::Verify, meter) {
                Ok(examined) => {
                    roots = possible_roots(&examined);
                    verified = verified_members(&examined);
                    if !examined.survey.contents.stored_names.is_empty() {
                        as_unpacked = Some(examined.survey.unpacked_inventory());
                    }
                    UnjudgedReading::with_blank_report(package, prepared.reading_of(&examined, meter))
                }
                Err(fault) => prepared.ended_by(fault),
            },
            AuditedAs::Loose | AuditedAs::Incidental => engine.read(&prepared, meter)?,
        };
        meter.control.check()?;
        let side = side_of(package, engine.judge_and_keep_failures(knowledge, &unjudged)?);
        let reading = &unjudged.reading;
        let baseline = match baseline_of(reading, knowledge)? {
            // The baseline has the names as they are stored, which no side is compared by.
            SideBaseline::Other(_) if as_unpacked.is_some() => SideBaseline::None,
            baseline => baseline,
        };
        let inventory = inventory_of(reading).map(|as_read| as_unpacked.unwrap_or(as_read));
        let members = inventory.map(|inventory| ComparedMembers::new(inventory, roots));
        let failed = failed_members(&side, &reading.root);
        let mut content = Self { side, members, verified, failed, baseline };
        if let Some(encoding) = engine.settings.name_encoding {
            content.convert_names(encoding);
        }
        Ok(content)
    }

    /// Converts the names that are not UTF-8, so that they equal those of a copy that was converted.
    fn convert_names(&mut self, encoding: NameEncoding) {
        let convert = |path: &MemberPath| encoding.convert(path).unwrap_or_else(|| path.clone());
        for path in self.verified.iter_mut().chain(&mut self.failed) {
            *path = convert(path);
        }
        if let Some(members) = &mut self.members {
            members.rename(convert);
        }
        if let SideBaseline::Other(members) = &mut self.baseline {
            members.rename(convert);
        }
    }

    /// The members that the ledger expects of this side.
    pub fn baseline(&self) -> Option<&ComparedMembers> {
        match &self.baseline {
            SideBaseline::None => None,
            SideBaseline::Matched => self.members.as_ref(),
            SideBaseline::Other(members) => Some(members),
        }
    }

    /// Returns a fingerprint that is equal for equal content, whatever folder that is wrapped in. A damaged
    /// copy and a sound one never have the same.
    pub fn fingerprint(&self) -> Option<Fingerprint> {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&[u8::from(self.side.is_damaged())]);
        for member in self.members.as_ref()?.unwrapped() {
            hasher.update(&[member.kind as u8]);
            hasher.update(&member.blake3);
            hasher.update(member.path.bytes());
            hasher.update(b"\0");
        }
        Some(hasher.finalize().into())
    }
}

/// Returns the folders that a package's content could start at, likeliest first.
fn possible_roots(examined: &Examined) -> Vec<MemberPath> {
    // Without a descriptor, any folder that holds everything may be a mere wrapper.
    if examined.root().is_top() && examined.description().descriptors.is_empty() {
        return ComparedMembers::roots_down_to(examined.survey.common_folder());
    }
    vec![examined.root().clone()]
}

fn verified_members(examined: &Examined) -> Vec<MemberPath> {
    let members = examined.survey.members().iter().zip(&examined.audit.states);
    let verified = members.filter(|(_, state)| **state == MemberState::Verified);
    verified.map(|(member, _)| member.path.clone()).collect()
}

fn failed_members(side: &Side, root: &MemberPath) -> Vec<MemberPath> {
    let damage = side.findings.iter().filter(|finding| finding.verdict() == Verdict::Damaged);
    damage.filter_map(|finding| finding.member.as_ref()).map(|member| root.join(member.bytes())).collect()
}

/// A baseline that a record has contradicted may have been wrong from the start, and so tells nothing.
fn baseline_of(reading: &Reading, knowledge: &Knowledge) -> Result<SideBaseline, Error> {
    let baseline = knowledge.ask(|ledger| {
        let state = knowledge.recall_place(ledger, &reading.key)?.state_for(reading);
        let Some(state) = state.filter(|state| state.trust != Trust::Contradicted) else { return Ok(None) };
        let Some(baseline) = state.baseline else { return Ok(None) };
        if reading.fingerprint() == Some(baseline) {
            return Ok(Some(SideBaseline::Matched));
        }
        let inventory =
            if state.is_loose { as_only_member(baseline) } else { ledger.inventory(&baseline)? };
        Ok(Some(SideBaseline::Other(ComparedMembers::of_baseline(inventory))))
    })?;
    Ok(baseline.unwrap_or(SideBaseline::None))
}

/// Returns the members of a reading.
fn inventory_of(reading: &Reading) -> Option<Inventory> {
    match reading.inventory() {
        Some(inventory) => Some(inventory.clone()),
        None => reading.fingerprint().map(as_only_member),
    }
}

/// A loose file counts as one member without a name. Its digest alone tells it from any other.
fn as_only_member(blake3: Fingerprint) -> Inventory {
    Inventory::new(vec![(&MemberPath::default(), Kind::File, 0, blake3)])
}

fn side_of(package: &Package, judgement: Judgement) -> Side {
    let errors = judgement.findings.into_iter().filter(|finding| finding.severity == Severity::Error);
    Side {
        path: package.path.clone(),
        verdict: judgement.verdict.unwrap_or(Verdict::Unreadable),
        findings: errors.collect(),
        is_loose: package.form != AuditedAs::Package,
    }
}
