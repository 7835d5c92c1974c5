// Counts through the SDK and through the ICD in turn, in one process.
#include <yonder/yonder.h>

#include <vector>

#include "tests/e2e/programs/counter.h"

int main() {
  yonder::Context context(yonder::Client().default_device());
  yonder::Queue queue(context);
  yonder::Program program(context, "kernel void add(global int* total, int n) { *total += n; }");
  yonder::Kernel kernel(program, "add");
  yonder::Buffer total(context, std::vector<int>{0});
  const yonder::test::Counter counter;
  for (int amount = 1; amount <= 100; ++amount) {
    queue.Launch(kernel, total.size(), total, amount);
    counter.Add(cl_ulong{10'000} * amount);
  }
  yonder::test::Report(counter.Read() + queue.Read(total).front());
}
