// Usage: yonder_exits in-flight|handlers|first-use-in-handler
// Ends in a way that tends to upset a library with threads and globals of its own.
#include <memory>
#include <string_view>
#include <vector>

#include "tests/e2e/programs/counter.h"

namespace yonder::test {
namespace {

// Destroyed after everything that the ICD has made.
std::unique_ptr<Counter> counter;

void CountAndReport() {
  if (counter == nullptr) counter = std::make_unique<Counter>();
  counter->Add(2);
  Report(counter->Read());
}

void LeaveWorkInFlight() {
  constexpr size_t kSize = 64 << 20;
  static auto* const host = new std::vector<char>(kSize);
  counter = std::make_unique<Counter>();
  CountAndReport();
  cl_command_queue queue = counter->queue;
  cl_mem buffer = Create(clCreateBuffer, counter->context, 0, kSize, nullptr);
  const auto ignore = [](cl_event /*event*/, cl_int /*status*/, void* /*data*/) {};
  for (int round = 0; round < 20; ++round) {
    cl_event event = nullptr;
    counter->Add(1, &event);
    Check(clSetEventCallback(event, CL_COMPLETE, ignore, nullptr));
    Check(
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, kSize, host->data(), 0, nullptr, nullptr));
    Check(
        clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, kSize, host->data(), 0, nullptr, nullptr));
  }
  cl_event never = Create(clCreateUserEvent, counter->context);
  Check(clEnqueueMarkerWithWaitList(queue, 1, &never, nullptr));
  Check(clFlush(queue));
}

void Run(std::string_view way) {
  if (way == "in-flight") return LeaveWorkInFlight();
  // Registered before the ICD is loaded, so it runs after the ICD's own handlers.
  std::atexit(CountAndReport);
  if (way == "first-use-in-handler") return;
  counter = std::make_unique<Counter>();
  counter->Add(40);
}

}  // namespace
}  // namespace yonder::test

int main(int argc, char** argv) { yonder::test::Run(argc > 1 ? argv[1] : ""); }
