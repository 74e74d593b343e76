cmake_minimum_required(VERSION 3.16)
project(user C)
add_compile_options(-O1)

if(URL)
  include(FetchContent)
  FetchContent_Declare(TracyOpenCL GIT_REPOSITORY "${URL}" GIT_TAG main)
  FetchContent_MakeAvailable(TracyOpenCL)
else()
  set(WANTED 0.1 CACHE STRING "")
  find_package(TracyOpenCL ${WANTED} REQUIRED)
endif()

add_executable(shared pipeline.c)
target_compile_definitions(shared PRIVATE TRACY_ENABLE)
target_link_libraries(shared PRIVATE TracyOpenCL::TracyOpenCL)

add_executable(static pipeline.c)
target_compile_definitions(static PRIVATE TRACY_ENABLE)
target_link_libraries(static PRIVATE TracyOpenCL::TracyOpenCLStatic)

add_executable(off pipeline.c)
target_link_libraries(off PRIVATE TracyOpenCL::TracyOpenCL)
