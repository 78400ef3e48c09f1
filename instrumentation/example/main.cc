// gcmeter-example [THREADS [OBJECTS]]: each thread builds and drops trees. It prints its own tallies as JSON, and stays
// until its input ends so that it can still be scraped.
#include <cstdio>
#include <cstdlib>
#include <random>

#include "runtime.h"

namespace example {
namespace {

void build_trees(Runtime& runtime, Mutator& mutator, unsigned seed, std::uint64_t objects) {
  constexpr std::uint64_t kLargestTree = 400;
  std::minstd_rand random(seed);
  const auto any_root = [&]() -> Object*& { return mutator.roots[random() % mutator.roots.size()]; };
  const auto size_of = [](const Object* tree) { return tree != nullptr ? tree->value : 0; };

  for (std::uint64_t i = 0; i < objects; ++i) {
    const std::size_t extra_words = i % 4096 == 0 ? 256 + random() % 2048 : random() % 8;
    Object* const node = runtime.allocate(mutator, sizeof(Object) + 8 * extra_words);
    node->left = any_root();
    node->right = any_root();
    if (size_of(node->left) + size_of(node->right) > kLargestTree) node->left = node->right = nullptr;
    node->value = 1 + size_of(node->left) + size_of(node->right);
    any_root() = node;
  }
  runtime.leave();
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) {
  const gcmeter_options options{
      .size = sizeof options, .process = "example", .runtime = "example", .collector = "semispace"};
  if (const gcmeter_status status = gcmeter_init(&options); status != GCMETER_OK) {
    std::fprintf(stderr, "running without statistics: %s\n", gcmeter_status_message(status));
  }
  const std::size_t threads = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 3;
  const std::uint64_t objects = argc > 2 ? std::strtoull(argv[2], nullptr, 10) : 200'000'000;

  example::Runtime runtime((threads + 1) << 22, threads);
  {
    std::vector<std::jthread> running;
    for (unsigned i = 0; i < threads; ++i) {
      running.emplace_back(example::build_trees, std::ref(runtime), std::ref(runtime.mutators[i]), i + 1, objects);
    }
  }
  runtime.enter();
  runtime.collect(example::shutdown);  // TLAB figures are gathered at a collection.

  const example::Tallies& own = runtime.tallies;
  std::printf(
      "{\"collections\": %lu, \"refills\": %lu, \"tlab\": %lu, \"shared\": %lu, \"gclab\": %lu, \"shared_gc\": %lu, "
      "\"gc_waste\": %lu, \"refill_waste\": %lu, \"survivors\": %lu}\n",
      own.collections.load(), own.refills.load(), own.tlab_bytes.load(), own.shared_bytes.load(),
      own.gclab_bytes.load(), own.shared_gc_bytes.load(), own.gc_waste.load(), own.refill_waste.load(),
      own.survivor_bytes.load());
  std::fflush(stdout);
  std::getchar();
}
