//! The calling thread's Python frames, through the C API of the interpreter that is loaded.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::Arc;

use os::Module;
use record::{Frame, Interpreter, Stack};

type Object = *mut c_void;

macro_rules! api {
    ($($field:ident: fn($($argument:ty),*) $(-> $result:ty)? = $($symbol:literal)|+;)*) => {
        /// CPython from 3.9.
        #[derive(Clone, Copy)]
        pub struct Python {
            $($field: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            code_type: u64,
        }

        impl Python {
            /// It takes the dynamic linker's lock.
            pub fn find() -> Option<Self> {
                let module = Module::exporting("PyFrame_GetBack")?;
                Some(Self {$(
                    $field: {
                        let address = [$($symbol),+].map(|name| module.symbol(name)).into_iter().find(|its| !its.is_null())?;
                        // SAFETY: that is the function's type in every version.
                        unsafe { std::mem::transmute::<*const (), unsafe extern "C" fn($($argument),*) $(-> $result)?>(address) }
                    },
                    )*
                    code_type: module.symbol("PyCode_Type") as u64,
                })
            }
        }
    };
}

api! {
    version: fn() -> *const c_char = "Py_GetVersion";
    is_initialized: fn() -> c_int = "Py_IsInitialized";
    is_finalizing: fn() -> c_int = "Py_IsFinalizing" | "_Py_IsFinalizing";
    own_state: fn() -> Object = "PyGILState_GetThisThreadState";
    running_state: fn() -> Object = "PyThreadState_GetUnchecked" | "_PyThreadState_UncheckedGet";
    interpreter: fn() -> Object = "PyInterpreterState_Main";
    newest_interpreter: fn() -> Object = "PyInterpreterState_Head";
    interpreter_of: fn(Object) -> Object = "PyThreadState_GetInterpreter";
    first_state: fn(Object) -> Object = "PyInterpreterState_ThreadHead";
    next_state: fn(Object) -> Object = "PyThreadState_Next";
    take_lock: fn() -> c_int = "PyGILState_Ensure";
    release_lock: fn(c_int) = "PyGILState_Release";
    frame: fn() -> Object = "PyEval_GetFrame";
    outer: fn(Object) -> Object = "PyFrame_GetBack";
    code: fn(Object) -> Object = "PyFrame_GetCode";
    line: fn(Object) -> c_int = "PyFrame_GetLineNumber";
    retain: fn(Object) = "Py_IncRef";
    release: fn(Object) = "Py_DecRef";
    attribute: fn(Object, *const c_char) -> Object = "PyObject_GetAttrString";
    text: fn(Object) -> *const c_char = "PyUnicode_AsUTF8";
    take_error: fn(*mut Object, *mut Object, *mut Object) = "PyErr_Fetch";
    put_error: fn(Object, Object, Object) = "PyErr_Restore";
    clear_error: fn() = "PyErr_Clear";
}

/// These release Python's lock around a call, hold none of their own, and take it again right after.
pub fn is_binding(module: &Path) -> bool {
    let name = module.file_name().unwrap_or_default().as_encoded_bytes();
    let starts = ["_cl.", "_ctypes.", "_cffi_backend."].map(str::as_bytes);
    starts.iter().any(|start| name.starts_with(start))
}

/// A reference to a code object of the main interpreter.
pub struct Code(u64);

/// While it lives, the thread holds the interpreter's lock and has a Python frame.
pub struct Frames<'a> {
    python: &'a Python,
    taken: Option<c_int>,
}

impl Python {
    /// What the reader needs to find the frames from outside.
    pub fn interpreter(&self) -> Option<Interpreter> {
        // SAFETY: these need no lock, and the version is a static text.
        let (state, version) = unsafe { ((self.interpreter)(), CStr::from_ptr((self.version)())) };
        (!state.is_null()).then(|| Interpreter {
            version: version.to_string_lossy().into(),
            state: state as u64,
            code_type: self.code_type,
            function: self.address(),
        })
    }

    /// One in the interpreter's module.
    pub(crate) fn address(&self) -> u64 {
        self.frame as *const () as u64
    }

    /// A caller that has released the lock may hold one of its own, which the lock's holder waits for.
    /// So it is taken only by Python's only thread, or where `may_take_lock`.
    #[inline]
    pub(crate) fn frames(&self, may_take_lock: impl FnOnce() -> bool) -> Option<Frames<'_>> {
        // SAFETY: the first nine need no lock. Taking it while Python ends would end this thread.
        unsafe {
            let own = ((self.is_initialized)() != 0).then(|| (self.own_state)())?;
            if own.is_null() || (self.interpreter_of)(own) != (self.interpreter)() {
                return None;
            }
            // With a further interpreter, this thread may hold the lock under another state than `own`.
            let is_only_interpreter = || (self.newest_interpreter)() == (self.interpreter)();
            let is_alone = || {
                (self.first_state)((self.interpreter)()) == own && (self.next_state)(own).is_null()
            };
            let mut taken = None;
            if own != (self.running_state)() {
                let is_safe = (self.is_finalizing)() == 0 && is_only_interpreter();
                if !(is_safe && (is_alone() || may_take_lock())) {
                    return None;
                }
                taken = Some((self.take_lock)());
            }
            let frames = Frames {
                python: self,
                taken,
            };
            (!(self.frame)().is_null()).then_some(frames)
        }
    }
}

impl Frames<'_> {
    /// Adds the code's address and the line of each, innermost first.
    #[inline]
    pub fn add_to(&self, key: &mut Vec<u64>) {
        let python = self.python;
        // SAFETY: the lock is held. A running frame and its code live on without our references.
        unsafe {
            let mut frame = (python.frame)();
            for _ in 0..Stack::MAX_FRAMES {
                let (code, outer) = ((python.code)(frame), (python.outer)(frame));
                key.extend([code as u64, (python.line)(frame).max(0) as u64]);
                (python.release)(code);
                (python.release)(outer);
                if outer.is_null() {
                    break;
                }
                frame = outer;
            }
        }
    }

    /// `code` is from [`Frames::add_to`].
    pub fn hold(&self, code: u64) -> Code {
        // SAFETY: the lock has been held since, and its frame is still running.
        unsafe { (self.python.retain)(code as Object) };
        Code(code)
    }

    pub fn release(&self, code: Code) {
        // SAFETY: the lock is held, and this is our reference.
        unsafe { (self.python.release)(code.0 as Object) };
    }

    /// `key` is from [`Frames::add_to`].
    pub fn named(&self, key: &[u64]) -> Vec<Frame> {
        let python = self.python;
        let [mut kind, mut value, mut traceback] = [null_mut(); 3];
        // SAFETY: the lock has been held since the key was made, and its frames are still running.
        unsafe {
            (python.take_error)(&mut kind, &mut value, &mut traceback);
            let frames = key.as_chunks().0.iter().map(|&[code, line]| {
                let code = code as Object;
                let qualified = self.text_of(code, c"co_qualname");
                let function = qualified.or_else(|| self.text_of(code, c"co_name"));
                Frame {
                    function: function.unwrap_or_default(),
                    file: self.text_of(code, c"co_filename").unwrap_or_default(),
                    line: line as u32,
                }
            });
            let frames = frames.collect();
            (python.put_error)(kind, value, traceback);
            frames
        }
    }

    unsafe fn text_of(&self, code: Object, attribute: &CStr) -> Option<Arc<str>> {
        let python = self.python;
        // SAFETY: the lock is held, and the text is copied before its object is released.
        unsafe {
            let object = (python.attribute)(code, attribute.as_ptr());
            let text = (!object.is_null())
                .then(|| (python.text)(object))
                .filter(|text| !text.is_null());
            let text = text.map(|text| CStr::from_ptr(text).to_string_lossy().into());
            (python.clear_error)();
            (python.release)(object);
            text
        }
    }
}

impl Drop for Frames<'_> {
    fn drop(&mut self) {
        // SAFETY: this is what taking the lock returned.
        self.taken
            .inspect(|&state| unsafe { (self.python.release_lock)(state) });
    }
}
