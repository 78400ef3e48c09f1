#pragma once

#include <absl/status/statusor.h>
#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "collectors/base/file.h"

struct gzFile_s;

namespace gcmeter::hotspot {

// A file or pipe, plain or gzip, read from its start to its end.
class Input {
 public:
  static constexpr std::size_t kBlockBytes = 256 << 10;

  // "-" is standard input. Reads the first block.
  static absl::StatusOr<Input> open(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string name() const { return path_ == "-" ? "stdin" : path_; }
  [[nodiscard]] std::pair<dev_t, ino_t> identity() const { return identity_; }
  [[nodiscard]] std::optional<std::uint64_t> size_on_disk() const { return size_; }  // Only of a regular file.
  [[nodiscard]] std::uint64_t read_from_disk() const;
  // A descriptor for pread(), or -1 if the content has to be read in order.
  [[nodiscard]] int plain_file() const;

  // What has been read and not yet taken: after open(), the first block. Empty at the end.
  std::string_view peek();
  std::string_view take(std::size_t most = kBlockBytes);
  // Why the end came early, if it did.
  [[nodiscard]] const absl::Status& status() const { return status_; }

  // Lets go of a regular file until it is next read, from its start. A set may have more files than may be open.
  void set_aside();

 private:
  struct Close {
    void operator()(gzFile_s* stream) const;
  };

  absl::Status start();

  std::string path_;
  std::pair<dev_t, ino_t> identity_;
  std::optional<std::uint64_t> size_;
  int fd_ = -1;  // The stream's.
  std::unique_ptr<gzFile_s, Close> stream_;
  std::unique_ptr<char[]> block_;
  std::string_view unread_;
  std::uint64_t delivered_ = 0;
  absl::Status status_;
};

}  // namespace gcmeter::hotspot
