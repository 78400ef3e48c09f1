// Gathers events. collections_output.cc records them.
#include "collectors/hotspot/jfr/collection_events.h"

namespace gcmeter::hotspot::jfr {
namespace {

constexpr std::string_view kReferenceTypes[] = {"Soft reference", "Weak reference", "Final reference",
                                                "Phantom reference"};

Nanos nanoseconds(std::uint64_t count) { return Nanos(std::min<std::uint64_t>(count, kTimeLimit.count())); }

// "OpenJDK 64-Bit Server VM (25.472-b08) for linux-amd64 JRE (1.8.0_472-b08), built on ..."
std::string_view version_in(std::string_view description) {
  description = description.substr(0, description.find("), built"));
  description.remove_prefix(description.rfind('(') + 1);
  return description.substr(0, description.find(')'));
}

}  // namespace

std::span<const EventSpec> CollectionGatherer::specs() { return kCollectionSpecs; }

const std::string* CollectionGatherer::intern(std::string_view name) {
  return &names_.get(name, [](std::string_view text) { return std::string(text); });
}

void CollectionGatherer::name_collector(std::string_view name) {
  const Collector named = collection_named(name).collector, known = events_.collector();
  const bool says_more = known == Collector::kUnknown || named == Collector::kCms ||
                         (named == Collector::kShenandoahGenerational && known == Collector::kShenandoah);
  if (named != Collector::kUnknown && named != known && says_more) events_.set_collector(named);
}

void CollectionGatherer::make_room() {
  auto collection = collections_.extract(last_collection_);
  if (collection && std::exchange(collection.mapped().has_waited, true))
    collections_.insert(std::exchange(collection, {}));
  auto safepoint = safepoints_.extract(last_safepoint_);
  record(false);
  collections_.insert(std::move(collection));
  safepoints_.insert(std::move(safepoint));
}

void CollectionGatherer::add(std::size_t index, const RawEvent& event, ChunkReader& chunk) {
  const auto spec = static_cast<Spec>(index);
  const Interval unix_time = chunk.when(event);
  const Interval when{unix_time.begin - unix_origin_, unix_time.end - unix_origin_};
  seen_specs_ |= std::uint64_t{1} << spec;
  if (++waiting_events_ > kMaxWaitingEvents) make_room();
  switch (spec) {
    case kReferences: {
      const auto* const type = std::ranges::find(kReferenceTypes, chunk.text(event, 0));
      if (type == std::end(kReferenceTypes)) return;
      return figures_.references(static_cast<ReferenceType>(type - kReferenceTypes), ReferenceState::kDiscovered,
                                 event.number(1));
    }
    case kCpuTime:
      return figures_.cpu(nanoseconds(event.number(0)), nanoseconds(event.number(1)), std::nullopt);
    case kSafepointBegin:
      safepoint_of(event).begin = when.begin;
      safepoint_of(event).reached = when.end;
      return;
    case kSafepointSynchronized:
      safepoint_of(event).synchronized = when.end;
      return;
    case kOperation:
      if (event.number(1) == 0) return;
      safepoint_of(event).operation = intern(chunk.text(event, 2));
      [[fallthrough]];
    case kSafepointEnd:
      safepoint_of(event).end = std::max(safepoint_of(event).end, When(when.end));
      return;
    case kStall:
      return stalls_.push_back(when);
    case kConfiguration:
      name_collector(chunk.text(event, 0));
      return name_collector(chunk.text(event, 1));
    case kHeapConfiguration:
      figures_.limit(HeapLimit::kMin, event.number(0));
      return figures_.limit(HeapLimit::kMax, event.number(1));
    case kJvm:
      return events_.set_version(version_in(chunk.text(event, 0)));
    case kSetting:
      return add_setting(event, chunk);
    default:
      return add_to_collection(spec, when, event, chunk);
  }
}

void CollectionGatherer::add_to_collection(Spec spec, Interval when, const RawEvent& event, ChunkReader& chunk) {
  Collection& collection = collections_[last_collection_ = event.number(0)];
  const std::string_view text = spec == kAges ? std::string_view() : chunk.text(event, 1);
  switch (spec) {
    case kCollection:
      collection.whole = {when, intern(text)};
      name_collector(text);
      collection.cause = &events_.cause(chunk.text(event, 2));
      return;
    case kPause:
      return collection.pauses.push_back({when, intern(text)});
    case kPausePart:
      return collection.parts.push_back({when, intern(text)});
    case kConcurrent:
      return collection.concurrent.push_back({when, intern(text)});
    case kG1Collection:
      collection.mixed = text == "Mixed";
      return;
    case kZOldCollection:
      collection.old_generation_from = when.begin;
      return;
    case kHeapSummary:
      (text == "Before GC" ? collection.used_before : collection.used_after) = event.number(2);
      if (text != "Before GC") collection.capacity_after = event.number(3);
      return;
    case kMetaspaceSummary:
      if (text != "Before GC") collection.metaspace = {event.number(2), event.number(3), event.number(4)};
      return;
    case kAges:
      return void(collection.ages.emplace_back(event.number(1), event.number(2)));
    default:
      collection.failed = true;
  }
}

void CollectionGatherer::add_setting(const RawEvent& event, ChunkReader& chunk) {
  const auto* const spec = std::ranges::find(kCollectionSpecs, chunk.type_name(event.number(0)), &EventSpec::name);
  if (spec == std::end(kCollectionSpecs)) return;
  Setting& setting = settings_[spec - kCollectionSpecs];
  const std::string_view name = chunk.text(event, 1), value = chunk.text(event, 2);
  if (name == "enabled") setting.enabled = value == "true";
  if (name == "threshold")
    setting.has_threshold = value != "0" && !value.starts_with("0 ") && !value.starts_with("0n") &&
                            !value.starts_with("0m") && !value.starts_with("0s");
}

// A recording that leaves out short events cannot give an MMU. If it does not state its settings, its events do.
bool CollectionGatherer::has_all(Spec spec) const {
  const auto setting = settings_.find(spec);
  const bool seen = (seen_specs_ >> spec & 1) != 0;
  if (setting == settings_.end()) return seen;
  return !setting->second.has_threshold && (seen || setting->second.enabled == true);
}

void CollectionGatherer::update_coverage() {
  events_.see({.pauses = has_all(kPause),
               .safepoints = has_all(kSafepointBegin) && (has_all(kSafepointEnd) || has_all(kOperation)),
               .stalls = is_zgc(events_.collector()) && has_all(kStall)});
}

}  // namespace gcmeter::hotspot::jfr
