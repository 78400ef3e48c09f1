// Each command returns the program's exit status.
#pragma once

#include "exporter/cli/flags.h"

namespace gcmeter {

int serve(const Flags& flags);
int run(const Flags& flags);
int report(const Flags& flags);
int doctor(const Flags& flags);

// Prints the one line that names the cause, and returns `exit_status`.
int fail(const absl::Status& status, int exit_status = 1);

// The flags' options, with a probe for every supported runtime.
CollectorOptions collector_options(const Flags& flags);

// What a collector that has just been started finds, once it has caught up.
Inspection inspect_once(Collector& collector, bool with_timelines, Nanos patience);

// To standard output. Returns the exit status.
int print(std::string_view text);

// Each watched process takes several descriptors. Call it after starting any child, which would inherit the limit.
void raise_descriptor_limit();

}  // namespace gcmeter
