// For programs that already expose prometheus-cpp metrics. Link gcmeter::prometheus.
#pragma once

#include <prometheus/collectable.h>

#include <memory>

namespace gcmeter {

// This process's statistics, with classic buckets only. Call it after gcmeter_init(), and keep the result: an Exposer
// holds only a weak pointer. It runs threads of its own until it is destroyed, and never stalls a recording thread.
// Throws std::runtime_error if they cannot start.
__attribute__((visibility("default"))) std::shared_ptr<prometheus::Collectable> make_prometheus_collectable();

}  // namespace gcmeter
