// Uses each kind of C++ wrapper, says so, and waits for the end of its input.
#include <cstdio>
#include <gcmeter/gcmeter.hpp>

extern "C" void record() {
  const gcmeter::GcPhase cycle(GCMETER_PHASE_CYCLE, "cycle");
  {
    const auto whole = gcmeter::Cause(cycle, "why").time_cycle();
    const auto part = gcmeter::GcPhase(cycle, "part").time();
    const auto work = gcmeter::Workers("copy", 1).work(0);
    const auto wait = gcmeter::Sampler("own", "sampler", GCMETER_UNIT_NANOSECONDS).time();
    const gcmeter::SuppressTimers quiet;
  }
  gcmeter::Counter("own", "counter").add();
  gcmeter::Gauge("own", "gauge", GCMETER_UNIT_BYTES).set(1);
  gcmeter::Heap().at(GCMETER_AFTER_GC, 2, 1);
  gcmeter::Space("eden").set(1, 2);
  const gcmeter::AllocType tlab(GCMETER_ALLOC_TLAB);
  { const auto request = tlab.time(1000); }
  tlab.record(24);
}

int main() {
  record();
  std::puts("recorded");
  std::fflush(stdout);
  std::getchar();
}
