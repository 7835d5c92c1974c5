// Images and samplers.
#include <algorithm>

#include "tests/sdk/fixture.h"

namespace yonder::test {
namespace {

class ImageTest : public SdkTest {
 protected:
  void SetUp() override {
    if (!device_.has_images()) GTEST_SKIP() << device_.driver() << " has no images";
  }
};

constexpr ImageFormat kIntPixels{ChannelOrder::kR, ChannelType::kSignedInt32};

TEST_F(ImageTest, Queries) {
  const ImageFormat format{ChannelOrder::kRGBA, ChannelType::kFloat};
  const Image image(context_, format, {MemoryType::kImage3D, 5, 4, 3});
  EXPECT_EQ(image.type(), MemoryType::kImage3D);
  EXPECT_EQ(image.format(), format);
  EXPECT_EQ(image.element_size(), 16U);
  EXPECT_EQ(image.row_pitch(), 80U);
  EXPECT_EQ(image.slice_pitch(), 320U);
  EXPECT_EQ(image.width(), 5U);
  EXPECT_EQ(image.height(), 4U);
  EXPECT_EQ(image.depth(), 3U);
  EXPECT_EQ(image.array_size(), 0U);
  EXPECT_FALSE(image.buffer());
  EXPECT_EQ(image.mip_levels(), 0U);
  EXPECT_EQ(image.samples(), 0U);
  EXPECT_EQ(RawValue<size_t>(image, CL_IMAGE_HEIGHT), 4U);
  EXPECT_EQ(RawValue<size_t>(image, CL_MEM_SIZE), 960U);
  EXPECT_EQ(Image(context_, format, {MemoryType::kImage2DArray, 2, 2, 0, 7}).array_size(), 7U);
  EXPECT_EQ(std::ranges::count(Image::SupportedFormats(context_), format), 1);
}

TEST_F(ImageTest, SharesTheStorageOfABuffer) {
  const Buffer buffer(context_, Counting(8));
  const Image image(buffer, kIntPixels, {MemoryType::kImage1DBuffer, 8});
  EXPECT_EQ(image.buffer(), buffer);
  EXPECT_EQ(image.parent(), buffer);
  Ints pixels(8);
  queue_.Read(image, pixels);
  EXPECT_EQ(pixels, Counting(8));
}

TEST_F(ImageTest, WritesFillsCopiesAndReadsBoxes) {
  const Image source(context_, kIntPixels, {.width = 3, .height = 2}, Counting(6));
  const Image target(context_, kIntPixels, {.width = 3, .height = 2});
  queue_.Write(source, Ints{8, 9}, {.origin = {2, 0}});
  queue_.Fill(target, Vector<int32_t, 4>{-1});
  queue_.Copy(source, target, {.origin = {1, 1}}, {0, 0});
  const Ints corner = {7};
  queue_.WriteAsync(target, corner, {{2, 1}, {1, 1}});
  Ints pixels(6);
  queue_.ReadAsync(target, pixels).Wait();
  EXPECT_EQ(pixels, (Ints{4, 9, -1, -1, -1, 7}));
}

TEST_F(ImageTest, RefusesHostMemoryOfTheWrongSize) {
  const ImageExtent extent{.width = 3, .height = 2};
  const Image image(context_, kIntPixels, extent);
  EXPECT_ERROR(CL_INVALID_VALUE, "take 24 bytes", Image(context_, kIntPixels, extent, Ints(5)));
  EXPECT_ERROR(CL_INVALID_VALUE, "take 24 bytes", queue_.Read(image, Ints(5)));
  EXPECT_ERROR(CL_INVALID_VALUE, "", queue_.Write(image, Ints(1), {.origin = {3, 0}}));
}

TEST_F(ImageTest, ViewHasTheImagesPitch) {
  const Image image(context_, kIntPixels, {.width = 3, .height = 2}, Counting(6));
  {
    const MappedView view = queue_.Map<int32_t>(image, MapAccess::kReadWrite, {.origin = {1, 0}});
    ASSERT_EQ(view.row_pitch(), 12U);
    ASSERT_EQ(view.size(), 5U);
    view[3] += 10 * view[0];
  }
  Ints pixels(6);
  queue_.Read(image, pixels);
  EXPECT_EQ(pixels, (Ints{0, 1, 2, 3, 14, 5}));
}

TEST_F(ImageTest, SamplerQueries) {
  const Sampler sampler(context_, Coordinates::kNormalized, Addressing::kRepeat, Filter::kLinear);
  EXPECT_TRUE(sampler.normalized_coordinates());
  EXPECT_EQ(sampler.addressing(), Addressing::kRepeat);
  EXPECT_EQ(sampler.filter(), Filter::kLinear);
  EXPECT_EQ(
      sampler.properties(),
      (std::vector<uint64_t>{CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE, CL_SAMPLER_ADDRESSING_MODE,
                             CL_ADDRESS_REPEAT, CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0}));
  EXPECT_EQ(sampler.context(), context_);
  EXPECT_EQ(sampler.reference_count(), 1U);
  EXPECT_EQ(RawValue<cl_uint>(sampler, CL_SAMPLER_FILTER_MODE), cl_uint{CL_FILTER_LINEAR});
}

TEST_F(ImageTest, KernelReadsThroughASampler) {
  const Program program(context_, R"(
    kernel void row(read_only image2d_t image, sampler_t sampler, global int* values) {
      int x = get_global_id(0);
      values[x] = read_imagei(image, sampler, (int2)(x, 1)).x;
    })");
  const Image image(context_, kIntPixels, {.width = 2, .height = 2}, Counting(4));
  const Sampler sampler(context_, Coordinates::kPixels, Addressing::kClampToEdge, Filter::kNearest);
  EXPECT_FALSE(sampler.normalized_coordinates());
  const Buffer<int32_t> values(context_, 3);
  queue_.Launch(Kernel(program, "row"), 3, image, sampler, values);
  EXPECT_EQ(queue_.Read(values), (Ints{2, 3, 3}));
}

}  // namespace
}  // namespace yonder::test
