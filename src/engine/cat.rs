//! `fonds cat` writes the bytes of one member while it verifies them. The bytes have been written by the time
//! their digest is known, so only the report says whether they were right.

use std::io::Write;

use super::{error::Error, instance::Engine, reading::PreparedReading, unpacking::Unpacking};
use crate::{
    audit::{Consumer, Depth, Survey},
    collection::{Collection, Package},
    model::{Code, Fault, Finding, Kind, Member, MemberPath},
    report::Report,
    threads::Control,
};

impl Engine {
    /// Writes one member's bytes. Whether they were right is known only from the report.
    pub fn cat(
        &self,
        package: &Package,
        name: &MemberPath,
        output: &mut dyn Write,
        control: &Control,
    ) -> Result<Report, Error> {
        let knowledge = &self.knowledge_of_one(&Collection::only(vec![package.clone()]), control)?;
        let prepared = &PreparedReading::new(package, knowledge);
        let names = std::slice::from_ref(name);
        let unpacking = Unpacking { engine: self, knowledge, prepared, names, takes_globs: false, control };
        let mut refusals = Vec::new();
        let mut choose = |survey: &Survey, root: &MemberPath| {
            refusals.clear();
            match file_named(name, survey, root) {
                Ok(member) => vec![member.ordinal],
                Err(cause) => {
                    refusals.push(Finding::new(Code::Refused, cause).about(name));
                    Vec::new()
                }
            }
        };
        let candidates = |path: &MemberPath| path.bytes().ends_with(name.bytes());
        let consumer = &mut MemberWriter(output);
        let result = unpacking.read(Depth::Choose { candidates: &candidates, choose: &mut choose, consumer });
        unpacking.report(result, refusals)
    }
}

/// Finds the file that a name means, or says why there is none. A name starts at the package's root, or else
/// at the top of its container. Of two members with one path, the later counts.
fn file_named<'s>(name: &MemberPath, survey: &'s Survey, root: &MemberPath) -> Result<&'s Member, String> {
    let last_at = |path: &MemberPath| survey.members().iter().rfind(|member| member.path == *path);
    let Some(member) = last_at(&root.join(name.bytes())).or_else(|| last_at(name)) else {
        return Err("the package has no such member".into());
    };
    match member.kind {
        Kind::File | Kind::HardLink => Ok(member),
        kind => Err(format!("it is a {kind}, not a file")),
    }
}

/// Passes on the bytes of the members that it is given.
struct MemberWriter<'a>(&'a mut dyn Write);

impl Consumer for MemberWriter<'_> {
    fn begin(&mut self, _: &Member) -> Result<(), Fault> {
        Ok(())
    }

    fn data(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        self.0.write_all(bytes).map_err(Fault::output)
    }

    fn end(&mut self) -> Result<(), Fault> {
        self.0.flush().map_err(Fault::output)
    }
}
