/// What has become of this process's zones so far, over all contexts.
///
/// A zone is counted when it is collected. Once its context is dropped, the counts are final.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Zones on the timeline with their device times.
    pub shown: u64,
    /// Those of `shown` that are on an overlap row.
    pub spilled: u64,
    /// Zones that had neither an event nor a child.
    pub no_event: u64,
    /// Commands on a queue without `CL_QUEUE_PROFILING_ENABLE`.
    pub no_profiling: u64,
    /// Commands that failed.
    pub failed: u64,
    /// Commands for which the driver gave no times, or impossible ones.
    pub bad_times: u64,
    /// Commands that were given up before they finished.
    pub unfinished: u64,
    /// Zones that are not on the timeline at all: no row was free, or no viewer or client was left.
    pub dropped: u64,
    /// Uses of a name past the limit on distinct names.
    pub renamed: u64,
}
