gcmeter_fuzzer(segment gcmeter_http)
gcmeter_fuzzer(negotiation gcmeter_http)
