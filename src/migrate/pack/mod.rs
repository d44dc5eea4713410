//! Packing makes a new package from a folder of files: a Data Package in the AIP profile, or a bag. The
//! folder is read twice: once to take the digests for the records, which are the zip's first entries, and
//! once to copy the files. The zip gets its name only after it has passed its proof and an audit of its own.

mod bag;
mod bag_plan;
mod data_package;
mod job;
mod new_package;

pub use self::{
    bag::pack as bag,
    bag_plan::{BagOptions, BagPlan},
    data_package::pack as data_package,
    job::{PackJob, PackOutcome, PackReferee},
};
pub use super::descriptor::Metadata;
