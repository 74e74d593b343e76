//! The macros that open zones.

/// Opens a zone on an [`OpenCLCtx`](crate::OpenCLCtx), and returns its [`OpenCLCtxScope`](crate::OpenCLCtxScope).
///
/// The name is a literal, or any `&str`, which is evaluated only if the zone is recorded.
/// Options may follow, in this order:
/// `color = 0xRRGGBB` (a constant), `callstack = depth`, `active = bool`.
///
/// ```no_run
/// # fn f(gpu: &tracy_opencl::OpenCLCtx, pass: u32) {
/// let outer = tracy_opencl::zone!(gpu, "frame", color = 0x3080ff, callstack = 8);
/// let inner = tracy_opencl::zone!(gpu, &format!("pass {pass}"), active = pass < 4);
/// # }
/// ```
#[macro_export]
macro_rules! zone {
    ($context:expr, $($name_and_options:tt)*) => {
        $crate::__named!($context, ::core::option::Option::None, $($name_and_options)*)
    };
}

/// As [`zone!`](crate::zone), and covers all that is enqueued on a queue until it ends, with no event.
///
/// It puts markers on the queue, and flushes it as it ends.
///
/// ```no_run
/// # fn f(gpu: &tracy_opencl::OpenCLCtx, queue: &opencl3::command_queue::CommandQueue) {
/// let _solve = tracy_opencl::queue_zone!(gpu, queue, "solve");
/// # }
/// ```
#[macro_export]
macro_rules! queue_zone {
    ($context:expr, $queue:expr, $($name_and_options:tt)*) => {{
        use $crate::__Queue as _;
        $crate::__named!($context, ::core::option::Option::Some($queue.__as_queue()), $($name_and_options)*)
    }};
}

/// Evaluates an expression in a zone, which covers the event that it gives, and returns its value.
///
/// That may be an event, or a `Result` or an `Option` of one. It is evaluated with profiling off too.
///
/// ```no_run
/// # use opencl3::{command_queue::CommandQueue, kernel::ExecuteKernel};
/// # fn f(gpu: &tracy_opencl::OpenCLCtx, queue: &CommandQueue, launch: &mut ExecuteKernel) -> opencl3::Result<()> {
/// let event = tracy_opencl::timed!(gpu, "blur", unsafe { launch.enqueue_nd_range(queue) })?;
/// # Ok(()) }
/// ```
#[macro_export]
macro_rules! timed {
    ($context:expr, $name:expr, $launch:expr $(,)?) => {{
        let mut zone = $crate::zone!($context, $name);
        let launch = $launch;
        zone.__cover(&launch);
        launch
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __named {
    ($context:expr, $queue:expr, $name:literal $(, $option:ident = $value:expr)* $(,)?) => {
        $crate::__zone!($context, $queue, $name, ::core::option::Option::None, $($option = $value,)*)
    };
    ($context:expr, $queue:expr, $name:expr $(, $option:ident = $value:expr)* $(,)?) => {
        $crate::__zone!($context, $queue, "", ::core::option::Option::Some($name), $($option = $value,)*)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __zone {
    (
        $context:expr, $queue:expr, $literal:expr, $name:expr,
        $(color = $color:expr,)? $(callstack = $depth:expr,)? $(active = $active:expr,)?
    ) => {
        match $context.__if_wanted($crate::__or!($($active,)? true)) {
            ::core::result::Result::Ok(context) => match $queue {
                queue => {
                    let (scope, deferred) = context.__zone(
                        {
                            fn here() -> &'static str {
                                ::core::any::type_name_of_val(&here)
                            }
                            static SITE: $crate::__Site =
                                $crate::__Site::new($literal, here, ::core::file!(), ::core::line!(), $crate::__or!($($color,)? 0));
                            &SITE
                        },
                        $name,
                        queue,
                        $crate::__or!($($depth,)? 0),
                    );
                    // Sent from here, so that the call stack starts in the program's own code.
                    if let ::core::option::Option::Some((send, begin, _lock)) = deferred {
                        send(begin);
                    }
                    context.__mark(&scope, queue);
                    scope
                }
            },
            ::core::result::Result::Err(idle) => idle,
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __or {
    ($first:expr $(, $default:expr)?) => {
        $first
    };
}
