// Lets other threads end the dispatch thread's sleep.
#pragma once

#include <sys/eventfd.h>

#include "common/file_descriptor.h"

namespace yonder::worker {

class Wakeup {
 public:
  int descriptor() const { return file_.get(); }
  void Signal() const { eventfd_write(file_.get(), 1); }
  void Clear() const {
    eventfd_t count = 0;
    eventfd_read(file_.get(), &count);
  }

 private:
  const FileDescriptor file_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
};

}  // namespace yonder::worker
