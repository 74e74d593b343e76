# Defines the same targets for the installed package and for FetchContent, which passes GLOBAL.
function(tracy_opencl_add_targets library_dir include_dir)
  set(targets TracyOpenCL::TracyOpenCL)
  add_library(${targets} SHARED IMPORTED ${ARGN})
  set_target_properties(${targets} PROPERTIES INTERFACE_LINK_LIBRARIES OpenCL::OpenCL)
  if(WIN32)
    set_target_properties(${targets} PROPERTIES
      IMPORTED_LOCATION "${library_dir}/../bin/tracy_opencl.dll"
      IMPORTED_IMPLIB "${library_dir}/tracy_opencl.lib")
  elseif(APPLE)
    set_target_properties(${targets} PROPERTIES IMPORTED_LOCATION "${library_dir}/libtracy_opencl.dylib")
  elseif(ANDROID)
    set_target_properties(${targets} PROPERTIES IMPORTED_LOCATION "${library_dir}/libtracy_opencl.so")
  else()
    set_target_properties(${targets} PROPERTIES
      IMPORTED_LOCATION "${library_dir}/libtracy_opencl.so.0"
      IMPORTED_SONAME libtracy_opencl.so.0)

    list(APPEND targets TracyOpenCL::TracyOpenCLStatic)
    add_library(TracyOpenCL::TracyOpenCLStatic STATIC IMPORTED ${ARGN})
    set_target_properties(TracyOpenCL::TracyOpenCLStatic PROPERTIES
      IMPORTED_LOCATION "${library_dir}/libtracy_opencl.a"
      INTERFACE_LINK_LIBRARIES "OpenCL::OpenCL;stdc++;pthread;dl;m")
  endif()

  # Ours is no system folder, so it comes before Tracy's where that is one.
  if(CMAKE_VERSION VERSION_LESS 3.25)
    set_target_properties(${targets} PROPERTIES INTERFACE_COMPILE_OPTIONS "-I${include_dir}")
  else()
    set_target_properties(${targets} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${include_dir}" SYSTEM FALSE)
  endif()
  set_target_properties(${targets} PROPERTIES TRACY_OPENCL_INCLUDE_DIR "${include_dir}")
endfunction()

# tracy_opencl_switch(TARGET [STATIC]): TARGET, and all that links it, get our TracyOpenCL.hpp in the
# place of Tracy's. A file that still reaches Tracy's does not compile.
function(tracy_opencl_switch target)
  if(NOT TARGET "${target}" OR NOT "${ARGN}" MATCHES "^(STATIC)?$")
    message(FATAL_ERROR "tracy_opencl_switch takes a target and optionally STATIC, not \"${ARGV}\"")
  endif()
  get_target_property(aliased ${target} ALIASED_TARGET)
  if(aliased)
    set(target ${aliased})
  endif()
  set(library TracyOpenCL::TracyOpenCL)
  if(ARGN)
    set(library TracyOpenCL::TracyOpenCLStatic)
  endif()
  get_target_property(include_dir ${library} TRACY_OPENCL_INCLUDE_DIR)

  # With its guard defined Tracy's header is empty, and the compiler then names the cause.
  set(definitions __TRACYOPENCL_HPP__ TRACY_OPENCL_SWITCHED_
      TracyCLCtx=Tracys_own_TracyOpenCL_hpp_was_found_instead_of_tracy_opencls)
  get_target_property(type ${target} TYPE)
  get_target_property(imported ${target} IMPORTED)
  if(NOT type STREQUAL INTERFACE_LIBRARY AND NOT imported)
    target_include_directories(${target} BEFORE PRIVATE "${include_dir}")
    target_compile_definitions(${target} PRIVATE ${definitions})
    # Unlike target_link_libraries, this suits a target that is linked with or without keywords.
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${library})
  endif()
  target_include_directories(${target} BEFORE INTERFACE "$<BUILD_INTERFACE:${include_dir}>")
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS ${definitions})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${library})
endfunction()
