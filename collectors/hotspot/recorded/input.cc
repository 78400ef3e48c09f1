#include "collectors/hotspot/recorded/input.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <zlib.h>

namespace gcmeter::hotspot {

void Input::Close::operator()(gzFile_s* stream) const { gzclose(stream); }

absl::StatusOr<Input> Input::open(const std::string& path) {
  Input input;
  input.path_ = path;
  input.peek();
  if (input.unread_.empty() && !input.status_.ok()) return input.status_;
  return input;
}

absl::Status Input::start() {
  fd_ = path_ == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : ::open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat info {};
  if (fd_ < 0 || ::fstat(fd_, &info) != 0) return errno_status(fmt::format("cannot read {}", name()));
  stream_.reset(gzdopen(fd_, "rb"));
  if (!stream_) return errno_status(fmt::format("cannot read {}", name()));
  if (S_ISDIR(info.st_mode)) {
    return absl::InvalidArgumentError(fmt::format("{} is a directory: name the files in it", name()));
  }
  gzbuffer(stream_.get(), kBlockBytes / 4);  // zlib reads straight into a block that is over twice this.
  identity_ = {info.st_dev, info.st_ino};
  if (S_ISREG(info.st_mode) && ::lseek(fd_, 0, SEEK_CUR) == 0) size_ = info.st_size;
  block_ = std::make_unique_for_overwrite<char[]>(kBlockBytes);
  return absl::OkStatus();
}

std::string_view Input::peek() {
  if (!stream_ && status_.ok()) status_ = start();
  if (!unread_.empty() || !status_.ok()) return unread_;
  const int got = gzread(stream_.get(), block_.get(), kBlockBytes);
  unread_ = {block_.get(), static_cast<std::size_t>(std::max(got, 0))};
  delivered_ += unread_.size();
  int code = Z_OK;
  const std::string_view cause = gzerror(stream_.get(), &code);
  if (code != Z_OK) {
    status_ = absl::DataLossError(fmt::format("{}: cannot read past offset {}: {}", name(), delivered_,
                                              cause.substr(cause.find(' ') + 1)));  // zlib's starts "<fd:3>: ".
  }
  return unread_;
}

std::string_view Input::take(std::size_t most) {
  const std::string_view taken = peek().substr(0, most);
  unread_.remove_prefix(taken.size());
  return taken;
}

std::uint64_t Input::read_from_disk() const {
  return size_ && stream_ ? std::max<std::int64_t>(gzoffset(stream_.get()), 0) : delivered_;
}

int Input::plain_file() const { return size_ && stream_ && gzdirect(stream_.get()) != 0 ? fd_ : -1; }

void Input::set_aside() {
  if (!size_ || path_ == "-") return;
  stream_.reset();
  block_.reset();
  unread_ = {};
  delivered_ = 0;
  status_ = absl::OkStatus();
}

}  // namespace gcmeter::hotspot
