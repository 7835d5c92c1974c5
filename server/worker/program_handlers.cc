// Creates, builds, links and exports programs.
#include <algorithm>

#include "absl/strings/str_split.h"
#include "server/worker/binary_envelope.h"
#include "server/worker/handlers.h"
#include "server/worker/header_files.h"
#include "server/worker/signatures.h"

namespace yonder::worker {
namespace {

using Programs = std::vector<std::shared_ptr<Program>>;

Result<ProgramHandle> FromSource(const Context& context, const std::string& source) {
  const char* text = source.c_str();
  const size_t size = source.size();
  return CreateHandle<ProgramHandle>("create the program", clCreateProgramWithSource,
                                     context.handle.get(), 1, &text, &size);
}

Result<ProgramHandle> FromBinaries(const v1::Binaries& binaries, Program& program,
                                   v1::CreateProgramResponse& response) {
  if (static_cast<size_t>(binaries.binaries_size()) != program.devices.size()) {
    return Status(CL_INVALID_VALUE, "there must be one binary for each device");
  }
  std::vector<std::string> contents;
  Status failure;
  for (const std::string& bytes : binaries.binaries()) {
    auto binary = OpenBinary(bytes);
    response.add_binary_status(binary.status().code());
    if (!binary.ok()) {
      failure = binary.status();
      continue;
    }
    program.signatures.assign(binary->signatures().begin(), binary->signatures().end());
    contents.push_back(std::move(*binary->mutable_driver_binary()));
  }
  YONDER_TRY(failure);
  std::vector<size_t> sizes;
  std::vector<const unsigned char*> pointers;
  for (const std::string& content : contents) {
    sizes.push_back(content.size());
    pointers.push_back(reinterpret_cast<const unsigned char*>(content.data()));
  }
  return CreateHandle<ProgramHandle>(
      "load the binary", clCreateProgramWithBinary, program.context->handle.get(), sizes.size(),
      NativeDevices(program.devices).data(), sizes.data(), pointers.data(),
      response.mutable_binary_status()->mutable_data());
}

Status CheckTakesIl(const Program& program) {
  for (const auto& device : program.devices) {
    if (!QueryText(clGetDeviceInfo, device->handle.get(), CL_DEVICE_IL_VERSION).empty()) return {};
  }
  return {CL_INVALID_OPERATION, "the device takes no intermediate language"};
}

Result<ProgramHandle> FromOrigin(const v1::CreateProgramRequest& request, Program& program,
                                 v1::CreateProgramResponse& response) {
  cl_context context = program.context->handle.get();
  if (request.has_binaries()) return FromBinaries(request.binaries(), program, response);
  if (request.has_built_in_kernels()) {
    return CreateHandle<ProgramHandle>(
        "find those kernels", clCreateProgramWithBuiltInKernels, context, program.devices.size(),
        NativeDevices(program.devices).data(), request.built_in_kernels().c_str());
  }
  program.devices = program.context->devices;
  if (request.has_il()) {
    YONDER_TRY(CheckTakesIl(program));
    program.from_il = true;
    return CreateHandle<ProgramHandle>("read the SPIR-V", clCreateProgramWithIL, context,
                                       request.il().data(), request.il().size());
  }
  if (!request.has_source() && !request.has_source_bytes()) {
    return Status(CL_INVALID_VALUE, "a program needs source, SPIR-V, binaries or built-in kernels");
  }
  program.source = request.has_source() ? request.source() : request.source_bytes();
  return FromSource(*program.context, *program.source);
}

void DescribeBuild(Program& program, v1::BuildResponse& response, bool may_have_kernels = true) {
  cl_program handle = program.handle.get();
  for (const auto& device : program.devices) {
    cl_device_id native = device->handle.get();
    v1::DeviceBuild& build = *response.add_builds();
    build.set_device(device->description.id());
    build.set_status(QueryValue<cl_build_status>(clGetProgramBuildInfo, handle, native,
                                                 CL_PROGRAM_BUILD_STATUS));
    build.set_binary_type(QueryValue<cl_program_binary_type>(clGetProgramBuildInfo, handle, native,
                                                             CL_PROGRAM_BINARY_TYPE));
    build.set_log(ToUtf8(QueryText(clGetProgramBuildInfo, handle, native, CL_PROGRAM_BUILD_LOG)));
  }
  program.executable = false;
  const bool has_code = std::ranges::any_of(response.builds(), [](const v1::DeviceBuild& build) {
    return build.status() == CL_BUILD_SUCCESS &&
           build.binary_type() == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  });
  if (!may_have_kernels || (!has_code && !program.built_in)) return;
  const auto names = QueryBytes(clGetProgramInfo, handle, CL_PROGRAM_KERNEL_NAMES);
  if (!names.ok()) return;
  program.executable = true;
  response.set_executable(true);
  for (const auto name : absl::StrSplit(names->c_str(), ';', absl::SkipEmpty())) {
    response.add_kernel_names(ToUtf8({name.data(), name.size()}));
  }
}

// Runs `work` beside the dispatch thread, then `then` on that thread, and then replies.
Status RunJob(Session& session, Call& call, std::function<Status(v1::Reply&)> work,
              std::function<void(v1::Reply&)> then) {
  auto outcome = std::make_shared<std::pair<Status, v1::Reply>>();
  session.jobs.Run([outcome, work = std::move(work)] { outcome->first = work(outcome->second); },
                   [&session, caller = call.caller, outcome, then = std::move(then)] {
                     then(outcome->second);
                     session.responder.Send(caller, outcome->first, outcome->second);
                   });
  call.deferred = true;
  return {};
}

Status Build(const Program& program, const Devices& devices, const std::string& options,
             bool compile_only) {
  const auto natives = NativeDevices(devices);
  const auto build = [&](const std::string& all_options) {
    cl_program handle = program.handle.get();
    return Check(compile_only
                     ? clCompileProgram(handle, natives.size(), natives.data(), all_options.c_str(),
                                        0, nullptr, nullptr, nullptr, nullptr)
                     : clBuildProgram(handle, natives.size(), natives.data(), all_options.c_str(),
                                      nullptr, nullptr),
                 "build the program");
  };
  // Argument info gives the kernels' signatures. Where asking for it can break a build, try again
  // without; after a separate compile it would break the link, where there is no second try.
  const bool risky = devices.front()->quirks.argument_info_can_break_builds;
  if ((!program.source && !program.from_il) || (risky && compile_only)) return build(options);
  Status status = build(absl::StrCat("-cl-kernel-arg-info", options.empty() ? "" : " ", options));
  return !status.ok() && risky ? build(options) : status;
}

Result<std::vector<std::string>> ReadDriverBinaries(cl_program program) {
  YONDER_LET(size_bytes, QueryBytes(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
  std::vector<size_t> sizes(size_bytes.size() / sizeof(size_t));
  size_bytes.copy(reinterpret_cast<char*>(sizes.data()), sizes.size() * sizeof(size_t));
  std::vector<std::string> binaries(sizes.size());
  std::vector<char*> pointers;
  for (size_t index = 0; index < sizes.size(); ++index) {
    binaries[index].resize(sizes[index]);
    pointers.push_back(binaries[index].data());
  }
  if (std::ranges::all_of(binaries, &std::string::empty)) return binaries;
  YONDER_TRY(Check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, pointers.size() * sizeof(char*),
                                    pointers.data(), nullptr),
                   "export the binaries"));
  return binaries;
}

Status Export(const Program& program, const Devices& devices, v1::Binaries& response) {
  cl_program handle = program.handle.get();
  YONDER_LET(binaries, ReadDriverBinaries(handle));
  internal::v1::ProgramBinary binary;
  cl_uint count = 0;
  if (program.executable && clCreateKernelsInProgram(handle, 0, nullptr, &count) == CL_SUCCESS &&
      count > 0) {
    std::vector<cl_kernel> kernels(count);
    YONDER_TRY(Check(clCreateKernelsInProgram(handle, count, kernels.data(), nullptr),
                     "create the kernels"));
    for (cl_kernel kernel : kernels) {
      *binary.add_signatures() = LearnSignature(KernelHandle(kernel).get(), program);
    }
  }
  for (const auto& device : devices) {
    // PoCL 3.1 keeps one binary for all the sub-devices of a device.
    size_t index = std::ranges::find(program.devices, device) - program.devices.begin();
    if (index >= binaries.size()) index = 0;
    binary.set_driver_binary(binaries.empty() ? "" : binaries[index]);
    response.add_binaries(binary.driver_binary().empty() ? "" : SealBinary(binary));
  }
  return {};
}

}  // namespace

Result<std::shared_ptr<Program>> FindIdleProgram(const Session& session, uint64_t id) {
  YONDER_LET(program, session.objects.Find<Program>(id));
  if (program->building) {
    return Status(CL_INVALID_OPERATION, absl::StrCat("program ", id, " is still being built"));
  }
  return program;
}

Made Make(Session& session, const v1::CreateProgramRequest& request, v1::Reply& reply) {
  YONDER_LET(context, session.objects.Find<Context>(request.context()));
  YONDER_LET(devices, session.objects.FindDevices(request.devices(), context->devices));
  auto program = Adopt<Program>(context, ProgramHandle());
  program->devices = devices;
  v1::CreateProgramResponse& response = *reply.mutable_program();
  YONDER_LET(handle, FromOrigin(request, *program, response));
  program->handle = std::move(handle);
  program->built_in = request.has_built_in_kernels();
  const bool needs_build =
      request.has_binaries() && program->devices.front()->quirks.calls_loaded_binaries_built;
  if (!program->source) DescribeBuild(*program, *response.mutable_state(), !needs_build);
  return program;
}

Status Answer(Session& session, const v1::SetSpecializationConstantRequest& request,
              Call& /*call*/) {
  YONDER_LET(program, FindIdleProgram(session, request.program()));
  YONDER_TRY(CheckTakesIl(*program));
  if (!program->from_il) return {CL_INVALID_PROGRAM, "the program was not made from SPIR-V"};
  const std::string& value = request.constant().value();
  return Check(clSetProgramSpecializationConstant(program->handle.get(), request.constant().id(),
                                                  value.size(), value.data()),
               "set that constant");
}

Status Answer(Session& session, const v1::BuildProgramRequest& request, Call& call) {
  YONDER_LET(program, FindIdleProgram(session, request.program()));
  YONDER_LET(devices, session.objects.FindDevices(request.devices(), program->devices));
  if (program->readers > 0)
    return {CL_INVALID_OPERATION, "the program is being linked or exported"};
  std::string options = request.has_options() ? request.options() : request.options_bytes();
  if (!request.headers().empty()) {
    YONDER_LET(folder, WriteHeaders(request.headers()));
    options = absl::StrCat("-I ", folder, options.empty() ? "" : " ", options);
  }
  const bool rewritten = !request.source().empty() && request.source() != program->source;
  const bool stale = std::exchange(program->built, true) && devices == program->devices &&
                     devices.front()->quirks.repeats_failed_builds;
  if (program->source && (rewritten || stale)) {
    if (rewritten) program->source = request.source();
    YONDER_LET(handle, FromSource(*program->context, *program->source));
    program->handle = std::move(handle);
  }
  program->building = true;
  return RunJob(
      session, call,
      [program = program, devices = devices, options, id = request.program(),
       compile_only = request.compile_only()](v1::Reply& reply) {
        Status status = Build(*program, devices, options, compile_only);
        reply.mutable_build()->set_program(id);
        DescribeBuild(*program, *reply.mutable_build());
        return status;
      },
      [program = program](v1::Reply& /*reply*/) { program->building = false; });
}

Status Answer(Session& session, const v1::LinkProgramRequest& request, Call& call) {
  YONDER_LET(context, session.objects.Find<Context>(request.context()));
  YONDER_LET(devices, session.objects.FindDevices(request.devices(), context->devices));
  if (request.inputs().empty()) return {CL_INVALID_VALUE, "there is nothing to link"};
  Programs inputs;
  std::vector<cl_program> handles;
  for (const uint64_t input_id : request.inputs()) {
    YONDER_TRY(session.objects.FindIn<Program>(*context, input_id));
    YONDER_LET(input, FindIdleProgram(session, input_id));
    inputs.push_back(input);
    handles.push_back(input->handle.get());
  }
  YONDER_LET(id, session.objects.Claim(request.id()));
  auto program = Adopt<Program>(context, ProgramHandle());
  program->devices = devices;
  const auto link = [program, handles, options = request.options()](v1::Reply& reply) {
    const auto natives = NativeDevices(program->devices);
    cl_int code = CL_SUCCESS;
    program->handle = ProgramHandle(clLinkProgram(program->context->handle.get(), natives.size(),
                                                  natives.data(), options.c_str(), handles.size(),
                                                  handles.data(), nullptr, nullptr, &code));
    if (program->handle) DescribeBuild(*program, *reply.mutable_build());
    return Check(code, "link the program");
  };
  for (const auto& input : inputs) ++input->readers;
  // A unary caller learns no ID from a failure, so it could never release the program.
  const auto enter = [&session, program, inputs, id = id,
                      chosen = request.id() != 0](v1::Reply& reply) {
    for (const auto& input : inputs) --input->readers;
    if (!program->handle) return;
    if (!chosen && reply.build().builds(0).status() != CL_BUILD_SUCCESS) return;
    session.objects.Insert(id, program);
    reply.mutable_build()->set_program(id);
  };
  return RunJob(session, call, link, enter);
}

Status Answer(Session& session, const v1::GetBinariesRequest& request, Call& call) {
  YONDER_LET(program, FindIdleProgram(session, request.program()));
  YONDER_LET(devices, session.objects.FindDevices(request.devices(), program->devices));
  ++program->readers;
  return RunJob(
      session, call,
      [program = program, devices = devices](v1::Reply& reply) {
        return Export(*program, devices, *reply.mutable_binaries());
      },
      [program = program](v1::Reply& /*reply*/) { --program->readers; });
}

}  // namespace yonder::worker
