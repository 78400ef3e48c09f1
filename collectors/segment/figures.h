// Figures that are single words or whole records of a segment, and their places in the model.
#pragma once

#include "collectors/model/process_model.h"
#include "collectors/segment/segment_reader.h"

namespace gcmeter {

// Adds free, reserve and what follows from the relocation set to the figures that the runtime gave.
HeapTable derive_heap_table(const segment::HeapRecord& record);

void apply_standard_figures(const SegmentReader& reader, ProcessModel& model);
void apply_tlabs(const SegmentReader& reader, ProcessModel& model);
void apply_workers(const SegmentReader& reader, ProcessModel& model);
void apply_space(const StatisticInfo& info, const segment::Statistic& space, ProcessModel& model);

}  // namespace gcmeter
