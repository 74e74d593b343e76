//! A forked Python process, such as a worker of `multiprocessing`, ends with `os._exit`, which runs no
//! exit handler. So there that function is made to time its last commands first.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;

use os::Module;
use os::locks::guarded;
use tables::{typed, untyped};

type Object = *mut c_void;

const TAKES_ANY_ARGUMENTS: c_int = 3;

/// `PyMethodDef`.
#[repr(C)]
struct Method(
    *const c_char,
    unsafe extern "C" fn(Object, Object, Object) -> Object,
    c_int,
    usize,
);

/// All are of the stable ABI.
struct Api {
    import: unsafe extern "C" fn(*const c_char) -> Object,
    attribute: unsafe extern "C" fn(Object, *const c_char) -> Object,
    set_attribute: unsafe extern "C" fn(Object, *const c_char, Object) -> c_int,
    new_function: unsafe extern "C" fn(&'static Method, Object, Object) -> Object,
    call: unsafe extern "C" fn(Object, Object, Object) -> Object,
    clear_error: unsafe extern "C" fn(),
    finish: fn(),
}

const NAME: &CStr = c"_exit";
/// The callbacks take no argument to find it by.
static API: OnceLock<Api> = OnceLock::new();

/// Does nothing in any other process. It takes the dynamic linker's lock.
pub fn finish_before_exit(finish: fn()) -> Option<()> {
    let python = os::is_fork_without_exec().then(|| Module::exporting("Py_AddPendingCall"))??;
    macro_rules! find {
        ($name:literal) => {
            // SAFETY: the place that takes it has the function's type.
            unsafe { typed(untyped(python.symbol($name))) }?
        };
    }
    let is_initialized: extern "C" fn() -> c_int = find!("Py_IsInitialized");
    let on_main_thread: extern "C" fn(extern "C" fn(usize) -> c_int, usize) -> c_int =
        find!("Py_AddPendingCall");
    let api = Api {
        import: find!("PyImport_ImportModule"),
        attribute: find!("PyObject_GetAttrString"),
        set_attribute: find!("PyObject_SetAttrString"),
        new_function: find!("PyCFunction_NewEx"),
        call: find!("PyObject_Call"),
        clear_error: find!("PyErr_Clear"),
        finish,
    };
    // A child of such a process has inherited the function.
    if is_initialized() != 0 && API.set(api).is_ok() {
        on_main_thread(wrap_exit, 0);
    }
    Some(())
}

/// The interpreter calls it with its lock held.
extern "C" fn wrap_exit(_: usize) -> c_int {
    let method = const { &Method(NAME.as_ptr(), exit, TAKES_ANY_ARGUMENTS, 0) };
    let made = |object: Object| Some(object).filter(|object| !object.is_null());
    // SAFETY: the lock is held, and each object is checked. They are kept for good.
    API.get().inspect(|api| unsafe {
        let wrap = || {
            let module = made((api.import)(c"os".as_ptr()))?;
            let real = made((api.attribute)(module, NAME.as_ptr()))?;
            let wrapper = made((api.new_function)(method, real, null_mut()))?;
            Some((api.set_attribute)(module, NAME.as_ptr(), wrapper))
        };
        if wrap() != Some(0) {
            (api.clear_error)();
        }
    });
    0
}

unsafe extern "C" fn exit(real: Object, arguments: Object, keywords: Object) -> Object {
    API.get().map_or(null_mut(), |api| {
        guarded(api.finish);
        // SAFETY: the interpreter has passed these, and holds its lock.
        unsafe { (api.call)(real, arguments, keywords) }
    })
}
