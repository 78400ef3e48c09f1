// The collections, safepoints and stalls of a flight recording.
#pragma once

#include <map>
#include <vector>

#include "collectors/hotspot/event_recorder.h"
#include "collectors/hotspot/figure_recorder.h"
#include "collectors/hotspot/jfr/chunk_reader.h"

namespace gcmeter::hotspot::jfr {

// Events come in no order, and those of a collection only when it has ended. So they are gathered by id, and given to
// the model in order of time when the chunk ends.
class CollectionGatherer {
 public:
  static std::span<const EventSpec> specs();

  // `unix_origin` is Unix time at zero on the model's clock.
  CollectionGatherer(ProcessModel& model, Nanos unix_origin) : unix_origin_(unix_origin), model_(model) {}

  // `spec` is the event's place in specs().
  void add(std::size_t spec, const RawEvent& event, ChunkReader& chunk);
  // Records what is whole. What is not waits for one more call, unless this is the `last`.
  void record(bool last);

  // Whether gc_allocated_bytes_total comes from allocation events rather than from the heap between collections.
  void leave_allocated_bytes() { ownership_.count_from(Statistic::kAllocatedBytes, std::nullopt); }
  EventRecorder& events() { return events_; }

  enum Spec : std::size_t;

 private:
  // Past this many, they are recorded without waiting for the end of the chunk.
  static constexpr std::size_t kMaxWaitingEvents = 30'000;

  struct Timed {
    Interval when;
    const std::string* name;
  };
  struct Collection {
    std::optional<Timed> whole;
    Cause* cause = nullptr;
    std::vector<Timed> pauses, parts, concurrent;
    When old_generation_from;
    std::optional<std::uint64_t> used_before, used_after, capacity_after;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> ages;
    std::optional<std::array<std::uint64_t, 3>> metaspace;
    bool mixed = false, failed = false, has_waited = false;
  };
  struct Safepoint {
    When begin, reached, synchronized, end;
    const std::string* operation = nullptr;
    bool has_waited = false;
  };
  // One call on the recorder.
  struct Item {
    Interval when;
    NamedPhase* phase = nullptr;  // Null for a safepoint, and for the end of a collection.
    const Collection* collection = nullptr;
    const Safepoint* safepoint = nullptr;
    std::uint64_t id = 0;
  };
  struct Setting {
    std::optional<bool> enabled;
    bool has_threshold = false;
  };

  void add_to_collection(Spec spec, Interval when, const RawEvent& event, ChunkReader& chunk);
  Safepoint& safepoint_of(const RawEvent& event) { return safepoints_[last_safepoint_ = event.number(0)]; }
  void make_room();
  void add_setting(const RawEvent& event, ChunkReader& chunk);
  void name_collector(std::string_view name);
  const std::string* intern(std::string_view name);
  [[nodiscard]] bool has_all(Spec spec) const;
  void update_coverage();

  void list_phases(std::uint64_t id, const Collection& collection, std::vector<Item>& items);
  void record_phase(const Item& item);
  void record_end(std::uint64_t id, const Collection& collection);

  Nanos unix_origin_;
  ProcessModel& model_;
  Ownership ownership_;
  EventRecorder events_{model_, ownership_};
  FigureRecorder figures_{model_, ownership_};

  NameCache<std::string, 1024> names_;
  std::map<std::uint64_t, Collection> collections_;
  std::map<std::uint64_t, Safepoint> safepoints_;
  std::vector<Interval> stalls_;
  std::size_t waiting_events_ = 0;
  std::uint64_t last_collection_ = 0, last_safepoint_ = 0;  // More of their events may follow at once.
  std::map<std::size_t, Setting> settings_;
  std::uint64_t seen_specs_ = 0;
  PhaseWork work_;
};

}  // namespace gcmeter::hotspot::jfr
