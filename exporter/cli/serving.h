// What `serve` and `run` share.
#pragma once

#include <memory>

#include "exporter/http/exporter.h"

namespace gcmeter {

// Logs the URL.
void announce(const Exporter& exporter);

// Lets sources undo their changes and replies finish, but does not wait for silent clients. The program must then end.
void stop_serving(std::unique_ptr<Exporter> exporter);

}  // namespace gcmeter
