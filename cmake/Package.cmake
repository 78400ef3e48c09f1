# The CMake package and gcmeter.pc. Both find their files from where they lie, so the prefix may be chosen at install time.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gcmeter)
install(EXPORT gcmeter NAMESPACE gcmeter:: FILE gcmeter_library.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/gcmeterConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/gcmeterConfig.cmake ${PROJECT_BINARY_DIR}/gcmeterConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH include_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/gcmeter.pc.in gcmeter.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/gcmeter.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
if(GCMETER_EXPORTER)
  configure_file(cmake/gcmeter-exporter.pc.in gcmeter-exporter.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/gcmeter-exporter.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
