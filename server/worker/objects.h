// What remote IDs name. An object holds its parents, and the driver holds what a command uses.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/image_shape.h"
#include "server/worker/driver.h"
#include "server/worker/quirks.h"
#include "yonder/v1/programs.pb.h"

namespace yonder::worker {

// Each kind has its name in messages, and the code for an ID that is not of that kind.
struct Object {
  static constexpr const char* kName = "object";
  static constexpr cl_int kInvalid = CL_INVALID_VALUE;
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;
  // The driver's handle, for answering queries that return one.
  virtual const void* native() const = 0;
};

template <typename Owner, typename Base = Object>
struct Holding : Base {
  const void* native() const override { return handle.get(); }
  Owner handle;
};

struct Device : Holding<DeviceHandle> {
  static constexpr const char* kName = "device";
  static constexpr cl_int kInvalid = CL_INVALID_DEVICE;
  // A masked numeric query, or 0.
  uint64_t Number(cl_device_info parameter) const {
    const auto found = description.info().find(parameter);
    return found != description.info().end() ? found->second.number() : 0;
  }

  cl_platform_id platform = nullptr;
  Quirks quirks;
  std::shared_ptr<Device> parent;
  v1::Device description;
};

using Devices = std::vector<std::shared_ptr<Device>>;

// Host memory that the driver has been made to lock, so that it can use DMA.
class Pin {
 public:
  Pin(QueueHandle queue, MemoryHandle buffer, void* mapped)
      : queue_(std::move(queue)), buffer_(std::move(buffer)), mapped_(mapped) {}
  Pin(const Pin&) = delete;
  Pin& operator=(const Pin&) = delete;
  ~Pin() {
    if (mapped_ == nullptr) return;
    clEnqueueUnmapMemObject(queue_.get(), buffer_.get(), mapped_, 0, nullptr, nullptr);
    clFinish(queue_.get());
  }

 private:
  QueueHandle queue_;
  MemoryHandle buffer_;
  void* mapped_;
};

struct Queue;

struct Context : Holding<ContextHandle> {
  static constexpr const char* kName = "context";
  static constexpr cl_int kInvalid = CL_INVALID_CONTEXT;
  Devices devices;
  std::vector<std::weak_ptr<Queue>> queues;
  std::optional<Pin> pool_pin;
  std::optional<Pin> staging_pin;
};

struct ContextChild : Object {
  std::shared_ptr<Context> context;
};

struct Queue : Holding<QueueHandle, ContextChild> {
  static constexpr const char* kName = "queue";
  static constexpr cl_int kInvalid = CL_INVALID_COMMAND_QUEUE;
  std::shared_ptr<Device> device;
  bool in_order = true;
  bool profiling = false;
  // While this is an error, commands fail with it.
  Status failure;
  bool needs_flush = false;
  // The last command's event, if it has one. It saves Finish a marker.
  EventHandle last_event;
  uint64_t commands_since_finish = 0;
  uint64_t commands_before_last_finish = 0;
};

struct Event : Holding<EventHandle, ContextChild> {
  static constexpr const char* kName = "event";
  static constexpr cl_int kInvalid = CL_INVALID_EVENT;
  bool profiling = false;
};

struct Memory : Holding<MemoryHandle, ContextChild> {
  static constexpr const char* kName = "memory object";
  static constexpr cl_int kInvalid = CL_INVALID_MEM_OBJECT;
  ~Memory() override { handle = {}; }  // Before the parent, whose storage it may use.
  virtual v1::Parameter::Kind kind() const { return v1::Parameter::KIND_BUFFER; }
  std::shared_ptr<Memory> parent;
};

// What reads, writes, copies and fills work on.
struct LinearMemory : Memory {
  static constexpr const char* kName = "buffer";
  size_t size = 0;
  std::byte* svm = nullptr;  // Set in place of the handle for an SVM allocation.
};

struct Buffer : LinearMemory {};

struct Svm : LinearMemory {
  static constexpr const char* kName = "SVM allocation";
  static constexpr cl_int kInvalid = CL_INVALID_VALUE;
  ~Svm() override { clSVMFree(context->handle.get(), svm); }
};

struct Image : Memory {
  static constexpr const char* kName = "image";
  v1::Parameter::Kind kind() const override { return v1::Parameter::KIND_IMAGE; }
  ImageShape shape;
};

struct Pipe : Memory {
  static constexpr const char* kName = "pipe";
  v1::Parameter::Kind kind() const override { return v1::Parameter::KIND_PIPE; }
};

struct Sampler : Holding<SamplerHandle, ContextChild> {
  static constexpr const char* kName = "sampler";
  static constexpr cl_int kInvalid = CL_INVALID_SAMPLER;
};

struct Program : Holding<ProgramHandle, ContextChild> {
  static constexpr const char* kName = "program";
  static constexpr cl_int kInvalid = CL_INVALID_PROGRAM;
  Devices devices;
  std::optional<std::string> source;
  bool from_il = false;
  bool built_in = false;
  bool built = false;
  // Intel's CPU runtime crashes when asked for the kernels of a program that is not.
  bool executable = false;
  // From an exported binary, for drivers that cannot describe its kernels.
  std::vector<v1::Signature> signatures;
  // While a background job builds the program nothing else may use it; while one reads it, nothing
  // may build it.
  bool building = false;
  int readers = 0;
};

struct Kernel : Holding<KernelHandle, ContextChild> {
  static constexpr const char* kName = "kernel";
  static constexpr cl_int kInvalid = CL_INVALID_KERNEL;
  struct Binding {
    bool set = false;
    size_t local_size = 0;
    // A kernel does not retain its arguments, so each launch checks that they still exist.
    std::optional<std::weak_ptr<Object>> object;
  };
  std::shared_ptr<Program> program;
  v1::Signature signature;
  std::vector<Binding> bindings;
};

inline std::vector<cl_device_id> NativeDevices(const Devices& devices) {
  std::vector<cl_device_id> natives;
  for (const auto& device : devices) natives.push_back(device->handle.get());
  return natives;
}

// A new object of a context.
template <typename Kind, typename Owner>
std::shared_ptr<Kind> Adopt(const std::shared_ptr<Context>& context, Owner handle) {
  auto object = std::make_shared<Kind>();
  object->context = context;
  object->handle = std::move(handle);
  return object;
}

}  // namespace yonder::worker
