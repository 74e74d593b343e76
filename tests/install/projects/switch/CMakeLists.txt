cmake_minimum_required(VERSION 3.16)
project(user CXX)
set(CMAKE_CXX_STANDARD 17)

# Not SYSTEM, as in Tracy's own example.
add_library(tracy INTERFACE)
target_include_directories(tracy INTERFACE "${TRACY_SOURCE}")
target_compile_definitions(tracy INTERFACE TRACY_ENABLE)
target_link_libraries(tracy INTERFACE "${TRACY_OBJECT}" pthread dl)

find_package(TracyOpenCL REQUIRED)

add_executable(linked-first main.cpp)
target_compile_definitions(linked-first PRIVATE "HEADER=<tracy/TracyOpenCL.hpp>")
target_link_libraries(linked-first tracy)
tracy_opencl_switch(linked-first)

# The program gets ours through a library of its own.
add_library(engine INTERFACE)
target_include_directories(engine INTERFACE "${TRACY_SOURCE}/tracy")
target_link_libraries(engine INTERFACE tracy)
tracy_opencl_switch(engine STATIC)
add_executable(through-a-library main.cpp)
target_compile_definitions(through-a-library PRIVATE "HEADER=<TracyOpenCL.hpp>")
target_link_libraries(through-a-library PRIVATE engine)

add_executable(on-the-path main.cpp)
target_include_directories(on-the-path PRIVATE "${TRACY_SOURCE}/tracy")
target_compile_definitions(on-the-path PRIVATE "HEADER=<TracyOpenCL.hpp>")
tracy_opencl_switch(on-the-path)
target_link_libraries(on-the-path PRIVATE tracy)

add_executable(full-path EXCLUDE_FROM_ALL main.cpp)
target_compile_definitions(full-path PRIVATE "HEADER=<${TRACY_SOURCE}/tracy/TracyOpenCL.hpp>")
target_link_libraries(full-path PRIVATE tracy)
tracy_opencl_switch(full-path)
