#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "collectors/hotspot/live/hotspot.h"
#include "exporter/http/exporter.h"

namespace gcmeter {

enum class ReportFormat { kText, kMetrics, kJson, kHtml };

struct Flags {
  int (*command)(const Flags&) = nullptr;
  WebOptions web;
  CollectorOptions collector;
  HotspotOptions hotspot;

  std::vector<std::string> program;  // run

  ReportFormat format = ReportFormat::kText;  // report
  std::vector<std::string> files;
  std::optional<pid_t> pid;
  Nanos duration{};
};

// The flags; or the exit status, when help, the version or an error has been printed instead.
std::variant<Flags, int> parse_flags(int argc, char** argv);

}  // namespace gcmeter
