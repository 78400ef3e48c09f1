add_library(bench_record_loops SHARED EXCLUDE_FROM_ALL loops.c)
target_compile_definitions(bench_record_loops PRIVATE LOOP_PREFIX=shared_)
target_link_libraries(bench_record_loops PRIVATE gcmeter::gcmeter)
gcmeter_benchmark(bench_record SOURCES record.cc loops.c LIBRARIES bench_record_loops gcmeter::gcmeter gcmeter_collectors
                  prometheus-cpp::core)
target_compile_definitions(bench_record PRIVATE LOOP_PREFIX=c_)
