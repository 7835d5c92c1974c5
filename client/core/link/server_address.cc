#include "client/core/link/server_address.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/file_descriptor.h"
#include "common/messages.h"

namespace yonder::core {
namespace {

bool HasHostAndPort(absl::string_view text) {
  const size_t colon = text.rfind(':');
  int port = 0;
  return colon != absl::string_view::npos && colon > 0 &&
         text.find_first_of("/ \t\n") == absl::string_view::npos &&
         absl::SimpleAtoi(text.substr(colon + 1), &port) && port > 0 && port <= 0xFFFF;
}

Result<std::string> ReadTrustedCertificates() {
  const char* path = std::getenv("YONDER_TLS_CA");
  if (path == nullptr || *path == '\0') return "";
  std::ostringstream contents;
  if (!(contents << std::ifstream(path).rdbuf())) {
    return SystemError(absl::StrCat("read ", Printable(path)));
  }
  return contents.str();
}

}  // namespace

Result<ServerAddress> ServerAddress::Parse(const std::string& text) {
  ServerAddress address{.name = Printable(text)};
  absl::string_view rest = text;
  if (absl::ConsumePrefix(&rest, "unix:") && !rest.empty()) {
    absl::ConsumePrefix(&rest, "//");
    // The link may be made again after the application has changed its directory.
    std::error_code ignored;
    address.unix_path = std::filesystem::absolute(std::string(rest), ignored);
    return address;
  }
  address.tls = absl::ConsumePrefix(&rest, "tls://");
  if (!HasHostAndPort(rest)) {
    return Status(CL_INVALID_VALUE,
                  absl::StrCat("'", address.name, "' is no server address; write ",
                               "host:port, tls://host:port or unix:PATH"));
  }
  address.host_and_port = std::string(rest);
  if (address.tls) {
    const Result<std::string> certificates = ReadTrustedCertificates();
    if (!certificates.ok()) {
      return Status(certificates.status().code(),
                    absl::StrCat("cannot use ", address.name, ": ", certificates.status().message(),
                                 "; set YONDER_TLS_CA to a PEM file, or unset it"));
    }
    address.trusted_certificates = *certificates;
  }
  return address;
}

std::vector<std::string> ConfiguredServers() {
  const char* list = std::getenv("YONDER_SERVERS");
  std::vector<std::string> servers;
  for (const auto entry :
       absl::StrSplit(list != nullptr ? list : "", ',', absl::SkipWhitespace())) {
    servers.emplace_back(absl::StripAsciiWhitespace(entry));
  }
  return servers;
}

}  // namespace yonder::core
