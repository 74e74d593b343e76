//! The kinds of item in the stream, and their sizes.

macro_rules! size {
    (-) => {
        None
    };
    ($bytes:literal) => {
        Some($bytes)
    };
}

macro_rules! kinds {
    ($($kind:ident: $old:tt $new:tt,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Kind { $($kind,)* }

        const SIZES: &[(Kind, Option<usize>, Option<usize>)] =
            &[$((Kind::$kind, size!($old), size!($new)),)*];
    };
}

/// The first protocol with short times, short strings and message metadata.
pub const COMPACT_PROTOCOL: u32 = 82;

/// Each kind and the size of its fixed part, indexed by the item's first byte.
pub fn table(protocol: u32) -> Vec<(Kind, usize)> {
    let compact = protocol >= COMPACT_PROTOCOL;
    SIZES
        .iter()
        .filter_map(|&(kind, old, new)| {
            let size = match kind {
                Kind::GpuAnnotationName | Kind::GpuZoneAnnotation if protocol < 76 => None,
                Kind::MemDiscard | Kind::MemDiscardCallstack if protocol < 74 => None,
                Kind::ContextSwitch | Kind::ThreadWakeup if protocol < 74 => {
                    old.map(|size| size - 3)
                }
                _ if compact => new,
                _ => old,
            };
            Some((kind, size?))
        })
        .collect()
}

// In wire order: bytes after the first in protocol 76 (`-` if absent), then in 82 and 83.
kinds! {
    ZoneText: 0 0,
    ZoneName: 0 0,
    Message: 8 9,
    MessageColor: 11 12,
    MessageCallstack: 8 9,
    MessageColorCallstack: 11 12,
    MessageAppInfo: 8 8,
    ZoneBeginAllocSrcLoc: 8 8,
    ZoneBeginAllocSrcLocCallstack: 8 8,
    CallstackSerial: 0 0,
    Callstack: 0 0,
    CallstackAlloc: 0 0,
    CallstackSample: 12 12,
    CallstackSample32: - 8,
    CallstackSample16: - 6,
    CallstackSampleContextSwitch: 12 12,
    CallstackSampleContextSwitch32: - 8,
    CallstackSampleContextSwitch16: - 6,
    FrameImage: 9 9,
    ZoneBegin: 16 16,
    ZoneBegin32: - 12,
    ZoneBegin16: - 10,
    ZoneBeginCallstack: 16 16,
    ZoneBeginCallstack32: - 12,
    ZoneBeginCallstack16: - 10,
    ZoneEnd: 8 8,
    ZoneEnd32: - 4,
    ZoneEnd16: - 2,
    LockWait: 16 16,
    LockObtain: 16 16,
    LockRelease: 12 12,
    LockSharedWait: 16 16,
    LockSharedObtain: 16 16,
    LockSharedRelease: 16 16,
    LockName: 4 4,
    MemAlloc: 26 26,
    MemAllocNamed: 26 26,
    MemFree: 20 20,
    MemFreeNamed: 20 20,
    MemAllocCallstack: 26 26,
    MemAllocCallstackNamed: 26 26,
    MemFreeCallstack: 20 20,
    MemFreeCallstackNamed: 20 20,
    MemDiscard: 20 20,
    MemDiscardCallstack: 20 20,
    GpuZoneBegin: 23 23,
    GpuZoneBeginCallstack: 23 23,
    GpuZoneBeginAllocSrcLoc: 15 15,
    GpuZoneBeginAllocSrcLocCallstack: 15 15,
    GpuZoneEnd: 15 15,
    GpuZoneBeginSerial: 23 23,
    GpuZoneBeginCallstackSerial: 23 23,
    GpuZoneBeginAllocSrcLocSerial: 15 15,
    GpuZoneBeginAllocSrcLocCallstackSerial: 15 15,
    GpuZoneEndSerial: 15 15,
    PlotDataInt: 24 24,
    PlotDataFloat: 20 20,
    PlotDataDouble: 24 24,
    ContextSwitch: 22 22,
    ThreadWakeup: 15 15,
    GpuTime: 11 11,
    GpuContextName: 1 1,
    GpuAnnotationName: 9 9,
    CallstackFrameSize: 9 9,
    SymbolInformation: 12 12,
    ExternalNameMetadata: 0 0,
    SymbolCodeMetadata: 0 0,
    SourceCodeMetadata: 0 0,
    FiberEnter: 24 24,
    FiberLeave: 12 12,
    SectionEnter: - 14,
    SectionLeave: - 12,
    SectionSetup: - 2,
    Terminate: 0 0,
    KeepAlive: 0 0,
    ThreadContext: 4 4,
    GpuCalibration: 25 25,
    GpuTimeSync: 17 17,
    Crash: 0 0,
    CrashReport: 16 16,
    ZoneValidation: 4 4,
    ZoneColor: 3 3,
    ZoneValue: 8 8,
    FrameMarkMsg: 16 16,
    FrameMarkMsgStart: 16 16,
    FrameMarkMsgEnd: 16 16,
    FrameVsync: 12 12,
    SourceLocation: 31 31,
    LockAnnounce: 21 21,
    LockTerminate: 12 12,
    LockMark: 16 16,
    MessageLiteral: 16 16,
    MessageLiteralColor: 19 19,
    MessageLiteralCallstack: 16 16,
    MessageLiteralColorCallstack: 19 19,
    GpuNewContext: 27 27,
    CallstackFrame: 16 16,
    SysTimeReport: 12 12,
    SysPowerReport: 24 24,
    TidToPid: 16 16,
    HwSampleCpuCycle: 16 16,
    HwSampleInstructionRetired: 16 16,
    HwSampleCacheReference: 16 16,
    HwSampleCacheMiss: 16 16,
    HwSampleBranchRetired: 16 16,
    HwSampleBranchMiss: 16 16,
    PlotConfig: 15 15,
    ParamSetup: 17 17,
    AckServerQueryNoop: 0 0,
    AckSourceCodeNotAvailable: 4 4,
    AckSymbolCodeNotAvailable: 0 0,
    CpuTopology: 16 16,
    SingleStringData: 0 0,
    SecondStringData: 0 0,
    SingleStringData8: - 0,
    SecondStringData8: - 0,
    MemNamePayload: 8 8,
    ThreadGroupHint: 8 8,
    GpuZoneAnnotation: 23 23,
    StringData: 8 8,
    ThreadName: 8 8,
    PlotName: 8 8,
    SourceLocationPayload: 8 8,
    CallstackPayload: 8 8,
    CallstackAllocPayload: 8 8,
    FrameName: 8 8,
    FrameImageData: 8 8,
    ExternalName: 8 8,
    ExternalThreadName: 8 8,
    SymbolCode: 8 8,
    SourceCode: 8 8,
    FiberName: 8 8,
}
