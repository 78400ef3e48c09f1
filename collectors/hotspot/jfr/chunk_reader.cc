#include "collectors/hotspot/jfr/chunk_reader.h"

#include <fmt/core.h>

#include <algorithm>

namespace gcmeter::hotspot::jfr {
namespace {

constexpr std::uint64_t kHighestPlannedType = 1 << 16;  // The JVM's own events have ids below a thousand.
constexpr std::size_t kMaxSteps = 256, kMaxConstants = 4096;

std::uint64_t big_endian(std::string_view bytes, std::size_t offset, std::size_t length) {
  std::uint64_t value = 0;
  for (const char byte : bytes.substr(offset, length)) value = value << 8 | static_cast<std::uint8_t>(byte);
  return value;
}

std::vector<std::uint8_t> integer_slots(const std::vector<EventPlan::Step>& steps) {
  std::vector<std::uint8_t> slots;
  for (const EventPlan::Step& step : steps) {
    if (step.encoding != Encoding::kInteger) return {};
    slots.push_back(step.slot);
  }
  return slots;
}

}  // namespace

absl::Status damage(std::uint64_t offset, std::string_view what) {
  return absl::DataLossError(fmt::format("the flight recording is damaged at offset {}: {}", offset, what));
}

absl::StatusOr<ChunkHeader> ChunkHeader::parse(std::string_view bytes, std::uint64_t offset) {
  if (!bytes.starts_with(kMagic.substr(0, bytes.size()))) return damage(offset, "no chunk starts here");
  if (bytes.size() < kBytes) return damage(offset + bytes.size(), "it is cut off in the header of a chunk");
  const std::uint64_t major = big_endian(bytes, 4, 2);
  if ((major != 1 && major != 2) || (bytes[67] & 1) == 0) {
    return absl::UnimplementedError(
        fmt::format("the flight recording at offset {} has format {}.{}{}, which is not supported: record with "
                    "OpenJDK 8u262 or later",
                    offset, major, big_endian(bytes, 6, 2), major == 1 || major == 2 ? " without compression" : ""));
  }
  const std::uint64_t start = big_endian(bytes, 32, 8), duration = big_endian(bytes, 40, 8);
  const ChunkHeader header{.size = big_endian(bytes, 8, 8),
                           .metadata_offset = big_endian(bytes, 24, 8),
                           .start = Nanos(start),
                           .duration = Nanos(duration),
                           .start_ticks = big_endian(bytes, 48, 8),
                           .ticks_per_second = big_endian(bytes, 56, 8),
                           .state = static_cast<std::uint8_t>(bytes[64])};
  if (!header.has_been_flushed()) return ChunkHeader{};
  const auto limit = static_cast<std::uint64_t>(kTimeLimit.count());
  if (header.size < kBytes || header.size > kMaxChunkBytes || header.ticks_per_second == 0 || start > 4 * limit ||
      duration > limit / 8) {
    return damage(offset, "the header of a chunk is impossible");
  }
  return header;
}

void ChunkReader::start(std::uint64_t position, std::uint64_t offset) {
  position_ = position;
  offset_ = offset;
  next_ = next_checkpoint_ = ChunkHeader::kBytes;
  metadata_from_ = 0;
  header_ = {};
  constants_.clear();
  events_.forget();
  side_.forget();
}

absl::Status ChunkReader::load(int fd, const ChunkHeader& header) {
  fd_ = fd;
  header_ = header;
  if (header.metadata_offset == metadata_from_) return absl::OkStatus();
  metadata_from_ = header.metadata_offset;
  const bool in_place = header.metadata_offset < header.size && load_metadata(header.metadata_offset);
  if (in_place || load_metadata(ChunkHeader::kBytes) || metadata_) return absl::OkStatus();
  if (!side_.status().ok()) return side_.status();
  return damage(offset_ + std::min(header.metadata_offset, header.size),
                "the chunk's description of its events is cut off or corrupt");
}

std::optional<ByteReader> ChunkReader::find_event(std::uint64_t type, std::uint64_t& place, std::size_t limit) {
  while (true) {
    ByteReader bytes = bytes_at(side_, place, kLongestEventHeader);
    const std::uint64_t size = bytes.integer();
    const std::uint64_t found = bytes.integer();
    if (!bytes.ok() || size < 2 || size > header_.size - place) return std::nullopt;
    place += size;
    if (found != type || size > limit) continue;
    bytes = bytes_at(side_, place - size, size).first(size);
    bytes.skip_integer();
    bytes.skip_integer();
    return bytes;
  }
}

bool ChunkReader::load_metadata(std::uint64_t place) {
  const std::optional<ByteReader> event = find_event(kMetadataEvent, place, Metadata::kMaxBytes);
  std::optional<Metadata> metadata = event ? Metadata::parse(*event) : std::nullopt;
  if (!metadata) return false;
  metadata_ = std::move(metadata);
  make_plans();
  return true;
}

void ChunkReader::make_plans() {
  plans_.clear();
  plans_.reserve(specs_.size());  // The plans must not move.
  plan_of_type_.clear();
  wanted_pools_.clear();
  event_.plan = nullptr;
  for (std::size_t spec = 0; spec < specs_.size(); ++spec) {
    const Type* const type = metadata_->find(specs_[spec].name);
    EventPlan plan{.spec = spec};
    if (type == nullptr || type->id <= kCheckpointEvent || type->id > kHighestPlannedType) continue;
    if (!add_steps(plan, *type, "", 0)) continue;
    while (!plan.steps.empty() && plan.steps.back().slot == EventPlan::kUnwanted) plan.steps.pop_back();
    plan.integer_slots = integer_slots(plan.steps);
    for (const Field* field : plan.fields) {
      if (field != nullptr && field->in_pool) wanted_pools_.push_back(field->type);
    }
    plan_of_type_.resize(std::max(plan_of_type_.size(), type->id + 1));
    plan_of_type_[type->id] = &plans_.emplace_back(std::move(plan));
  }
}

bool ChunkReader::add_steps(EventPlan& plan, const Type& type, const std::string& path, int depth) const {
  if (depth > Metadata::kMaxDepth || type.fields.empty()) return false;
  for (const Field& field : type.fields) {
    const Type* const of_field = metadata_->find(field.type);
    if (of_field == nullptr || plan.steps.size() >= kMaxSteps) return false;
    const std::string name = path + field.name;
    if (field.is_array) {
      plan.steps.push_back({Encoding::kFields, EventPlan::kUnwanted, &field});
    } else if (field.in_pool || of_field->encoding != Encoding::kFields) {
      const auto& wanted = specs_[plan.spec].fields;
      const auto place = static_cast<std::uint8_t>(std::ranges::find(wanted, name) - wanted.begin());
      const std::uint8_t slot = name == "startTime"                      ? EventPlan::kStart
                                : name == "duration"                     ? EventPlan::kDuration
                                : place < kFieldsInSpec && !name.empty() ? place
                                                                         : EventPlan::kUnwanted;
      plan.steps.push_back({field.in_pool ? Encoding::kInteger : of_field->encoding, slot, &field});
      if (slot != EventPlan::kUnwanted) plan.fields[slot] = &field;
    } else if (!add_steps(plan, *of_field, name + ".", depth + 1)) {
      return false;
    }
  }
  return true;
}

// Pools, each of a type's constants by key. Those of names have one field, a string.
void ChunkReader::read_checkpoint(ByteReader bytes) {
  for (int i = 0; i < 3; ++i) bytes.skip_integer();  // Start time, duration and the way back to the last checkpoint.
  bytes.skip(1);
  std::string name;
  for (std::uint64_t pools = bytes.count(); pools > 0; --pools) {
    const Type* const type = metadata_->find(bytes.integer());
    if (type == nullptr || !bytes.ok()) return;
    const Type* const content = type->fields.size() == 1 ? metadata_->find(type->fields[0].type) : nullptr;
    const bool wanted = content != nullptr && content->encoding == Encoding::kString && !type->fields[0].in_pool &&
                        !type->fields[0].is_array && std::ranges::count(wanted_pools_, type->id) > 0;
    for (std::uint64_t left = bytes.count(); left > 0 && bytes.ok(); --left) {
      const std::uint64_t key = bytes.integer();
      wanted ? bytes.string(&name) : metadata_->skip(*type, bytes);
      if (wanted && bytes.ok() && constants_.size() < kMaxConstants) constants_.try_emplace({type->id, key}, name);
    }
  }
}

std::string_view ChunkReader::text(const RawEvent& event, std::size_t field) {
  const Field* const declared = event.plan->fields[field];
  if (declared == nullptr) return {};
  if (!declared->in_pool) return event.strings[field];
  while (true) {
    if (const auto known = constants_.find({declared->type, event.number(field)}); known != constants_.end()) {
      return known->second;
    }
    const std::optional<ByteReader> checkpoint = find_event(kCheckpointEvent, next_checkpoint_, kMaxEventBytes);
    if (!checkpoint) return {};
    read_checkpoint(*checkpoint);
  }
}

std::string_view ChunkReader::type_name(std::uint64_t type) const {
  return type < plan_of_type_.size() && plan_of_type_[type] != nullptr ? specs_[plan_of_type_[type]->spec].name
                                                                       : std::string_view();
}

absl::Status ChunkReader::damage_here(bool cut_off) const {
  if (!events_.status().ok()) return events_.status();
  return damage(offset_ + next_, cut_off ? "it is cut off in the middle of a chunk" : "an event is corrupt");
}

}  // namespace gcmeter::hotspot::jfr
