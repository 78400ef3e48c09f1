#include "exporter/http/exporter.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>

#include "collectors/base/log.h"
#include "collectors/base/text.h"
#include "exporter/http/negotiation.h"
#include "exporter/http/service_discovery.h"
#include "exporter/page/page.h"
#include "exporter/report/json.h"
#include "exporter/report/text.h"

namespace gcmeter {
namespace {

constexpr std::string_view kJson = "application/json";
constexpr std::string_view kOwnPaths[] = {"/-/healthy", "/-/ready", "/sd", "/report", "/api/processes"};
constexpr std::size_t kMaxTokenBytes = 8192;

HttpReply plain(int status, std::string_view line) {
  return {.status = status, .body = Bytes(fmt::format("{}\n", line))};
}

absl::StatusOr<std::string> read_token(const std::string& path) {
  if (path.empty()) return "";
  const auto text = read_file(AT_FDCWD, path, kMaxTokenBytes + 1);
  if (!text.ok())
    return absl::Status(text.status().code(), fmt::format("cannot read the token file: {}", message_of(text.status())));
  const absl::string_view token = absl::StripAsciiWhitespace(absl::StripPrefix(*text, "\xef\xbb\xbf"));
  if (token.empty() || text->size() > kMaxTokenBytes || std::ranges::any_of(token, absl::ascii_iscntrl)) {
    return absl::InvalidArgumentError(
        fmt::format("the token file {} must hold one line of ASCII or UTF-8, of 1 to {} bytes", path, kMaxTokenBytes));
  }
  return std::string(token);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Exporter>> Exporter::start(const WebOptions& web, CollectorOptions collector) {
  if (!web.telemetry_path.starts_with('/') || std::ranges::count(kOwnPaths, web.telemetry_path) > 0) {
    return absl::InvalidArgumentError(fmt::format("the telemetry path {} must start with / and be no other endpoint's",
                                                  printable(web.telemetry_path)));
  }
  auto token = read_token(web.bearer_token_file);
  if (!token.ok()) return token.status();

  std::unique_ptr<Exporter> exporter(new Exporter);
  exporter->telemetry_path_ = web.telemetry_path;
  exporter->token_ = *std::move(token);
  // The port first, so that a second gcmeter fails before it has touched any process.
  auto server = HttpServer::start(web.listen_address, std::bind_front(&Exporter::route, exporter.get()));
  if (!server.ok()) return server.status();
  exporter->server_ = *std::move(server);
  auto started = Collector::start(std::move(collector));
  if (!started.ok()) return started.status();
  exporter->collector_ = *std::move(started);
  exporter->collector_->wait_until_ready();
  exporter->ready_.store(true, std::memory_order_release);
  return exporter;
}

HttpReply Exporter::route(const HttpRequest& request) const {
  if (request.path == "/-/healthy") return plain(200, "healthy");
  // An empty scrape would tell Prometheus that every process has gone.
  if (!ready_.load(std::memory_order_acquire)) return plain(503, "still looking for processes");
  if (request.path == "/-/ready") return plain(200, "ready");
  if (!is_authorized(request.header("Authorization"), token_)) {
    HttpReply refusal = plain(401, "the bearer token is missing or wrong");
    refusal.headers = "WWW-Authenticate: Basic realm=\"gcmeter\"\r\nWWW-Authenticate: Bearer\r\n";
    return refusal;
  }
  if (request.path == telemetry_path_) return metrics(request);
  if (request.path == "/sd")
    return {200, kJson, Bytes(list_targets(*collector_->snapshot(), request.header("Host"), telemetry_path_))};
  if (request.path == "/report") return report(request, false);
  if (request.path == "/api/processes") return report(request, true);
  if (request.path == "/") {
    return {200, "text/html; charset=utf-8", Bytes(live_page()),
            fmt::format("Content-Security-Policy: {}\r\n", page_policy())};
  }
  return plain(404, fmt::format("no such page; the metrics are at {}", telemetry_path_));
}

HttpReply Exporter::metrics(const HttpRequest& request) const {
  const auto snapshot =
      collector_->snapshot(patience_for(request.header("X-Prometheus-Scrape-Timeout-Seconds"), Collector::kPatience));
  const auto selection = select_series(*snapshot, parse_query(request.query));
  if (!selection.ok()) return plain(400, message_of(selection.status()));
  const Format format = choose_format(request.header("Accept"));
  return {200, content_type(format), encode(*selection, format)};
}

HttpReply Exporter::report(const HttpRequest& request, bool as_json) const {
  const Query query = parse_query(request.query);
  const auto pid = query.find("pid");
  const std::optional<std::string> only = pid == query.end() ? std::nullopt : std::optional(pid->second);
  const Inspection inspection = collector_->inspect(only, only || !as_json);
  if (only && inspection.processes.empty())
    return plain(400, fmt::format("no watched process has pid {}", printable(*only)));
  if (as_json) return {200, kJson, Bytes(json_report(inspection))};
  return {.body = Bytes(text_report(inspection.processes))};
}

}  // namespace gcmeter
