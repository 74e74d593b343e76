// Stands in for Tracy's header of this name, which programs also rely on for Tracy.hpp.
//
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef TRACY_OPENCL_HPP
#define TRACY_OPENCL_HPP

#if defined __has_include && !defined TRACY_OPENCL_BUNDLED_CLIENT
#if __has_include(<tracy/Tracy.hpp>)
#include <tracy/Tracy.hpp>
#define TRACY_OPENCL_NEEDS_OWN_CLIENT_
#elif __has_include(<Tracy.hpp>)
#include <Tracy.hpp>
#define TRACY_OPENCL_NEEDS_OWN_CLIENT_
#endif
#endif

#include "TracyOpenCL.h"

#endif
