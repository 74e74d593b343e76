//! A build with a callback may go on after its call has returned. It is timed until the callback.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Mutex;

use os::locks::lock;
use record::time::HostTime;
use record::{Built, Record};

use crate::arguments::Ptr;
use crate::boundary::guarded;
use crate::call::Call;
use crate::layer::Layer;

type Callback = unsafe extern "C" fn(Ptr, Ptr);

/// A driver may call back once for each device, or after it has refused the call. So a build is kept until this many more are over.
const KEPT: usize = 1024;

/// The driver is given a build's number, which is all that a callback has to find it by.
static BUILDS: Mutex<Builds> = Mutex::new(Builds {
    all: BTreeMap::new(),
    over: VecDeque::new(),
    count: 0,
});

struct Builds {
    all: BTreeMap<usize, Build>,
    over: VecDeque<usize>,
    count: usize,
}

#[derive(Clone, Copy)]
struct Build {
    layer: &'static Layer,
    function: &'static record::Function,
    callback: Callback,
    user_data: usize,
    zones: Option<&'static record::Nesting>,
    stack: u32,
    /// When its call began and returned, while only the callback is to come.
    times: Option<(HostTime, HostTime)>,
    is_over: bool,
}

impl Builds {
    /// Returns it as it was.
    fn end(&mut self, number: usize) -> Option<Build> {
        let build = self.all.get_mut(&number)?;
        let before = *build;
        (build.times, build.is_over) = (None, true);
        self.over.extend((!before.is_over).then_some(number));
        if self.over.len() > KEPT {
            self.over.pop_front().map(|oldest| self.all.remove(&oldest));
        }
        Some(before)
    }
}

/// `driver` passes on the call with the callback and the data that it is given.
///
/// # Safety
/// `callback` must be null, or one for a program and `user_data`.
pub unsafe fn build<R>(
    call: &mut Call,
    callback: Ptr,
    user_data: Ptr,
    driver: impl FnOnce(&mut Call, Ptr, Ptr) -> R,
) -> R {
    // SAFETY: the caller vouches for its type.
    let typed = unsafe { std::mem::transmute::<Ptr, Option<Callback>>(callback) };
    let number = typed.and_then(|callback| {
        guarded(|| {
            let build = Build {
                layer: call.layer,
                function: &call.function.about,
                callback,
                user_data: user_data.expose_provenance(),
                zones: call.thread.zones(None).map(|zones| &**zones),
                stack: call.stack,
                times: None,
                is_over: false,
            };
            let Builds { all, count, .. } = &mut *lock(&BUILDS);
            *count += 1;
            all.insert(*count, build);
            Some(*count)
        })
    });
    let Some(number) = number else {
        return driver(call, callback, user_data);
    };
    let result = driver(call, on_built as Ptr, number as Ptr);
    call.is_building = guarded(|| {
        let mut builds = lock(&BUILDS);
        if !call.has_succeeded() {
            builds.end(number);
        }
        let going_on = builds.all.get_mut(&number).filter(|build| !build.is_over);
        going_on
            .map(|build| build.times = Some((call.began, call.returned)))
            .is_some()
    });
    result
}

unsafe extern "C" fn on_built(program: Ptr, number: Ptr) {
    let callback = guarded(|| {
        let build = lock(&BUILDS).end(number as usize)?;
        if let Some((began, returned)) = build.times.filter(|_| !os::is_forked()) {
            let built = Built {
                function: build.function,
                began,
                returned,
                ended: os::now(),
                stack: build.stack,
                zones: build.zones,
            };
            os::uninterrupted(|| build.layer.threads.current().emit(&Record::Built(&built)));
        }
        Some((build.callback, build.user_data))
    });
    if let Some((callback, user_data)) = callback {
        // SAFETY: these are the program's own callback and data.
        unsafe { callback(program, std::ptr::with_exposed_provenance_mut(user_data)) }
    }
}
