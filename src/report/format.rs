//! Two things decide what a report looks like: the format that the user asks for, and the kind of job.

// The comments on the variants are the help of `--format`.
/// A form of output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    /// For people
    #[default]
    Table,
    /// One object with the packages and a summary
    Json,
    /// One package a line
    Jsonl,
    /// For spreadsheets
    Csv,
    /// One self-contained page (verify, repair, repack, copy, dispose, status and history)
    Html,
    /// PREMIS 3 events (verify, repair, repack, copy, dispose and history)
    Premis,
    /// Metrics in the text exposition format (status)
    Prometheus,
}

/// The kind of job decides which keys and columns its reports have. Each kind has those of the kind before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    /// The job describes packages, and verifies nothing.
    List,
    /// The job gives each package a verdict.
    Verify,
    /// The job migrates, packs, unpacks or accepts packages, so each also has an outcome.
    Change,
    /// The job has outcomes too, but passes or fails by its verdicts.
    Repair,
}

impl JobKind {
    pub(super) fn has_outcomes(self) -> bool {
        matches!(self, Self::Change | Self::Repair)
    }
}
