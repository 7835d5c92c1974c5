// One handler for each request. Its form says what the dispatcher does around it.
#pragma once

#include <memory>

#include "server/worker/session.h"
#include "server/worker/submission.h"

namespace yonder::worker {

// These make an object, which the dispatcher enters in the table.
using Made = Result<std::shared_ptr<Object>>;
Made Make(Session& session, const v1::CreateContextRequest& request, v1::Reply& reply);
Made Make(Session& session, const v1::CreateQueueRequest& request, v1::Reply& reply);
Made Make(Session& session, const v1::CreateBufferRequest& request, v1::Reply& reply);
Made Make(Session& session, const v1::CreateSubBufferRequest& request, v1::Reply& reply);
Made Make(Session& session, const v1::CreateImageRequest& request, v1::Reply& reply);
Made Make(Session& session, const v1::CreateSamplerRequest& request, v1::Reply& reply);
Made Make(Session& session, const v1::CreatePipeRequest& request, v1::Reply& reply);
Made Make(Session& session, const v1::CreateSvmRequest& request, v1::Reply& reply);
Made Make(Session& session, const v1::CreateProgramRequest& request, v1::Reply& reply);
Made Make(Session& session, const v1::CreateKernelRequest& request, v1::Reply& reply);

// These put a command in a queue.
Status Submit(Submission& submission, const v1::EnqueueKernelRequest& request);
Status Submit(Submission& submission, const v1::EnqueueMarkerRequest& request);
Status Submit(Submission& submission, const v1::ReadBufferRequest& request);
Status Submit(Submission& submission, const v1::WriteBufferRequest& request);
Status Submit(Submission& submission, const v1::CopyBufferRequest& request);
Status Submit(Submission& submission, const v1::FillBufferRequest& request);
Status Submit(Submission& submission, const v1::ReadImageRequest& request);
Status Submit(Submission& submission, const v1::WriteImageRequest& request);
Status Submit(Submission& submission, const v1::CopyImageRequest& request);
Status Submit(Submission& submission, const v1::FillImageRequest& request);
Status Submit(Submission& submission, const v1::MigrateRequest& request);

// These fill in the call's reply, or defer it.
Status Answer(Session& session, const v1::ListDevicesRequest& request, Call& call);
Status Answer(Session& session, const v1::CreateSubDevicesRequest& request, Call& call);
Status Answer(Session& session, const v1::GetTimersRequest& request, Call& call);
Status Answer(Session& session, const v1::WaitRequest& request, Call& call);
Status Answer(Session& session, const v1::FinishRequest& request, Call& call);
Status Answer(Session& session, const v1::ResumeQueueRequest& request, Call& call);
Status Answer(Session& session, const v1::RetainRequest& request, Call& call);
Status Answer(Session& session, const v1::ReleaseRequest& request, Call& call);
Status Answer(Session& session, const v1::GetInfoRequest& request, Call& call);
Status Answer(Session& session, const v1::ListImageFormatsRequest& request, Call& call);
Status Answer(Session& session, const v1::SetSpecializationConstantRequest& request, Call& call);
Status Answer(Session& session, const v1::BuildProgramRequest& request, Call& call);
Status Answer(Session& session, const v1::LinkProgramRequest& request, Call& call);
Status Answer(Session& session, const v1::GetBinariesRequest& request, Call& call);
Status Answer(Session& session, const v1::SetKernelArgRequest& request, Call& call);

// Creates the first device's context before a client asks for it.
void WarmUp(Session& session);

// Finds a program that no build is using.
Result<std::shared_ptr<Program>> FindIdleProgram(const Session& session, uint64_t id);

}  // namespace yonder::worker
