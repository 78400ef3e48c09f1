add_dependencies(benchmarks gcmeter-example-disabled)
