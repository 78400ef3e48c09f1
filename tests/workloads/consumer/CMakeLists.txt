# Never built here: this gives the linter their flags.
add_library(consumer_sources OBJECT EXCLUDE_FROM_ALL every_call.c every_call.cc serving.c adapter.cc)
target_link_libraries(consumer_sources PRIVATE gcmeter::exporter gcmeter::prometheus)
