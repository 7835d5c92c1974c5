// How batches and bulk data reach a session's worker.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "common/file_descriptor.h"
#include "common/region.h"
#include "common/result.h"

namespace yonder::core {

// Any failure means that the session is lost. Only Receive is limited to one thread at a time.
class Transport {
 public:
  struct Tuning {
    bool shared_memory;
    // A batch is sent once it is this large.
    size_t batch_size;
    // Larger transfers go through staging slots.
    size_t inline_limit;
    // How many threads should call Put and Get at once.
    int copiers;
    // The largest piece of a staged transfer, and how many of its pieces may hold slots at once.
    // One that is stuck behind a long kernel must leave slots for other queues.
    size_t piece_size;
    int pieces_in_flight;
  };

  virtual ~Transport() = default;
  virtual Tuning tuning() const = 0;

  // Takes a serialized Batch and never blocks. What cannot be sent yet is the backlog.
  virtual void Send(const std::string& batch) = 0;
  virtual size_t backlog() const = 0;
  // False while the link is broken and being made again.
  virtual bool connected() const = 0;

  // Works off the backlog and waits for serialized Replies. May return false before the deadline.
  // `soon` says that replies may be a moment away, which makes it worth spinning for them.
  virtual Result<bool> Receive(std::string& replies, Deadline deadline, bool soon) = 0;

  // Fill and drain a staging slot, blocking until `host` is no longer needed.
  virtual Status Put(uint32_t slot, const std::byte* host, const Layout& layout) = 0;
  virtual Status Get(uint32_t slot, std::byte* host, const Layout& layout) = 0;

  // Tells the server not to wait for a reconnection once the link closes.
  virtual void Leave() = 0;
};

}  // namespace yonder::core
