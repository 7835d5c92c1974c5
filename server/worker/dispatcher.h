// Takes each command to its handler, and sees that it is answered.
#pragma once

#include "common/messages.h"
#include "server/worker/session.h"

namespace yonder::worker {

// Used by the dispatch thread only. Never waits for the device or for a build.
class Dispatcher {
 public:
  explicit Dispatcher(Session& session) : session_(session) {}

  // Fails only if the session cannot go on because commands have been lost.
  Status Dispatch(uint32_t route, const v1::Command& command);

 private:
  void RunAndAnswer(uint32_t route, const v1::Command& command);
  Status Run(const v1::Command& command, Call& call);

  Session& session_;
  Reassembly reassembly_;
};

}  // namespace yonder::worker
