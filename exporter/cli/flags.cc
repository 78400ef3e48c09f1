#include "exporter/cli/flags.h"

#include <absl/time/time.h>
#include <re2/re2.h>

#include <CLI/CLI.hpp>

#include "collectors/base/log.h"
#include "collectors/base/text.h"
#include "exporter/cli/commands.h"

namespace gcmeter {
namespace {

using namespace std::chrono_literals;

constexpr int kUsageError = 2;

Nanos parse_duration(const std::string& flag, const std::string& text, Nanos least, Nanos most) {
  absl::Duration parsed;
  if (!absl::ParseDuration(text, &parsed) || parsed < absl::FromChrono(least) || parsed > absl::FromChrono(most)) {
    throw CLI::ValidationError(flag, "'" + text + "' is not a duration from " + duration_text(least) + " to " +
                                         duration_text(most) + ", such as 500ms, 30s or 2m");
  }
  return absl::ToChronoNanoseconds(parsed);
}

void add_duration(CLI::App& command, const std::string& flag, Nanos& target, Nanos least, Nanos most,
                  const char* help) {
  command
      .add_option_function<std::string>(
          flag, [=, &target](const std::string& text) { target = parse_duration(flag, text, least, most); }, help)
      ->type_name("DURATION")
      ->default_str(duration_text(target));
}

template <typename Choice>
void add_choice(CLI::App& command, const std::string& flag, const std::vector<std::string>& names, Choice usual,
                const std::function<void(Choice)>& choose, const char* help) {
  command
      .add_option_function<std::string>(
          flag,
          [=](const std::string& name) { choose(static_cast<Choice>(std::ranges::find(names, name) - names.begin())); },
          help)
      ->check(CLI::IsMember(names))
      ->default_str(names[static_cast<std::size_t>(usual)]);
}

std::vector<MmuObjective> parse_objectives(const std::vector<std::string>& texts) {
  std::vector<MmuObjective> objectives;
  for (const std::string& text : texts) {
    const std::size_t colon = text.find(':');
    const double share = colon == std::string::npos ? 0 : parse_number<double>(text.substr(colon + 1)).value_or(0);
    if (!(share > 0 && share <= 1)) {
      throw CLI::ValidationError("--mmu.objective",
                                 "'" + text + "' is not WINDOW:SHARE with a share above 0 and up to 1, such as 1s:0.5");
    }
    objectives.push_back({parse_duration("--mmu.objective", text.substr(0, colon), 1ms, 1h), share});
  }
  return objectives;
}

void add_model_flags(CLI::App& command, ModelOptions& model) {
  add_duration(command, "--mmu.horizon", model.horizon, 1s, 24h,
               "How far back gc_mmu_ratio looks; keep it above the scrape interval");
  command
      .add_option_function<std::vector<std::string>>(
          "--mmu.objective", [&model](const auto& texts) { model.objectives = parse_objectives(texts); },
          "Count the time during which utilization over WINDOW is below SHARE; repeatable")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->type_name("WINDOW:SHARE")
      ->default_str("1s:0.5,10s:0.9");
  command.add_option("--subphase.depth", model.subphase_depth, "Levels of sub-phases to export")
      ->check(CLI::Range(0, 16));
  add_choice<LogLevel>(command, "--log.level", {"debug", "info", "warn", "error"}, LogLevel::kInfo, set_log_level,
                       "Least severity to log");
}

void add_web_flags(CLI::App& command, WebOptions& web) {
  command.add_option("--web.listen-address", web.listen_address, "Where to listen; :PORT for every interface")
      ->type_name("HOST:PORT");
  command.add_option("--web.telemetry-path", web.telemetry_path, "Where to serve the metrics")->type_name("PATH");
  command.add_option("--web.bearer-token-file", web.bearer_token_file, "Demand the token in this file")
      ->type_name("FILE");
}

void add_name_filter(CLI::App& command, const std::string& flag, bool keep, DiscoveryOptions& discovery,
                     const char* help) {
  const auto add = [=, &discovery](const std::string& text) {
    const auto pattern = std::make_shared<const RE2>(text, RE2::Quiet);
    if (!pattern->ok()) throw CLI::ValidationError(flag, pattern->error());
    discovery.wanted = [=, others = discovery.wanted](const std::string& name) {
      return RE2::FullMatch(name, *pattern) == keep && (!others || others(name));
    };
  };
  command.add_option_function<std::string>(flag, add, help)->type_name("REGEX");
}

void add_process_flags(CLI::App& command, DiscoveryOptions& discovery) {
  command.add_option("--process.pid", discovery.pids, "Watch only this process and its descendants; repeatable")
      ->allow_extra_args(false)
      ->check(CLI::Range(1, INT_MAX).description(""))
      ->type_name("PID")
      ->default_str("");
  add_name_filter(command, "--process.include", true, discovery, "Watch only processes whose whole name matches");
  add_name_filter(command, "--process.exclude", false, discovery, "Leave out processes whose whole name matches");
  command.add_option("--process.max", discovery.max_processes, "Most processes to watch at once")
      ->check(CLI::Range(1, 65536));
}

void add_log_flag(CLI::App& command, HotspotOptions& hotspot) {
  command.add_option("--jvm.log", hotspot.log_globs, "Also follow the GC logs that match; repeatable")
      ->allow_extra_args(false)
      ->type_name("GLOB")
      ->default_str("");
}

void add_attach_flags(CLI::App& command, HotspotOptions& hotspot) {
  command.add_flag("--jvm.attach", hotspot.attach, "Add a GC log of our own to each JVM, and remove it on exit");
  command.add_flag("--jvm.allocations", hotspot.allocations,
                   "Start a flight recording in each JVM, for allocation histograms");
  add_duration(command, "--jvm.lease", hotspot.lease, 4s, 24h,
               "How long a flight recording outlives a gcmeter that is killed");
}

CLI::App& add_command(CLI::App& app, const char* name, const char* help, Flags& flags, int (*function)(const Flags&)) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.callback([&flags, function] { flags.command = function; });
  add_model_flags(command, flags.collector.model);
  return command;
}

void add_serve(CLI::App& app, Flags& flags) {
  CLI::App& command = add_command(app, "serve", "Watch every supported process, and serve /metrics", flags, serve);
  add_web_flags(command, flags.web);
  add_process_flags(command, flags.collector.discovery);
  add_duration(command, "--process.min-age", flags.collector.discovery.min_age, 0s, 24h, "Leave out younger processes");
  add_log_flag(command, flags.hotspot);
  add_attach_flags(command, flags.hotspot);
}

void add_run(CLI::App& app, Flags& flags) {
  CLI::App& command =
      add_command(app, "run", "Start a command fully instrumented, and serve /metrics until it ends", flags, run);
  add_web_flags(command, flags.web);
  command.preparse_callback([&flags](std::size_t) { flags.hotspot.attach = flags.hotspot.allocations = true; });
  command.add_flag_callback(
      "--no-jvm.attach", [&flags] { flags.hotspot.attach = false; }, "Add no GC log to a JVM");
  command.add_flag_callback(
      "--no-jvm.allocations", [&flags] { flags.hotspot.allocations = false; }, "Start no flight recording in a JVM");
  command.footer("The command follows --, as in: gcmeter run -- guile program.scm");
}

void add_report(CLI::App& app, Flags& flags) {
  CLI::App& command = add_command(app, "report", "Summarise recorded files or a live process", flags, report);
  add_choice<ReportFormat>(
      command, "--format", {"text", "metrics", "json", "html"}, flags.format,
      [&flags](ReportFormat format) { flags.format = format; }, "metrics is OpenMetrics text");
  CLI::Option* const pid =
      command.add_option("--pid", flags.pid, "A live process")->check(CLI::Range(1, INT_MAX).description(""));
  add_duration(command, "--duration", flags.duration, 0s, 24h,
               "With --pid: watch this long first, for rates and history");
  command.add_option("files", flags.files, "GC logs or flight recordings, plain or gzip; - is standard input")
      ->excludes(pid)
      ->default_str("");
}

void add_doctor(CLI::App& app, Flags& flags) {
  CLI::App& command = add_command(
      app, "doctor", "Say what is measured for each process, what is not, and what to change", flags, doctor);
  add_process_flags(command, flags.collector.discovery);
  add_log_flag(command, flags.hotspot);
}

}  // namespace

std::variant<Flags, int> parse_flags(int argc, char** argv) {
  Flags flags;
  set_log_level(LogLevel::kInfo);
  CLI::App app("Garbage-collector statistics for Prometheus", "gcmeter");
  app.option_defaults()->always_capture_default();
  app.set_version_flag("--version", "gcmeter " GCMETER_VERSION);
  app.require_subcommand(0, 1);
  add_serve(app, flags);
  add_run(app, flags);
  add_report(app, flags);
  add_doctor(app, flags);
  try {
    // The command's words must reach it untouched, and CLI11 would take one such as [1,2] for a list.
    char** const dashes = argc > 1 && std::string_view(argv[1]) == "run"
                              ? std::find(argv, argv + argc, std::string_view("--"))
                              : argv + argc;
    if (dashes != argv + argc) flags.program.assign(dashes + 1, argv + argc);
    app.parse(static_cast<int>(dashes - argv), argv);
    if (flags.command == run && flags.program.empty()) throw CLI::RequiredError("A command after --");
    if (flags.command == nullptr)
      throw CLI::RequiredError("a command is required: serve, run, report or doctor", CLI::ExitCodes::RequiredError);
    if (flags.command == report && flags.files.empty() && !flags.pid) throw CLI::RequiredError("A file or --pid");
  } catch (const CLI::Success& success) {
    return app.exit(success);
  } catch (const CLI::ParseError& error) {
    return fail(absl::InvalidArgumentError(std::string(error.what()) + " (see --help)"), kUsageError);
  }
  return flags;
}

}  // namespace gcmeter
