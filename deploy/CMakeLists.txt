# What operators get beside the programs and libraries, and the packages that hold it all.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(GCMETER_MAINTAINER "gcmeter maintainers <maintainers@gcmeter.invalid>" CACHE STRING "Maintainer of the .deb")
file(TIMESTAMP ${PROJECT_SOURCE_DIR}/CMakeLists.txt version_date "%a, %d %b %Y %H:%M:%S +0000" UTC)

find_program(GZIP gzip REQUIRED)
# Fills in the version and compresses the result, with no time stamp.
function(install_compressed template name destination)
  configure_file(${template} ${name} @ONLY)
  set(plain ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(OUTPUT ${plain}.gz COMMAND ${GZIP} -9nkf ${plain} DEPENDS ${plain} VERBATIM)
  add_custom_target(compress_${name} ALL DEPENDS ${plain}.gz)
  install(FILES ${plain}.gz DESTINATION ${destination})
endfunction()

install_compressed(gcmeter.1.in gcmeter.1 ${CMAKE_INSTALL_MANDIR}/man1)
install_compressed(debian/changelog.in changelog ${CMAKE_INSTALL_DOCDIR})
install(FILES debian/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ../docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES systemd/gcmeter.service DESTINATION lib/systemd/system)
install(FILES systemd/jvm-attach.conf DESTINATION ${CMAKE_INSTALL_DATADIR}/gcmeter/systemd)
install(DIRECTORY prometheus nginx DESTINATION ${CMAKE_INSTALL_DATADIR}/gcmeter)
install(DIRECTORY ../grafana/dashboards ../grafana/provisioning DESTINATION ${CMAKE_INSTALL_DATADIR}/gcmeter/grafana)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "${GCMETER_MAINTAINER}")
set(CPACK_PACKAGE_DESCRIPTION
    "gcmeter watches HotSpot JVMs, Boehm-GC programs and instrumented runtimes from
outside, and serves their pauses, stalls, minimum mutator utilization, heap
and allocation figures. Alert rules, Grafana dashboards and the library for
instrumenting a collector are included.")
set(CPACK_PACKAGE_FILE_NAME gcmeter-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "prometheus, prometheus-alertmanager")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/)
include(CPack)
