// The `yonder` command line. CLI11 is slow to compile, so no other file includes it.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/bench/bench.h"
#include "client/cli/bench/measure.h"
#include "client/cli/bench/rows.h"
#include "client/cli/devices.h"
#include "client/cli/run.h"

namespace yonder::cli {
namespace {

constexpr int kExitUsage = 2;
constexpr const char* kVersionLine = "yonder " YONDER_VERSION;

// What the chosen subcommand does. It returns the exit status.
using Action = std::function<int()>;

CLI::App& AddSubcommand(CLI::App& app, const std::string& name, const std::string& description) {
  CLI::App& subcommand = *app.add_subcommand(name, description);
  subcommand.set_version_flag("--version", kVersionLine);
  return subcommand;
}

// An unset shell variable must not quietly turn a remote run into a local one.
std::string RefuseEmpty(const std::string& value) {
  return value.empty() ? "the value is empty" : "";
}

void AddServerOption(CLI::App& subcommand, std::string& server) {
  subcommand
      .add_option("--server", server,
                  "HOST:PORT or unix:PATH (default: YONDER_SERVERS, or else a private daemon)")
      ->type_name("ADDR")
      ->check(RefuseEmpty);
}

// `tail` holds the first "--" and all that follows it.
void AddRun(CLI::App& app, const std::vector<std::string>& tail, Action& action) {
  auto options = std::make_shared<RunOptions>();
  CLI::App& run =
      AddSubcommand(app, "run", "Run a command that sees Yonder's OpenCL devices and no others");
  AddServerOption(run, options->server);
  run.prefix_command();
  run.footer(
      "The command comes last: yonder run [--server ADDR] -- CMD...\n"
      "The exit status is CMD's; or 125 if yonder fails, 126 if CMD cannot run, and 127 if CMD\n"
      "is not found.");
  run.callback([options, &run, &tail, &action] {
    std::vector<std::string>& command = options->command;
    command = run.remaining();
    if (!command.empty() && command.front().starts_with('-')) {
      throw CLI::ExtrasError({command.front()});
    }
    // Once the command has begun, a "--" is one of its own arguments.
    const bool skip_separator = command.empty() && !tail.empty();
    command.insert(command.end(), tail.begin() + (skip_separator ? 1 : 0), tail.end());
    if (command.empty()) throw CLI::RequiredError("A command, as in 'yonder run -- clinfo',");
    action = [options] { return Run(*options); };
  });
}

void AddDevices(CLI::App& app, Action& action) {
  auto options = std::make_shared<DevicesOptions>();
  CLI::App& devices = AddSubcommand(app, "devices", "List the devices that the servers offer");
  AddServerOption(devices, options->server);
  devices.add_flag("--json", options->json, "Print JSON instead of a table");
  devices.callback([options, &action] { action = [options] { return Devices(*options); }; });
}

void AddWorkloadOptions(CLI::App& subcommand, Workload& workload) {
  subcommand
      .add_option("--device", workload.device,
                  "Part of the device's name (default: the first GPU, or else the first device)")
      ->type_name("TEXT");
  subcommand.add_option("--only", workload.rows, "Rows to measure (default: all)")
      ->type_name("ROW,...")
      ->delimiter(',')
      ->check(CLI::IsMember(std::vector<std::string>(kRows.begin(), kRows.end())));
  subcommand
      .add_option("--size", workload.size,
                  "Size of a bulk transfer, such as 64MiB (default: 256MiB; 4MiB with --quick)")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
      ->check(CLI::Range(uint64_t{1}, uint64_t{1} << 40).description(""))
      ->type_name("SIZE");
  subcommand.add_flag("--quick", workload.quick, "Take a few seconds, and give rough figures");
}

void AddBench(CLI::App& app, Action& action) {
  auto options = std::make_shared<BenchOptions>();
  CLI::App& bench =
      AddSubcommand(app, "bench", "Compare Yonder's speed with the local driver's and raw TCP's");
  AddServerOption(bench, options->server);
  bench
      .add_option("--platform", options->platforms,
                  "Also measure the driver that an .icd file or a folder of them names; may repeat")
      ->type_name("LABEL=PATH");
  AddWorkloadOptions(bench, options->workload);
  bench.add_option("--rounds", options->rounds, "Turns for each target (default: 5; 1 if --quick)")
      ->type_name("COUNT")
      ->check(CLI::Range(1, 1000).description(""));
  bench.add_option("--timeout", options->timeout_seconds, "Time after which a turn counts as hung")
      ->type_name("SECONDS")
      ->capture_default_str()
      ->check(CLI::Range(1, 86400).description(""));
  bench.add_flag("--json", options->json, "Print JSON instead of a table");
  CLI::Option* raw_tcp =
      bench
          .add_option("--raw-tcp", options->raw_tcp,
                      "Measure raw TCP against --serve-raw-tcp there (default: on loopback)")
          ->type_name("HOST:PORT")
          ->check(RefuseEmpty);
  bench
      .add_option("--serve-raw-tcp", options->serve_raw_tcp,
                  "Only answer another machine's --raw-tcp on this address, until interrupted")
      ->type_name("HOST:PORT")
      ->check(RefuseEmpty)
      ->excludes(raw_tcp);
  bench.callback([options, &action] { action = [options] { return Bench(*options); }; });
}

void AddMeasure(CLI::App& app, Action& action) {
  auto options = std::make_shared<MeasureOptions>();
  CLI::App& measure = AddSubcommand(app, kMeasureSubcommand, "One target's turn in `yonder bench`");
  measure.group("");  // Hides it from the help.
  AddWorkloadOptions(measure, options->workload);
  measure.add_option("--raw-tcp", options->raw_tcp, "Measure this TCP server instead of a device");
  measure.add_flag("--skip-yonder", options->skip_yonder, "Ignore Yonder's platforms");
  measure.callback([options, &action] { action = [options] { return Measure(*options); }; });
}

int Main(int argc, char** argv) {
  // CLI11 never sees what follows "--", since it would rewrite arguments such as "[a,b]".
  char** const separator = std::find(argv, argv + argc, std::string_view("--"));
  const std::vector<std::string> tail(separator, argv + argc);

  CLI::App app("Use OpenCL devices in another process, container or machine.", "yonder");
  app.set_version_flag("--version", kVersionLine);
  app.require_subcommand(0, 1);  // A minimum of 1 would hide the name of a mistyped subcommand.
  Action action;
  AddRun(app, tail, action);
  AddDevices(app, action);
  AddBench(app, action);
  AddMeasure(app, action);
  try {
    app.parse(separator - argv, argv);
    if (!action) throw CLI::RequiredError::Subcommand(1);
    if (tail.size() > 1 && !app.got_subcommand("run")) throw CLI::ExtrasError({tail[1]});
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitUsage;
  }
  return action();
}

}  // namespace
}  // namespace yonder::cli

int main(int argc, char** argv) { return yonder::cli::Main(argc, argv); }
