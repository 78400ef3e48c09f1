// Adds gcmeter's statistics to a prometheus-cpp server, until the end of its input.
#include <prometheus/exposer.h>

#include <cstdio>
#include <gcmeter/gcmeter.hpp>
#include <gcmeter/prometheus.hpp>

int main() {
  gcmeter_init(nullptr);
  gcmeter::AllocType(GCMETER_ALLOC_TLAB).record(1024);

  prometheus::Exposer exposer("127.0.0.1:0");
  const auto statistics = gcmeter::make_prometheus_collectable();
  exposer.RegisterCollectable(statistics);
  std::fprintf(stderr, "http://127.0.0.1:%d\n", exposer.GetListeningPorts().at(0));
  std::getchar();
}
