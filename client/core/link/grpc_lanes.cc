#include "client/core/link/grpc_lanes.h"

#include <grpcpp/support/sync_stream.h>

#include <future>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "common/compression.h"

namespace yonder::core {

namespace {

Status MalformedTransfer() { return {CL_OUT_OF_RESOURCES, "the server sent a malformed transfer"}; }

}  // namespace

struct GrpcLanes::Lane {
  std::shared_ptr<grpc::Channel> channel;
  // Replaced only under the lanes' mutex, so that Abandon can cancel it.
  std::unique_ptr<grpc::ClientContext> context;
  std::unique_ptr<grpc::ClientReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>> stream;
  // For host memory with padding between its rows.
  std::vector<std::byte> packed;
  std::vector<std::byte> compressed;
};

GrpcLanes::GrpcLanes(const GrpcEndpoint& endpoint) : endpoint_(endpoint) {}

GrpcLanes::~GrpcLanes() { Abandon({CL_OUT_OF_RESOURCES, "the session is closed"}); }

void GrpcLanes::Abandon(const Status& reason) {
  const std::lock_guard lock(mutex_);
  if (abandoned_.ok()) abandoned_ = reason;
  for (const auto& lane : lanes_) {
    if (lane->context != nullptr) lane->context->TryCancel();
  }
}

GrpcLanes::Lane& GrpcLanes::Borrow() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return *lanes_.emplace_back(std::make_unique<Lane>());
  Lane& lane = *idle_.back();
  idle_.pop_back();
  return lane;
}

void GrpcLanes::Return(Lane& lane) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(&lane);
}

Status GrpcLanes::Open(Lane& lane) {
  {
    const std::lock_guard lock(mutex_);
    YONDER_TRY(abandoned_);
    lane.context = std::make_unique<grpc::ClientContext>();
    endpoint_.Prepare(*lane.context);
  }
  static const std::string* const path = new std::string(MethodPath("Transfer"));
  lane.channel = MakeChannel(endpoint_.address);
  lane.stream.reset(
      grpc::internal::ClientReaderWriterFactory<grpc::ByteBuffer, grpc::ByteBuffer>::Create(
          lane.channel.get(), {path->c_str(), grpc::internal::RpcMethod::BIDI_STREAMING},
          lane.context.get()));
  return {};
}

grpc::Status GrpcLanes::Close(Lane& lane) {
  grpc::Status status = lane.stream->Finish();
  lane.stream = nullptr;
  lane.channel = nullptr;
  const std::lock_guard lock(mutex_);
  lane.context = nullptr;
  return status;
}

Result<TransferMessage> GrpcLanes::Exchange(Lane& lane, const TransferMessage& request,
                                            std::span<const std::byte> data) {
  const auto fulfil = [](void* promise) {
    std::unique_ptr<std::promise<void>>(static_cast<std::promise<void>*>(promise))->set_value();
  };
  for (Reconnection reconnection(endpoint_);;) {
    if (lane.stream == nullptr) YONDER_TRY(Open(lane));
    auto promise = std::make_unique<std::promise<void>>();
    const std::future<void> data_returned = promise->get_future();
    grpc::ByteBuffer answer;
    const Deadline start = Clock::now();
    const bool written = lane.stream->Write(request.Serialize(data, fulfil, promise.release()));
    if (written && lane.stream->Read(&answer)) {
      auto response = TransferMessage::Parse(answer);
      if (!response) return MalformedTransfer();
      meter_.Record(data.size() + response->data_size, Clock::now() - start);
      return std::move(*response);
    }
    const grpc::Status failure = Close(lane);
    // With no answer, gRPC may still be reading the caller's memory until the connection is gone.
    data_returned.wait();
    const Result<Deadline> next_try = reconnection.After(failure);
    if (!next_try.ok()) {
      // Otherwise each chunk that is still queued would wait out the outage anew.
      Abandon(next_try.status());
      return next_try.status();
    }
    std::this_thread::sleep_until(*next_try);
  }
}

Status GrpcLanes::Put(uint32_t slot, const std::byte* host, const Layout& layout) {
  Lane& lane = Borrow();
  const absl::Cleanup give_back = [&] { Return(lane); };
  if (!layout.IsPacked()) {
    lane.packed.resize(layout.PackedSize());
    layout.Pack(host, lane.packed.data());
    host = lane.packed.data();
  }
  const std::span<const std::byte> data(host, layout.PackedSize());
  const bool compressed = meter_.ShouldCompress() && Compress(data, lane.compressed);
  return Exchange(lane, {slot, ++last_serial_, data.size(), compressed},
                  compressed ? lane.compressed : data)
      .status();
}

Status GrpcLanes::Get(uint32_t slot, std::byte* host, const Layout& layout) {
  Lane& lane = Borrow();
  const absl::Cleanup give_back = [&] { Return(lane); };
  const size_t size = layout.PackedSize();
  YONDER_LET(
      response,
      Exchange(lane, {.slot = slot, .size = size, .compressed = meter_.ShouldCompress()}, {}));
  if (!layout.IsPacked()) lane.packed.resize(size);
  if (!response.CopyData({layout.IsPacked() ? host : lane.packed.data(), size})) {
    return MalformedTransfer();
  }
  if (!layout.IsPacked()) layout.Unpack(lane.packed.data(), host);
  return {};
}

}  // namespace yonder::core
