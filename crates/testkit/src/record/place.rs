//! Checks a zone against its siblings and its parent, whichever is timed first.
//!
//! Neighbours share only the times that they must compare, so a zone's memory is freed as soon as
//! it is timed, however long others wait.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicI64, Ordering::Relaxed},
};

use crate::Rule;

/// Between two siblings. The first to be timed leaves its edge here for the other.
type Seam = Arc<OnceLock<i64>>;

/// Between a parent and its children.
struct Family {
    parent: OnceLock<(i64, i64)>,
    first_child_start: AtomicI64,
    last_child_end: AtomicI64,
}

/// The zones directly under one parent, or at the top of a row.
#[derive(Default)]
pub struct Siblings {
    after_last: Option<Seam>,
    family: Option<Arc<Family>>,
}

impl Siblings {
    pub fn append(&mut self) -> Place {
        let after = Seam::default();
        Place {
            before: self.after_last.replace(after.clone()),
            after,
            family: self.family.clone(),
            children: None,
        }
    }
}

/// A zone's position in its tree.
pub struct Place {
    before: Option<Seam>,
    after: Seam,
    family: Option<Arc<Family>>,
    children: Option<Siblings>,
}

impl Place {
    pub fn children(&mut self) -> &mut Siblings {
        self.children.get_or_insert_with(|| Siblings {
            after_last: None,
            family: Some(Arc::new(Family {
                parent: OnceLock::new(),
                first_child_start: i64::MAX.into(),
                last_child_end: i64::MIN.into(),
            })),
        })
    }

    /// Gives the zone its times, and reports each rule that they break.
    pub fn settle(self, start: i64, end: i64, mut report: impl FnMut(Rule, String)) {
        if end < start {
            report(Rule::EndBeforeStart, "runs backwards".into());
        }
        if let Some(seam) = self.before {
            let previous_end = *seam.get_or_init(|| start);
            if previous_end > start {
                report(
                    Rule::SiblingsOverlap,
                    format!("the zone before it ends at {previous_end}"),
                );
            }
        }
        let next_start = *self.after.get_or_init(|| end);
        if next_start < end {
            report(
                Rule::SiblingsOverlap,
                format!("the zone after it starts at {next_start}"),
            );
        }
        if let Some(family) = self.family {
            family.first_child_start.fetch_min(start, Relaxed);
            family.last_child_end.fetch_max(end, Relaxed);
            if let Some((from, to)) = family
                .parent
                .get()
                .filter(|&&(from, to)| start < from || end > to)
            {
                report(
                    Rule::ChildOutsideParent,
                    format!("its parent spans {from}..{to}"),
                );
            }
        }
        if let Some(family) = self.children.and_then(|children| children.family) {
            family.parent.get_or_init(|| (start, end));
            let from = family.first_child_start.load(Relaxed);
            let to = family.last_child_end.load(Relaxed);
            if from < start || to > end {
                report(
                    Rule::ChildOutsideParent,
                    format!("its children span {from}..{to}"),
                );
            }
        }
    }
}
