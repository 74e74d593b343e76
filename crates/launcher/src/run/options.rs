//! From flags and the environment to the layer's settings.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use settings::{Boundary, FilePattern, LogTarget, Settings, parse};

use crate::cli::RunOptions;

const DEFAULT_WAIT: Duration = Duration::from_secs(60);

/// The settings, in which flags win over variables, and the capture's file name. Every path is absolute.
pub fn resolve(options: &RunOptions) -> Result<(Settings, Option<FilePattern>)> {
    let (mut settings, errors) = Settings::from_env();
    ensure!(errors.is_empty(), "{}", errors[0]);
    // `run --log ./app input` would otherwise overwrite the program with the log.
    let before_program = std::env::args_os().rev().nth(options.command.len());
    if matches!(options.log, Some(LogTarget::File(_))) && before_program != Some("--".into()) {
        bail!("--log takes an optional file name, so put -- before the program");
    }

    if options.wait == Some(None)
        && let Some(name) = options.command.first().and_then(|name| name.to_str())
        && parse::duration(name).is_ok()
        && os::launch::find_program(name.as_ref()).is_none()
    {
        let time = name.trim();
        bail!("a time for --wait needs an equals sign: --wait={time}");
    }

    settings.port = options.port.unwrap_or(settings.port);
    settings.listen = options.listen.unwrap_or(settings.listen);
    let asks_for_viewer = options.port.is_some()
        || options.listen.is_some()
        || options.wait.is_some()
        || options.join
        || options.capture.is_some();
    settings.join |= options.join;
    ensure!(
        !settings.join || options.capture.is_none(),
        "--capture cannot serve --join, since only the program knows its client's port and Tracy version: \
         use --join --wait, and run that version's tracy-capture yourself"
    );
    settings.live = !options.no_live && (settings.live || asks_for_viewer);
    if let Some(wait) = options.wait {
        settings.wait = Some(wait.unwrap_or(DEFAULT_WAIT));
    } else if options.capture.is_some() {
        settings.wait.get_or_insert(DEFAULT_WAIT);
    }
    if options.capture.is_some() && settings.wait == Some(Duration::ZERO) {
        bail!("--capture needs time to connect: leave out --wait=0");
    }
    settings.window.after_ns = options.after.unwrap_or(settings.window.after_ns);
    settings.window.for_ns = options.length.or(settings.window.for_ns);
    settings.kernels = options.kernels.clone().or(settings.kernels);
    settings.sample = options.sample.unwrap_or(settings.sample);
    let inherited_budget = settings.budget_ppm.filter(|_| options.sample.is_none());
    settings.budget_ppm = options.overhead.or(inherited_budget);
    settings.viewer_buffer = options.viewer_buffer.or(settings.viewer_buffer);
    settings.boundary = options.sites.boundary(settings.boundary);
    settings.stacks |= options.stacks || settings.boundary != Boundary::default();
    settings.hash_transfers |= options.hash_transfers;
    settings.metrics |= options.metrics;
    settings.all |= options.all;
    settings.quiet |= options.quiet;

    settings.summary = absolute(options.summary.as_ref().or(settings.summary.as_ref()))?;
    settings.timeline = absolute(options.timeline.as_ref().or(settings.timeline.as_ref()))?;
    let absolute_path = |path: Option<_>| path.map(std::path::absolute).transpose();
    let record = options.record.clone().or(settings.record);
    settings.record = absolute_path(record).context("cannot use the folder of --record")?;
    settings.keep_last_ns = options.keep_last.or(settings.keep_last_ns);
    ensure!(
        settings.record.is_some() || options.keep_last.is_none(),
        "--keep-last limits a recording: add --record DIR"
    );
    let apply = options.apply.clone().or(settings.apply);
    settings.apply = absolute_path(apply).context("cannot find the file of --apply")?;
    let saving = &mut settings.saving;
    let folder = options.save_launches.clone().or(saving.folder.take());
    saving.folder = absolute_path(folder).context("cannot use the folder of --save-launches")?;
    saving.launches = options.launch.clone().or(saving.launches.take());
    saving.limit_mb = options.save_limit.or(saving.limit_mb);
    ensure!(
        saving.folder.is_some() || (options.launch.is_none() && options.save_limit.is_none()),
        "--launch and --save-limit need --save-launches"
    );
    settings.reader = absolute_path(settings.reader).context("cannot find the reader")?;
    settings.log = options.log.clone().or(settings.log);
    if let Some(file) = absolute(settings.log.as_ref().and_then(LogTarget::file))? {
        settings.log = Some(LogTarget::File(file));
    }
    let can_confine = settings.log.is_some() || settings.timeline.is_some();
    ensure!(
        can_confine || options.after.or(options.length).is_none(),
        "--after and --for confine the log and the timeline: add --log or --timeline, or give them to `report`"
    );
    Ok((settings, absolute(options.capture.as_ref())?))
}

/// The program may change its folder before it writes.
fn absolute(pattern: Option<&FilePattern>) -> Result<Option<FilePattern>> {
    let within = pattern.map(|pattern| std::env::current_dir().map(|here| pattern.within(&here)));
    within.transpose().context("cannot find the current folder")
}
