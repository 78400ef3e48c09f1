// The protocol of every contender, in any language. It reads "WORK THREADS OPERATIONS" lines. For each it runs that
// many operations on each thread, all on one metric, and answers with the nanoseconds taken and by how much the
// metric's count rose. Values come from a file of 4096 numbers, and histograms have the bounds below.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <thread>
#include <vector>

inline const std::vector<double> kBounds = {0x1p4,  0x1p5,  0x1p6,  0x1p7,  0x1p8,  0x1p10, 0x1p12, 0x1p13,
                                            0x1p14, 0x1p16, 0x1p18, 0x1p19, 0x1p20, 0x1p21, 0x1p23, 0x1p26};

struct Work {
  std::function<void(const std::uint64_t* values, std::uint64_t operations)> run;
  std::function<std::uint64_t()> count;
};

// Work that does operation(value) each time round.
template <typename Operation>
Work each_value(Operation operation, std::function<std::uint64_t()> count) {
  return {[operation](const std::uint64_t* values, std::uint64_t operations) {
            const Operation own = operation;
            for (std::uint64_t i = 0; i < operations; ++i) {
              own(values[i % 4096]);
              __asm__ volatile("" ::: "memory");  // Each result must reach memory, as it would between allocations.
            }
          },
          std::move(count)};
}

inline int serve(const char* values_path, const std::map<std::string, Work>& works) {
  std::array<std::uint64_t, 4096> values{};
  std::ifstream file(values_path);
  for (std::uint64_t& value : values) file >> value;

  std::string name;
  for (std::uint64_t threads = 0, operations = 0; std::cin >> name >> threads >> operations;) {
    const Work& work = works.at(name);
    const std::uint64_t before = work.count();
    const auto began = std::chrono::steady_clock::now();
    {
      std::vector<std::jthread> running;
      for (std::uint64_t i = 0; i < threads; ++i) running.emplace_back(work.run, values.data(), operations);
    }
    const std::chrono::nanoseconds taken = std::chrono::steady_clock::now() - began;
    std::cout << taken.count() << ' ' << work.count() - before << std::endl;
  }
  return 0;
}
