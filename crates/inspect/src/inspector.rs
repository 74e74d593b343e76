//! The steps from a saved launch to its report.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use inspected::{Counts, Kernel, Limit, Peaks};
use replay::{Check, Device, Failure, Session, Trial};
use saved::{Folder, PartKind, Source, options};

use crate::clang::{self, Clang, Dialect, Expanded};
use crate::counting::Counting;
use crate::plan::Plan;
use crate::{driver_macros, findings, lines, overruns, own_kernel, peaks, rewrite, verdict};

/// A syntax tree is as deep as the longest sum in the source.
const STACK_BYTES: usize = 512 << 20;

/// What depends on the program that inspects.
pub trait Host: Sync {
    /// The command that starts the child of a [`replay::Session`].
    fn replayer(&self) -> Result<Command>;

    /// Those that were kept of a device, or else those that `measure` gives.
    fn peaks(&self, device: &Device, measure: &dyn Fn() -> Result<Peaks>) -> Result<Peaks>;
}

#[derive(Clone, Debug)]
pub struct Options {
    /// In the place of the saved ones.
    pub device: Option<String>,
    pub source: Option<Source>,
    pub local: Option<Vec<u64>>,
    /// How far the rewritten kernel's outputs may be off.
    pub tolerance: f64,
    /// For each build and each launch.
    pub timeout: Duration,
}

pub struct Inspector<'a> {
    clang: Clang,
    host: &'a dyn Host,
    scratch: &'a Path,
}

impl<'a> Inspector<'a> {
    /// The error says what to install.
    pub fn new(host: &'a dyn Host, scratch: &'a Path) -> Result<Self> {
        Ok(Self {
            clang: Clang::find()?,
            host,
            scratch,
        })
    }

    /// A kernel that cannot be inspected gets the reason.
    pub fn inspect(&self, folder: &Folder, options: &Options) -> Kernel {
        let launch = &folder.launch;
        let mut kernel = Kernel {
            name: launch.kernel.clone(),
            device: launch.device.name.clone(),
            global: launch.global.clone(),
            local: options
                .local
                .clone()
                .unwrap_or_else(|| launch.local.clone()),
            ..Kernel::default()
        };
        let filled = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let thread = thread.spawn_scoped(scope, || self.fill(&mut kernel, folder, options))?;
            thread
                .join()
                .unwrap_or_else(|_| bail!("inspecting it failed, which is a fault of tracy-opencl"))
        });
        match filled {
            Ok(()) => kernel,
            Err(reason) => kernel.not_inspected(format!("{reason:#}")),
        }
    }

    fn fill(&self, kernel: &mut Kernel, folder: &Folder, options: &Options) -> Result<()> {
        let (part, scratch) = (folder.main_part(), tempfile::tempdir_in(self.scratch)?);
        let source = match (&options.source, part.kind) {
            (Some(source), _) => source.clone(),
            (None, PartKind::Source) => folder.source(part)?,
            (None, _) => bail!(
                "the program gave the driver no source for it. If it caches binaries, switch that off and save the launch again, or give --source."
            ),
        };
        let mut session = Session::open(
            self.host.replayer()?,
            &folder.path,
            options.device.as_deref(),
        )?;
        let device = session.device().clone();
        kernel.device = device.identity.name.clone();
        let (expanded, text, plan) =
            self.rewritten(&source, folder, &kernel.local, &device, scratch.path())?;

        let original = Trial {
            source: options.source.clone(),
            local: options.local.clone(),
            check: Some(Check {
                tolerance: options.tolerance,
                element: None,
            }),
            repeats: 30,
            budget: Duration::from_millis(300),
            limit: options.timeout,
            ..Trial::default()
        };
        let counting = Counting {
            session: &mut session,
            source: &expanded,
            plan: &plan,
            text: &text,
            trial: Trial {
                options: Some(options_without_macros(&part.options)),
                ..original.clone()
            },
            group: (!kernel.local.is_empty())
                .then(|| kernel.local.iter().product::<u64>() as usize),
            scratch: scratch.path(),
        };
        // It comes first, since the original may ruin its process if it leaves its buffers.
        let (measured, outcome) = counting.run().map_err(explain)?;
        kernel.problems = overruns::problems(&measured, &folder.launch);
        let timed = session.run(&original);
        drop(session);
        kernel.time_ns = timed.as_ref().ok().and_then(|its| its.median_ns());
        if let Some(doubt) = verdict::doubt(&outcome, timed.as_ref().ok(), &device)
            .filter(|_| kernel.problems.is_empty())
        {
            bail!(doubt);
        }

        kernel.lines = lines::lines(&measured);
        kernel.findings = findings::findings(&measured);
        kernel.files = expanded.files.clone();
        let (counts, distinct) = (kernel.counts.insert(Counts::default()), measured.distinct());
        kernel.lines.iter().for_each(|line| *counts += line.counts);
        let limit = timed.context("the original failed").and_then(|_| {
            let peaks = self
                .peaks(&device)
                .context("the device's peaks could not be measured")?;
            Ok(kernel
                .time_ns
                .map(|ns| Limit::new(peaks, counts, &distinct, ns)))
        });
        kernel.distinct = Some(distinct);
        kernel.notes = verdict::notes(kernel, &outcome, &device, &measured);
        if kernel.problems.is_empty() && !folder.launch.has_changed_memory() {
            kernel.notes.push(
                "This launch changed no memory, so its outputs are a weak check of the counts."
                    .into(),
            );
        }
        match limit {
            Ok(limit) => kernel.limit = limit,
            Err(cause) => kernel
                .notes
                .push(format!("Its limit is not known, since {cause:#}")),
        }
        kernel.verdict = verdict::verdict(kernel);
        Ok(())
    }

    fn rewritten(
        &self,
        source: &Source,
        folder: &Folder,
        local: &[u64],
        device: &Device,
        scratch: &Path,
    ) -> Result<(Expanded, String, Plan)> {
        let options = &folder.main_part().options;
        let (names, mut prelude) = (driver_macros::names(source, options), String::new());
        if !names.is_empty() {
            let mut session = own_kernel::open(
                self.host.replayer()?,
                device,
                &driver_macros::kernel(&names),
                scratch,
            )?;
            let asked = driver_macros::ask(
                &mut session,
                &names,
                &options_without_macros(options),
                scratch,
            );
            prelude = asked.context("the driver does not tell its macros")?;
        }
        let has_doubles = device.extensions.contains("_fp64");
        let (expanded, declarations) = self.clang.parse(
            source,
            &Dialect {
                options,
                prelude: &prelude,
                has_doubles,
            },
            scratch,
        )?;
        let (text, plan) = rewrite::rewrite(&expanded, &declarations, &folder.launch, local)?;
        Ok((expanded, text, plan))
    }

    fn peaks(&self, device: &Device) -> Result<Peaks> {
        self.host.peaks(device, &|| {
            let folder = tempfile::tempdir_in(self.scratch)?;
            peaks::measure(&mut own_kernel::open(
                self.host.replayer()?,
                device,
                peaks::SOURCE,
                folder.path(),
            )?)
        })
    }
}

/// For a source whose macros are expanded already, and whose warnings are ours.
fn options_without_macros(options: &str) -> String {
    let rest = ["-D", "-U", "-cl-std="]
        .iter()
        .fold(options.to_string(), |rest, flag| {
            options::take(&rest, flag).1
        });
    let standard = clang::standard(options).map(|its| format!("-cl-std={its}"));
    let words = options::words(&rest)
        .filter(|&its| its != "-Werror")
        .chain(standard.as_deref());
    Vec::from_iter(words.chain(["-w"])).join(" ")
}

fn explain(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(Failure::TimedOut(cause)) => anyhow!(
            "once it was rewritten, {cause}. Give a longer --timeout, or save a smaller launch."
        ),
        _ => error.context("the rewritten kernel failed"),
    }
}
