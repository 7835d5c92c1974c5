// Blurs a picture on the device, with a Gaussian in two passes.
//
// Usage: yonder-example-blur INPUT OUTPUT [SIGMA]
#include <stb_image.h>
#include <stb_image_write.h>
#include <yonder/yonder.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr int kChannels = 4;

constexpr const char* kSource = R"(
kernel void blur(read_only image2d_t input, write_only image2d_t output, sampler_t sampler,
                 int2 direction, float sigma) {
  const int2 pixel = (int2)(get_global_id(0), get_global_id(1));
  const int reach = ceil(3 * sigma);
  float4 sum = 0;
  float total = 0;
  for (int step = -reach; step <= reach; ++step) {
    const float weight = exp(-0.5f * step * step / (sigma * sigma));
    sum += weight * read_imagef(input, sampler, pixel + step * direction);
    total += weight;
  }
  write_imagef(output, pixel, sum / total);
})";

struct Picture {
  int width = 0;
  int height = 0;
  std::vector<unsigned char> pixels;
};

Picture Load(const std::string& file) {
  Picture picture;
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load(file.c_str(), &picture.width, &picture.height, nullptr, kChannels),
      stbi_image_free);
  if (!pixels) throw std::runtime_error("cannot read " + file + ": " + stbi_failure_reason());
  picture.pixels.assign(pixels.get(),
                        pixels.get() + size_t{kChannels} * picture.width * picture.height);
  return picture;
}

void Save(const Picture& picture, const std::filesystem::path& file) {
  const auto& [width, height, pixels] = picture;
  int saved = 0;
  if (file.extension() == ".png") {
    saved = stbi_write_png(file.c_str(), width, height, kChannels, pixels.data(), 0);
  } else if (file.extension() == ".jpg" || file.extension() == ".jpeg") {
    saved = stbi_write_jpg(file.c_str(), width, height, kChannels, pixels.data(), 90);
  } else if (file.extension() == ".bmp") {
    saved = stbi_write_bmp(file.c_str(), width, height, kChannels, pixels.data());
  }
  if (saved != 0) return;
  throw std::runtime_error("cannot write " + file.string() +
                           "; name a .png, .jpg or .bmp file in a writable folder");
}

void Blur(const yonder::Device& device, Picture& picture, float sigma) {
  const yonder::Context context(device);
  const yonder::Queue queue(context);
  const yonder::Kernel blur(yonder::Program(context, kSource), "blur");
  const yonder::ImageExtent extent{.width = static_cast<size_t>(picture.width),
                                   .height = static_cast<size_t>(picture.height)};
  const yonder::Image image(context, {.type = yonder::ChannelType::kUnormInt8}, extent,
                            picture.pixels);
  const yonder::Image halfway(context, {.type = yonder::ChannelType::kFloat}, extent);
  const yonder::Sampler sampler(context, yonder::Coordinates::kPixels,
                                yonder::Addressing::kClampToEdge, yonder::Filter::kNearest);

  using Int2 = yonder::Vector<int32_t, 2>;
  const yonder::Range pixels(extent.width, extent.height);
  queue.Launch(blur, pixels, image, halfway, sampler, Int2{1, 0}, sigma);
  queue.Launch(blur, pixels, halfway, image, sampler, Int2{0, 1}, sigma);
  queue.Read(image, picture.pixels);
}

}  // namespace

int main(int argc, char** argv) try {
  const float sigma = argc == 4 ? std::strtof(argv[3], nullptr) : 3;
  if (argc < 3 || argc > 4 || !(sigma >= 0.01F && sigma <= 1000)) {
    std::fprintf(stderr, "usage: %s INPUT OUTPUT [SIGMA, from 0.01 to 1000 pixels]\n", argv[0]);
    return 2;
  }
  Picture picture = Load(argv[1]);
  const yonder::Device device = yonder::Client().default_device();
  Blur(device, picture, sigma);
  Save(picture, argv[2]);
  std::printf("blurred %d x %d pixels on %s\n", picture.width, picture.height,
              device.name().c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
