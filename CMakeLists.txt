# For FetchContent and add_subdirectory. It builds the C library with cargo; `make install` installs.
cmake_minimum_required(VERSION 3.16)
project(TracyOpenCL LANGUAGES C)

set(TRACY_OPENCL_VIEWER 0.15 CACHE STRING "The viewer that the bundled client needs: 0.15, 0.14 or 0.13.1")
option(TRACY_OPENCL_ON_DEMAND "The bundled client records only while a viewer is connected" OFF)
set(TRACY_OPENCL_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")

find_package(OpenCL REQUIRED)
find_program(TRACY_OPENCL_CARGO cargo PATHS "$ENV{HOME}/.cargo/bin")
if(NOT TRACY_OPENCL_CARGO)
  message(FATAL_ERROR "Building tracy-opencl needs cargo, from Rust 1.88 or later: https://rustup.rs")
endif()

set(library_dir "${PROJECT_BINARY_DIR}/lib")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.rs crates/*.rs crates/*.cpp crates/*.toml)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(libraries "${library_dir}/libtracy_opencl.so.0" "${library_dir}/libtracy_opencl.a")
elseif(APPLE)
  set(libraries "${library_dir}/libtracy_opencl.dylib")
else()
  message(FATAL_ERROR "On ${CMAKE_SYSTEM_NAME}, build tracy-opencl first and use find_package: see docs/guides/install.md")
endif()

add_custom_command(
  OUTPUT ${libraries}
  COMMAND "${CMAKE_COMMAND}" -E env "CARGO=${TRACY_OPENCL_CARGO}" "CARGO_TARGET_DIR=${TRACY_OPENCL_CARGO_TARGET_DIR}"
          "${PROJECT_SOURCE_DIR}/scripts/build.sh" library "${library_dir}"
          "${TRACY_OPENCL_VIEWER}" "$<BOOL:${TRACY_OPENCL_ON_DEMAND}>"
  DEPENDS ${sources} Cargo.toml Cargo.lock exported-symbols.txt scripts/build.sh scripts/seal.sh
  COMMENT "Building tracy-opencl for a Tracy ${TRACY_OPENCL_VIEWER} viewer"
  USES_TERMINAL VERBATIM)
add_custom_target(tracy-opencl-library ALL DEPENDS ${libraries})

include(packaging/TracyOpenCLTargets.cmake)
tracy_opencl_add_targets("${library_dir}" "${PROJECT_SOURCE_DIR}/include" GLOBAL)
add_dependencies(TracyOpenCL::TracyOpenCL tracy-opencl-library)
if(TARGET TracyOpenCL::TracyOpenCLStatic)
  add_dependencies(TracyOpenCL::TracyOpenCLStatic tracy-opencl-library)
endif()
