//! Makes a new package.

use std::path::Path;

use super::{Collection, Engine, Error, Package, bookkeeping::Bookkeeper, collection::key_of};
use crate::{
    migrate::pack::{self, Metadata},
    model::FaultKind,
    report::{Outcome, Report},
    threads::Control,
};

impl Engine {
    /// Packs a folder of files as `<id>.zip` in `to`, proves it, and gives it its baseline.
    pub fn pack(
        &self,
        folder: &Path,
        to: &Path,
        metadata: &Metadata,
        smallest: bool,
        control: &Control,
    ) -> Result<Report, Error> {
        let status = folder.metadata().map_err(|error| Error::about(folder, error))?;
        if !status.is_dir() {
            return Err(Error::about(folder, "it is not a folder"));
        }
        let source = Package::new(folder.into(), key_of(folder), 0, Ok(status.into()));
        let alone = Collection::only(vec![source.clone()]);
        alone.keep_out(to, "the output")?;
        self.settings.ledger.iter().try_for_each(|ledger| alone.keep_out(ledger, "the ledger"))?;
        self.ledger()?;
        let unpacked =
            |outcome, findings| Report { outcome: Some(outcome), findings, ..source.blank_report() };
        match self.alone(0, control, |meter| pack::pack(&source.key, to, metadata, smallest, meter)) {
            Ok(pack::Outcome::Packed(output, examined)) => {
                let zip = Package::new(
                    output.clone(),
                    key_of(&output),
                    0,
                    crate::store::Location::of(&output).stat(),
                );
                let mut reading = self.reading(&zip, *examined);
                // Its stamp was taken under the temporary name.
                reading.entry = None;
                self.enter(&mut Bookkeeper::new(None), vec![&mut reading], |_| Ok(()))?;
                let report = reading.report;
                Ok(Report {
                    path: source.path,
                    container: source.container,
                    size: report.bytes,
                    outcome: Some(Outcome::Packed),
                    output: Some(output),
                    output_size: report.size,
                    ..report
                })
            }
            Ok(pack::Outcome::Refused(findings)) => Ok(unpacked(Outcome::Refused, findings)),
            Err(fault) if fault.is_cancelled() => Err(fault.into()),
            Err(fault) => Ok(unpacked(
                if fault.kind == FaultKind::Output { Outcome::Failed } else { Outcome::Refused },
                vec![fault.into()],
            )),
        }
    }
}
