//! `round-trip`: uploading what was just read.

use record::time::HostTime;
use record::{Action, Call, Detail, Role};

use crate::evidence::{Evidence, Ledger, Place, Transfers};
use crate::model::{Range, Step, overlap};
use crate::summary::Mistake;

const REMEMBERED: usize = 16;
/// The host changes a few bytes in no time, so only a hash can tell of a smaller transfer.
const LEAST_BYTES: u64 = 64 << 10;
/// No host rewrites its memory faster.
const REWRITTEN_BYTES_PER_NS: u64 = 20;

#[derive(Debug, Default)]
pub struct RoundTrips {
    downloads: Vec<Download>,
    last_returned: HostTime,
}

#[derive(Debug)]
struct Download {
    host: Range,
    block: u64,
    range: Range,
    serial: u64,
    hash: Option<u64>,
    /// The time outside OpenCL in which the host may have worked on the data.
    own_ns: u64,
    is_awaited: bool,
}

impl RoundTrips {
    /// An upload that `is_repeated` has its finding already.
    pub fn add(
        &mut self,
        call: &Call<'_>,
        step: Option<&Step>,
        is_repeated: bool,
        ledger: &mut Ledger,
    ) {
        let own_ns = call
            .began
            .since(std::mem::replace(&mut self.last_returned, call.returned));
        let is_blocking = call.command.is_some_and(|command| command.is_blocking);
        let is_wait =
            is_blocking || call.function.role == Role::Waits || call.detail == Detail::IsOver;
        for download in &mut self.downloads {
            download.own_ns += if download.is_awaited { own_ns } else { 0 };
            download.is_awaited |= is_wait;
        }
        let Some((
            step @ Step {
                host: Some(host), ..
            },
            [used],
        )) = step.map(|step| (step, &step.uses[..]))
        else {
            return;
        };
        let (range, bytes) = (used.touch.range, used.touch.range.1 - used.touch.range.0);
        if call.function.action == Action::Write {
            let source = self
                .downloads
                .iter()
                .find(|its| its.host == *host && used.touch.is_exact);
            let hash = match call.detail {
                Detail::Uploads(hash) if is_blocking || !step.is_source_pending => Some(hash),
                _ => None,
            };
            if let Some(source) = source.filter(|_| used.is_followed && !is_repeated) {
                let is_back = (source.block, source.range) == (used.block, range);
                let is_quick =
                    bytes >= LEAST_BYTES && source.own_ns < bytes / REWRITTEN_BYTES_PER_NS;
                let is_same = source.hash.zip(hash).map(|(read, sent)| read == sent);
                let mistake = match is_same {
                    _ if !is_same.unwrap_or(is_quick) => None,
                    _ if !is_back => Some(Mistake::RoundTripToOtherBuffer),
                    // It restores what a kernel has changed since.
                    _ if used.last.changed > source.serial => None,
                    Some(_) if used.last.perhaps_changed <= source.serial => {
                        Some(Mistake::RoundTrip)
                    }
                    _ => Some(Mistake::ProbableRoundTrip),
                };
                if let Some(mistake) = mistake {
                    ledger.charge(
                        mistake.at(Place::of(call), Transfers::of(call)),
                        Evidence::one(0, bytes),
                    );
                }
            }
            self.downloads
                .retain(|its| its.block != used.block || !overlap(its.range, range));
            return;
        }
        self.downloads.retain(|its| !overlap(its.host, *host));
        if call.function.action == Action::Read && used.touch.is_exact && used.is_followed {
            self.downloads
                .drain(..self.downloads.len().saturating_sub(REMEMBERED));
            self.downloads.push(Download {
                host: *host,
                block: used.block,
                range,
                serial: step.stamp.serial,
                hash: match call.detail {
                    Detail::Downloads(hash) => Some(hash),
                    _ => None,
                },
                own_ns: 0,
                is_awaited: is_blocking,
            });
        }
    }
}
