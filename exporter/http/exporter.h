#pragma once

#include <atomic>

#include "collectors/collector.h"
#include "exporter/http/server.h"

namespace gcmeter {

struct WebOptions {
  std::string listen_address = "127.0.0.1:19637";
  std::string telemetry_path = "/metrics";
  std::string bearer_token_file;
};

// A collector and the HTTP endpoints over it.
class Exporter {
 public:
  // Returns once /proc has been looked through.
  static absl::StatusOr<std::unique_ptr<Exporter>> start(const WebOptions& web, CollectorOptions collector);

  [[nodiscard]] Collector& collector() const { return *collector_; }
  [[nodiscard]] int port() const { return server_->port(); }
  [[nodiscard]] std::string metrics_url() const { return server_->url() + telemetry_path_; }

 private:
  Exporter() = default;
  [[nodiscard]] HttpReply route(const HttpRequest& request) const;
  [[nodiscard]] HttpReply metrics(const HttpRequest& request) const;
  [[nodiscard]] HttpReply report(const HttpRequest& request, bool as_json) const;

  std::string telemetry_path_, token_;
  std::unique_ptr<Collector> collector_;
  std::atomic<bool> ready_ = false;     // Released once collector_ is set; requests acquire it before they use that.
  std::unique_ptr<HttpServer> server_;  // Last, so that it stops first.
};

}  // namespace gcmeter
