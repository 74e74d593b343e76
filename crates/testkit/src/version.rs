//! The Tracy releases that the kit can read.

use std::{fmt, str::FromStr};

use anyhow::bail;

/// A release of Tracy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tracy {
    /// Protocol 69, in `tracy-client-sys` 0.24.3.
    V0_11_1,
    /// Protocol 74, in `tracy-client-sys` 0.26.
    V0_12_2,
    /// Protocol 76, in `tracy-client-sys` 0.28.
    V0_13_1,
    /// Protocol 82, in `tracy-client-sys` 0.29.
    V0_14_0,
    /// Protocol 82, in `tracy-client-sys` 0.30.
    V0_14_1,
    /// Protocol 83, in `tracy-client-sys` 0.31.
    #[default]
    V0_15,
}

impl Tracy {
    /// Every release, oldest first.
    pub const ALL: [Self; 6] = [
        Self::V0_11_1,
        Self::V0_12_2,
        Self::V0_13_1,
        Self::V0_14_0,
        Self::V0_14_1,
        Self::V0_15,
    ];

    /// The number that client and viewer must agree on.
    pub fn protocol(self) -> u32 {
        match self {
            Self::V0_11_1 => 69,
            Self::V0_12_2 => 74,
            Self::V0_13_1 => 76,
            Self::V0_14_0 | Self::V0_14_1 => 82,
            Self::V0_15 => 83,
        }
    }

    /// The release of `tracy-client-sys` that carries this client.
    pub fn sys_version(self) -> &'static str {
        match self {
            Self::V0_11_1 => "0.24.3",
            Self::V0_12_2 => "0.26.1",
            Self::V0_13_1 => "0.28.0",
            Self::V0_14_0 => "0.29.0",
            Self::V0_14_1 => "0.30.1",
            Self::V0_15 => "0.31.0",
        }
    }
}

impl fmt::Display for Tracy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::V0_11_1 => "0.11.1",
            Self::V0_12_2 => "0.12.2",
            Self::V0_13_1 => "0.13.1",
            Self::V0_14_0 => "0.14.0",
            Self::V0_14_1 => "0.14.1",
            Self::V0_15 => "0.15",
        })
    }
}

impl FromStr for Tracy {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        Ok(match text {
            "0.11.1" => Self::V0_11_1,
            "0.12" | "0.12.2" => Self::V0_12_2,
            "0.13.1" => Self::V0_13_1,
            "0.14.0" => Self::V0_14_0,
            "0.14" | "0.14.1" => Self::V0_14_1,
            "0.15" | "0.15.0" => Self::V0_15,
            _ => bail!("unknown Tracy version {text:?}: use 0.11.1, 0.12, 0.13.1, 0.14 or 0.15"),
        })
    }
}
