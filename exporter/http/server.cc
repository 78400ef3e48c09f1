#include "exporter/http/server.h"

#include <absl/strings/match.h>
#include <civetweb.h>
#include <fmt/core.h>
#include <libdeflate.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "collectors/base/log.h"
#include "collectors/base/signals.h"
#include "collectors/base/text.h"
#include "exporter/http/negotiation.h"

namespace gcmeter {
namespace {

using namespace std::chrono_literals;

// civetweb restarts its write timeout on any progress, so a slow reader could hold a thread for ever.
constexpr Nanos kReplyTimeout = 15s;
constexpr std::size_t kWriteBytes = 64 << 10;
constexpr std::size_t kLeastBytesToCompress = 1024;

constexpr int kMostConnectionsToKeepAlive = 16;

thread_local std::string* start_error = nullptr;

Bytes gzip(std::string_view plain) {
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (compressor == nullptr) throw std::bad_alloc();
  Bytes packed(libdeflate_gzip_compress_bound(compressor.get(), plain.size()));
  packed.shorten_to(
      libdeflate_gzip_compress(compressor.get(), plain.data(), plain.size(), packed.data(), packed.view().size()));
  return packed;
}

HttpServer& server_of(const mg_connection* connection) {
  return *static_cast<HttpServer*>(mg_get_user_data(mg_get_context(connection)));
}

std::string_view text_or_empty(const char* text) { return text != nullptr ? text : ""; }

// Returns whether all of it was sent.
bool send(mg_connection* connection, const HttpReply& reply, bool with_body) {
  std::string_view body = reply.body.view();
  std::string start = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nCache-Control: no-store\r\n"
      "X-Content-Type-Options: nosniff\r\n{}\r\n",
      reply.status, mg_get_response_code_text(nullptr, reply.status), reply.content_type, body.size(), reply.headers);
  if (!with_body) body = {};
  start += body.substr(0, kWriteBytes);  // A small reply goes in one write.
  body.remove_prefix(std::min(body.size(), kWriteBytes));

  const Nanos deadline = monotonic_now() + kReplyTimeout;
  for (std::string_view part = start; !part.empty(); body.remove_prefix(part.size())) {
    if (monotonic_now() > deadline || mg_write(connection, part.data(), part.size()) != static_cast<int>(part.size()))
      return false;
    part = body.substr(0, kWriteBytes);
  }
  return true;
}

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::start(const std::string& address, Handler handler) {
  const auto failure = [&](std::string_view cause) {
    return fmt::format("cannot listen on {}: {}", printable(address), cause);
  };
  const std::size_t colon = address.rfind(':');
  const std::string host = address.substr(0, colon);
  if (host.find_first_of("[:") != std::string::npos) {
    return absl::InvalidArgumentError(failure("IPv6 needs a proxy in front; see the nginx configuration in the docs"));
  }
  // civetweb gives commas, a plus and letters after the port meanings of its own.
  if (colon == std::string::npos || host.find_first_of(",+") != std::string::npos ||
      !parse_number<std::uint16_t>(std::string_view(address).substr(colon + 1))) {
    return absl::InvalidArgumentError(failure("expected HOST:PORT or :PORT, with a port up to 65535"));
  }

  std::unique_ptr<HttpServer> server(
      new HttpServer(host.empty() || host == "0.0.0.0" ? "127.0.0.1" : host, std::move(handler)));
  mg_callbacks callbacks{};
  callbacks.begin_request = [](mg_connection* connection) { return server_of(connection).answer(connection); };
  callbacks.init_connection = [](const mg_connection* connection, void**) {
    return ++server_of(connection).connections_, 0;
  };
  callbacks.connection_close = [](const mg_connection* connection) { --server_of(connection).connections_; };
  callbacks.log_message = [](const mg_connection*, const char* message) {
    if (start_error != nullptr && start_error->empty()) *start_error = message;
    log_message(LogLevel::kDebug, message);
    return 1;
  };
  const std::string listen_on = host.empty() ? address.substr(1) : address;
  // One connection holds one thread, so there are enough for dozens of silent clients, and each is cut off soon.
  // clang-format off
  const char* options[] = {
      "listening_ports", listen_on.c_str(),
      "num_threads", "64",
      "request_timeout_ms", "2000",
      "enable_keep_alive", "yes",
      "keep_alive_timeout_ms", "200",
      "tcp_nodelay", "1",
      "access_control_allow_origin", "",
      "access_control_allow_methods", "",
      nullptr};
  // clang-format on

  std::string error;
  start_error = &error;
  {
    const SignalsBlocked blocked;
    mg_init_library(0);
    server->context_ = mg_start(&callbacks, server.get(), options);
  }
  start_error = nullptr;
  mg_server_port port{};
  if (server->context_ == nullptr || mg_get_server_ports(server->context_, 1, &port) != 1) {
    return absl::UnavailableError(failure(error));
  }
  server->port_ = port.port;
  return server;
}

HttpServer::~HttpServer() {
  if (context_ != nullptr) {
    // civetweb notices that it should stop only when a client connects, or after two seconds.
    std::mutex mutex;
    std::condition_variable stopped;
    bool done = false;
    std::thread knocker([&] {
      for (std::unique_lock lock(mutex); !stopped.wait_for(lock, 5ms, [&] { return done; });) {
        if (mg_connection* knock = mg_connect_client(host_.c_str(), port_, 0, nullptr, 0)) mg_close_connection(knock);
      }
    });
    mg_stop(context_);
    {
      const std::lock_guard lock(mutex);
      done = true;
    }
    stopped.notify_one();
    knocker.join();
  }
  mg_exit_library();
}

std::string HttpServer::url() const { return fmt::format("http://{}:{}", host_, port_); }

int HttpServer::answer(mg_connection* connection) const try {
  const mg_request_info& info = *mg_get_request_info(connection);
  const std::string_view method = info.request_method;
  const HttpRequest request{text_or_empty(info.local_uri), text_or_empty(info.query_string),
                            [connection](const char* name) { return text_or_empty(mg_get_header(connection, name)); }};
  HttpReply reply =
      method == "GET" || method == "HEAD"
          ? handler_(request)
          : HttpReply{.status = 405, .body = Bytes("only GET and HEAD\n"), .headers = "Allow: GET, HEAD\r\n"};
  if (reply.body.view().size() >= kLeastBytesToCompress && accepts_gzip(request.header("Accept-Encoding"))) {
    reply.body = gzip(reply.body.view());
    reply.headers += "Content-Encoding: gzip\r\n";
  }
  // An idle connection holds a thread, so it is kept only while most are free; and a request's body is never read.
  const bool keep_alive = connections_ <= kMostConnectionsToKeepAlive && text_or_empty(info.http_version) == "1.1" &&
                          !absl::EqualsIgnoreCase(to_absl(request.header("Connection")), "close") &&
                          info.content_length <= 0 && request.header("Transfer-Encoding").empty();
  if (!keep_alive) reply.headers += "Connection: close\r\n";
  if (!send(connection, reply, method != "HEAD") || !keep_alive) mg_disable_connection_keep_alive(connection);
  return reply.status;
} catch (const std::exception& error) {  // One that reached civetweb would abort the process.
  mg_send_http_error(connection, 500, "%s", error.what());
  return 500;
}

}  // namespace gcmeter
