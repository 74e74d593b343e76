//! Images and samplers, whose properties are stored under the names of OpenCL's constants.

use serde::{Deserialize, Serialize};

use crate::element::Element;

/// An enum of constants, whose discriminants are OpenCL's numbers.
macro_rules! constants {
    ($type:ident: $($name:ident = $code:literal)*) => {
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum $type { $($name = $code),* }

        impl TryFrom<u32> for $type {
            type Error = u32;

            fn try_from(code: u32) -> Result<Self, u32> {
                match code { $($code => Ok(Self::$name),)* _ => Err(code) }
            }
        }
    };
}

constants!(Shape: CL_MEM_OBJECT_IMAGE2D = 0x10F1 CL_MEM_OBJECT_IMAGE3D = 0x10F2
    CL_MEM_OBJECT_IMAGE2D_ARRAY = 0x10F3 CL_MEM_OBJECT_IMAGE1D = 0x10F4
    CL_MEM_OBJECT_IMAGE1D_ARRAY = 0x10F5 CL_MEM_OBJECT_IMAGE1D_BUFFER = 0x10F6);
constants!(Order: CL_R = 0x10B0 CL_A = 0x10B1 CL_RG = 0x10B2 CL_RA = 0x10B3 CL_RGB = 0x10B4
    CL_RGBA = 0x10B5 CL_BGRA = 0x10B6 CL_ARGB = 0x10B7 CL_INTENSITY = 0x10B8 CL_LUMINANCE = 0x10B9
    CL_RGBx = 0x10BC CL_DEPTH = 0x10BD CL_sRGBx = 0x10C0 CL_sRGBA = 0x10C1 CL_sBGRA = 0x10C2
    CL_ABGR = 0x10C3);
constants!(Channel: CL_SNORM_INT8 = 0x10D0 CL_SNORM_INT16 = 0x10D1 CL_UNORM_INT8 = 0x10D2
    CL_UNORM_INT16 = 0x10D3 CL_UNORM_SHORT_565 = 0x10D4 CL_UNORM_SHORT_555 = 0x10D5
    CL_UNORM_INT_101010 = 0x10D6 CL_SIGNED_INT8 = 0x10D7 CL_SIGNED_INT16 = 0x10D8
    CL_SIGNED_INT32 = 0x10D9 CL_UNSIGNED_INT8 = 0x10DA CL_UNSIGNED_INT16 = 0x10DB
    CL_UNSIGNED_INT32 = 0x10DC CL_HALF_FLOAT = 0x10DD CL_FLOAT = 0x10DE
    CL_UNORM_INT_101010_2 = 0x10E0);
constants!(Addressing: CL_ADDRESS_NONE = 0x1130 CL_ADDRESS_CLAMP_TO_EDGE = 0x1131
    CL_ADDRESS_CLAMP = 0x1132 CL_ADDRESS_REPEAT = 0x1133 CL_ADDRESS_MIRRORED_REPEAT = 0x1134);
constants!(Filter: CL_FILTER_NEAREST = 0x1140 CL_FILTER_LINEAR = 0x1141);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Image {
    pub shape: Shape,
    pub order: Order,
    pub channel: Channel,
    /// The region of the whole image: an array's length follows its last dimension, and the rest are 1.
    pub size: [u64; 3],
    /// Only for a 2D image over a buffer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row_pitch: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sampler {
    pub normalized: bool,
    pub addressing: Addressing,
    pub filter: Filter,
}

impl Image {
    /// The type of a channel, or of a whole pixel where the channels are packed.
    pub fn element(&self) -> Element {
        use Channel::*;
        match self.channel {
            CL_SNORM_INT8 | CL_SIGNED_INT8 => Element::Char,
            CL_UNORM_INT8 | CL_UNSIGNED_INT8 => Element::Uchar,
            CL_SNORM_INT16 | CL_SIGNED_INT16 => Element::Short,
            CL_UNORM_INT16 | CL_UNSIGNED_INT16 | CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 => {
                Element::Ushort
            }
            CL_SIGNED_INT32 => Element::Int,
            CL_UNSIGNED_INT32 | CL_UNORM_INT_101010 | CL_UNORM_INT_101010_2 => Element::Uint,
            CL_HALF_FLOAT => Element::Half,
            CL_FLOAT => Element::Float,
        }
    }

    /// The integer that stands for 1.0, where a kernel's floats are rounded to integers.
    pub fn full_scale(&self) -> Option<f64> {
        match self.channel {
            Channel::CL_SNORM_INT8 => Some(127.0),
            Channel::CL_UNORM_INT8 => Some(255.0),
            Channel::CL_SNORM_INT16 => Some(32767.0),
            Channel::CL_UNORM_INT16 => Some(65535.0),
            _ => None,
        }
    }

    pub fn pixel_bytes(&self) -> u64 {
        use {Channel::*, Order::*};
        let elements = match (self.channel, self.order) {
            (CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555, _) => 1,
            (CL_UNORM_INT_101010 | CL_UNORM_INT_101010_2, _) => 1,
            (_, CL_R | CL_A | CL_INTENSITY | CL_LUMINANCE | CL_DEPTH) => 1,
            (_, CL_RG | CL_RA) => 2,
            (_, CL_RGB) => 3,
            _ => 4,
        };
        elements * self.element().size() as u64
    }

    /// From the start of one row to that of the next.
    pub fn row_bytes(&self) -> u64 {
        let unpadded = self.size[0].saturating_mul(self.pixel_bytes());
        self.row_pitch.unwrap_or(0).max(unpadded)
    }

    pub fn bytes(&self) -> u64 {
        (self.row_bytes().saturating_mul(self.size[1])).saturating_mul(self.size[2])
    }
}
