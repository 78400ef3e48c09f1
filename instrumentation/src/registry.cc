// Names: of the process, and of each statistic.
#include <cstring>
#include <initializer_list>

#include "instrumentation/src/library.h"

namespace gcmeter::library {
namespace {

std::size_t capacity = kMaxStatistics;
std::uint16_t records_used = 0;

gcmeter_status check_name(const char* name) {
  if (name == nullptr || name[0] == '\0') return GCMETER_INVALID_NAME;
  for (std::size_t i = 0; name[i] != '\0'; ++i) {
    if (i == kNameBytes - 1) return GCMETER_NAME_TOO_LONG;
    if (static_cast<unsigned char>(name[i]) < ' ' || name[i] == '\x7f') return GCMETER_INVALID_NAME;
  }
  return GCMETER_OK;
}

// Requires that check_name() passed, and a zeroed target.
void copy_name(Name& target, const char* name) {
  if (name != nullptr) std::memcpy(target, name, std::strlen(name));
}

// Counters, samplers and gauges share their names, since the history table lists them together.
Kind namespace_of(Kind kind) { return kind == Kind::kSampler || kind == Kind::kGauge ? Kind::kCounter : kind; }

bool same_name(const Definition& known, const Request& request) {
  return namespace_of(known.kind) == namespace_of(request.kind) && known.parent == request.parent &&
         std::strcmp(known.name, request.name) == 0 && std::strcmp(known.group, request.group) == 0;
}

gcmeter_counter handle_of(const Definition& definition, Word id) {
  const bool time = definition.kind == Kind::kSampler && definition.variant == GCMETER_UNIT_NANOSECONDS;
  return {definition.slots, static_cast<std::uint16_t>(id), (definition.flags & GCMETER_TRACED) != 0,
          static_cast<std::uint8_t>(time ? GCMETER_TIME_ : 0), GCMETER_OK};
}

gcmeter_status define(Statistic& statistic, const Request& request) {
  statistic = {};
  Definition& definition = statistic.definition;
  if (request.needs_record && records_used == kRecords) return GCMETER_FULL;
  if (request.slot_bytes != 0 && (definition.slots = allocate_slots(request.slot_bytes)) == 0) return GCMETER_FULL;
  if (request.needs_record) definition.record = ++records_used;
  definition.kind = request.kind;
  definition.variant = request.variant;
  definition.flags = request.flags;
  definition.parent = request.parent;
  copy_name(definition.group, request.group);
  copy_name(definition.name, request.name);
  return request.prepare != nullptr ? request.prepare(statistic, request) : GCMETER_OK;
}

}  // namespace

gcmeter_counter register_statistic(const Request& request) {
  for (const char* name : {request.name, request.group}) {
    if (const gcmeter_status status = check_name(name); status != GCMETER_OK) return failed<gcmeter_counter>(status);
  }
  const Lock lock(registry_mutex);
  Segment* const segment = start_segment();
  if (segment == nullptr) return failed<gcmeter_counter>(GCMETER_NO_SEGMENT);

  const Word count = segment->header.statistics;
  for (Word id = 1; id <= count; ++id) {
    const Definition& known = segment->statistics[id].definition;
    if (!same_name(known, request)) continue;
    const bool same_kind =
        known.kind == request.kind && known.variant == request.variant && known.flags == request.flags;
    return same_kind ? handle_of(known, id) : failed<gcmeter_counter>(GCMETER_KIND_MISMATCH);
  }
  if (count >= capacity) return failed<gcmeter_counter>(GCMETER_FULL);
  Statistic& statistic = segment->statistics[count + 1];
  if (const gcmeter_status status = define(statistic, request); status != GCMETER_OK) {
    return failed<gcmeter_counter>(status);
  }
  // Release, paired with the acquire of whoever walks the statistics: without it they could read half a name.
  store_release(segment->header.statistics, count + 1);
  return handle_of(statistic.definition, count + 1);
}

}  // namespace gcmeter::library

using namespace gcmeter::library;

gcmeter_status gcmeter_init(const gcmeter_options* given) {
  gcmeter_options options{};
  if (given != nullptr) {
    if (given->size < offsetof(gcmeter_options, capacity) + sizeof options.capacity) return GCMETER_INVALID_ARGUMENT;
    std::memcpy(&options, given, given->size < sizeof options ? given->size : sizeof options);
  }
  if (options.capacity > kMaxStatistics) return GCMETER_INVALID_ARGUMENT;
  for (const char* name : {options.process, options.runtime, options.runtime_version, options.collector}) {
    if (const gcmeter_status status = name != nullptr ? check_name(name) : GCMETER_OK; status != GCMETER_OK)
      return status;
  }

  const Lock lock(registry_mutex);
  const std::size_t wanted = options.capacity != 0 ? options.capacity : kMaxStatistics;
  Segment* const segment = start_segment(wanted);
  if (segment == nullptr) return GCMETER_NO_SEGMENT;
  Header& header = segment->header;
  if (header.named != 0) return GCMETER_ALREADY_INITIALIZED;
  capacity = wanted;
  copy_name(header.process, options.process);
  copy_name(header.runtime, options.runtime);
  copy_name(header.runtime_version, options.runtime_version);
  copy_name(header.collector, options.collector);
  store_release(header.named, 1);  // Paired with the exporter's acquire, for the names.
  return GCMETER_OK;
}

const char* gcmeter_status_message(gcmeter_status status) {
  switch (status) {
    case GCMETER_OK:
      return "ok";
    case GCMETER_INVALID_NAME:
      return "a name is null or empty, or has a control character";
    case GCMETER_NAME_TOO_LONG:
      return "a name is longer than 63 bytes";
    case GCMETER_KIND_MISMATCH:
      return "the name is already registered with another kind, unit, flags or number of workers";
    case GCMETER_INVALID_ARGUMENT:
      return "an argument is out of range, or is a failed handle or one of the wrong kind";
    case GCMETER_FULL:
      return "the segment is full: register fewer statistics, or raise gcmeter_options.capacity";
    case GCMETER_NO_SEGMENT:
      return "no segment could be made: memfd_create is denied, or descriptors, address space or file size are limited";
    case GCMETER_ALREADY_INITIALIZED:
      return "gcmeter_init has been called before; its first options stand";
    case GCMETER_NO_RESOURCES:
      return "the system refused a thread or memory";
  }
  return "unknown status";
}
