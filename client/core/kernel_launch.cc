// Kernel::Launch.
#include <algorithm>

#include "client/core/kernel.h"
#include "client/core/memory.h"
#include "client/core/svm.h"
#include "common/parameters.h"
#include "common/shortcuts.h"

namespace yonder::core {
namespace {

constexpr size_t kMaxAcceptedLaunches = 4096;

}  // namespace

// The driver's answer to a launch of a new shape. Guarded by the session lock.
struct Trial {
  // The launch is being enqueued, so its caller can still be told of a refusal.
  bool open = true;
  bool sent = false;
  std::optional<Status> verdict;
};

// A launch that may be held. It has all its arguments, as other launches may overtake it.
class Kernel::LaunchTask final : public Task {
 public:
  LaunchTask(Kernel& kernel, v1::Command command, std::shared_ptr<Trial> trial)
      : kernel_(kernel), command_(std::move(command)), trial_(std::move(trial)) {}

  void Start(Event& event) override {
    kernel_.server_is_current_ = false;
    if (trial_ != nullptr && trial_->open) {
      trial_->sent = true;
      event.SendOnTrial(command_,
                        [trial = trial_](Status verdict) { trial->verdict = std::move(verdict); });
    } else {
      event.SendPiece(command_);
    }
    event.MarkSent();
  }

 private:
  Kernel& kernel_;  // The event holds it until the launch is sent.
  v1::Command command_;
  const std::shared_ptr<Trial> trial_;
};

Result<Uses> Kernel::CollectUses() {
  Uses uses;
  uses.objects.push_back(shared_from_this());
  for (size_t index = 0; index < bindings_.size(); ++index) {
    const v1::Argument& argument = bindings_[index].argument;
    if (argument.argument_case() == v1::Argument::ARGUMENT_NOT_SET) {
      return ArgumentError(signature(), index, {CL_INVALID_KERNEL_ARGS, "it is not set"});
    }
    if (argument.memory() == 0 && !argument.has_sampler() && !argument.has_svm()) continue;
    std::shared_ptr<Object> object = bindings_[index].object.lock();
    if (object == nullptr) {
      return ArgumentError(signature(), index, {CL_INVALID_KERNEL_ARGS, "it was released"});
    }
    uses.watched |= argument.has_memory() && static_cast<Memory&>(*object).IsWatched();
    uses.objects.push_back(std::move(object));
  }
  for (const auto& weak : indirect_svm_) {
    if (auto svm = weak.lock()) uses.objects.push_back(std::move(svm));
  }
  return uses;
}

Result<KernelDefinition::LaunchShape> Kernel::CheckRange(const Device& device,
                                                         const NdRange& range) const {
  const size_t dimensions = range.global.size();
  const auto fits = [&](const auto& sizes) { return sizes.empty() || sizes.size() == dimensions; };
  if (dimensions < 1 || dimensions > 3 || !fits(range.local) || !fits(range.offset)) {
    return Status(CL_INVALID_WORK_DIMENSION, "a range needs 1 to 3 dimensions, in all its sizes");
  }
  const v1::InfoValue* required = WorkGroupValue(device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  const auto& item_limits = device.Value(CL_DEVICE_MAX_WORK_ITEM_SIZES).numbers().values();
  Triple local{};
  // Bits for what else the driver may object to.
  uint64_t oddities = 0;
  size_t group_size = 1;
  for (size_t axis = 0; axis < dimensions; ++axis) {
    const int index = static_cast<int>(axis);
    const size_t global = range.global[axis];
    const size_t end = Add(global, range.offset.empty() ? 0 : range.offset[axis]);
    if (end == SIZE_MAX && end != global) {
      return Status(CL_INVALID_GLOBAL_OFFSET, "the global offset overflows");
    }
    const uint64_t fixed = required && index < required->numbers().values_size()
                               ? required->numbers().values(index)
                               : 0;
    local[axis] = range.local.empty() ? 0 : range.local[axis];
    const size_t step = std::max<size_t>(local[axis] != 0 ? local[axis] : fixed, 1);
    oddities = oddities << 3U | uint64_t{global == 0} << 2U | uint64_t{end > INT32_MAX} << 1U |
               uint64_t{global % step != 0};
    if (range.local.empty()) continue;
    if (local[axis] == 0 || (fixed != 0 && local[axis] != fixed) ||
        (global % step != 0 && device.Number(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) == 0)) {
      return Status(CL_INVALID_WORK_GROUP_SIZE,
                    absl::StrCat("kernel ", signature().name(), " cannot have local size ",
                                 local[axis], " in dimension ", axis));
    }
    group_size = Multiply(group_size, local[axis]);
    if (group_size <= device.Number(CL_DEVICE_MAX_WORK_GROUP_SIZE) && index < item_limits.size() &&
        local[axis] > item_limits[index]) {
      return Status(CL_INVALID_WORK_ITEM_SIZE, "a local size is larger than the device allows");
    }
  }
  if (group_size > device.Number(CL_DEVICE_MAX_WORK_GROUP_SIZE)) {
    return Status(CL_INVALID_WORK_GROUP_SIZE, "the work-group is larger than the device allows");
  }
  size_t local_memory = 0;
  for (const Binding& binding : bindings_) {
    local_memory = Add(local_memory, binding.argument.local_size());
  }
  return KernelDefinition::LaunchShape{device.id(), dimensions, local[0],    local[1],
                                       local[2],    oddities,   local_memory};
}

void Kernel::DescribeLaunch(const NdRange& range, bool all_arguments, v1::Command& command) {
  v1::EnqueueKernelRequest& request = *command.mutable_enqueue_kernel();
  request.set_kernel(id());
  request.mutable_global_size()->Assign(range.global.begin(), range.global.end());
  request.mutable_local_size()->Assign(range.local.begin(), range.local.end());
  request.mutable_global_offset()->Assign(range.offset.begin(), range.offset.end());
  request.clear_arguments();
  for (const Binding& binding : bindings_) {
    if (all_arguments || binding.changed) *request.add_arguments() = binding.argument;
  }
  request.clear_indirect_svm();
  for (const auto& weak : indirect_svm_) {
    if (const auto svm = weak.lock()) request.add_indirect_svm()->set_allocation(svm->id());
  }
}

Enqueued Kernel::Launch(Queue& queue, const Ordering& ordering, const NdRange& range,
                        cl_command_type type) {
  YONDER_TRY(CheckSameContext(queue));
  std::unique_lock arguments_lock(mutex_);
  YONDER_LET(shape, CheckRange(*queue.device(), range));
  YONDER_LET(uses, CollectUses());
  std::unique_lock definition_lock(definition_->mutex);
  const bool known =
      Enabled(Shortcut::kKnownShapes) && definition_->accepted_launches.contains(shape);
  definition_lock.unlock();

  Connection::Lock lock = connection().Acquire();
  if (known && queue.CanSendUntracked(ordering, uses)) {
    DescribeLaunch(range, !std::exchange(server_is_current_, true), command_);
    for (Binding& binding : bindings_) binding.changed = false;
    return queue.SendUntracked(lock, command_);
  }
  v1::Command command;
  DescribeLaunch(range, true, command);
  arguments_lock.unlock();
  const auto trial = known ? nullptr : std::make_shared<Trial>();
  YONDER_LET(event, queue.Submit(lock, type, ordering, uses,
                                 std::make_unique<LaunchTask>(*this, std::move(command), trial)));
  if (trial == nullptr) return event;
  connection().Wait(lock, [&] { return event->IsSentOrGated(); });
  trial->open = false;
  if (!trial->sent) return event;
  connection().Wait(lock, [&] { return trial->verdict.has_value(); });
  lock.unlock();
  if (!trial->verdict->ok()) {
    return Status(trial->verdict->code(),
                  absl::StrCat("kernel ", signature().name(), ": ", trial->verdict->message()));
  }
  definition_lock.lock();
  if (definition_->accepted_launches.size() >= kMaxAcceptedLaunches) {
    definition_->accepted_launches.clear();
  }
  definition_->accepted_launches.insert(shape);
  return event;
}

}  // namespace yonder::core
