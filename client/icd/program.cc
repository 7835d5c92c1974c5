// Programs. A build is over when its call returns, and a callback runs just before that.
#include "client/core/program.h"

#include <algorithm>
#include <cstring>

#include "client/icd/entries.h"

namespace yonder::icd {
namespace {

using core::Program;
using BuildCallback = void(CL_CALLBACK*)(cl_program, void*);

std::string TextOrEmpty(const char* text) { return text != nullptr ? text : ""; }

Result<Ref<Program>> CreateWithSource(const Ref<core::Context>& context, cl_uint count,
                                      const char** strings, const size_t* lengths) {
  YONDER_TRY(Require(count > 0 && strings != nullptr, "there is no source"));
  std::string source;
  for (cl_uint index = 0; index < count; ++index) {
    YONDER_TRY(Require(strings[index] != nullptr, "a source string is null"));
    if (lengths != nullptr && lengths[index] != 0) {
      source.append(strings[index], lengths[index]);
    } else {
      source.append(strings[index]);
    }
  }
  // Programs often count the terminator in the length.
  source.erase(source.find_last_not_of('\0') + 1);
  return Program::FromSource(context, std::move(source));
}

Result<Ref<Program>> CreateWithIl(const Ref<core::Context>& context, const void* il, size_t size) {
  return Program::FromIl(context,
                         il != nullptr ? std::string(static_cast<const char*>(il), size) : "");
}

Result<Ref<Program>> CreateWithBinary(const Ref<core::Context>& context, cl_uint count,
                                      const cl_device_id* handles, const size_t* lengths,
                                      const unsigned char** pointers, cl_int* statuses) {
  YONDER_TRY(
      Require(count > 0 && lengths != nullptr && pointers != nullptr, "there are no binaries"));
  YONDER_LET(devices, CastAll<core::Device>(count, handles));
  std::vector<std::string_view> binaries(count, "");
  for (cl_uint index = 0; index < count; ++index) {
    if (pointers[index] == nullptr) continue;
    binaries[index] = {reinterpret_cast<const char*>(pointers[index]), lengths[index]};
  }
  return Program::FromBinaries(context, devices, binaries,
                               {statuses, statuses != nullptr ? count : 0});
}

Result<Ref<Program>> CreateWithBuiltInKernels(const Ref<core::Context>& context, cl_uint count,
                                              const cl_device_id* handles, const char* names) {
  YONDER_TRY(Require(count > 0 && names != nullptr, "there are no devices or no names"));
  YONDER_LET(devices, CastAll<core::Device>(count, handles));
  return Program::FromBuiltInKernels(context, devices, names);
}

Result<core::Devices> ReadBuildTarget(cl_uint count, const cl_device_id* handles,
                                      BuildCallback callback, void* data) {
  YONDER_TRY(Require(callback != nullptr || data == nullptr, "there is data but no callback"));
  return CastAll<core::Device>(count, handles);
}

// Calls back if the build got as far as the compiler.
Status Notify(Status outcome, Program& program, BuildCallback callback, void* data) {
  const cl_int code = outcome.code();
  const bool ran = code == CL_SUCCESS || code == CL_BUILD_PROGRAM_FAILURE ||
                   code == CL_COMPILE_PROGRAM_FAILURE || code == CL_LINK_PROGRAM_FAILURE;
  if (ran && callback != nullptr) callback(static_cast<cl_program>(program.handle()), data);
  return outcome;
}

Status BuildProgram(const Ref<Program>& program, cl_uint count, const cl_device_id* handles,
                    const char* options, BuildCallback callback, void* data) {
  YONDER_LET(devices, ReadBuildTarget(count, handles, callback, data));
  const Status status = program->Build(devices, TextOrEmpty(options));
  if (status.ok()) {
    // With null options PoCL gives argument info unasked, and programs may count on that.
    program->set_hides_argument_info(program->source() && options != nullptr &&
                                     std::strstr(options, "-cl-kernel-arg-info") == nullptr);
  }
  return Notify(status, *program, callback, data);
}

Status CompileProgram(const Ref<Program>& program, cl_uint count, const cl_device_id* handles,
                      const char* options, cl_uint header_count, const cl_program* header_handles,
                      const char** names, BuildCallback callback, void* data) {
  YONDER_LET(devices, ReadBuildTarget(count, handles, callback, data));
  YONDER_TRY(Require((header_count == 0) == (names == nullptr), "each header needs a name"));
  YONDER_LET(programs, CastAll<Program>(header_count, header_handles));
  std::vector<core::SourceFile> headers;
  for (cl_uint index = 0; index < header_count; ++index) {
    YONDER_TRY(Require(names[index] != nullptr, "each header needs a name"));
    headers.push_back({names[index], programs[index]->source().value_or("")});
  }
  return Notify(program->Compile(devices, TextOrEmpty(options), headers), *program, callback, data);
}

// A failed link gives an error and a program, which has the log.
Result<Flawed> LinkProgram(const Ref<core::Context>& context, cl_uint count,
                           const cl_device_id* handles, const char* options, cl_uint input_count,
                           const cl_program* input_handles, BuildCallback callback, void* data) {
  YONDER_LET(devices, ReadBuildTarget(count, handles, callback, data));
  YONDER_LET(inputs, CastAll<Program>(input_count, input_handles));
  Ref<Program> program;
  const Status status = Program::Link(context, devices, TextOrEmpty(options), inputs, program);
  if (program == nullptr) return status;
  void* handle = Publish<void*>(*program);
  return Flawed{handle, Notify(status, *program, callback, data)};
}

// CL_PROGRAM_BINARIES reads its value: an array of the caller's pointers.
Status GetProgramInfo(const Ref<Program>& program, cl_program_info parameter, size_t capacity,
                      void* value, size_t* size) {
  if (parameter != CL_PROGRAM_BINARIES) {
    return WriteInfo(program->GetInfo(parameter), capacity, value, size);
  }
  const size_t needed = program->devices().size() * sizeof(char*);
  if (size != nullptr) *size = needed;
  if (value == nullptr) return {};
  YONDER_TRY(Require(capacity >= needed, "there must be a pointer for each device"));
  YONDER_LET(binaries, program->Binaries());
  for (size_t index = 0; index < binaries.size(); ++index) {
    char* target = static_cast<char**>(value)[index];
    if (target != nullptr) std::ranges::copy(binaries[index], target);
  }
  return {};
}

Info GetProgramBuildInfo(const Ref<Program>& program, const Ref<core::Device>& device,
                         cl_program_build_info parameter) {
  return program->GetBuildInfo(*device, parameter);
}

Status SetSpecializationConstant(const Ref<Program>& program, cl_uint constant, size_t size,
                                 const void* value) {
  return program->SetSpecializationConstant(
      constant, value != nullptr ? std::string_view(static_cast<const char*>(value), size) : "");
}

}  // namespace

void AddProgramEntries(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = kEntry<CreateWithSource>;
  table.clCreateProgramWithIL = kEntry<CreateWithIl>;
  table.clCreateProgramWithBinary = kEntry<CreateWithBinary>;
  table.clCreateProgramWithBuiltInKernels = kEntry<CreateWithBuiltInKernels>;
  table.clRetainProgram = kEntry<Retain<Program>>;
  table.clReleaseProgram = kEntry<Release<Program>>;
  table.clBuildProgram = kEntry<BuildProgram>;
  table.clCompileProgram = kEntry<CompileProgram>;
  table.clLinkProgram = kEntry<LinkProgram>;
  table.clGetProgramInfo = kEntry<GetProgramInfo>;
  table.clGetProgramBuildInfo = kEntry<GetProgramBuildInfo>;
  table.clSetProgramSpecializationConstant = kEntry<SetSpecializationConstant>;
}

}  // namespace yonder::icd
