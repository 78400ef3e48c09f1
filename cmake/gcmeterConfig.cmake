# gcmeter::gcmeter and gcmeter::static always; gcmeter::exporter if it was installed; gcmeter::prometheus as the
# component `prometheus`, since it alone needs another package.
include(CMakeFindDependencyMacro)
include(${CMAKE_CURRENT_LIST_DIR}/gcmeter_library.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/gcmeter_exporter.cmake OPTIONAL)
if("prometheus" IN_LIST gcmeter_FIND_COMPONENTS)
  find_dependency(prometheus-cpp CONFIG)
  include(${CMAKE_CURRENT_LIST_DIR}/gcmeter_prometheus.cmake OPTIONAL)
endif()

foreach(gcmeter_component IN LISTS gcmeter_FIND_COMPONENTS)
  if(NOT TARGET gcmeter::${gcmeter_component} AND gcmeter_FIND_REQUIRED_${gcmeter_component})
    set(gcmeter_FOUND FALSE)
    set(gcmeter_NOT_FOUND_MESSAGE "this gcmeter has no component ${gcmeter_component}")
  endif()
endforeach()
