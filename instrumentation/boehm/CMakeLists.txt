file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(gcmeter_boehm MODULE ${sources})
target_include_directories(gcmeter_boehm SYSTEM PRIVATE ${GC_INCLUDE_DIR})
target_link_libraries(gcmeter_boehm PRIVATE gcmeter_headers gcmeter_static)
# Its copy of libgcmeter stays private, so that a host's own is not replaced.
target_link_options(gcmeter_boehm PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)
gcmeter_libc_only(gcmeter_boehm)
set_target_properties(gcmeter_boehm PROPERTIES OUTPUT_NAME gcmeter-boehm
                                               LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/gcmeter)
install(TARGETS gcmeter_boehm DESTINATION ${CMAKE_INSTALL_LIBDIR}/gcmeter)
