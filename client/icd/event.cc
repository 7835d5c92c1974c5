// Events.
#include "client/icd/entries.h"

namespace yonder::icd {
namespace {

using core::Event;

Result<Ref<Event>> CreateUserEvent(const Ref<core::Context>& context) {
  return Event::CreateUser(context);
}

Status SetUserEventStatus(const Ref<Event>& event, cl_int status) {
  return event->SetUserStatus(status);
}

Status WaitForEvents(cl_uint count, const cl_event* handles) {
  YONDER_LET(events, CastAll<Event>(count, handles));
  return Event::WaitAll(events).status();
}

Status SetEventCallback(const Ref<Event>& event, cl_int state,
                        void(CL_CALLBACK* callback)(cl_event, cl_int, void*), void* data) {
  YONDER_TRY(Require(callback != nullptr, "the callback is null"));
  return event->AddCallback(state, [=, handle = static_cast<cl_event>(event->handle())](
                                       cl_int status) { callback(handle, status, data); });
}

Info GetEventProfilingInfo(const Ref<Event>& event, cl_profiling_info counter) {
  YONDER_LET(time, event->Profile(counter));
  return InfoOf(time);
}

}  // namespace

void AddEventEntries(cl_icd_dispatch& table) {
  table.clCreateUserEvent = kEntry<CreateUserEvent>;
  table.clSetUserEventStatus = kEntry<SetUserEventStatus>;
  table.clWaitForEvents = kEntry<WaitForEvents>;
  table.clSetEventCallback = kEntry<SetEventCallback>;
  table.clGetEventInfo = kEntry<GetInfo<Event>>;
  table.clGetEventProfilingInfo = kEntry<GetEventProfilingInfo>;
  table.clRetainEvent = kEntry<Retain<Event>>;
  table.clReleaseEvent = kEntry<Release<Event>>;
}

}  // namespace yonder::icd
