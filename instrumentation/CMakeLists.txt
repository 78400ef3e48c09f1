add_library(gcmeter_headers INTERFACE)
target_include_directories(gcmeter_headers INTERFACE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/include)

# C++ that needs neither the C++ runtime nor libm, in any build type. -O2 is part of that.
function(gcmeter_libc_only target)
  target_compile_options(${target} PRIVATE -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-math-errno
                                           -fno-semantic-interposition -fno-plt)
  if(NOT GCMETER_SANITIZE)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
  endif()
endfunction()

file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
add_library(gcmeter_objects OBJECT ${sources})
target_link_libraries(gcmeter_objects PRIVATE gcmeter_headers)
gcmeter_libc_only(gcmeter_objects)
if(NOT GCMETER_SANITIZE)
  set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
endif()

add_library(gcmeter SHARED $<TARGET_OBJECTS:gcmeter_objects>)
add_library(gcmeter_static STATIC $<TARGET_OBJECTS:gcmeter_objects>)
set_target_properties(gcmeter PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
set_target_properties(gcmeter_static PROPERTIES OUTPUT_NAME gcmeter EXPORT_NAME static)
add_library(gcmeter::gcmeter ALIAS gcmeter)
add_library(gcmeter::static ALIAS gcmeter_static)
foreach(library gcmeter gcmeter_static)
  gcmeter_libc_only(${library})
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  # The kernel may hold a pointer to a caller's rseq descriptor: unloading the caller would get the process killed.
  target_link_options(${library} PUBLIC LINKER:-z,nodelete)
endforeach()

if(GCMETER_EXPORTER)
  add_subdirectory(boehm)
endif()
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(example)
endif()

install(TARGETS gcmeter gcmeter_static EXPORT gcmeter)
install(DIRECTORY include/ TYPE INCLUDE)
