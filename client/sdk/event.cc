#include "yonder/event.h"

#include "client/sdk/access.h"

namespace yonder {
namespace {

EventState StateOf(cl_int status) {
  return status < 0 ? EventState::kFailed : static_cast<EventState>(status);
}

}  // namespace

void Event::Wait() const { static_cast<void>(Wait(kNever)); }

bool Event::Wait(TimeLimit limit) const {
  const core::EventPointer events[] = {detail::Share<core::Event>(*this)};
  return detail::Take(core::Event::WaitAll(events, limit.deadline()));
}

void Event::WaitAll(const WaitList& events) { static_cast<void>(WaitAll(events, kNever)); }

bool Event::WaitAll(const WaitList& events, TimeLimit limit) {
  return events.empty() ||
         detail::Take(core::Event::WaitAll(detail::ShareAll(events), limit.deadline()));
}

EventState Event::state() const { return StateOf(detail::Unwrap<core::Event>(*this).PollStatus()); }

Context Event::context() const {
  return detail::Wrap<Context>(detail::Unwrap<core::Event>(*this).context());
}

EventTimes Event::times() const {
  const auto read = [&](cl_profiling_info counter) {
    return std::chrono::nanoseconds(
        detail::Take(detail::Unwrap<core::Event>(*this).Profile(counter)));
  };
  return {read(CL_PROFILING_COMMAND_QUEUED), read(CL_PROFILING_COMMAND_SUBMIT),
          read(CL_PROFILING_COMMAND_START), read(CL_PROFILING_COMMAND_END)};
}

void Event::OnState(EventState state, std::function<void(EventState)> callback) const {
  if (!callback) throw Error(CL_INVALID_VALUE, "the callback is empty");
  detail::Check(detail::Unwrap<core::Event>(*this).AddCallback(
      static_cast<cl_int>(state),
      [callback = std::move(callback)](cl_int status) { callback(StateOf(status)); }));
}

UserEvent::UserEvent(const Context& context) {
  detail::Attach(*this, core::Event::CreateUser(detail::Share<core::Context>(context)));
}

void UserEvent::Complete() const {
  detail::Check(detail::Unwrap<core::Event>(*this).SetUserStatus(CL_COMPLETE));
}

void UserEvent::Fail() const {
  detail::Check(detail::Unwrap<core::Event>(*this).SetUserStatus(
      CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST));
}

}  // namespace yonder
