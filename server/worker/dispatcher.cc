#include "server/worker/dispatcher.h"

#include "server/worker/handlers.h"

namespace yonder::worker {
namespace {

template <typename Request>
concept MakesObject = requires(Session& session, Request request, v1::Reply& reply) {
  Make(session, request, reply);
};

template <typename Request>
concept IsQueued = requires(Request request) {
  request.ordering();
};

template <MakesObject Request>
Status RunHandler(Session& session, const Request& request, Call& call) {
  YONDER_LET(id, session.objects.Claim(request.id()));
  Made made = Make(session, request, call.reply);
  if (!made.ok()) {
    if (call.caller.tag == 0 && request.id() != 0) session.objects.InsertFailure(id, made.status());
    return made.status();
  }
  session.objects.Insert(id, std::move(*made));
  if (call.reply.has_program()) {
    call.reply.mutable_program()->set_id(id);
  } else if (call.reply.has_kernel()) {
    call.reply.mutable_kernel()->set_id(id);
  } else {
    call.reply.mutable_created()->set_id(id);
  }
  return {};
}

template <IsQueued Request>
Status RunHandler(Session& session, const Request& request, Call& call) {
  Submission submission(session, request.ordering(), call);
  const Status begun = submission.Begin();
  return submission.End(begun.ok() ? Submit(submission, request) : begun);
}

template <typename Request>
Status RunHandler(Session& session, const Request& request, Call& call) {
  if (call.caller.tag != 0) call.reply.mutable_done();
  return Answer(session, request, call);
}

}  // namespace

Status Dispatcher::Dispatch(uint32_t route, const v1::Command& command) {
  if (!command.has_fragment()) {
    RunAndAnswer(route, command);
    return {};
  }
  v1::Command joined;
  YONDER_LET(whole, reassembly_.Add(command.fragment(), joined));
  if (whole) RunAndAnswer(route, joined);
  return {};
}

void Dispatcher::RunAndAnswer(uint32_t route, const v1::Command& command) {
  Call call{.caller = {route, command.tag()}, .notify = command.notify()};
  const Status status = Run(command, call);
  if (!call.deferred) session_.responder.Send(call.caller, status, call.reply);
}

Status Dispatcher::Run(const v1::Command& command, Call& call) {
  switch (command.request_case()) {
#define YONDER_CASE(name, field) \
  case v1::Command::name:        \
    return RunHandler(session_, command.field(), call);
    YONDER_QUEUED_COMMANDS(YONDER_CASE)
    YONDER_CASE(kListDevices, list_devices)
    YONDER_CASE(kCreateSubDevices, create_sub_devices)
    YONDER_CASE(kGetTimers, get_timers)
    YONDER_CASE(kCreateContext, create_context)
    YONDER_CASE(kCreateQueue, create_queue)
    YONDER_CASE(kResumeQueue, resume_queue)
    YONDER_CASE(kWait, wait)
    YONDER_CASE(kFinish, finish)
    YONDER_CASE(kRetain, retain)
    YONDER_CASE(kRelease, release)
    YONDER_CASE(kGetInfo, get_info)
    YONDER_CASE(kCreateBuffer, create_buffer)
    YONDER_CASE(kCreateSubBuffer, create_sub_buffer)
    YONDER_CASE(kCreateImage, create_image)
    YONDER_CASE(kListImageFormats, list_image_formats)
    YONDER_CASE(kCreateSampler, create_sampler)
    YONDER_CASE(kCreatePipe, create_pipe)
    YONDER_CASE(kCreateSvm, create_svm)
    YONDER_CASE(kCreateProgram, create_program)
    YONDER_CASE(kSetSpecializationConstant, set_specialization_constant)
    YONDER_CASE(kBuildProgram, build_program)
    YONDER_CASE(kLinkProgram, link_program)
    YONDER_CASE(kGetBinaries, get_binaries)
    YONDER_CASE(kCreateKernel, create_kernel)
    YONDER_CASE(kSetKernelArg, set_kernel_arg)
#undef YONDER_CASE
    case v1::Command::kFragment:
    case v1::Command::REQUEST_NOT_SET:
      break;
  }
  return {CL_INVALID_OPERATION, "the command is empty, or newer than this server"};
}

}  // namespace yonder::worker
