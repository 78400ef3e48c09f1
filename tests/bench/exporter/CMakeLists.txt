gcmeter_benchmark(bench_exporter SOURCES exporter.cc LIBRARIES gcmeter_encode gcmeter::static prometheus-cpp::core)
