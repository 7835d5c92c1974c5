// Living in someone else's process.
#pragma once

#include <csignal>
#include <functional>

#include "common/result.h"

namespace yonder::core {

// While one exists, threads started by this thread take none of the application's signals.
class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  sigset_t previous_{};
};

// Starts a thread that nobody joins, so that exit never waits for it.
void StartThread(const char* name, std::function<void()> body);

// From here on, a forked child has copies of locks and sockets but not the threads that use them.
void NoticeForks();
bool InForkedChild();
// The error for every call in such a child.
Status CheckNotForked();

}  // namespace yonder::core
