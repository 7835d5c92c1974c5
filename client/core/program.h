// Programs.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "client/core/context.h"
#include "client/core/includes/bundle.h"
#include "yonder/v1/commands.pb.h"

namespace yonder::core {

struct KernelDefinition;
class Program;
using ProgramPointer = std::shared_ptr<Program>;

// Thread-safe. Builds wait for the server, and their results are kept here for queries.
class Program final : public ContextChild {
 public:
  static constexpr cl_int kInvalid = CL_INVALID_PROGRAM;

  static Result<ProgramPointer> FromSource(const std::shared_ptr<Context>& context,
                                           std::string source);
  static Result<ProgramPointer> FromIl(const std::shared_ptr<Context>& context, std::string il);
  // Fills `binary_status`, if it is not empty, also on failure.
  static Result<ProgramPointer> FromBinaries(const std::shared_ptr<Context>& context,
                                             const Devices& devices,
                                             std::span<const std::string_view> binaries,
                                             std::span<cl_int> binary_status = {});
  static Result<ProgramPointer> FromBuiltInKernels(const std::shared_ptr<Context>& context,
                                                   const Devices& devices,
                                                   const std::string& names);
  // No devices means all. A failed link may still set `program`, which then has the log.
  static Status Link(const std::shared_ptr<Context>& context, const Devices& devices,
                     const std::string& options, std::span<const ProgramPointer> inputs,
                     ProgramPointer& program);
  Program(uint64_t id, std::shared_ptr<Context> context, Devices devices)
      : ContextChild(std::move(context), id), devices_(std::move(devices)) {}

  // No devices means all. #include finds the client's files.
  Status Build(const Devices& devices, const std::string& options);
  Status Compile(const Devices& devices, const std::string& options,
                 std::span<const SourceFile> headers);
  Status SetSpecializationConstant(cl_uint constant, std::string_view value);

  const Devices& devices() const { return devices_; }
  const std::optional<std::string>& source() const { return source_; }
  // The server builds with argument info in any case, for its own checks.
  void set_hides_argument_info(bool hides) { hides_argument_info_ = hides; }
  // All but CL_PROGRAM_BINARIES, for which there is Binaries.
  Info GetInfo(cl_uint parameter) override;
  Info GetBuildInfo(const Device& device, cl_program_build_info parameter);
  // One for each device, empty where there is none.
  Result<std::vector<std::string>> Binaries();
  Result<std::vector<std::string>> KernelNames();

 private:
  friend class Kernel;

  struct DeviceBuild {
    cl_build_status status = CL_BUILD_NONE;
    cl_program_binary_type binary_type = CL_PROGRAM_BINARY_TYPE_NONE;
    std::string options;
    std::string log;
  };

  // Sends a creation that the driver may refuse.
  static Result<ProgramPointer> Load(const std::shared_ptr<Context>& context,
                                     const Devices& devices, v1::Command& command,
                                     std::span<cl_int> binary_status);
  Status RunBuild(const Devices& devices, const std::string& options,
                  std::span<const SourceFile> headers, bool compile_only);
  Status BeginBuild();
  void Record(const v1::BuildResponse& response, const Devices& built, const std::string& options);

  const Devices devices_;
  // Set before the program is shared.
  std::optional<std::string> source_;
  std::string il_;
  bool is_built_in_ = false;
  std::atomic<int> kernel_count_ = 0;
  std::atomic<bool> hides_argument_info_ = false;

  std::mutex mutex_;
  bool building_ ABSL_GUARDED_BY(mutex_) = false;
  absl::flat_hash_map<uint64_t, DeviceBuild> builds_ ABSL_GUARDED_BY(mutex_);
  std::optional<std::vector<std::string>> kernel_names_ ABSL_GUARDED_BY(mutex_);
  std::optional<std::vector<std::string>> binaries_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, std::shared_ptr<KernelDefinition>> definitions_
      ABSL_GUARDED_BY(mutex_);
};

}  // namespace yonder::core
