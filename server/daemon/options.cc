#include "server/daemon/options.h"

#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>

namespace yonder::daemon {

Options ParseOptions(int argc, char** argv) {
  constexpr int kMaxSeconds = 30 * 24 * 60 * 60;
  constexpr int kMaxWarmWorkers = 256;
  constexpr int kUsageError = 2;

  Options options;
  auto lease = options.lease.count();
  auto grace = options.grace.count();
  CLI::App app("Serves this machine's OpenCL devices over gRPC.", "yonderd");
  app.set_version_flag("--version", "yonderd " YONDER_VERSION);
  app.add_option("--listen", options.listen,
                 "host:port or unix:PATH; may repeat (default: unix:$XDG_RUNTIME_DIR/yonder.sock)")
      ->type_name("ADDR")
      ->allow_extra_args(false);
  auto* certificate = app.add_option("--tls-cert", options.tls_certificate,
                                     "Serve TLS on every TCP address, with this PEM chain");
  auto* key = app.add_option("--tls-key", options.tls_key, "The certificate's PEM private key");
  certificate->type_name("FILE")->needs(key);
  key->type_name("FILE")->needs(certificate);
  app.add_flag("--insecure", options.insecure, "Allow a non-loopback address without TLS");
  app.add_option("--device", options.device_filters,
                 "Serve only devices whose \"#N name (platform)\" contains this; may repeat")
      ->allow_extra_args(false);
  app.add_option("--warm-workers", options.warm_workers, "Workers to start ahead of sessions")
      ->type_name("N")
      ->check(CLI::Range(0, kMaxWarmWorkers).description(""))
      ->capture_default_str();
  app.add_option("--lease", lease, "End a session after this long without a call")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, kMaxSeconds).description(""))
      ->capture_default_str();
  app.add_option("--grace", grace, "Wait this long for a client whose stream has broken")
      ->type_name("SECONDS")
      ->check(CLI::Range(0, kMaxSeconds).description(""))
      ->capture_default_str();
  app.add_flag_callback(
      "--no-shared-memory", [&] { options.shared_memory = false; },
      "Keep clients on this host on gRPC");
  app.add_option("--log-level", options.log_level, "What to log on standard error")
      ->type_name("LEVEL")
      ->check(CLI::IsMember({"debug", "info", "warn", "error", "off"}))
      ->capture_default_str();

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::exit(app.exit(request));
  } catch (const CLI::ParseError& error) {
    std::fprintf(stderr, "yonderd: %s; see --help\n", error.what());
    std::exit(kUsageError);
  }
  options.lease = std::chrono::seconds(lease);
  options.grace = std::chrono::seconds(grace);
  return options;
}

}  // namespace yonder::daemon
