#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "collectors/base/file.h"
#include "instrumentation/shared/segment.h"

namespace gcmeter {

// A read-only mapping of a segment whose size and header have been checked. Its contents stay untrusted, and may change
// at any moment: copy a value before checking it.
class SegmentFile {
 public:
  // Unavailable if the writer has not finished the header.
  static absl::StatusOr<std::unique_ptr<SegmentFile>> open(UniqueFd file);
  ~SegmentFile();

  [[nodiscard]] const segment::Segment& segment() const { return *reinterpret_cast<const segment::Segment*>(base_); }
  // Fails if the header has been overwritten since.
  [[nodiscard]] absl::Status check() const;
  // Whether `bytes` at `slots` lie within lane 0 of a chunk, suitably aligned.
  [[nodiscard]] bool holds(std::uint64_t slots, std::size_t bytes) const;

  // Finds out which pages have been written, since reading any other would commit it.
  void find_written_pages();
  [[nodiscard]] std::size_t committed_bytes() const;

  // Calls visit(index of first word, words) for each written part of a statistic, in every lane. Requires holds().
  template <typename Visit>
  void visit_lanes(std::uint64_t slots, std::size_t bytes, Visit visit) const {
    const std::size_t first = segment::kSlotsOffset + slots;
    const std::size_t last_end = first + (2 * cpus_ - 1) * segment::kLaneBytes + bytes;
    for (auto extent = std::ranges::upper_bound(written_, first, {}, &Extent::end);
         extent != written_.end() && extent->begin < last_end; ++extent) {
      const std::size_t lane = (std::max(extent->begin, first) - first) / segment::kLaneBytes;
      for (std::size_t start = first + lane * segment::kLaneBytes; start < std::min(extent->end, last_end);
           start += segment::kLaneBytes) {
        const std::size_t begin = std::max(start, extent->begin), end = std::min(start + bytes, extent->end);
        if (begin >= end) continue;
        visit((begin - start) / sizeof(segment::Word),
              std::span(reinterpret_cast<const segment::Word*>(base_ + begin), (end - begin) / sizeof(segment::Word)));
      }
    }
  }

 private:
  struct Extent {
    std::size_t begin, end;
  };

  SegmentFile(UniqueFd file, const char* base, std::size_t bytes, std::size_t cpus)
      : file_(std::move(file)), base_(base), bytes_(bytes), cpus_(cpus) {}

  UniqueFd file_;
  const char* base_;
  std::size_t bytes_, cpus_;
  std::vector<Extent> written_;
  std::size_t written_bytes_ = 0;
};

}  // namespace gcmeter
