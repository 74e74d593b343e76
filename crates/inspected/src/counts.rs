//! What the source of a kernel or a line asks for, in a whole launch.

use std::ops::AddAssign;

use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// The sum of the next three.
    pub flops: u64,
    pub half_flops: u64,
    pub single_flops: u64,
    pub double_flops: u64,
    /// Such as `sin` and `dot`, once for each element of a vector.
    pub maths_functions: u64,
    /// With those of images.
    pub global_read_bytes: u64,
    pub global_written_bytes: u64,
    pub local_read_bytes: u64,
    pub local_written_bytes: u64,
    pub constant_read_bytes: u64,
    pub atomics: u64,
}

impl Counts {
    pub fn global_bytes(&self) -> u64 {
        self.global_read_bytes + self.global_written_bytes
    }

    pub fn local_bytes(&self) -> u64 {
        self.local_read_bytes + self.local_written_bytes
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.flops += more.flops;
        self.half_flops += more.half_flops;
        self.single_flops += more.single_flops;
        self.double_flops += more.double_flops;
        self.maths_functions += more.maths_functions;
        self.global_read_bytes += more.global_read_bytes;
        self.global_written_bytes += more.global_written_bytes;
        self.local_read_bytes += more.local_read_bytes;
        self.local_written_bytes += more.local_written_bytes;
        self.constant_read_bytes += more.constant_read_bytes;
        self.atomics += more.atomics;
    }
}

/// The bytes of buffers and images that were touched, each counted once.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Distinct {
    #[serde(rename = "distinct_read_bytes")]
    pub read_bytes: u64,
    #[serde(rename = "distinct_written_bytes")]
    pub written_bytes: u64,
    /// Read, written or both.
    pub footprint_bytes: u64,
    /// Images, and memory that is reached only through stored pointers, are not followed byte by byte.
    #[serde(rename = "distinct_is_estimate")]
    pub is_estimate: bool,
}

impl Distinct {
    pub fn bytes(&self) -> u64 {
        self.read_bytes + self.written_bytes
    }
}
