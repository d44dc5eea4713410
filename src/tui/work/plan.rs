//! A plan tells the user what a task would do, before the user confirms it. Making a plan writes no output.
//! It checks the destination in the same way as the job, so a destination that the job would refuse fails
//! here.

use std::path::Path;

use super::{
    context::WorkContext,
    export::{ExportTarget, export_target},
    job_log::remark,
    jobs::{Extraction, extractions, repack_options},
};
use crate::{
    engine::{Error, RepackOptions},
    model::{MemberPath, text},
    report::{Outcome, Report, Summary},
    store::Location,
    threads::Control,
    tui::{
        passage::Passage,
        state::{JobAction, PackageRow, RowPresence, Task},
        style::{BAD, DOUBTFUL, GOOD, MUTED, PLAIN, STRONG},
        text::{pad, span},
    },
};

/// A plan names no more packages than this.
const MOST_STEPS: usize = 200;
const OUTCOME_WIDTH: usize = 9;
const HEALTH_WIDTH: usize = 11;

pub fn plan(context: &WorkContext, task: &Task, control: &Control) -> Result<Vec<Passage>, Error> {
    match &task.action {
        JobAction::Repack => plan_repack(context, task, control),
        JobAction::Extract(member) => plan_extract(context, task, member.as_ref()),
        JobAction::Export => plan_export(context, task),
        JobAction::Accept => Ok(plan_accept(task)),
        // These actions start without a plan.
        JobAction::Scan | JobAction::VerifyAll | JobAction::Verify | JobAction::Search => Ok(Vec::new()),
    }
}

/// Appends a blank line and the first steps to a plan, and says how many of its packages go unnamed.
fn add_steps(plan: &mut Vec<Passage>, steps: impl Iterator<Item = Passage>, package_count: usize) {
    plan.push(Passage::blank());
    plan.extend(steps.take(MOST_STEPS));
    if package_count > MOST_STEPS {
        plan.push(Passage::new(format!("and {} more", package_count - MOST_STEPS), MUTED));
    }
}

fn absolute_text(path: &Path) -> String {
    text::from_path(&Location::of(path).absolute()).into_owned()
}

fn plan_repack(context: &WorkContext, task: &Task, control: &Control) -> Result<Vec<Passage>, Error> {
    let options = RepackOptions { dry_run: true, ..repack_options(context, task)? };
    let chosen = context.packages.of_rows(&task.rows)?;
    let mut reports = Vec::new();
    let summary = context.engine.repack(&chosen, &options, control, &mut |batch| reports.extend(batch))?;
    // Refusals come first, so that a long list cannot hide them.
    reports.sort_by_key(|report| (report.outcome() != Some(Outcome::Refused), report.outcome(), report.rank));

    let mut plan: Vec<Passage> = summary.lines().iter().map(|line| Passage::new(line, STRONG)).collect();
    plan.extend(repack_warnings(task, &summary));
    let destination = absolute_text(&context.packages.destination(&task.text)?);
    plan.push(Passage::new(
        format!("Zips and receipts go to {destination}. The sources stay as they are."),
        PLAIN,
    ));
    add_steps(&mut plan, reports.iter().filter_map(repack_step), reports.len());
    Ok(plan)
}

fn repack_warnings(task: &Task, summary: &Summary) -> Vec<Passage> {
    let mut warnings = Vec::new();
    if summary.free_space.is_some_and(|free| free < summary.size_after) {
        warnings.push(Passage::new("The destination may run out of space.", BAD));
    }
    let problems = task.rows.iter().filter(|row| row.health.is_problem()).count();
    if problems > 0 {
        let packages = text::count(problems, "package");
        let warning = format!(
            "{packages} with a known problem: each source is verified first, and refused if it is damaged."
        );
        warnings.push(Passage::new(warning, DOUBTFUL));
    }
    warnings
}

fn repack_step(report: &Report) -> Option<Passage> {
    let outcome = report.outcome()?;
    let style = match outcome {
        Outcome::Planned => GOOD,
        Outcome::Skipped => MUTED,
        _ => BAD,
    };
    let lead = span(pad(&outcome.to_string(), OUTCOME_WIDTH), style);
    Some(Passage::new(remark(report)?, PLAIN).led_by(lead))
}

fn plan_extract(
    context: &WorkContext,
    task: &Task,
    member: Option<&MemberPath>,
) -> Result<Vec<Passage>, Error> {
    let extractions = extractions(context, task)?;
    let members = member.map_or("Every member".into(), MemberPath::text);
    let packages = text::count(extractions.len(), "package");
    let destination = absolute_text(&context.packages.destination(&task.text)?);
    let mut plan = vec![
        Passage::new(format!("{members} of {packages} goes to {destination}."), STRONG),
        Passage::new("Members are verified on the way. Nothing is overwritten.", PLAIN),
    ];
    add_steps(&mut plan, extractions.iter().map(extract_step), extractions.len());
    Ok(plan)
}

fn extract_step(Extraction { package, folder }: &Extraction) -> Passage {
    let step =
        Passage::new(format!("{} → {}/", text::from_path(&package.path), text::from_path(folder)), PLAIN);
    if Location::of(folder).is_taken() { step.and(" (exists)", BAD) } else { step }
}

fn plan_export(context: &WorkContext, task: &Task) -> Result<Vec<Passage>, Error> {
    let ExportTarget { path, format } = export_target(context, task)?;
    let packages = text::count(task.rows.len(), "package");
    Ok(vec![
        Passage::new(format!("{packages}, as shown, in {format} format to"), STRONG),
        Passage::new(absolute_text(&path), PLAIN),
        Passage::new("Nothing is verified now. Each verdict comes with the time of its audit.", MUTED),
    ])
}

fn plan_accept(task: &Task) -> Vec<Passage> {
    let mut plan = vec![
        Passage::new("The ledger takes what is there now as right, and records your reason.", STRONG),
        Passage::new("Each package is verified first, and a damaged one is refused.", PLAIN),
    ];
    add_steps(&mut plan, task.rows.iter().map(|row| accept_step(row)), task.rows.len());
    plan
}

fn accept_step(row: &PackageRow) -> Passage {
    let fate = if row.presence == RowPresence::Present { "becomes its own baseline" } else { "is retired" };
    let lead = span(pad(&row.health.to_string(), HEALTH_WIDTH), row.health.style());
    Passage::new(format!("{} {fate}", row.report.path_text()), PLAIN).led_by(lead)
}
