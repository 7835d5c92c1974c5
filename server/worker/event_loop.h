// The dispatch thread: commands in, completions out.
#pragma once

#include <google/protobuf/arena.h>

#include <vector>

#include "common/spinner.h"
#include "server/worker/dispatcher.h"
#include "server/worker/session.h"

namespace yonder::worker {

class EventLoop {
 public:
  EventLoop(Session& session, Channel& channel);

  // Returns when the other side has gone, or with the reason why the session cannot go on.
  Status Run();

 private:
  // Does what can be done now, and says whether there was anything.
  Result<bool> Step();
  Result<bool> DispatchSome();
  Result<bool> ReceiveBatch();
  bool MayDispatch() const;
  void Sleep();

  Session& session_;
  Channel& channel_;
  Dispatcher dispatcher_{session_};
  // Long enough to see a burst of small kernels through, where that takes nobody's core.
  Spinner spinner_{std::chrono::microseconds(HasCoresToSpare() ? 1000 : 200)};
  // When the thread first slept since it last had anything to do.
  Deadline waiting_since_ = kNever;

  Frame frame_;
  std::vector<char> arena_space_;
  google::protobuf::Arena arena_;
  v1::Batch* batch_ = nullptr;
  int next_command_ = 0;
};

}  // namespace yonder::worker
