# Each folder is a library of all its sources.
function(gcmeter_folder_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

file(GLOB core_sources CONFIGURE_DEPENDS *.cc base/*.cc model/*.cc discovery/*.cc segment/*.cc load/*.cc)
add_library(gcmeter_collectors STATIC ${core_sources})
target_compile_definitions(gcmeter_collectors PUBLIC GCMETER_VERSION="${PROJECT_VERSION}")
target_link_libraries(gcmeter_collectors
  PUBLIC gcmeter_headers Threads::Threads fmt::fmt absl::cleanup absl::flat_hash_map absl::node_hash_set absl::statusor
         absl::strings absl::time
  PRIVATE utf8cpp PkgConfig::re2)

add_subdirectory(hotspot)
