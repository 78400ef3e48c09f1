gcmeter_unit_tests(library_tests gcmeter_headers gcmeter::static)
# Optimised, so that threads spend their time inside the sequences that the test interrupts.
set_source_files_properties(exactness_test.cc PROPERTIES COMPILE_OPTIONS -O2)

add_test(NAME library_tests_without_rseq COMMAND library_tests)
set_tests_properties(library_tests_without_rseq PROPERTIES ENVIRONMENT GLIBC_TUNABLES=glibc.pthread.rseq=0)
