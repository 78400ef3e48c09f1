if(CMAKE_CROSSCOMPILING)
  set(INSTALL_GTEST OFF)
  add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL)  # Debian's sources, built for the target.
else()
  find_package(GTest CONFIG REQUIRED)
endif()

# gcmeter_unit_tests(name libraries...): one program of every *.cc in the calling folder.
function(gcmeter_unit_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE GCMETER_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${name} PRIVATE -O0)  # Optimising test bodies would double the time of a clean build.
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# gcmeter_benchmark(name SOURCES files... LIBRARIES libraries...): built by the target `benchmarks` only.
add_custom_target(benchmarks)
function(gcmeter_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} EXCLUDE_FROM_ALL ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  add_dependencies(benchmarks ${name})
endfunction()

# gcmeter_fuzzer(name libraries...): name.cc as the libFuzzer program fuzz_<name>, seeded from seeds/<name>/.
function(gcmeter_fuzzer name)
  if(GCMETER_FUZZ)
    add_executable(fuzz_${name} ${name}.cc)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${name}.cc)  # For the linter.
  endif()
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
endfunction()

file(GLOB folders CONFIGURE_DEPENDS unit/*/CMakeLists.txt bench/*/CMakeLists.txt fuzz/*/CMakeLists.txt
     workloads/*/CMakeLists.txt)
if(NOT GCMETER_EXPORTER)
  set(folders unit/library/CMakeLists.txt)
endif()
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
