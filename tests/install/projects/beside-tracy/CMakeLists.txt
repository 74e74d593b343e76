cmake_minimum_required(VERSION 3.16)
project(user CXX)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-O1)

# As Tracy's own CMakeLists.txt, which tracy-client-sys lacks, offers it: with a SYSTEM include folder.
add_library(TracyClient INTERFACE)
target_include_directories(TracyClient SYSTEM INTERFACE "${TRACY_SOURCE}")
target_compile_definitions(TracyClient INTERFACE TRACY_ENABLE)
target_link_libraries(TracyClient INTERFACE "${TRACY_OBJECT}" pthread dl)
add_library(Tracy::TracyClient ALIAS TracyClient)

find_package(TracyOpenCL REQUIRED)

add_executable(tracy-first main.cpp)
target_link_libraries(tracy-first PRIVATE Tracy::TracyClient TracyOpenCL::TracyOpenCL)

add_executable(tracy-last main.cpp)
target_link_libraries(tracy-last PRIVATE TracyOpenCL::TracyOpenCLStatic Tracy::TracyClient)
