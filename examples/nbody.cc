// Simulates a collapsing cloud of stars, and checks the last step against the host.
//
// Usage: yonder-example-nbody [BODIES [STEPS]]
#include <yonder/yonder.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

namespace {

// x, y, z, and in a position also the mass.
using Float4 = yonder::Vector<float, 4>;

constexpr float kTimeStep = 0.01F;
constexpr float kSoftening = 0.01F;
constexpr size_t kCheckedBodies = 64;
// The customary count for one pair of bodies.
constexpr double kOperationsPerPair = 20;

constexpr const char* kSource = R"(
kernel void advance(global const float4* position, global float4* next, global float4* velocity,
                    local float4* tile, uint count, float time_step, float softening) {
  const uint body = get_global_id(0), lane = get_local_id(0), lanes = get_local_size(0);
  const float4 self = position[min(body, count - 1)];
  float3 pull = 0;
  for (uint first = 0; first < count; first += lanes) {
    tile[lane] = first + lane < count ? position[first + lane] : (float4)0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint other = 0; other < lanes; ++other) {
      const float3 apart = tile[other].xyz - self.xyz;
      const float nearness = rsqrt(dot(apart, apart) + softening);
      pull += apart * (tile[other].w * nearness * nearness * nearness);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (body >= count) return;
  velocity[body] += (float4)(pull * time_step, 0);
  next[body] = self + velocity[body] * time_step;
})";

std::vector<Float4> MakeCloud(size_t count) {
  std::mt19937 random(1);
  std::normal_distribution<float> coordinate;
  std::vector<Float4> bodies(count);
  for (Float4& body : bodies) {
    body = {coordinate(random), coordinate(random), coordinate(random), 1.0F / count};
  }
  return bodies;
}

std::array<double, 3> PullOn(const Float4& self, const std::vector<Float4>& bodies) {
  std::array<double, 3> pull{};
  for (const Float4& other : bodies) {
    const double apart[] = {other[0] - self[0], other[1] - self[1], other[2] - self[2]};
    const double square = apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2];
    const double strength = other[3] / std::pow(square + kSoftening, 1.5);
    for (size_t axis = 0; axis < 3; ++axis) pull[axis] += apart[axis] * strength;
  }
  return pull;
}

struct Snapshot {
  std::vector<Float4> position;
  std::vector<Float4> velocity;
};

// Repeats one step for some of the bodies in double precision.
bool HostAgrees(const Snapshot& before, const Snapshot& after) {
  const size_t count = before.position.size();
  for (size_t body = 0; body < count; body += std::max<size_t>(count / kCheckedBodies, 1)) {
    const std::array<double, 3> pull = PullOn(before.position[body], before.position);
    for (size_t axis = 0; axis < 3; ++axis) {
      const double velocity = before.velocity[body][axis] + pull[axis] * kTimeStep;
      const double position = before.position[body][axis] + velocity * kTimeStep;
      const double error = std::abs(after.velocity[body][axis] - velocity) +
                           std::abs(after.position[body][axis] - position);
      if (!(error < 5e-6 * (1 + std::abs(position) + std::abs(velocity)))) return false;
    }
  }
  return true;
}

// Gives 0 for anything but a positive number.
int ParseCount(const char* text) {
  char* end = nullptr;
  const long count = std::strtol(text, &end, 10);
  return *end == '\0' && count > 0 && count <= 1 << 30 ? static_cast<int>(count) : 0;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 3 || std::count_if(argv + 1, argv + argc, ParseCount) != argc - 1) {
    std::fprintf(stderr, "usage: %s [BODIES [STEPS]]\n", argv[0]);
    return 2;
  }
  const yonder::Device device = yonder::Client().default_device();
  const int suitable_count = Has(device.type(), yonder::DeviceType::kGpu) ? 262144 : 4096;
  const uint32_t count = argc > 1 ? ParseCount(argv[1]) : suitable_count;
  const int steps = argc > 2 ? ParseCount(argv[2]) : 10;
  std::printf("device: %s, on %s\n", device.name().c_str(), device.server().c_str());

  const yonder::Context context(device);
  const yonder::Queue queue(context);
  const yonder::Kernel advance(yonder::Program(context, kSource), "advance");
  yonder::Buffer position(context, MakeCloud(count));
  yonder::Buffer<Float4> next(context, count);
  const yonder::Buffer velocity(context, std::vector<Float4>(count));

  const size_t lanes = std::min<size_t>(advance.max_work_group_size(device), 256);
  const auto range = yonder::Range((count + lanes - 1) / lanes * lanes).InGroupsOf(lanes);
  const auto step = [&] {
    queue.Launch(advance, range, position, next, velocity, yonder::Local<Float4>(lanes), count,
                 kTimeStep, kSoftening);
    std::swap(position, next);
  };

  step();  // Some drivers finish compiling at the first launch.
  queue.Finish();
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; done < steps; ++done) step();
  queue.Finish();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::printf("%u bodies, %d steps in %.3f s: %.1f GFLOP/s\n", count, steps, time.count(),
              kOperationsPerPair * count * count * steps / time.count() / 1e9);

  const Snapshot before{queue.Read(position), queue.Read(velocity)};
  step();
  const bool agrees = HostAgrees(before, {queue.Read(position), queue.Read(velocity)});
  std::puts(agrees ? "the host agrees with the result" : "the host gets a DIFFERENT result");
  return agrees ? 0 : 1;
} catch (const yonder::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
