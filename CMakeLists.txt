cmake_minimum_required(VERSION 3.21)
project(gcmeter VERSION 0.1.0 DESCRIPTION "Prometheus exporter for garbage-collector statistics" LANGUAGES C CXX)

# A project that fetches gcmeter for its library needs none of the exporter's dependencies.
option(GCMETER_EXPORTER "Build the exporter and the in-process exporters" ${PROJECT_IS_TOP_LEVEL})
option(GCMETER_TESTS "Build tests and benchmarks" OFF)
option(GCMETER_FUZZ "Build the fuzz targets (needs clang)" OFF)
option(GCMETER_WERROR "Treat warnings as errors" OFF)
set(GCMETER_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Compiler.cmake)

add_subdirectory(instrumentation)
include(cmake/Package.cmake)
if(GCMETER_EXPORTER)
  include(cmake/Dependencies.cmake)
  add_subdirectory(collectors)
  add_subdirectory(exporter)
  add_subdirectory(deploy)
endif()
if(GCMETER_TESTS OR GCMETER_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
