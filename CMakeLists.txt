cmake_minimum_required(VERSION 3.22)
project(pawl VERSION 1.3.0 LANGUAGES CXX
        DESCRIPTION "Finds or writes a test for each fixed bug, and stops CI when one no longer catches it")

option(BUILD_TESTING "Build pawl's own tests" ON)
option(PAWL_WERROR "Treat compiler warnings as errors" OFF)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
option(CMAKE_UNITY_BUILD "Compile each folder as one translation unit, which makes a first build much faster" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)  # Or make would compile one layer at a time.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# GCC 12 reports false overlaps inside std::string, and omitted fields of a designated initializer are meant.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
                    $<$<BOOL:${PAWL_WERROR}>:-Werror>)

add_subdirectory(src)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
include(ci/packaging.cmake)
