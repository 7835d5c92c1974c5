// Images of all six kinds, samplers and pipes.

#include <algorithm>
#include <cstring>

#include "tests/api/fixture.h"

namespace yonder::api_test {
namespace {

constexpr cl_image_format kRgba8 = {CL_RGBA, CL_UNSIGNED_INT8};
constexpr size_t kPixel = 4;
constexpr Triple kCorner = {0, 0, 0};

constexpr char kImageSource[] = R"(
kernel void shift(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imageui(out, at, read_imageui(in, sampler, at + (int2)(1, 0)));
})";

constexpr char kPipeSource[] = R"(
kernel void produce(write_only pipe uint out) {
  uint value = 10 + get_global_id(0);
  write_pipe(out, &value);
}
kernel void consume(read_only pipe uint in, global uint* out) {
  uint value = 0;
  read_pipe(in, &value);
  out[get_global_id(0)] = value;
})";

class ImageTest : public ApiTest {
 protected:
  void SetUp() override {
    ASSERT_NO_FATAL_FAILURE(ApiTest::SetUp());
    REQUIRE_FEATURE(DeviceInfo<cl_bool>(CL_DEVICE_IMAGE_SUPPORT), "images");
  }
};

struct ImageKind {
  const char* name;
  cl_mem_object_type type;
  // In pixels, with an array's layers as the last dimension in use.
  Triple size;
};

void PrintTo(const ImageKind& kind, std::ostream* out) { *out << kind.name; }

class ImageKindTest : public ImageTest, public testing::WithParamInterface<ImageKind> {
 protected:
  bool Is(cl_mem_object_type type) const { return GetParam().type == type; }
  bool HasSlices() const {
    return Is(CL_MEM_OBJECT_IMAGE1D_ARRAY) || Is(CL_MEM_OBJECT_IMAGE2D_ARRAY) ||
           Is(CL_MEM_OBJECT_IMAGE3D);
  }

  // PoCL 3.1 crashes when it fills or copies such an image, with or without Yonder in front.
  bool IsBufferImageOnPocl() const {
    return Is(CL_MEM_OBJECT_IMAGE1D_BUFFER) &&
           InfoString(clGetDeviceInfo, device_, CL_DEVICE_NAME).starts_with("pthread");
  }

  static Triple InBytes(Triple pixels) { return {pixels[0] * kPixel, pixels[1], pixels[2]}; }
  Layout Packed(const Triple& origin = kCorner) const {
    return {InBytes(origin), size_[0] * kPixel, size_[0] * kPixel * size_[1]};
  }
  Layout Padded(const Triple& region) const {
    const size_t row_pitch = (region[0] + 3) * kPixel;
    return {kCorner, row_pitch, row_pitch * (region[1] + 2)};
  }
  // The layers of a 1D array are a slice pitch apart, although they are the second dimension.
  size_t SlicePitch(const Layout& layout) const {
    if (Is(CL_MEM_OBJECT_IMAGE1D_ARRAY)) return layout.row_pitch;
    return HasSlices() ? layout.slice_pitch : 0;
  }

  Memory NewImage(cl_mem_flags flags, Bytes& host, const Layout& layout) {
    cl_image_desc description = {GetParam().type, size_[0], size_[1], size_[2]};
    description.image_array_size = Is(CL_MEM_OBJECT_IMAGE1D_ARRAY) ? size_[1] : size_[2];
    if (Is(CL_MEM_OBJECT_IMAGE1D_BUFFER)) {
      storage_ = NewBuffer(size_[0] * kPixel, flags, host.data());
      description.buffer = storage_;
      return Create(clCreateImage, context_, 0, &kRgba8, &description, nullptr);
    }
    description.image_row_pitch = layout.row_pitch;
    description.image_slice_pitch = SlicePitch(layout);
    return Create(clCreateImage, context_, flags, &kRgba8, &description, host.data());
  }
  Memory ImageOfModel() { return NewImage(CL_MEM_COPY_HOST_PTR, model_, Packed()); }

  Bytes ReadImage(cl_mem image) {
    Bytes pixels(model_.size());
    EXPECT_CL(clEnqueueReadImage(queue_, image, CL_TRUE, kCorner.data(), size_.data(), 0, 0,
                                 pixels.data(), 0, nullptr, nullptr));
    return pixels;
  }

  // Maps the inner box, compares it with the model, changes both, and returns where it was mapped.
  void* CheckMap(cl_mem image) {
    size_t row_pitch = 0, slice_pitch = 0;
    auto* mapped = static_cast<uint8_t*>(
        Checked(clEnqueueMapImage, queue_, image, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                origin_.data(), region_.data(), &row_pitch, &slice_pitch, 0, nullptr, nullptr));
    if (mapped == nullptr) return nullptr;
    if (Is(CL_MEM_OBJECT_IMAGE1D_ARRAY)) row_pitch = slice_pitch;
    size_t wrong_rows = 0;
    for (size_t z = 0; z < region_[2]; ++z) {
      for (size_t y = 0; y < region_[1]; ++y) {
        uint8_t* row = mapped + y * row_pitch + z * slice_pitch;
        uint8_t* expected =
            &model_[(((origin_[2] + z) * size_[1] + origin_[1] + y) * size_[0] + origin_[0]) *
                    kPixel];
        wrong_rows += std::memcmp(row, expected, region_[0] * kPixel) != 0;
        row[1] = ++expected[1];
      }
    }
    EXPECT_EQ(wrong_rows, 0u);
    EXPECT_CL(clEnqueueUnmapMemObject(queue_, image, mapped, 0, nullptr, nullptr));
    EXPECT_TRUE(SameBytes(ReadImage(image), model_));
    return mapped;
  }

  const Triple size_ = GetParam().size;
  // The inner box, which leaves out a border in each dimension that the image has.
  const Triple origin_ = {1, size_[1] > 1, size_[2] > 1};
  const Triple region_ = {size_[0] - 2, size_[1] - 2 * origin_[1], size_[2] - 2 * origin_[2]};
  Bytes model_ = Noise(size_[0] * size_[1] * size_[2] * kPixel, 1);
  Memory storage_;
};

INSTANTIATE_TEST_SUITE_P(
    Kinds, ImageKindTest,
    testing::Values(ImageKind{"1D", CL_MEM_OBJECT_IMAGE1D, {19, 1, 1}},
                    ImageKind{"1DBuffer", CL_MEM_OBJECT_IMAGE1D_BUFFER, {19, 1, 1}},
                    ImageKind{"1DArray", CL_MEM_OBJECT_IMAGE1D_ARRAY, {19, 6, 1}},
                    ImageKind{"2D", CL_MEM_OBJECT_IMAGE2D, {19, 7, 1}},
                    ImageKind{"2DArray", CL_MEM_OBJECT_IMAGE2D_ARRAY, {19, 7, 5}},
                    ImageKind{"3D", CL_MEM_OBJECT_IMAGE3D, {19, 7, 5}},
                    ImageKind{"Large2D", CL_MEM_OBJECT_IMAGE2D, {1201, 1103, 1}},
                    ImageKind{"Large3D", CL_MEM_OBJECT_IMAGE3D, {211, 103, 59}}),
    testing::PrintToStringParamName());

TEST_P(ImageKindTest, ReportsItsShape) {
  const Memory image = ImageOfModel();
  const auto query = [&](cl_image_info name) { return Info<size_t>(clGetImageInfo, image, name); };
  const bool rows_are_layers = Is(CL_MEM_OBJECT_IMAGE1D_ARRAY);
  EXPECT_EQ(Info<cl_uint>(clGetMemObjectInfo, image, CL_MEM_TYPE), GetParam().type);
  EXPECT_EQ(query(CL_IMAGE_ELEMENT_SIZE), kPixel);
  EXPECT_EQ(query(CL_IMAGE_WIDTH), size_[0]);
  EXPECT_EQ(query(CL_IMAGE_HEIGHT), size_[1] > 1 && !rows_are_layers ? size_[1] : 0);
  EXPECT_EQ(query(CL_IMAGE_DEPTH), Is(CL_MEM_OBJECT_IMAGE3D) ? size_[2] : 0);
  EXPECT_EQ(query(CL_IMAGE_ARRAY_SIZE), rows_are_layers                   ? size_[1]
                                        : Is(CL_MEM_OBJECT_IMAGE2D_ARRAY) ? size_[2]
                                                                          : 0);
  EXPECT_GE(query(CL_IMAGE_ROW_PITCH), size_[0] * kPixel);
  EXPECT_EQ(Info<cl_mem>(clGetImageInfo, image, CL_IMAGE_BUFFER), storage_.get());
  const auto format = Info<cl_image_format>(clGetImageInfo, image, CL_IMAGE_FORMAT);
  EXPECT_EQ(format.image_channel_order, kRgba8.image_channel_order);
  EXPECT_EQ(format.image_channel_data_type, kRgba8.image_channel_data_type);
}

TEST_P(ImageKindTest, IsCreatedFromPaddedRows) {
  const Layout layout = Padded(size_);
  Bytes host = Noise(layout.slice_pitch * size_[2], 2);
  CopyBox(model_, Packed(), host, layout, InBytes(size_));
  EXPECT_TRUE(SameBytes(ReadImage(NewImage(CL_MEM_COPY_HOST_PTR, host, layout)), model_));
}

TEST_P(ImageKindTest, PaddedTransfersMoveOnlyTheirPixels) {
  const Memory image = ImageOfModel();
  const Layout layout = Padded(region_);
  for (cl_bool blocking : {CL_TRUE, CL_FALSE}) {
    const Bytes input = Noise(layout.slice_pitch * region_[2], 2 + blocking);
    Bytes output = Noise(input.size(), 4);
    Bytes expected = output;
    EXPECT_CL(clEnqueueWriteImage(queue_, image, blocking, origin_.data(), region_.data(),
                                  layout.row_pitch, SlicePitch(layout), input.data(), 0, nullptr,
                                  nullptr));
    EXPECT_CL(clEnqueueReadImage(queue_, image, blocking, origin_.data(), region_.data(),
                                 layout.row_pitch, SlicePitch(layout), output.data(), 0, nullptr,
                                 nullptr));
    CopyBox(input, layout, model_, Packed(origin_), InBytes(region_));
    CopyBox(input, layout, expected, layout, InBytes(region_));
    EXPECT_TRUE(SameBytes(ReadImage(image), model_));
    EXPECT_TRUE(SameBytes(output, expected));
  }
}

TEST_P(ImageKindTest, FillChangesOnlyItsBox) {
  REQUIRE_FEATURE(!IsBufferImageOnPocl(), "a working fill of 1D buffer images");
  const Memory image = ImageOfModel();
  const cl_uint color[] = {9, 9, 9, 9};
  EXPECT_CL(clEnqueueFillImage(queue_, image, color, origin_.data(), region_.data(), 0, nullptr,
                               nullptr));
  CopyBox(Bytes(model_.size(), 9), Packed(), model_, Packed(origin_), InBytes(region_));
  EXPECT_TRUE(SameBytes(ReadImage(image), model_));
}

TEST_P(ImageKindTest, CopiesToAnImageAndThroughABuffer) {
  REQUIRE_FEATURE(!IsBufferImageOnPocl(), "a working copy of 1D buffer images");
  Bytes source_pixels = Noise(model_.size(), 2);
  const Memory source = NewImage(CL_MEM_COPY_HOST_PTR, source_pixels, Packed());
  const Memory direct = ImageOfModel();
  const Memory indirect = ImageOfModel();
  const Memory buffer = NewBuffer(model_.size() + 16);
  EXPECT_CL(clEnqueueCopyImage(queue_, source, direct, kCorner.data(), origin_.data(),
                               region_.data(), 0, nullptr, nullptr));
  EXPECT_CL(clEnqueueCopyImageToBuffer(queue_, source, buffer, kCorner.data(), region_.data(), 16,
                                       0, nullptr, nullptr));
  EXPECT_CL(clEnqueueCopyBufferToImage(queue_, buffer, indirect, 16, origin_.data(), region_.data(),
                                       0, nullptr, nullptr));
  CopyBox(source_pixels, Packed(), model_, Packed(origin_), InBytes(region_));
  EXPECT_TRUE(SameBytes(ReadImage(direct), model_));
  EXPECT_TRUE(SameBytes(ReadImage(indirect), model_));
}

TEST_P(ImageKindTest, MapShowsAndStoresPixels) { CheckMap(ImageOfModel()); }

TEST_P(ImageKindTest, PaddedHostMemoryMapsInPlaceWithCurrentPixels) {
  const Layout layout = Padded(size_);
  Bytes host(layout.slice_pitch * size_[2]);
  const Memory image = NewImage(CL_MEM_USE_HOST_PTR, host, layout);
  EXPECT_CL(clEnqueueWriteImage(queue_, image, CL_TRUE, kCorner.data(), size_.data(), 0, 0,
                                model_.data(), 0, nullptr, nullptr));
  EXPECT_EQ(
      CheckMap(image),
      &host[origin_[0] * kPixel + origin_[1] * layout.row_pitch + origin_[2] * layout.slice_pitch]);
  storage_.Reset();
}

TEST_F(ImageTest, SupportedFormatsIncludeARequiredOne) {
  cl_uint count = 0;
  ASSERT_CL(clGetSupportedImageFormats(context_, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, 0,
                                       nullptr, &count));
  std::vector<cl_image_format> formats(count);
  ASSERT_CL(clGetSupportedImageFormats(context_, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, count,
                                       formats.data(), nullptr));
  EXPECT_TRUE(std::any_of(formats.begin(), formats.end(), [](const cl_image_format& format) {
    return format.image_channel_order == CL_RGBA && format.image_channel_data_type == CL_FLOAT;
  }));
}

TEST_F(ImageTest, BadFormatsSizesAndRegionsAreRefused) {
  cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, 4, 4};
  EXPECT_EQ(ErrorOf(clCreateImage, context_, 0, nullptr, &description, nullptr),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  const Memory image = Create(clCreateImage, context_, 0, &kRgba8, &description, nullptr);
  Bytes host(256);
  for (const Triple& region : {Triple{5, 4, 1}, Triple{4, 4, 2}}) {
    EXPECT_EQ(clEnqueueReadImage(queue_, image, CL_TRUE, kCorner.data(), region.data(), 0, 0,
                                 host.data(), 0, nullptr, nullptr),
              CL_INVALID_VALUE);
  }
  if (DirectlyOn(kPocl)) return;  // It gives CL_INVALID_OPERATION.
  description.image_width = DeviceInfo<size_t>(CL_DEVICE_IMAGE2D_MAX_WIDTH) + 1;
  EXPECT_EQ(ErrorOf(clCreateImage, context_, 0, &kRgba8, &description, nullptr),
            CL_INVALID_IMAGE_SIZE);
}

TEST_F(ImageTest, SamplerReportsHowItWasMade) {
  const std::vector<cl_sampler_properties> properties = {
      CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_REPEAT, CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
  const auto sampler = Create(clCreateSamplerWithProperties, context_, properties.data());
  const auto query = [&](cl_sampler_info name) {
    return Info<cl_uint>(clGetSamplerInfo, sampler, name);
  };
  EXPECT_EQ(query(CL_SAMPLER_NORMALIZED_COORDS), cl_uint{CL_TRUE});
  EXPECT_EQ(query(CL_SAMPLER_ADDRESSING_MODE), cl_uint{CL_ADDRESS_REPEAT});
  EXPECT_EQ(query(CL_SAMPLER_FILTER_MODE), cl_uint{CL_FILTER_LINEAR});
  EXPECT_EQ(Info<cl_context>(clGetSamplerInfo, sampler, CL_SAMPLER_CONTEXT), context_);
  EXPECT_EQ(InfoList<cl_sampler_properties>(clGetSamplerInfo, sampler, CL_SAMPLER_PROPERTIES),
            properties);
  EXPECT_CL(clRetainSampler(sampler));
  EXPECT_EQ(query(CL_SAMPLER_REFERENCE_COUNT), 2u);
  EXPECT_CL(clReleaseSampler(sampler));
}

TEST_F(ImageTest, KernelReadsThroughItsSamplerArgument) {
  const Kernel kernel = Create(clCreateKernel, SharedProgram(kImageSource), "shift");
  Words pixels = {1, 2, 3, 4, 5, 6};
  const Triple size = {3, 2, 1};
  const Memory in = Create(clCreateImage2D, context_, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                           &kRgba8, 3, 2, 0, pixels.data());
  const Memory out =
      Create(clCreateImage2D, context_, CL_MEM_WRITE_ONLY, &kRgba8, 3, 2, 0, nullptr);
  const auto shift = [&](cl_addressing_mode mode) {
    const auto sampler = Create(clCreateSampler, context_, CL_FALSE, mode, CL_FILTER_NEAREST);
    SetArguments(kernel, in, sampler, out);
    EXPECT_CL(clEnqueueNDRangeKernel(queue_, kernel, 2, nullptr, size.data(), nullptr, 0, nullptr,
                                     nullptr));
    EXPECT_CL(clEnqueueReadImage(queue_, out, CL_TRUE, kCorner.data(), size.data(), 0, 0,
                                 pixels.data(), 0, nullptr, nullptr));
    return pixels;
  };
  EXPECT_EQ(shift(CL_ADDRESS_CLAMP_TO_EDGE), (Words{2, 3, 3, 5, 6, 6}));
  EXPECT_EQ(shift(CL_ADDRESS_CLAMP), (Words{2, 3, 0, 5, 6, 0}));
}

TEST_F(ImageTest, ImageAndSamplerArgumentsRefuseOtherObjects) {
  REQUIRE_YONDER("PoCL 3.1 checks a handle only for null");
  const Kernel kernel = Create(clCreateKernel, SharedProgram(kImageSource), "shift");
  const auto sampler =
      Create(clCreateSampler, context_, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST);
  EXPECT_EQ(SetArgument(kernel, 0, sampler), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(SetArgument(kernel, 1, NewBuffer(4)), CL_INVALID_SAMPLER);
}

TEST_F(ImageTest, MipLevelsAndSamplesAreRefused) {
  REQUIRE_YONDER("PoCL 3.1 exits");
  for (auto field : {&cl_image_desc::num_mip_levels, &cl_image_desc::num_samples}) {
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, 4, 4};
    description.*field = 2;
    EXPECT_EQ(ErrorOf(clCreateImage, context_, 0, &kRgba8, &description, nullptr),
              CL_INVALID_IMAGE_DESCRIPTOR);
  }
}

using PipeTest = ApiTest;

TEST_F(PipeTest, CarriesPacketsBetweenKernels) {
  REQUIRE_FEATURE(DeviceInfo<cl_bool>(CL_DEVICE_PIPE_SUPPORT), "pipes");
  const Memory pipe = Create(clCreatePipe, context_, 0, 4, 16, nullptr);
  EXPECT_EQ(Info<cl_uint>(clGetMemObjectInfo, pipe, CL_MEM_TYPE), cl_uint{CL_MEM_OBJECT_PIPE});
  EXPECT_EQ(Info<cl_uint>(clGetPipeInfo, pipe, CL_PIPE_PACKET_SIZE), 4u);
  EXPECT_EQ(Info<cl_uint>(clGetPipeInfo, pipe, CL_PIPE_MAX_PACKETS), 16u);
  EXPECT_EQ(ErrorOf(clCreatePipe, context_, 0, 0, 16, nullptr), CL_INVALID_PIPE_SIZE);
  cl_program program = SharedProgram(kPipeSource, "-cl-std=CL3.0");
  const Kernel produce = Create(clCreateKernel, program, "produce");
  const Kernel consume = Create(clCreateKernel, program, "consume");
  const Memory out = NewBuffer(16);
  SetArguments(produce, pipe);
  SetArguments(consume, pipe, out);
  EXPECT_CL(Launch(produce, 4));
  EXPECT_CL(Launch(consume, 4));
  Words packets = ReadWords(out);
  std::sort(packets.begin(), packets.end());
  EXPECT_EQ(packets, (Words{10, 11, 12, 13}));
}

TEST_F(PipeTest, IsRefusedByADeviceWithoutPipes) {
  if (DeviceInfo<cl_bool>(CL_DEVICE_PIPE_SUPPORT)) GTEST_SKIP() << "The device has pipes";
  EXPECT_EQ(ErrorOf(clCreatePipe, context_, 0, 4, 16, nullptr), CL_INVALID_OPERATION);
}

}  // namespace
}  // namespace yonder::api_test
