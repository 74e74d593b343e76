//! OpenCL's maths functions.

/// Those that take about one instruction, and those that take many.
const QUICK: &str = "ceil clamp copysign degrees dot fabs fdim floor fmax fmin max maxmag min minmag mix radians rint round sign step trunc";
const SLOW: &str = "acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cbrt cos cosh cospi cross distance erf erfc \
    exp exp10 exp2 expm1 fmod fract frexp hypot ilogb ldexp length lgamma lgamma_r log log10 log1p log2 logb modf nextafter \
    normalize pow pown powr remainder remquo rootn rsqrt sin sincos sinh sinpi smoothstep sqrt tan tanh tanpi tgamma";
const APPROXIMATE: [&str; 3] = ["native_", "half_", "fast_"];

/// Roughly how many one element takes, or `None` if that is no maths function.
pub fn instructions(name: &str) -> Option<u64> {
    let is_in = |names: &str| names.split_whitespace().any(|its| its == name);
    match name {
        _ if is_in(QUICK) => Some(1),
        _ if is_in(SLOW) => Some(20),
        _ => APPROXIMATE
            .iter()
            .any(|its| name.starts_with(its))
            .then_some(4),
    }
}
