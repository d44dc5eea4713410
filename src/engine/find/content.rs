//! To look into files, `find` reads a package as an audit does, and watches the bytes go by. So whatever it reads
//! is held to the records and to the baseline.
//!
//! Where a container gives any member at any time, only the wanted members are read. A stream has to be decoded
//! from its start anyway, so it is read whole, and only once.

use parking_lot::Mutex;

use super::{
    hits::{Hit, Hits, Selection},
    phrase::{Phrase, Scan},
};
use crate::{
    audit::{Consumer, Depth, Examined, Observer, Survey},
    collection::{AuditedAs, Package},
    container::Container,
    engine::{
        instance::Engine,
        knowledge::Knowledge,
        reading::{PreparedReading, UnjudgedReading},
    },
    judge::ReadContent,
    model::{Fault, Member, MemberPath, Set},
    threads::Meter,
};

/// The search of one package for a phrase. Without a phrase, every member passes.
struct PhraseSearch<'p> {
    phrase: Option<&'p Phrase>,
    /// The ordinals of the members in which the phrase was found.
    holders: Mutex<Set<usize>>,
}

impl PhraseSearch<'_> {
    fn has_passed(&self, ordinal: usize) -> bool {
        self.phrase.is_none() || self.holders.lock().contains(&ordinal)
    }
}

impl Observer for PhraseSearch<'_> {
    fn consumer(&self) -> Box<dyn Consumer + '_> {
        Box::new(MemberScanner { scan: self.phrase.map(Phrase::scan), holders: &self.holders, ordinal: 0 })
    }
}

/// Searches the members that one thread reads.
struct MemberScanner<'a> {
    scan: Option<Scan<'a>>,
    holders: &'a Mutex<Set<usize>>,
    ordinal: usize,
}

impl Consumer for MemberScanner<'_> {
    fn begin(&mut self, member: &Member) -> Result<(), Fault> {
        self.ordinal = member.ordinal;
        Ok(())
    }

    fn data(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        match &mut self.scan {
            Some(scan) => scan.feed(bytes),
            None => Ok(()),
        }
    }

    fn end(&mut self) -> Result<(), Fault> {
        if let Some(scan) = &mut self.scan
            && scan.end_file()?
        {
            self.holders.lock().insert(self.ordinal);
        }
        Ok(())
    }
}

impl Engine {
    /// Reads the selected files of a package, or a loose file. Returns those that hold the phrase, with their
    /// digests, and the reading for the judge.
    pub(super) fn read_to_find(
        &self,
        package: &Package,
        knowledge: &Knowledge,
        selection: Selection,
        phrase: Option<&Phrase>,
        meter: &Meter,
    ) -> Result<(Hits, UnjudgedReading), Fault> {
        let search = PhraseSearch { phrase, holders: Mutex::default() };
        let prepared = PreparedReading::new(package, knowledge);
        if package.form != AuditedAs::Package {
            let unjudged = self.read(&prepared.observed_by(&search), meter)?;
            return Ok((hits_of_loose_file(&unjudged, &search), unjudged));
        }

        let is_indexed =
            matches!(package.container, Some(Container::Zip | Container::Tar | Container::Folder));
        if selection.takes_every_file() || !is_indexed {
            let prepared = prepared.observed_by(&search);
            let examined = self.examine(&prepared, Depth::Verify, meter)?;
            let reading = prepared.reading_of(&examined, meter);
            return Ok((
                hits_of(&examined, selection, &search),
                self.finish_reading(package, reading, examined),
            ));
        }

        let mut choose = |survey: &Survey, root: &MemberPath| {
            selected(survey, root, selection).map(|member| member.ordinal).collect()
        };
        let depth =
            Depth::Choose { candidates: &|_| false, choose: &mut choose, consumer: &mut *search.consumer() };
        let examined = self.examine(&prepared, depth, meter)?;
        let mut reading = prepared.reading_of(&examined, meter);
        if !examined.survey.contents.broken_off {
            reading.content = ReadContent::of_members(examined.members_asked_for());
        }
        let hits = hits_of(&examined, selection, &search);
        // The catalogue may have a listing with the digests of all members, which this one must not replace.
        let unjudged =
            UnjudgedReading { catalogue_entry: None, ..self.finish_reading(package, reading, examined) };
        Ok((hits, unjudged))
    }
}

fn selected<'s>(
    survey: &'s Survey,
    root: &MemberPath,
    selection: Selection,
) -> impl Iterator<Item = &'s Member> {
    survey
        .members()
        .iter()
        .filter(move |member| selection.takes(&member.path, root, member.kind, member.size))
}

fn hits_of(examined: &Examined, selection: Selection, search: &PhraseSearch) -> Hits {
    let survey = &examined.survey;
    let mut files = Vec::new();
    for member in selected(survey, examined.root(), selection) {
        let origin = survey.origin(member.ordinal);
        if search.has_passed(origin) {
            let blake3 = survey.digests(origin).blake3();
            files.push(Hit { path: member.path.clone(), origin, size: member.size, blake3 });
        }
    }
    Hits { root: examined.root().clone(), files }
}

fn hits_of_loose_file(unjudged: &UnjudgedReading, search: &PhraseSearch) -> Hits {
    match unjudged.reading.content {
        ReadContent::Fingerprint(blake3) if search.has_passed(0) => {
            Hits::of_loose_file(unjudged.reading.size, Some(blake3))
        }
        _ => Hits::default(),
    }
}
