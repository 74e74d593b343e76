//! From one kernel's saved launch to a better size, or the reason why there is none.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use analysis::units::counted;
use anyhow::{Result, anyhow, bail, ensure};
use replay::Session;
use saved::{Folder, Launch, PartKind, Value};
use tuned::Entry;

use crate::gain::Gain;
use crate::independence::{self, Dependence, Source};
use crate::replayed::Replayed;
use crate::search::{Failure, Search};
use crate::selection::find;
use crate::survey::Target;

/// What came of tuning a target.
pub struct Tuning {
    pub target: Target,
    pub site: Option<String>,
    /// With its gain: in the saved launch at first, and after the check in the whole program.
    /// The error says why the size stays as it is.
    pub size: Result<(Entry, Gain), String>,
    /// A build option, with its gain in the saved launch.
    pub option: Option<(&'static str, Gain)>,
}

/// A saved launch that there is something to try on.
pub struct Subject {
    target: Target,
    folder: Folder,
    source: Source,
    /// Why its size must stay, if only build options are tried.
    obstacle: Option<Dependence>,
    tolerance: Option<f64>,
}

impl Tuning {
    pub fn left(target: &Target, why: &anyhow::Error) -> Self {
        Self {
            target: target.clone(),
            site: None,
            size: Err(format!("{why:#}")),
            option: None,
        }
    }
}

impl Subject {
    /// The error says why there is nothing to try.
    pub fn new(target: &Target, saved: &Path, tolerance: Option<f64>) -> Result<Self> {
        let folder = find(target, saved)?;
        let source = source_of(&folder)?;
        let dependence = dependence(&folder, &source);
        let subject = Self {
            target: Target {
                // Without a proof, equal outputs at one global size say nothing of another.
                is_one_size: target.is_one_size || dependence.is_some(),
                ..target.clone()
            },
            obstacle: dependence.and_then(|its| obstacle(its, &folder.launch)),
            folder,
            source,
            tolerance,
        };
        match &subject.obstacle {
            Some(obstacle) if !subject.tries_options() => bail!("{obstacle}"),
            _ => Ok(subject),
        }
    }

    pub fn tune(&self, replayer: Command, deadline: Instant) -> Tuning {
        let tuning = self.measure(replayer, deadline);
        tuning.unwrap_or_else(|why| Tuning::left(&self.target, &why))
    }

    fn tries_options(&self) -> bool {
        self.tolerance.is_some() && self.source.texts.len() == 1
    }

    fn measure(&self, replayer: Command, deadline: Instant) -> Result<Tuning> {
        ensure!(Instant::now() < deadline, "{}", Failure::OutOfTime);
        let session = Session::open(replayer, &self.folder.path, None)?;
        ensure!(
            session.device().is_original,
            "its device was not found again"
        );
        let mut bench = Replayed {
            session,
            options: self.source.options.clone(),
            tolerance: self.tolerance.unwrap_or(0.0),
            max_group: 1,
        };
        let target = &self.target;
        let mut search = Search::new(&mut bench, target, deadline).map_err(explain_own_failure)?;
        let best = match &self.obstacle {
            Some(obstacle) => Err(obstacle.to_string()),
            None => best_size(&mut search).map_err(|why| why.to_string()),
        };
        let local = best.as_ref().map_or(&target.kernel.local, |its| &its.0);
        Ok(Tuning {
            target: target.clone(),
            site: self.folder.launch.origin.site.as_ref().map(describe),
            option: self
                .tries_options()
                .then(|| search.best_option(local))
                .flatten(),
            size: best.map(|(local, gain)| (entry(target, &self.source, local), gain)),
        })
    }
}

/// It has no text unless all parts have one.
fn source_of(folder: &Folder) -> Result<Source> {
    let (parts, mut all) = (&folder.launch.program.parts, Source::default());
    if parts.iter().all(|part| part.kind == PartKind::Source) {
        for part in parts {
            let source = folder.source(part)?;
            all.texts.push(source.text);
            all.includes.extend(source.includes);
            all.options.extend([&part.options, " "]);
        }
    }
    Ok(all)
}

fn dependence(Folder { launch, .. }: &Folder, source: &Source) -> Option<Dependence> {
    let mut arguments = launch.arguments.iter();
    match arguments.any(|its| matches!(its.value, Value::Local { .. })) {
        true => Some(Dependence::Uses("local".into())),
        false => independence::prove(&launch.kernel, source).err(),
    }
}

/// A program that lets the driver choose has agreed to any size, but may have been tried with only one.
/// So that counts only where the source shows nothing against it, and the outputs can show a wrong size.
fn obstacle(dependence: Dependence, launch: &Launch) -> Option<Dependence> {
    match dependence {
        Dependence::Unknown(why) if launch.local.is_empty() => {
            let why = format!("{why}, and the saved launch changed no memory to check a size by");
            (!launch.has_changed_memory()).then_some(Dependence::Unknown(why))
        }
        other => Some(other),
    }
}

fn explain_own_failure(failure: Failure) -> anyhow::Error {
    match failure {
        Failure::OutputsDiffer => anyhow!(
            "its outputs vary even with its own size, so no other can be checked; \
             --tolerance allows for rounding"
        ),
        Failure::OutOfTime => anyhow!("{failure}"),
        _ => anyhow!("it could not be replayed: {failure}"),
    }
}

fn best_size(search: &mut Search<'_, Replayed>) -> Result<(Vec<u64>, Gain)> {
    let best = search.best_size().map_err(|failure| anyhow!("{failure}"))?;
    let tried = counted(search.tried as u64, "other size");
    best.ok_or_else(|| match (search.is_cut_short, search.tried) {
        (true, _) => anyhow!("after {tried}, {}", Failure::OutOfTime),
        (_, 0) => anyhow!("no other size both divides its global size and suits the device"),
        _ => anyhow!("of {tried}, none is faster beyond the noise"),
    })
}

fn entry(target: &Target, source: &Source, local: Vec<u64>) -> Entry {
    let (kernel, includes) = (target.kernel.clone(), source.includes.iter());
    Entry {
        name: kernel.name,
        program: kernel.program,
        includes: includes
            .map(|(_, text)| tuned::hash_of_file(text))
            .collect(),
        device: kernel.device,
        global: target.is_one_size.then(|| target.global.clone()),
        from: kernel.local,
        local,
        ..Entry::default()
    }
}

fn describe(site: &saved::Site) -> String {
    let line = site.line.map(|line| format!(":{line}")).unwrap_or_default();
    format!("{}{line} in {}", site.file, site.function)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether other sizes are tried, and if so whether the result holds for only one global size.
    fn is_one_size(body: &str, local: &[u64], changes_memory: bool) -> Option<bool> {
        let saved = tempfile::tempdir().unwrap();
        let path = saved.path().join("k");
        let after = if changes_memory { r#""after""# } else { "null" };
        let manifest = format!(
            r#"{{"version": 1, "kernel": "k", "global": [4], "local": {local:?}, "finished": true,
                "program": {{"parts": [{{"kind": "source", "file": "source.cl"}}]}}, "arguments": [],
                "memory": [{{"kind": "buffer", "bytes": 1, "before": "before", "after": {after}}}]}}"#
        );
        std::fs::create_dir(&path).unwrap();
        for (name, text) in [
            (saved::MANIFEST, &*manifest),
            ("source.cl", &format!("kernel void k() {{ {body} }}")),
            ("before", "0"),
            ("after", "1"),
        ] {
            std::fs::write(path.join(name), text).unwrap();
        }
        let mut target = Target::default();
        (target.kernel.name, target.kernel.local) = ("k".into(), local.into());
        target.global = vec![4];
        find(&target, saved.path()).unwrap();
        let subject = Subject::new(&target, saved.path(), None);
        subject.ok().map(|its| its.target.is_one_size)
    }

    #[test]
    fn leaving_the_size_to_the_driver_counts_only_where_nothing_speaks_against_it() {
        assert_eq!(is_one_size("get_global_id(0);", &[], false), Some(false));
        assert_eq!(is_one_size("get_group_id(0);", &[], true), None);
        let unreadable = "??";
        assert_eq!(is_one_size(unreadable, &[], true), Some(true));
        assert_eq!(is_one_size(unreadable, &[], false), None);
        assert_eq!(is_one_size(unreadable, &[2], true), None);
    }
}
