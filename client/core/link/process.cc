#include "client/core/link/process.h"

#include <pthread.h>

#include <atomic>
#include <thread>

namespace yonder::core {
namespace {

std::atomic<bool> forked = false;

}  // namespace

SignalsBlocked::SignalsBlocked() {
  sigset_t all;
  sigfillset(&all);
  // A fault in a copy from the application's memory is still the application's to handle.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
  pthread_sigmask(SIG_BLOCK, &all, &previous_);
}

SignalsBlocked::~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

void StartThread(const char* name, std::function<void()> body) {
  const SignalsBlocked blocked;
  std::thread([name, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    body();
  }).detach();
}

void NoticeForks() {
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

bool InForkedChild() { return forked.load(std::memory_order_relaxed); }

Status CheckNotForked() {
  if (!InForkedChild()) return {};
  return {CL_OUT_OF_RESOURCES,
          "this process was forked after its parent had connected; fork first, or exec"};
}

}  // namespace yonder::core
