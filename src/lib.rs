//! OpenCL zones for the Tracy profiler.
