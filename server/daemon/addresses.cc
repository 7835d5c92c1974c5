#include "server/daemon/addresses.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <memory>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/file_descriptor.h"
#include "common/messages.h"

namespace yonder::daemon {
namespace {

Result<std::string> DefaultSocketPath() {
  const char* runtime = std::getenv("XDG_RUNTIME_DIR");
  if (runtime != nullptr && *runtime != '\0') return absl::StrCat(runtime, "/yonder.sock");
  if (geteuid() == 0) return "/run/yonder.sock";
  // Anyone could have made this folder first.
  const std::string folder = absl::StrCat("/tmp/yonder-", geteuid());
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    return SystemError("create " + folder);
  }
  struct stat status {};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
      status.st_uid != geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return ListenError(folder, "it is not a private folder of yours; remove it, or give --listen");
  }
  return folder + "/yonder.sock";
}

Result<Address> ParseAddress(const std::string& text) {
  const Status malformed = ListenError(text, "write host:port, [IPv6]:port or unix:PATH");
  absl::string_view rest = text;
  if (absl::ConsumePrefix(&rest, "unix://") || absl::ConsumePrefix(&rest, "unix:")) {
    if (rest.empty()) return malformed;
    return Address{.path = std::string(rest)};
  }
  const size_t colon = text.rfind(':');
  if (colon == std::string::npos || colon == 0) return malformed;
  Address address{.host = text.substr(0, colon)};
  const bool bracketed = address.host.starts_with('[') && address.host.ends_with(']');
  if ((!bracketed && address.host.find(':') != std::string::npos) ||
      !absl::SimpleAtoi(text.substr(colon + 1), &address.port) || address.port < 0 ||
      address.port > UINT16_MAX) {
    return malformed;
  }
  return address;
}

bool IsLoopback(const addrinfo& entry) {
  if (entry.ai_family == AF_INET) {
    const in_addr address = reinterpret_cast<const sockaddr_in*>(entry.ai_addr)->sin_addr;
    return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  return entry.ai_family == AF_INET6 &&
         IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6*>(entry.ai_addr)->sin6_addr);
}

// Zero, or the errno that listening there would give.
int TryBind(const addrinfo& entry) {
  const FileDescriptor probe(socket(entry.ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  const bool bound = probe.valid() &&
                     setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
                     bind(probe.get(), entry.ai_addr, entry.ai_addrlen) == 0;
  return bound ? 0 : errno;
}

Status CheckTcpAddress(const Address& address, bool may_be_public) {
  const std::string name = address.ToString();
  const std::string host(absl::StripSuffix(absl::StripPrefix(address.host, "["), "]"));
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int code = getaddrinfo(host.c_str(), std::to_string(address.port).c_str(), &hints, &first);
  if (code != 0) return ListenError(name, gai_strerror(code));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);

  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    if (may_be_public || IsLoopback(*entry)) continue;
    return ListenError(name,
                       "it is not a loopback address, so traffic would cross the network in the "
                       "clear; give --tls-cert and --tls-key, or --insecure");
  }
  // gRPC does not say why it cannot bind, and is content with one of a name's addresses.
  int error = 0;
  bool usable = false;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    error = TryBind(*entry);
    if (error == EADDRINUSE) {
      return ListenError(name, "the port is in use; stop what uses it, or choose another");
    }
    usable = usable || error == 0;
  }
  return usable ? Status() : ListenError(name, std::generic_category().message(error));
}

}  // namespace

std::string Address::ToString() const {
  return is_unix() ? "unix:" + path : absl::StrCat(host, ":", port);
}

Result<std::vector<Address>> ChooseAddresses(const Options& options) {
  std::vector<Address> addresses;
  for (const std::string& text : options.listen) {
    YONDER_LET(address, ParseAddress(text));
    if (!address.is_unix()) {
      YONDER_TRY(CheckTcpAddress(address, options.insecure || !options.tls_certificate.empty()));
    }
    addresses.push_back(address);
  }
  if (addresses.empty()) {
    YONDER_LET(path, DefaultSocketPath());
    addresses.push_back({.path = path});
  }
  return addresses;
}

Status ListenError(const std::string& address, const std::string& cause) {
  return {CL_INVALID_VALUE, absl::StrCat("cannot listen on ", Printable(address), ": ", cause)};
}

}  // namespace yonder::daemon
