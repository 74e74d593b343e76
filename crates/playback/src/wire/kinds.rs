//! The kinds of item that are sent, and their numbers in each version of the protocol.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Tracy 0.13.1.
    Plain,
    /// From Tracy 0.14, which has short forms of times and strings, and gives messages a severity.
    Compact,
}

/// The plain number and the compact one.
#[derive(Clone, Copy)]
pub struct Kind(u8, u8);

impl Kind {
    pub const ZONE_TEXT: Self = Self(0, 0);
    pub const MESSAGE_COLOR: Self = Self(3, 3);
    pub const MESSAGE_APP_INFO: Self = Self(6, 6);
    /// With a time of 64, 32 and 16 bits. The plain dialect has only the first.
    pub const ZONE_BEGIN: [Self; 3] = [Self(15, 19), Self(15, 20), Self(15, 21)];
    pub const ZONE_END: [Self; 3] = [Self(17, 25), Self(17, 26), Self(17, 27)];
    pub const MEM_ALLOC_NAMED: Self = Self(26, 36);
    pub const MEM_FREE_NAMED: Self = Self(28, 38);
    pub const GPU_ZONE_BEGIN_SERIAL: Self = Self(40, 50);
    pub const GPU_ZONE_END_SERIAL: Self = Self(44, 54);
    pub const PLOT_DATA_INT: Self = Self(45, 55);
    pub const GPU_TIME: Self = Self(50, 60);
    pub const GPU_CONTEXT_NAME: Self = Self(51, 61);
    pub const TERMINATE: Self = Self(60, 73);
    pub const THREAD_CONTEXT: Self = Self(62, 75);
    pub const GPU_TIME_SYNC: Self = Self(64, 77);
    pub const ZONE_VALIDATION: Self = Self(67, 80);
    pub const ZONE_COLOR: Self = Self(68, 81);
    pub const ZONE_VALUE: Self = Self(69, 82);
    pub const SOURCE_LOCATION: Self = Self(74, 87);
    pub const GPU_NEW_CONTEXT: Self = Self(82, 95);
    pub const PLOT_CONFIG: Self = Self(93, 106);
    pub const ACK_SERVER_QUERY_NOOP: Self = Self(95, 108);
    pub const ACK_SOURCE_CODE_NOT_AVAILABLE: Self = Self(96, 109);
    pub const SINGLE_STRING_DATA: Self = Self(99, 112);
    pub const SINGLE_STRING_DATA_8: Self = Self(99, 114);
    pub const MEM_NAME_PAYLOAD: Self = Self(101, 116);
    pub const THREAD_GROUP_HINT: Self = Self(102, 117);
    pub const STRING_DATA: Self = Self(104, 119);
    pub const THREAD_NAME: Self = Self(105, 120);
    pub const PLOT_NAME: Self = Self(106, 121);
    pub const SOURCE_CODE: Self = Self(115, 130);

    pub fn number(self, dialect: Dialect) -> u8 {
        match dialect {
            Dialect::Plain => self.0,
            Dialect::Compact => self.1,
        }
    }
}
