// All that one session owns, as the handlers see it.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "common/channel.h"
#include "server/worker/completions.h"
#include "server/worker/host_memory.h"
#include "server/worker/jobs.h"
#include "server/worker/object_table.h"
#include "server/worker/responder.h"

namespace yonder::worker {

// Used by the dispatch thread only.
struct Session {
  Session(const SharedMemory& shared, Channel& channel, int output)
      : host_memory(shared), responder(channel, output) {}

  const std::shared_ptr<const Wakeup> wakeup = std::make_shared<Wakeup>();
  HostMemory host_memory;
  Responder responder;
  ObjectTable objects;
  Completions completions{responder, wakeup};
  Jobs jobs{*wakeup};

  v1::ListDevicesResponse devices;
  // A queue has been made on a driver with Quirks::calls_back_late.
  bool polls_for_completions = false;
  // Made before the client came. Its first context takes this over if the devices match.
  std::shared_ptr<Context> warm_context;
  // Queues with commands that the driver may be holding back.
  std::vector<std::shared_ptr<Queue>> unflushed;
};

// One command on its way through a handler.
struct Call {
  Caller caller;
  bool notify = false;
  v1::Reply reply;
  // The handler has arranged for a later reply.
  bool deferred = false;
};

}  // namespace yonder::worker
