find_package(Threads REQUIRED)
add_executable(gcmeter-example main.cc runtime.cc)
target_link_libraries(gcmeter-example PRIVATE gcmeter::gcmeter Threads::Threads)

# The same program without gcmeter, to measure against.
add_executable(gcmeter-example-disabled EXCLUDE_FROM_ALL main.cc runtime.cc)
target_compile_definitions(gcmeter-example-disabled PRIVATE GCMETER_DISABLE)
target_include_directories(gcmeter-example-disabled PRIVATE ../include)
target_link_libraries(gcmeter-example-disabled PRIVATE Threads::Threads)
