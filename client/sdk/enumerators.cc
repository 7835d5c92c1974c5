// Checks that the SDK's enumerators have OpenCL's values, on which its casts rely.
#include <CL/cl.h>

#include "yonder/yonder.h"

namespace yonder {
namespace {

template <typename Enum>
constexpr bool Is(Enum enumerator, uint64_t value) {
  return static_cast<uint64_t>(enumerator) == value;
}

static_assert(Is(DeviceType::kDefault, CL_DEVICE_TYPE_DEFAULT));
static_assert(Is(DeviceType::kCpu, CL_DEVICE_TYPE_CPU));
static_assert(Is(DeviceType::kGpu, CL_DEVICE_TYPE_GPU));
static_assert(Is(DeviceType::kAccelerator, CL_DEVICE_TYPE_ACCELERATOR));
static_assert(Is(DeviceType::kCustom, CL_DEVICE_TYPE_CUSTOM));

static_assert(Is(EventState::kComplete, CL_COMPLETE));
static_assert(Is(EventState::kRunning, CL_RUNNING));
static_assert(Is(EventState::kSubmitted, CL_SUBMITTED));
static_assert(Is(EventState::kQueued, CL_QUEUED));

static_assert(Is(QueueFlags::kOutOfOrder, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
static_assert(Is(QueueFlags::kProfiling, CL_QUEUE_PROFILING_ENABLE));

static_assert(Is(MemoryFlags::kReadWrite, CL_MEM_READ_WRITE));
static_assert(Is(MemoryFlags::kWriteOnly, CL_MEM_WRITE_ONLY));
static_assert(Is(MemoryFlags::kReadOnly, CL_MEM_READ_ONLY));
static_assert(Is(MemoryFlags::kUseHostPointer, CL_MEM_USE_HOST_PTR));
static_assert(Is(MemoryFlags::kAllocateHostPointer, CL_MEM_ALLOC_HOST_PTR));
static_assert(Is(MemoryFlags::kCopyHostPointer, CL_MEM_COPY_HOST_PTR));
static_assert(Is(MemoryFlags::kHostWriteOnly, CL_MEM_HOST_WRITE_ONLY));
static_assert(Is(MemoryFlags::kHostReadOnly, CL_MEM_HOST_READ_ONLY));
static_assert(Is(MemoryFlags::kHostNoAccess, CL_MEM_HOST_NO_ACCESS));

static_assert(Is(MemoryType::kBuffer, CL_MEM_OBJECT_BUFFER));
static_assert(Is(MemoryType::kImage2D, CL_MEM_OBJECT_IMAGE2D));
static_assert(Is(MemoryType::kImage3D, CL_MEM_OBJECT_IMAGE3D));
static_assert(Is(MemoryType::kImage2DArray, CL_MEM_OBJECT_IMAGE2D_ARRAY));
static_assert(Is(MemoryType::kImage1D, CL_MEM_OBJECT_IMAGE1D));
static_assert(Is(MemoryType::kImage1DArray, CL_MEM_OBJECT_IMAGE1D_ARRAY));
static_assert(Is(MemoryType::kImage1DBuffer, CL_MEM_OBJECT_IMAGE1D_BUFFER));
static_assert(Is(MemoryType::kPipe, CL_MEM_OBJECT_PIPE));

static_assert(Is(MapAccess::kRead, CL_MAP_READ));
static_assert(Is(MapAccess::kOverwrite, CL_MAP_WRITE_INVALIDATE_REGION));
static_assert(Is(MapAccess::kReadWrite, CL_MAP_READ | CL_MAP_WRITE));

static_assert(Is(ChannelOrder::kR, CL_R));
static_assert(Is(ChannelOrder::kA, CL_A));
static_assert(Is(ChannelOrder::kRG, CL_RG));
static_assert(Is(ChannelOrder::kRA, CL_RA));
static_assert(Is(ChannelOrder::kRGB, CL_RGB));
static_assert(Is(ChannelOrder::kRGBA, CL_RGBA));
static_assert(Is(ChannelOrder::kBGRA, CL_BGRA));
static_assert(Is(ChannelOrder::kARGB, CL_ARGB));
static_assert(Is(ChannelOrder::kIntensity, CL_INTENSITY));
static_assert(Is(ChannelOrder::kLuminance, CL_LUMINANCE));
static_assert(Is(ChannelOrder::kRx, CL_Rx));
static_assert(Is(ChannelOrder::kRGx, CL_RGx));
static_assert(Is(ChannelOrder::kRGBx, CL_RGBx));
static_assert(Is(ChannelOrder::kDepth, CL_DEPTH));
static_assert(Is(ChannelOrder::kSRGB, CL_sRGB));
static_assert(Is(ChannelOrder::kSRGBx, CL_sRGBx));
static_assert(Is(ChannelOrder::kSRGBA, CL_sRGBA));
static_assert(Is(ChannelOrder::kSBGRA, CL_sBGRA));
static_assert(Is(ChannelOrder::kABGR, CL_ABGR));

static_assert(Is(ChannelType::kSnormInt8, CL_SNORM_INT8));
static_assert(Is(ChannelType::kSnormInt16, CL_SNORM_INT16));
static_assert(Is(ChannelType::kUnormInt8, CL_UNORM_INT8));
static_assert(Is(ChannelType::kUnormInt16, CL_UNORM_INT16));
static_assert(Is(ChannelType::kUnormShort565, CL_UNORM_SHORT_565));
static_assert(Is(ChannelType::kUnormShort555, CL_UNORM_SHORT_555));
static_assert(Is(ChannelType::kUnormInt101010, CL_UNORM_INT_101010));
static_assert(Is(ChannelType::kSignedInt8, CL_SIGNED_INT8));
static_assert(Is(ChannelType::kSignedInt16, CL_SIGNED_INT16));
static_assert(Is(ChannelType::kSignedInt32, CL_SIGNED_INT32));
static_assert(Is(ChannelType::kUnsignedInt8, CL_UNSIGNED_INT8));
static_assert(Is(ChannelType::kUnsignedInt16, CL_UNSIGNED_INT16));
static_assert(Is(ChannelType::kUnsignedInt32, CL_UNSIGNED_INT32));
static_assert(Is(ChannelType::kHalfFloat, CL_HALF_FLOAT));
static_assert(Is(ChannelType::kFloat, CL_FLOAT));

static_assert(Is(Addressing::kNone, CL_ADDRESS_NONE));
static_assert(Is(Addressing::kClampToEdge, CL_ADDRESS_CLAMP_TO_EDGE));
static_assert(Is(Addressing::kClamp, CL_ADDRESS_CLAMP));
static_assert(Is(Addressing::kRepeat, CL_ADDRESS_REPEAT));
static_assert(Is(Addressing::kMirroredRepeat, CL_ADDRESS_MIRRORED_REPEAT));

static_assert(Is(Filter::kNearest, CL_FILTER_NEAREST));
static_assert(Is(Filter::kLinear, CL_FILTER_LINEAR));

static_assert(Is(AddressSpace::kGlobal, CL_KERNEL_ARG_ADDRESS_GLOBAL));
static_assert(Is(AddressSpace::kLocal, CL_KERNEL_ARG_ADDRESS_LOCAL));
static_assert(Is(AddressSpace::kConstant, CL_KERNEL_ARG_ADDRESS_CONSTANT));
static_assert(Is(AddressSpace::kPrivate, CL_KERNEL_ARG_ADDRESS_PRIVATE));

static_assert(Is(ArgumentAccess::kReadOnly, CL_KERNEL_ARG_ACCESS_READ_ONLY));
static_assert(Is(ArgumentAccess::kWriteOnly, CL_KERNEL_ARG_ACCESS_WRITE_ONLY));
static_assert(Is(ArgumentAccess::kReadWrite, CL_KERNEL_ARG_ACCESS_READ_WRITE));
static_assert(Is(ArgumentAccess::kNone, CL_KERNEL_ARG_ACCESS_NONE));

}  // namespace
}  // namespace yonder
