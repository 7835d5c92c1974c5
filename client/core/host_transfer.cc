#include "client/core/host_transfer.h"

#include <algorithm>

#include "client/core/session.h"

namespace yonder::core {
namespace {

// A transfer is cut into at least this many pieces, so that copying and the link overlap.
constexpr size_t kWantedPieces = 8;
constexpr size_t kMinPieceSize = 256 * kKiB;

template <typename Request>
void DescribeBufferPart(const DeviceArea& area, Request& request) {
  request.set_buffer(area.id);
  request.set_offset(area.offset);
  if (area.layout.IsPacked()) return request.set_size(area.layout.PackedSize());
  SetRectangle(area.layout, *request.mutable_rectangle());
}

template <typename Request>
void DescribeImagePart(const DeviceArea& area, Request& request) {
  const Triple& bytes = area.layout.region;
  request.set_image(area.id);
  SetBox(area.origin, *request.mutable_origin());
  SetBox({bytes[0] / area.element_size, bytes[1], bytes[2]}, *request.mutable_region());
}

template <typename Request>
void AddData(const HostTransfer& transfer, uint32_t slot, Request& request) {
  if (slot != 0) return request.set_slot(slot);
  std::string& data = *request.mutable_data();
  data.resize(transfer.host_layout.PackedSize());
  transfer.host_layout.Pack(transfer.host, reinterpret_cast<std::byte*>(data.data()));
}

bool IsUpload(const HostTransfer& transfer) {
  return transfer.direction == HostTransfer::Direction::kUpload;
}

// With slot 0, a write's command takes its bytes from host memory now.
v1::Command TransferCommand(const HostTransfer& transfer, uint32_t slot) {
  v1::Command command;
  const bool image = transfer.device.element_size != 0;
  if (IsUpload(transfer) && image) {
    DescribeImagePart(transfer.device, *command.mutable_write_image());
    AddData(transfer, slot, *command.mutable_write_image());
  } else if (IsUpload(transfer)) {
    DescribeBufferPart(transfer.device, *command.mutable_write_buffer());
    AddData(transfer, slot, *command.mutable_write_buffer());
  } else if (image) {
    DescribeImagePart(transfer.device, *command.mutable_read_image());
    command.mutable_read_image()->set_slot(slot);
  } else {
    DescribeBufferPart(transfer.device, *command.mutable_read_buffer());
    command.mutable_read_buffer()->set_slot(slot);
  }
  return command;
}

std::span<const std::byte> HostRange(const HostTransfer& transfer) {
  return {transfer.host, transfer.host_layout.Extent()};
}

// Notes what a download is going to write, and whether an earlier one is going to write here.
class TransferTask : public Task {
 public:
  explicit TransferTask(const HostTransfer& transfer) : transfer_(transfer) {}

  void Prepare(Session& session) override {
    session_ = &session;
    follows_download_ = session.downloads().MayTouch(HostRange(transfer_));
    if (!IsUpload(transfer_)) download_ = session.downloads().Add(HostRange(transfer_));
  }
  void Complete(bool /*succeeded*/) override {
    if (!IsUpload(transfer_)) session_->downloads().Remove(download_);
  }

 protected:
  HostTransfer transfer_;
  Session* session_ = nullptr;
  bool follows_download_ = false;

 private:
  PendingDownloads::Entry download_;
};

class InlineTransfer final : public TransferTask {
 public:
  using TransferTask::TransferTask;

  // A read's bytes land only at completion, which is in order whatever the order of replies.
  bool NeedsPredecessorsComplete() const override {
    return follows_download_ && IsUpload(transfer_);
  }

  void Start(Event& event) override {
    v1::Command command = TransferCommand(transfer_, 0);
    event.SendPiece(command, [this, &event](v1::Reply& reply) {
      if (IsUpload(transfer_) || reply.has_error()) return;
      data_ = std::move(*reply.mutable_data()->mutable_data());
      if (data_.size() == transfer_.host_layout.PackedSize()) return;
      event.Fail({CL_OUT_OF_RESOURCES, "the server sent the wrong number of bytes"});
    });
    event.MarkSent();
  }

  void Complete(bool succeeded) override {
    TransferTask::Complete(succeeded);
    if (!succeeded || IsUpload(transfer_)) return;
    transfer_.host_layout.Unpack(reinterpret_cast<const std::byte*>(data_.data()), transfer_.host);
  }

 private:
  std::string data_;
};

// The event outlasts every piece, and owns this task.
class StagedTransfer final : public TransferTask {
 public:
  StagedTransfer(const HostTransfer& transfer, const Transport::Tuning& tuning)
      : TransferTask(transfer), max_in_flight_(tuning.pieces_in_flight) {
    const size_t total = transfer.host_layout.PackedSize();
    const size_t limit = std::clamp(total / kWantedPieces, kMinPieceSize, tuning.piece_size);
    const Triple& region = transfer.host_layout.region;
    // Whole slices if they fit, or else whole rows, or else whole pixels.
    const size_t unit = transfer.device.element_size != 0 ? transfer.device.element_size : 4 * kKiB;
    step_[0] = region[0] <= limit ? region[0] : limit / unit * unit;
    step_[1] = step_[0] < region[0] ? 1 : std::min(region[1], limit / region[0]);
    step_[2] = std::max<size_t>(limit / (region[0] * region[1]), 1);
  }

  bool IsSingleCommand() const override { return false; }
  bool NeedsPredecessorsComplete() const override { return follows_download_; }

  void Start(Event& event) override {
    event_ = &event;
    StartPieces();
  }

 private:
  bool HasNextPiece() const {
    return next_[2] < transfer_.host_layout.region[2] && !event_->failed();
  }

  HostTransfer TakeNextPiece() {
    const Triple& whole = transfer_.host_layout.region;
    HostTransfer piece = transfer_;
    DeviceArea& area = piece.device;
    for (size_t axis = 0; axis < whole.size(); ++axis) {
      area.layout.region[axis] = std::min(step_[axis], whole[axis] - next_[axis]);
      area.origin[axis] += next_[axis] / (axis == 0 ? std::max<size_t>(area.element_size, 1) : 1);
    }
    piece.host_layout.region = area.layout.region;
    piece.host += transfer_.host_layout.OffsetOf(next_);
    area.offset += area.layout.OffsetOf(next_);
    for (size_t axis = 0; (next_[axis] += step_[axis]) >= whole[axis] && axis < 2; ++axis) {
      next_[axis] = 0;
    }
    return piece;
  }

  void StartPieces() {
    event_->BeginWork();
    while (in_flight_ < max_in_flight_ && HasNextPiece()) {
      ++in_flight_;
      ++unsent_;
      event_->BeginWork();
      session_->staging().Take(
          [this, event = event_->shared(), piece = TakeNextPiece()](uint32_t slot) {
            IsUpload(piece) ? Copy(piece, slot) : Send(piece, slot);
          });
    }
    NoteIfSent();
    event_->EndWork();
  }

  void Send(const HostTransfer& piece, uint32_t slot) {
    event_->BeginWork();
    if (event_->failed()) {
      EndPiece(slot);
    } else {
      v1::Command command = TransferCommand(piece, slot);
      event_->SendPiece(command, [this, piece, slot](v1::Reply& /*reply*/) {
        IsUpload(piece) || event_->failed() ? EndPiece(slot) : Copy(piece, slot);
      });
    }
    --unsent_;
    NoteIfSent();
    event_->EndWork();
  }

  void Copy(const HostTransfer& piece, uint32_t slot) {
    session_->staging().copiers().Post([this, event = event_->shared(), piece, slot] {
      Connection& connection = event->connection();
      Transport& transport = connection.transport();
      const Status status = IsUpload(piece) ? transport.Put(slot, piece.host, piece.host_layout)
                                            : transport.Get(slot, piece.host, piece.host_layout);
      const Connection::Lock lock = connection.Acquire();
      Statistics& statistics = connection.statistics();
      (IsUpload(piece) ? statistics.bytes_sent : statistics.bytes_received) +=
          piece.host_layout.PackedSize();
      if (!status.ok()) {
        connection.Lose(status);
        event->Fail(connection.lost());
      }
      IsUpload(piece) ? Send(piece, slot) : EndPiece(slot);
      connection.Notify();
    });
  }

  void EndPiece(uint32_t slot) {
    --in_flight_;
    session_->staging().Return(slot);
    StartPieces();
    event_->EndWork();
  }

  void NoteIfSent() {
    if (unsent_ == 0 && !HasNextPiece() && !std::exchange(sent_, true)) event_->MarkSent();
  }

  const int max_in_flight_;
  Event* event_ = nullptr;
  Triple step_{};
  Triple next_{};
  int in_flight_ = 0;
  int unsent_ = 0;
  bool sent_ = false;
};

class HostWork final : public Task {
 public:
  explicit HostWork(std::function<void()> work) : work_(std::move(work)) {}

  bool IsSingleCommand() const override { return false; }
  bool NeedsPredecessorsComplete() const override { return true; }

  // The marker waits for the commands that have no event.
  void Start(Event& event) override {
    v1::Command command;
    command.mutable_enqueue_marker();
    event.SendPiece(command, [this, self = event.shared()](v1::Reply& /*reply*/) {
      if (self->failed()) return self->MarkSent();
      // The work may be the application's, which must not hold up copies or other callbacks.
      static auto* const threads = new ThreadPool("yonder-host", 4);
      threads->Post([this, self] {
        work_();
        const Connection::Lock lock = self->connection().Acquire();
        self->MarkSent();
        self->connection().Notify();
      });
    });
  }

 private:
  std::function<void()> work_;
};

}  // namespace

Enqueued EnqueueTransfer(Queue& queue, cl_command_type type, const Ordering& ordering,
                         const Uses& uses, const HostTransfer& transfer) {
  Connection& connection = queue.connection();
  Connection::Lock lock = connection.Acquire();
  if (transfer.host_layout.PackedSize() > connection.tuning().inline_limit) {
    return queue.Submit(lock, type, ordering, uses,
                        std::make_unique<StagedTransfer>(transfer, connection.tuning()));
  }
  if (IsUpload(transfer) && !queue.session().downloads().MayTouch(HostRange(transfer))) {
    const bool untracked = queue.CanSendUntracked(ordering, uses);
    if (untracked || queue.CanWriteEarly(ordering, uses)) {
      v1::Command command = TransferCommand(transfer, 0);
      return untracked ? queue.SendUntracked(lock, command) : queue.WriteEarly(lock, command);
    }
  }
  return queue.Submit(lock, type, ordering, uses, std::make_unique<InlineTransfer>(transfer));
}

Enqueued EnqueueHostWork(Queue& queue, cl_command_type type, const Ordering& ordering,
                         std::function<void()> work) {
  Connection::Lock lock = queue.connection().Acquire();
  return queue.Submit(lock, type, ordering, {}, std::make_unique<HostWork>(std::move(work)));
}

}  // namespace yonder::core
