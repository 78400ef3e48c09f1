file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(gcmeter_cli ${sources})
set_target_properties(gcmeter_cli PROPERTIES OUTPUT_NAME gcmeter)
target_link_libraries(gcmeter_cli PRIVATE gcmeter_http gcmeter_hotspot_live gcmeter_hotspot_recorded CLI11::CLI11 PkgConfig::re2)
add_dependencies(gcmeter_cli gcmeter_boehm)

file(RELATIVE_PATH preload ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/gcmeter/libgcmeter-boehm.so)
set_source_files_properties(run.cc PROPERTIES COMPILE_DEFINITIONS GCMETER_PRELOAD_FROM_BIN="${preload}")
# CLI11 takes most of a minute to optimise, and runs once.
set_source_files_properties(flags.cc PROPERTIES COMPILE_OPTIONS -O0)

install(TARGETS gcmeter_cli)
