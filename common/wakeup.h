// Lets other threads end one thread's sleep in poll().
#pragma once

#include <sys/eventfd.h>

#include "common/file_descriptor.h"

namespace yonder {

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

}  // namespace yonder
