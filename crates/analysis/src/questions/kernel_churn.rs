//! `kernel-churn`: a kernel object that is made again for each launch.

use std::hash::BuildHasher;
use std::mem::take;

use record::time::HostTime;
use record::{Action, Call, ObjectKind};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::evidence::{Evidence, Ledger, Place};
use crate::model::Effects;
use crate::of_stream;
use crate::summary::{Mistake, sum};

const MAX_KEPT: usize = 1 << 14;
/// A binding prepares a new kernel in less. The rest is the program's own work.
const LONGEST_PREPARATION_NS: u64 = 5_000_000;

#[derive(Debug, Default)]
pub struct KernelChurn {
    /// By program and a hash of a name, how many launches came before its last kernel.
    names: FxHashMap<u64, FxHashMap<u64, u64>>,
    launches: u64,
    /// Of the last needless kernel. It counts only if another follows, since a last release may end the context too.
    release_ns: u64,
    /// The creation of each needless kernel, by handle.
    needless: FxHashMap<u64, Place>,
    /// By stream, the one that is being prepared, and when the last call returned.
    preparing: Vec<Option<(u64, HostTime)>>,
}

impl KernelChurn {
    pub fn add(&mut self, stream: usize, call: &Call<'_>, effects: &Effects, ledger: &mut Ledger) {
        let (action, preparing) = (call.function.action, of_stream(&mut self.preparing, stream));
        let goes_on = action.is_query()
            || action == Action::ReleaseContext
            || &*call.function.name == "clRetainContext";
        if let Some((kernel, returned)) = preparing.take()
            && let Some(&place) = self.needless.get(&kernel)
            && (goes_on || call.argument("kernel") == Some(kernel))
        {
            // Bindings such as pyopencl take far longer over a new kernel than the driver does.
            let own_ns = call.began.since(returned).min(LONGEST_PREPARATION_NS);
            ledger.add(Mistake::KernelChurn, place, Evidence::guessed(own_ns));
            *preparing = goes_on.then_some((kernel, call.returned));
        }
        for object in &effects.released {
            match object.kind {
                ObjectKind::Program => _ = self.names.remove(&object.handle),
                ObjectKind::Kernel if self.needless.remove(&object.handle).is_some() => {
                    self.release_ns = call.duration_ns()
                }
                _ => {}
            }
        }
        self.launches += u64::from(action == Action::Launch);
        // Kernels that are made together, as for each thread, are not made for each launch.
        if let (Action::MakeKernel, Some(kernel), Some(program)) =
            (action, call.made, call.argument("program"))
            && let names = self.names.entry(program).or_default()
            && names
                .insert(FxBuildHasher.hash_one(call.text), self.launches)
                .is_some_and(|earlier| earlier < self.launches)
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
                Evidence::one(sum([call.duration_ns(), take(&mut self.release_ns)]), 0),
            );
            ledger.explain(Mistake::KernelChurn, place, || call.text.into());
        }
    }
}
