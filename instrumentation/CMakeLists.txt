add_library(gcmeter_headers INTERFACE)
target_include_directories(gcmeter_headers INTERFACE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/include)
