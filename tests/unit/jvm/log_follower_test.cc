#include "collectors/hotspot/live/log_follower.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>

namespace gcmeter::hotspot {
namespace {

namespace fs = std::filesystem;

class LogFollowerTest : public testing::Test {
 protected:
  LogFollowerTest() {
    std::string name = fs::temp_directory_path() / "gcmeter-test-XXXXXX";
    folder_ = ::mkdtemp(name.data());
  }
  ~LogFollowerTest() override { fs::remove_all(folder_); }

  // Each write is a second after the last, whatever the resolution of the file system's clock.
  void append(const std::string& name, const std::string& text) {
    std::ofstream(folder_ / name, std::ios::app | std::ios::binary) << text;
    fs::last_write_time(folder_ / name, clock_ += std::chrono::seconds(1));
  }
  void rename(const std::string& from, const std::string& to) { fs::rename(folder_ / from, folder_ / to); }

  LogFollower follow(const std::string& name, bool one_jvm = true) {
    return {UniqueFd(::open((folder_ / name).c_str(), O_RDONLY)), UniqueFd(::open(folder_.c_str(), O_PATH)), name,
            one_jvm};
  }

  // With "|" where the bytes do not follow the last, and "!" where some may be lost.
  static std::string drain(LogFollower& follower) {
    std::string text;
    for (int pieces = 0; pieces < 100; ++pieces) {
      const auto piece = follower.read();
      if (!piece.ok()) return text + piece.status().ToString();
      text += std::string(piece->lost_before, '!') + std::string(!piece->follows_last, '|') + piece->bytes;
      if (piece->at_end) return text;
    }
    return "it never reached the end";
  }

  fs::path folder_;
  fs::file_time_type clock_ = fs::file_time_type::clock::now();
};

TEST_F(LogFollowerTest, GivesEachByteOnceThroughAnyRotationThatLeavesTheFiles) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    const bool jdk8 = seed % 2 == 1;
    const std::string stem = "gc" + std::to_string(seed) + ".log";
    constexpr int kFiles = 5;
    int rotations = 0, unread_rotations = 0;
    const auto archive = [&] { return stem + '.' + std::to_string(rotations % kFiles); };
    const auto live = [&] { return jdk8 ? archive() + ".current" : stem; };
    append(stem + ".3.current", "left by an earlier JVM\n");
    append(live(), "");
    LogFollower follower = follow(live());
    std::string written, read;
    for (int step = 0; step < 300; ++step) {
      const std::string line = "line " + std::to_string(step) + '\n';
      const std::size_t cut = random() % line.size();
      append(live(), line.substr(0, cut));
      if (random() % 4 == 0 || unread_rotations == kFiles - 2) {
        read += drain(follower);
        unread_rotations = 0;
      }
      append(live(), line.substr(cut));
      written += line;
      if (random() % 3 != 0) continue;
      rename(live(), archive());
      ++rotations;
      ++unread_rotations;
      if (jdk8) fs::remove(folder_ / archive());
      fs::remove(folder_ / live());
      append(live(), "");
    }
    EXPECT_EQ(read + drain(follower), written) << seed;
  }
}

TEST_F(LogFollowerTest, SaysWhenTheRingHasOvertakenIt) {
  append("gc.log", "one\n");
  LogFollower follower = follow("gc.log");
  for (const char* line : {"two\n", "three\n", "four\n"}) {
    rename("gc.log", "gc.log.0");
    append("gc.log", line);
  }
  EXPECT_EQ(drain(follower), "one\n!|three\nfour\n");
}

TEST_F(LogFollowerTest, StaysWithARenamedFileWhileItsWriterDoes) {
  append("gc.log", "one\n");
  LogFollower follower = follow("gc.log");
  rename("gc.log", "gc.log.1");
  append("gc.log", "");
  EXPECT_EQ(drain(follower), "one\n");
  append("gc.log.1", "two\n");
  EXPECT_EQ(drain(follower), "two\n");
}

TEST_F(LogFollowerTest, NoticesATruncationEvenIfTheFileHasGrownAgain) {
  append("gc.log", "one\nhalf a li");
  LogFollower follower = follow("gc.log");
  EXPECT_EQ(drain(follower), "one\nhalf a li");
  fs::resize_file(folder_ / "gc.log", 0);
  append("gc.log", "something else, and longer\n");
  EXPECT_EQ(drain(follower), "|something else, and longer\n");
}

TEST_F(LogFollowerTest, StepsOverHoles) {
  append("gc.log", "one\n");
  LogFollower follower = follow("gc.log");
  fs::resize_file(folder_ / "gc.log", std::uint64_t{1} << 36);
  EXPECT_EQ(drain(follower), "one\n|");
  fs::resize_file(folder_ / "gc.log", std::uint64_t{1} << 37);
  append("gc.log", "two\n");
  EXPECT_EQ(drain(follower), "two\n");
}

TEST_F(LogFollowerTest, GoesOnIntoAnotherJvmsLogOnlyIfAsked) {
  append("gc.log", "Using G1\n");
  LogFollower of_process = follow("gc.log"), of_path = follow("gc.log", false);
  rename("gc.log", "gc.log.0");
  append("gc.log", "Using Serial\n");
  EXPECT_EQ(drain(of_process), "Using G1\n");
  EXPECT_EQ(drain(of_path), "Using G1\nUsing Serial\n");
}

TEST_F(LogFollowerTest, FindsTheStartOfTheLatestJvm) {
  append("gc.log.2", "Using Serial\n");
  append("gc.log.0", "Using G1\n");
  append("gc.log.1", "two\n");
  append("gc.log", "three\n");
  LogFollower follower = follow("gc.log");
  ASSERT_TRUE(follower.seek_jvm_start({}));
  EXPECT_EQ(drain(follower), "Using G1\ntwo\nthree\n");
  for (const char* name : {"gc.log.2", "gc.log.0"}) fs::remove(folder_ / name);
  EXPECT_FALSE(follow("gc.log").seek_jvm_start({}));
}

}  // namespace
}  // namespace gcmeter::hotspot
