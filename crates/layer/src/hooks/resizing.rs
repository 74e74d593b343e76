//! Passes a launch on with the local size that `--apply` has for it.

use opencl_sys::CL_SUCCESS;
use record::{Record, WorkSize};

use super::enqueue::Work;
use super::pass;
use crate::applying::{Applying, Size};
use crate::arguments::Sizes;
use crate::boundary::guarded;
use crate::call::Call;

/// `driver` takes the local size, which is the program's `own` unless there is another.
#[inline(always)]
pub unsafe fn launch(
    call: &mut Call,
    work: Work,
    own: Sizes,
    driver: impl Fn(Sizes) -> i32,
) -> i32 {
    match &call.layer.applying {
        None => pass(call, || driver(own)),
        // SAFETY: see the module.
        Some(applying) => unsafe { resize(call, applying, work, own, &driver) },
    }
}

#[cold]
unsafe fn resize(
    call: &mut Call,
    applying: &Applying,
    work: Work,
    own: Sizes,
    driver: &dyn Fn(Sizes) -> i32,
) -> i32 {
    let find = || {
        let launch = call.submission.as_ref()?;
        let is_readable = matches!(
            work,
            Work::Kernel {
                dimensions: 1..=3,
                ..
            }
        );
        // SAFETY: each array is null or has a size for each dimension.
        let work = is_readable.then(|| unsafe { work.size() })?;
        Some((
            applying.find(&launch.name.name, &launch.queue.about.device, work)?,
            work,
        ))
    };
    let Some((size, work)) = guarded(find) else {
        return pass(call, || driver(own));
    };
    let (local, mut tried) = (size.local.map(|side| side as usize), CL_SUCCESS);
    let status = pass(call, || {
        tried = driver(local.as_ptr());
        if tried == CL_SUCCESS {
            tried
        } else {
            driver(own)
        }
    });
    // If both fail, the new size is not at fault.
    guarded(|| match (tried, status) {
        (CL_SUCCESS, _) => note(call, size, work),
        (_, CL_SUCCESS) => size.give_up(&format!(
            "the driver refused the new one with error {tried}"
        )),
        _ => {}
    });
    status
}

fn note(call: &mut Call, size: &Size, own: WorkSize) {
    if let Some(launch) = &mut call.submission {
        launch.work = WorkSize {
            local: size.local,
            ..own
        };
    }
    if let Some(applied) = size.first_use() {
        call.thread.emit(&Record::Applied(applied));
    }
    if let Some(text) = call.layer.has_viewer().then(|| size.first_view()).flatten() {
        call.thread.emit(&Record::Warning(&text));
    }
}
