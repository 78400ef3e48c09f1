#include "collectors/segment/segment_file.h"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/vfs.h>

namespace gcmeter {
namespace {

using segment::Word;

absl::Status check_identity(Word magic, Word version) {
  if (magic != segment::kMagic) return absl::DataLossError("the segment is not gcmeter's, or has been overwritten");
  if (version > segment::kVersion) {
    return absl::UnimplementedError(fmt::format(
        "the segment has layout version {} and this gcmeter reads up to {}: upgrade it", version, segment::kVersion));
  }
  return version == 0 ? absl::DataLossError("the segment has no layout version") : absl::OkStatus();
}

// Reading a mapping can fault if the file shrinks, or is of huge pages and none is free.
bool safe_to_map(int file) {
  struct statfs system {};
  const int seals = ::fcntl(file, F_GET_SEALS);
  return seals >= 0 && (seals & F_SEAL_SHRINK) != 0 && ::fstatfs(file, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

}  // namespace

absl::StatusOr<std::unique_ptr<SegmentFile>> SegmentFile::open(UniqueFd file) {
  segment::Header header{};
  if (::pread(file.get(), &header, sizeof header, 0) < 0) return errno_status("cannot read the segment");
  if (header.magic == 0) return absl::UnavailableError("the segment has no header");
  if (absl::Status status = check_identity(header.magic, header.version); !status.ok()) return status;
  if (!safe_to_map(file.get())) return absl::DataLossError("the segment is not a sealed memory file");

  struct stat info {};
  if (::fstat(file.get(), &info) != 0) return errno_status("cannot read the segment");
  const auto bytes = static_cast<std::size_t>(info.st_size);
  // The bound keeps a thousand lying processes from using up our address space.
  static const std::size_t most_cpus = std::max(1024, 2 * ::get_nprocs_conf());
  if (header.cpus == 0 || header.cpus > most_cpus ||
      bytes < segment::kSlotsOffset + segment::chunk_bytes(header.cpus) ||
      bytes >
          segment::kSlotsOffset + segment::chunks_for(segment::kMaxStatistics) * segment::chunk_bytes(header.cpus)) {
    return absl::DataLossError(fmt::format("the segment is corrupt: {} bytes for {} CPUs", bytes, header.cpus));
  }
  void* const base = ::mmap(nullptr, bytes, PROT_READ, MAP_SHARED, file.get(), 0);
  if (base == MAP_FAILED) return errno_status("cannot map the segment");
  ::madvise(base, bytes, MADV_DONTDUMP);
  return std::unique_ptr<SegmentFile>(
      new SegmentFile(std::move(file), static_cast<const char*>(base), bytes, header.cpus));
}

SegmentFile::~SegmentFile() { ::munmap(const_cast<char*>(base_), bytes_); }

absl::Status SegmentFile::check() const {
  const Word magic = segment::load_acquire(segment().header.magic);
  return check_identity(magic, segment::load(segment().header.version));
}

bool SegmentFile::holds(std::uint64_t slots, std::size_t bytes) const {
  const std::size_t chunk = segment::chunk_bytes(cpus_);
  return slots % std::min<std::size_t>(bytes, 64) == 0 && slots / chunk < (bytes_ - segment::kSlotsOffset) / chunk &&
         slots % chunk + bytes <= segment::kLaneBytes;
}

std::size_t SegmentFile::committed_bytes() const {
  struct stat info {};
  return ::fstat(file_.get(), &info) == 0 ? info.st_blocks * 512 : bytes_;
}

void SegmentFile::find_written_pages() {
  // A page can be in the file's block count a moment before it counts as data, so compare with what was found.
  if (committed_bytes() == written_bytes_) return;
  written_.clear();
  written_bytes_ = 0;
  for (off_t end = 0;;) {
    const off_t begin = ::lseek(file_.get(), end, SEEK_DATA);
    if (begin < 0 || static_cast<std::size_t>(begin) >= bytes_) return;
    end = std::min<off_t>(::lseek(file_.get(), begin, SEEK_HOLE), bytes_);
    if (end <= begin) return;
    written_.push_back({static_cast<std::size_t>(begin), static_cast<std::size_t>(end)});
    written_bytes_ += end - begin;
  }
}

}  // namespace gcmeter
