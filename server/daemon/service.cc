#include "server/daemon/service.h"

#include <grpcpp/support/method_handler.h>

#include "absl/strings/str_cat.h"
#include "common/grpc_bytes.h"
#include "server/daemon/bulk_calls.h"
#include "server/daemon/errors.h"
#include "server/daemon/polled_reader.h"
#include "server/daemon/schema.h"
#include "server/daemon/unary_calls.h"

namespace yonder::daemon {

ComputeService::ComputeService(SessionTable& sessions) : sessions_(sessions) {
  const auto* service = Schema().FindServiceByName(kServiceName);
  for (int index = 0; index < service->method_count(); ++index) {
    const auto& method = *service->method(index);
    methods_.push_back(
        {MethodPath(method.name()), method.name() != "OpenSession", HandlerFor(method)});
    Register(methods_.back(), method.client_streaming() || method.server_streaming());
  }
}

auto ComputeService::HandlerFor(const google::protobuf::MethodDescriptor& method)
    -> std::function<grpc::Status(Call&)> {
  const auto streaming = [](auto serve) {
    return [serve](Call& call) {
      return call.session->RunCall(call.context, true, [&](Relay& relay) {
        return serve(relay, call.context, *call.stream);
      });
    };
  };
  const std::string& name = method.name();
  if (name == "OpenSession") return [this](Call& call) { return OpenSession(call); };
  if (name == "CloseSession") {
    return [](Call& call) {
      *call.response = ToByteBuffer({});
      return call.session->Close();
    };
  }
  if (name == "Stream") {
    return [](Call& call) { return call.session->RunStream(call.context, *call.stream); };
  }
  if (name == "Transfer") {
    return streaming([](Relay& relay, grpc::ServerContext& /*context*/, RawStream& stream) {
      return relay.staging().Serve(stream);
    });
  }
  if (name == "Upload") return streaming(Upload);
  if (name == "Download") return streaming(Download);
  if (const auto fields = CommandFields::For(method)) {
    return [fields = *fields](Call& call) {
      return call.session->RunCall(call.context, false, [&](Relay& relay) {
        return RunCommand(relay, call.context, fields, *call.request, *call.response);
      });
    };
  }
  return [](Call& /*call*/) { return grpc::Status(grpc::UNIMPLEMENTED, "it has no command"); };
}

void ComputeService::Register(const Method& method, bool streaming) {
  using grpc::ByteBuffer;
  using grpc::internal::RpcMethod;
  grpc::internal::MethodHandler* handler = nullptr;
  if (streaming) {
    handler = new grpc::internal::BidiStreamingHandler<ComputeService, ByteBuffer, ByteBuffer>(
        [&method](ComputeService* self, grpc::ServerContext* context, RawStream* stream) {
          return self->Serve(method, {.context = *context, .stream = stream});
        },
        this);
    handler = WithPolledReads(std::unique_ptr<grpc::internal::MethodHandler>(handler)).release();
  } else {
    handler = new grpc::internal::RpcMethodHandler<ComputeService, ByteBuffer, ByteBuffer>(
        [&method](ComputeService* self, grpc::ServerContext* context, const ByteBuffer* request,
                  ByteBuffer* response) {
          return self->Serve(method,
                             {.context = *context, .request = request, .response = response});
        },
        this);
  }
  AddMethod(new grpc::internal::RpcServiceMethod(
      method.path.c_str(), streaming ? RpcMethod::BIDI_STREAMING : RpcMethod::NORMAL_RPC, handler));
}

grpc::Status ComputeService::Serve(const Method& method, Call call) {
  grpc::Status status = Admit(method, call);
  if (status.ok()) status = method.handler(call);
  if (!status.ok()) AddCodeTrailer(status, call.context);
  return status;
}

grpc::Status ComputeService::Admit(const Method& method, Call& call) {
  if (!method.needs_session) return grpc::Status::OK;
  const auto& metadata = call.context.client_metadata();
  const auto name = metadata.find(kSessionMetadata);
  if (name == metadata.end()) {
    return CallError(
        {CL_INVALID_VALUE, absl::StrCat("the call has no `", kSessionMetadata,
                                        "` metadata; give the name that OpenSession returns")});
  }
  return sessions_.Find({name->second.data(), name->second.size()}, call.session);
}

grpc::Status ComputeService::OpenSession(Call& call) {
  v1::OpenSessionRequest request;
  if (!Parse(*call.request, request)) return MalformedError("OpenSessionRequest");
  v1::OpenSessionResponse response;
  grpc::Status status = sessions_.Open(call.context, request, response);
  if (status.ok()) *call.response = ToByteBuffer(response.SerializeAsString());
  return status;
}

}  // namespace yonder::daemon
