//! `kernel-churn`: a kernel object that is made again for each launch.

use std::hash::BuildHasher;

use record::time::HostTime;
use record::{Action, Call, ObjectKind};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::evidence::{Evidence, Ledger, Place};
use crate::model::Effects;
use crate::of_stream;
use crate::summary::Mistake;

const MAX_KEPT: usize = 1 << 14;
/// A binding prepares a new kernel in less. The rest is the program's own work.
const LONGEST_PREPARATION_NS: u64 = 5_000_000;

#[derive(Debug, Default)]
pub struct KernelChurn {
    /// By program, a hash of each name that has had a kernel.
    names: FxHashMap<u64, FxHashSet<u64>>,
    /// The creation of each needless kernel, by handle.
    needless: FxHashMap<u64, Place>,
    /// By stream, the one that is being prepared, and when the last call returned.
    preparing: Vec<Option<(u64, HostTime)>>,
}

impl KernelChurn {
    pub fn add(&mut self, stream: usize, call: &Call<'_>, effects: &Effects, ledger: &mut Ledger) {
        let (action, preparing) = (call.function.action, of_stream(&mut self.preparing, stream));
        if let Some((kernel, returned)) = preparing.take()
            && let Some(&place) = self.needless.get(&kernel)
            && call.argument("kernel") == Some(kernel)
        {
            // Bindings such as pyopencl take far longer over a new kernel than the driver does.
            let own_ns = call.began.since(returned).min(LONGEST_PREPARATION_NS);
            ledger.add(Mistake::KernelChurn, place, Evidence::guessed(own_ns));
            *preparing = action.is_query().then_some((kernel, call.returned));
        }
        for object in &effects.released {
            match object.kind {
                ObjectKind::Program => _ = self.names.remove(&object.handle),
                ObjectKind::Kernel => {
                    let release = Evidence::more(call.duration_ns());
                    self.needless
                        .remove(&object.handle)
                        .inspect(|&place| ledger.add(Mistake::KernelChurn, place, release));
                }
                _ => {}
            }
        }
        if let (Action::MakeKernel, Some(kernel), Some(program)) =
            (action, call.made, call.argument("program"))
            && !self
                .names
                .entry(program)
                .or_default()
                .insert(FxBuildHasher.hash_one(call.text))
        {
            if self.needless.len() >= MAX_KEPT {
                self.needless.clear();
            }
            let place = Place::of(call);
            self.needless.insert(kernel, place);
            *preparing = Some((kernel, call.returned));
            ledger.add(
                Mistake::KernelChurn,
                place,
                Evidence::one(call.duration_ns(), 0),
            );
            ledger.explain(Mistake::KernelChurn, place, || call.text.into());
        }
    }
}
