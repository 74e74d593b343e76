//! What device and CPU zone trees have in common: building, walking and rendering.

use crate::{CpuZone, GpuZone, UNSET};

pub trait Node: Sized {
    fn label(&self) -> String;
    fn children(&self) -> &[Self];
    fn children_mut(&mut self) -> &mut Vec<Self>;
}

impl Node for GpuZone {
    fn label(&self) -> String {
        let state = match self {
            zone if zone.cpu_end == UNSET => "open:",
            zone if !zone.is_timed() => "untimed:",
            zone if zone.is_marker() => "marker:",
            _ => "",
        };
        format!("{state}{}", self.name)
    }

    fn children(&self) -> &[Self] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut Vec<Self> {
        &mut self.children
    }
}

impl Node for CpuZone {
    fn label(&self) -> String {
        let state = if self.end == UNSET { "open:" } else { "" };
        format!("{state}{}", self.name)
    }

    fn children(&self) -> &[Self] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut Vec<Self> {
        &mut self.children
    }
}

/// Builds trees from zones and their depths, listed parents first.
pub fn build<N: Node>(zones: impl Iterator<Item = (usize, N)>) -> Vec<N> {
    let mut roots = Vec::<N>::new();
    for (depth, zone) in zones {
        let mut siblings = &mut roots;
        for _ in 0..depth {
            siblings = siblings
                .last_mut()
                .expect("a parent comes first")
                .children_mut();
        }
        siblings.push(zone);
    }
    roots
}

/// Every zone, parents first.
pub fn walk<N: Node>(roots: &[N]) -> impl Iterator<Item = &N> {
    let mut to_visit: Vec<_> = roots.iter().rev().collect();
    std::iter::from_fn(move || {
        let zone = to_visit.pop()?;
        to_visit.extend(zone.children().iter().rev());
        Some(zone)
    })
}

pub fn render<N: Node>(zones: &[N]) -> String {
    let one = |zone: &N| match zone.children() {
        [] => zone.label(),
        children => format!("{}({})", zone.label(), render(children)),
    };
    let texts: Vec<_> = zones.iter().map(one).collect();
    let runs = texts.chunk_by(|a, b| a == b).map(|run| match run.len() {
        1 => run[0].clone(),
        count => format!("{}*{count}", run[0]),
    });
    runs.collect::<Vec<_>>().join(" ")
}
