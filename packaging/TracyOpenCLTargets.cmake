# Defines the same targets for the installed package and for FetchContent, which passes GLOBAL.
function(tracy_opencl_add_targets library_dir include_dir)
  add_library(TracyOpenCL::TracyOpenCL SHARED IMPORTED ${ARGN})
  set_target_properties(TracyOpenCL::TracyOpenCL PROPERTIES
    IMPORTED_LOCATION "${library_dir}/libtracy_opencl.so.0"
    IMPORTED_SONAME libtracy_opencl.so.0
    INTERFACE_LINK_LIBRARIES OpenCL::OpenCL)

  add_library(TracyOpenCL::TracyOpenCLStatic STATIC IMPORTED ${ARGN})
  set_target_properties(TracyOpenCL::TracyOpenCLStatic PROPERTIES
    IMPORTED_LOCATION "${library_dir}/libtracy_opencl.a"
    INTERFACE_LINK_LIBRARIES "OpenCL::OpenCL;stdc++;pthread;dl;m")

  # Tracy's folder is a system one. Ours is not, so its TracyOpenCL.hpp wins in any link order.
  set(targets TracyOpenCL::TracyOpenCL TracyOpenCL::TracyOpenCLStatic)
  if(CMAKE_VERSION VERSION_LESS 3.25)
    set_target_properties(${targets} PROPERTIES INTERFACE_COMPILE_OPTIONS "-I${include_dir}")
  else()
    set_target_properties(${targets} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${include_dir}" SYSTEM FALSE)
  endif()
endfunction()
