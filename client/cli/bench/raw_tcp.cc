#include "client/cli/bench/raw_tcp.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <vector>

#include "absl/strings/str_format.h"
#include "client/cli/bench/sampling.h"
#include "client/cli/bench/socket.h"

namespace yonder::cli {
namespace {

// Followed by `upload` bytes, which the server keeps. It answers with the first `download` bytes
// of what it keeps. All fields are in network byte order.
struct RawRequest {
  uint32_t magic;
  uint32_t upload;
  uint32_t download;
};

constexpr uint32_t kRawMagic = 0x594e4452;
// Bounds the memory that a client can claim. Rates level off far below it.
constexpr uint32_t kLargestRawTransfer = 1U << 30;

// Returns when the client leaves or breaks the protocol.
void AnswerRawRequests(const Socket& client) {
  std::vector<char> kept;
  RawRequest request;
  while (client.Receive(&request, sizeof request).ok()) {
    const uint32_t upload = ntohl(request.upload);
    const uint32_t download = ntohl(request.download);
    if (ntohl(request.magic) != kRawMagic || upload > kLargestRawTransfer) return;
    if (upload > kept.size()) kept.resize(upload);
    if (download > kept.size() || !client.Receive(kept.data(), upload).ok() ||
        !client.Send(kept.data(), download).ok()) {
      return;
    }
  }
}

Status Exchange(const Socket& server, const void* sent, uint32_t upload, void* received,
                uint32_t download) {
  const RawRequest request{htonl(kRawMagic), htonl(upload), htonl(download)};
  YONDER_TRY(server.Send(&request, sizeof request, /*more=*/upload > 0));
  YONDER_TRY(server.Send(sent, upload));
  return server.Receive(received, download);
}

Status MeasureEcho(const Socket& server, const Workload& workload, std::string_view row,
                   uint32_t size) {
  std::vector<uint32_t> sent(size / sizeof(uint32_t));
  std::vector<uint32_t> received(sent.size());
  const auto step = [&]() -> Result<double> {
    std::iota(sent.begin(), sent.end(), sent.back() + 1);
    const auto start = Clock::now();
    YONDER_TRY(Exchange(server, sent.data(), size, received.data(), size));
    const double seconds = SecondsSince(start);
    if (received == sent) return seconds;
    return Failure("the TCP peer echoed other bytes; check that it is `yonder bench`");
  };
  YONDER_LET(samples, TakeSamples(workload, step));
  PrintSamples(row, samples);
  return {};
}

}  // namespace

Status ServeRawTcp(const std::string& address) {
  YONDER_LET(listener, Socket::Listen(address));
  absl::PrintF("listening on %s:%s\n", address.substr(0, address.rfind(':')), listener.LocalPort());
  std::fflush(stdout);
  while (true) {
    YONDER_LET(client, listener.Accept());
    AnswerRawRequests(client);
  }
}

Status MeasureRawTcp(const Workload& workload, const std::string& address) {
  YONDER_LET(server, Socket::Connect(address));
  if (workload.Has(kLaunchRow)) {
    YONDER_TRY(MeasureEcho(server, workload, kLaunchRow, sizeof(uint32_t)));
  }
  if (workload.Has(kRoundTripRow)) {
    YONDER_TRY(MeasureEcho(server, workload, kRoundTripRow, kRoundTripBytes));
  }
  if (!workload.Has(kBulkRow)) return {};
  const uint32_t size = std::min<uint64_t>(workload.BulkBytes(), kLargestRawTransfer);
  char receipt;  // Shows that the upload has arrived, and not only left.
  return MeasureBulk(
      workload, size, [&](const void* data) { return Exchange(server, data, size, &receipt, 1); },
      [&](void* data) { return Exchange(server, nullptr, 0, data, size); });
}

bool HasRawTcpRows(const Workload& workload) {
  return workload.Has(kLaunchRow) || workload.Has(kRoundTripRow) || workload.Has(kBulkRow);
}

}  // namespace yonder::cli
