#include <yonder/yonder.h>

#include <iostream>

int main() {
  yonder::Context context(yonder::Client().default_device());
  yonder::Queue queue(context);
  yonder::Program program(context, R"(
    kernel void add(global const float* a, global const float* b, global float* sum) {
      size_t i = get_global_id(0);
      sum[i] = a[i] + b[i];
    })");
  yonder::Buffer a(context, std::vector<float>{1, 2, 3, 4});
  yonder::Buffer b(context, std::vector<float>{10, 20, 30, 40});
  yonder::Buffer<float> sum(context, a.size());
  queue.Launch(yonder::Kernel(program, "add"), sum.size(), a, b, sum);
  for (float value : queue.Read(sum)) std::cout << value << '\n';
}
