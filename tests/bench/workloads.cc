// Whole OpenCL jobs, to be timed directly and under `yonder run`. Each checks its result.
//
//   yonder_workloads sgemm SIZE     upload two matrices, multiply with CLBlast, download
//   yonder_workloads stencil SIZE   200 small kernels over SIZE floats, then one value read back
//   yonder_workloads busy SECONDS   stencil jobs of 4096 floats; prints how many were done
#include <CL/cl.h>
#include <clblast_c.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Job = std::function<void()>;

void Check(int code, const std::string& what) {
  if (code != 0) throw std::runtime_error(what + " failed with " + std::to_string(code));
}

double Now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// The first device of the first platform. The process's exit frees everything.
struct Device {
  Device() {
    cl_platform_id platform = nullptr;
    Check(clGetPlatformIDs(1, &platform, nullptr), "clGetPlatformIDs");
    Check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, nullptr), "clGetDeviceIDs");
    Check(clGetDeviceInfo(id, CL_DEVICE_NAME, name.size(), name.data(), nullptr),
          "clGetDeviceInfo");
    cl_int code = 0;
    context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, &code);
    Check(code, "clCreateContext");
    queue = clCreateCommandQueue(context, id, 0, &code);
    Check(code, "clCreateCommandQueue");
  }

  cl_mem Buffer(size_t floats) const {
    cl_int code = 0;
    cl_mem buffer = clCreateBuffer(context, 0, floats * sizeof(float), nullptr, &code);
    Check(code, "clCreateBuffer");
    return buffer;
  }
  void Write(cl_mem buffer, const std::vector<float>& values) const {
    Check(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, values.size() * sizeof(float),
                               values.data(), 0, nullptr, nullptr),
          "clEnqueueWriteBuffer");
  }
  void Read(cl_mem buffer, std::vector<float>& values) const {
    Check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, values.size() * sizeof(float),
                              values.data(), 0, nullptr, nullptr),
          "clEnqueueReadBuffer");
  }

  cl_device_id id = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  std::array<char, 256> name{};
};

Job Sgemm(Device& device, size_t size) {
  const size_t count = size * size;
  std::vector<float> left(count);
  std::vector<float> right(count);
  for (size_t index = 0; index < count; ++index) {
    left[index] = static_cast<float>(index % 7);
    right[index] = static_cast<float>(index % 5);
  }
  const std::array buffers = {device.Buffer(count), device.Buffer(count), device.Buffer(count)};
  return [=, &device, product = std::vector<float>(count), row = size_t{0}]() mutable {
    row = (row + 37) % size;
    left[row * size] += 1;
    device.Write(buffers[0], left);
    device.Write(buffers[1], right);
    Check(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, size, size,
                       size, 1, buffers[0], 0, size, buffers[1], 0, size, 0, buffers[2], 0, size,
                       &device.queue, nullptr),
          "CLBlastSgemm");
    device.Read(buffers[2], product);
    float expected = 0;
    for (size_t k = 0; k < size; ++k) expected += left[row * size + k] * right[k * size + 1];
    Check(product[row * size + 1] == expected ? 0 : 1, "the product's check");
  };
}

Job Stencil(const Device& device, size_t size) {
  const char* source = R"(kernel void relax(global const float* from, global float* to, float add) {
    size_t i = get_global_id(0), n = get_global_size(0);
    to[i] = 0.5f * (from[(i + 1) % n] + from[(i + n - 1) % n]) + add;
  })";
  cl_int code = 0;
  cl_program program = clCreateProgramWithSource(device.context, 1, &source, nullptr, &code);
  Check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program, "relax", &code);
  Check(code, "clCreateKernel");
  const std::array buffers = {device.Buffer(size), device.Buffer(size)};
  return [=, &device] {
    constexpr int kSteps = 200;
    const float zero = 0;
    const float one = 1;
    Check(clEnqueueFillBuffer(device.queue, buffers[0], &zero, sizeof zero, 0, size * sizeof zero,
                              0, nullptr, nullptr),
          "clEnqueueFillBuffer");
    for (int step = 0; step < kSteps; ++step) {
      Check(clSetKernelArg(kernel, 0, sizeof(void*), &buffers[step % 2]) |
                clSetKernelArg(kernel, 1, sizeof(void*), &buffers[1 - step % 2]) |
                clSetKernelArg(kernel, 2, sizeof one, &one),
            "clSetKernelArg");
      Check(clEnqueueNDRangeKernel(device.queue, kernel, 1, nullptr, &size, nullptr, 0, nullptr,
                                   nullptr),
            "clEnqueueNDRangeKernel");
    }
    std::vector<float> first(1);
    device.Read(buffers[0], first);
    Check(first[0] == kSteps ? 0 : 1, "the stencil's check");
  };
}

// Seconds for each run of the job, after one to warm up.
std::vector<double> Repeat(const Job& job, double seconds) {
  job();
  std::vector<double> times;
  for (const double end = Now() + seconds; Now() < end;) {
    const double start = Now();
    job();
    times.push_back(Now() - start);
  }
  std::ranges::sort(times);
  return times;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string mode = argc == 3 ? argv[1] : "";
  if (mode != "sgemm" && mode != "stencil" && mode != "busy") {
    throw std::runtime_error("usage: yonder_workloads sgemm SIZE | stencil SIZE | busy SECONDS");
  }
  const size_t number = std::stoul(argv[2]);
  Device device;
  if (mode == "busy") {
    std::printf("%zu\n", Repeat(Stencil(device, 4096), static_cast<double>(number)).size());
    return 0;
  }
  const auto times = Repeat(mode == "sgemm" ? Sgemm(device, number) : Stencil(device, number), 2);
  std::printf("%s %zu on %s: median %.3f ms of %zu runs\n", mode.c_str(), number,
              device.name.data(), 1e3 * times[times.size() / 2], times.size());
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "yonder_workloads: %s\n", failure.what());
  return 1;
}
