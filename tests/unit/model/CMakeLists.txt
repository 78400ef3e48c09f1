gcmeter_unit_tests(model_tests gcmeter_collectors)
set_source_files_properties(mmu_test.cc PROPERTIES COMPILE_OPTIONS -O2)  # Its reference is slow on purpose.
