gcmeter_unit_tests(exporter_tests gcmeter_http gcmeter::static gcmeter::prometheus)
