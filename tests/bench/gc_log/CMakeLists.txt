gcmeter_benchmark(stretch_log SOURCES stretch_log.cc LIBRARIES fmt::fmt)
