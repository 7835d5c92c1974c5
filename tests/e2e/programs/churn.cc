// Usage: yonder_churn ROUNDS...
// Creates and releases an object in each round, the kinds in turn. After each number of rounds it
// reports how many launches have run, and waits for a line.
#include <string>

#include "tests/e2e/programs/counter.h"

namespace yonder::test {
namespace {

void RunRound(const Counter& counter, cl_mem parent, size_t round) {
  const cl_buffer_region region{0, 1 + round % 4096};
  cl_event event = nullptr;
  switch (round % 6) {
    case 0:
      return Check(clReleaseMemObject(Create(clCreateBuffer, counter.context, 0, 4096, nullptr)));
    case 1:
      return Check(clReleaseMemObject(
          Create(clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region)));
    case 2:
      return Check(clReleaseKernel(Create(clCreateKernel, counter.program, "add")));
    case 3:
      counter.Add(1, &event);
      return Check(clReleaseEvent(event));
    case 4:
      return Check(clReleaseSampler(
          Create(clCreateSampler, counter.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST)));
    default:
      return Check(
          clReleaseCommandQueue(Create(clCreateCommandQueue, counter.context, counter.device, 0)));
  }
}

void Churn(const Counter& counter, size_t rounds) {
  cl_mem parent = Create(clCreateBuffer, counter.context, 0, 4096, nullptr);
  for (size_t round = 0; round < rounds; ++round) {
    RunRound(counter, parent, round);
    // Unfinished launches take memory on any driver.
    if (round % 3000 == 0) Check(clFinish(counter.queue));
  }
  Check(clReleaseMemObject(parent));
}

}  // namespace
}  // namespace yonder::test

int main(int argc, char** argv) {
  const yonder::test::Counter counter;
  for (int index = 1; index < argc; ++index) {
    yonder::test::Churn(counter, std::stoul(argv[index]));
    yonder::test::Report(counter.Read());
    std::getchar();
  }
}
