//! What a task would do, found out without writing anything.

use std::path::Path;

use super::{Context, jobs::remark};
use crate::{
    engine::Error,
    model::{MemberPath, text},
    report::Outcome,
    threads::Control,
    tui::{
        look::{BAD, DOUBTFUL, GOOD, MUTED, PLAIN, STRONG},
        state::{Action, Presence, Task},
        text::{Passage, pad, span},
    },
};

/// A plan names no more packages than this.
const MOST_STEPS: usize = 200;

fn with_steps(mut plan: Vec<Passage>, count: usize, steps: impl Iterator<Item = Passage>) -> Vec<Passage> {
    plan.push(Passage::default());
    plan.extend(steps.take(MOST_STEPS));
    plan.extend(
        (count > MOST_STEPS).then(|| Passage::new(format!("and {} more", count - MOST_STEPS), MUTED)),
    );
    plan
}

fn in_full(path: &Path) -> String {
    text::from_path(&std::path::absolute(path).unwrap_or_else(|_| path.into())).into()
}

impl Context {
    pub(super) fn plan(&self, task: &Task, control: &Control) -> Result<Vec<Passage>, Error> {
        match &task.action {
            Action::Repack => self.plan_repack(task, control),
            Action::Extract(member) => self.plan_extract(task, member.as_ref()),
            Action::Export => {
                let (path, format) = self.export_target(task)?;
                let what =
                    format!("{}, as shown, in {format} format to", text::count(task.rows.len(), "package"));
                let caveat = "Nothing is verified now. Each verdict comes with the time of its audit.";
                Ok(vec![
                    Passage::new(what, STRONG),
                    Passage::new(in_full(&path), PLAIN),
                    Passage::new(caveat, MUTED),
                ])
            }
            _ => Ok(plan_accept(task)),
        }
    }

    fn plan_repack(&self, task: &Task, control: &Control) -> Result<Vec<Passage>, Error> {
        let mut reports = Vec::new();
        let summary = self.repack(task, true, control, &mut |batch| reports.extend(batch))?;
        reports.sort_by_key(|report| {
            (report.outcome() != Some(Outcome::Refused), report.outcome(), report.rank)
        });
        let mut plan: Vec<Passage> =
            summary.lines().into_iter().map(|line| Passage::new(line, STRONG)).collect();
        if summary.free_space.is_some_and(|free| free < summary.size_after) {
            plan.push(Passage::new("The destination may run out of space.", BAD));
        }
        let problems = task.rows.iter().filter(|row| row.health.is_problem()).count();
        if problems > 0 {
            plan.push(Passage::new(
                format!(
                    "{} with a known problem: each source is verified first, and refused if it is damaged.",
                    text::count(problems, "package")
                ),
                DOUBTFUL,
            ));
        }
        let to = in_full(&self.holdings.destination(&task.text)?);
        plan.push(Passage::new(
            format!("Zips and receipts go to {to}. The sources stay as they are."),
            PLAIN,
        ));
        let steps = reports.iter().filter_map(|report| {
            let style = match report.outcome()? {
                Outcome::Planned => GOOD,
                Outcome::Skipped => MUTED,
                _ => BAD,
            };
            Some(
                Passage::new(remark(report)?, PLAIN)
                    .led_by(span(pad(&report.outcome()?.to_string(), 9), style)),
            )
        });
        Ok(with_steps(plan, reports.len(), steps))
    }

    fn plan_extract(&self, task: &Task, member: Option<&MemberPath>) -> Result<Vec<Passage>, Error> {
        let extractions = self.extractions(task)?;
        let what = member.map_or("Every member".into(), MemberPath::text);
        let to = in_full(&self.holdings.destination(&task.text)?);
        let plan = vec![
            Passage::new(
                format!("{what} of {} goes to {to}.", text::count(extractions.len(), "package")),
                STRONG,
            ),
            Passage::new("Members are verified on the way. Nothing is overwritten.", PLAIN),
        ];
        let steps = extractions.iter().map(|(package, folder)| {
            Passage::new(format!("{} → {}/", text::from_path(&package.path), text::from_path(folder)), PLAIN)
                .and(if crate::store::Location::of(folder).is_taken() { " (exists)" } else { "" }, BAD)
        });
        Ok(with_steps(plan, extractions.len(), steps))
    }
}

fn plan_accept(task: &Task) -> Vec<Passage> {
    let plan = vec![
        Passage::new("The ledger takes what is there now as right, and records your reason.", STRONG),
        Passage::new("Each package is verified first, and a damaged one is refused.", PLAIN),
    ];
    let steps = task.rows.iter().map(|row| {
        let fate = if row.presence == Presence::Present { "becomes its own baseline" } else { "is retired" };
        Passage::new(format!("{} {fate}", row.report.path_text()), PLAIN)
            .led_by(span(pad(&row.health.to_string(), 11), row.health.sign().1))
    });
    with_steps(plan, task.rows.len(), steps)
}
