// Programs and their kernels.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "yonder/context.h"

namespace yonder {

// Code that is built for all the devices of a context. A failed build throws an Error with the log.
class YONDER_API Program : public Handle {
 public:
  Program() = default;
  // Builds OpenCL C on the server. #include and -I find the client's files.
  Program(const Context& context, std::string_view source, std::string_view options = {});
  // Builds SPIR-V.
  static Program FromIl(const Context& context, std::span<const std::byte> il,
                        std::string_view options = {});
  // Loads what binaries() gave for the same kinds of device.
  static Program FromBinaries(const Context& context,
                              const std::vector<std::vector<std::byte>>& binaries,
                              std::string_view options = {});

  Context context() const;
  std::vector<std::string> kernel_names() const;
  // The compiler's warnings.
  std::string build_log() const;
  // One for each device of the context.
  std::vector<std::vector<std::byte>> binaries() const;
};

enum class AddressSpace : uint32_t { kGlobal = 0x119B, kLocal, kConstant, kPrivate };
enum class ArgumentAccess : uint32_t { kReadOnly = 0x11A0, kWriteOnly, kReadWrite, kNone };

// How a kernel declares one argument.
struct ArgumentInfo {
  std::string name;
  // Without qualifiers, such as "float*".
  std::string type_name;
  AddressSpace address_space;
  // kNone for all but images and pipes.
  ArgumentAccess access;
  bool is_const;
  bool is_restrict;
  bool is_volatile;
  bool is_pipe;
};

// A kernel has no arguments of its own: each launch brings all of them. So threads may share one.
class YONDER_API Kernel : public Handle {
 public:
  Kernel() = default;
  Kernel(const Program& program, std::string_view name);

  std::string name() const;
  uint32_t argument_count() const;
  // Some drivers answer only if the program was built with -cl-kernel-arg-info.
  ArgumentInfo argument(uint32_t index) const;
  Context context() const;
  Program program() const;
  // The __attribute__ list of its declaration.
  std::string attributes() const;
  size_t max_work_group_size(const Device& device) const;
  size_t preferred_work_group_multiple(const Device& device) const;

 private:
  friend struct detail::Access;
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace yonder
