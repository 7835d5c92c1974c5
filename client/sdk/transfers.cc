// Queue's functions that move a buffer's bytes to and from host memory and files.
#include <cerrno>
#include <cstdio>
#include <deque>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "client/sdk/access.h"
#include "common/limits.h"

namespace yonder {
namespace {

// One piece travels while the host works on the other.
constexpr size_t kPieceSize = 8 * kMiB;
constexpr size_t kPiecesInFlight = 2;

using detail::ByteRange;

// Moves `total` bytes. For each piece, `start` enqueues it and `finish` runs once it is complete.
void MoveInPieces(const Queue& queue, size_t total, const Progress& progress,
                  absl::FunctionRef<Event(ByteRange)> start,
                  absl::FunctionRef<void(ByteRange)> finish) {
  std::deque<std::pair<ByteRange, Event>> in_flight;
  // After a failure, no piece may be left using memory that is about to be freed.
  const absl::Cleanup drain = [&] {
    for (const auto& [piece, event] : in_flight) {
      static_cast<void>(core::Event::WaitAll(detail::ShareAll({event})));
    }
  };
  if (total == 0 && progress) progress(0, 0);
  for (size_t started = 0; started < total || !in_flight.empty();) {
    if (started < total && in_flight.size() < kPiecesInFlight) {
      const ByteRange piece{started, std::min(kPieceSize, total - started)};
      in_flight.emplace_back(piece, start(piece));
      queue.Flush();
      started += piece.size;
      continue;
    }
    const auto [piece, event] = std::move(in_flight.front());
    in_flight.pop_front();
    event.Wait();
    finish(piece);
    if (progress) progress(piece.offset + piece.size, total);
  }
}

// Host memory for the pieces in flight.
class PieceRoom {
 public:
  explicit PieceRoom(size_t total) : bytes_(std::min(total, kPieceSize * kPiecesInFlight)) {}
  std::span<std::byte> For(ByteRange piece) {
    return std::span(bytes_).subspan(piece.offset % bytes_.size(), piece.size);
  }

 private:
  std::vector<std::byte> bytes_;
};

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

[[noreturn]] void ThrowFileError(const char* action, const std::filesystem::path& file,
                                 const std::string& cause = std::strerror(errno)) {
  throw Error(CL_INVALID_VALUE, absl::StrCat("cannot ", action, " ", file.string(), ": ", cause));
}

void CheckFits(const AnyBuffer& buffer, size_t offset, size_t size) {
  if (Add(offset, size) <= buffer.size_bytes()) return;
  throw Error(CL_INVALID_VALUE, absl::StrCat(size, " bytes at byte ", offset,
                                             " do not fit a buffer of ", buffer.size_bytes()));
}

}  // namespace

Event Queue::ReadBytesAsync(const AnyBuffer& buffer, std::span<std::byte> target, size_t offset,
                            const WaitList& wait_list) const {
  CheckFits(buffer, offset, target.size());
  if (target.empty()) return Marker(wait_list);
  return detail::EventOf(detail::Unwrap<core::Buffer>(buffer).Read(
      detail::Unwrap<core::Queue>(*this), detail::After(wait_list), offset, target.size(),
      target.data()));
}

Event Queue::WriteBytesAsync(const AnyBuffer& buffer, std::span<const std::byte> source,
                             size_t offset, const WaitList& wait_list) const {
  CheckFits(buffer, offset, source.size());
  if (source.empty()) return Marker(wait_list);
  return detail::EventOf(detail::Unwrap<core::Buffer>(buffer).Write(
      detail::Unwrap<core::Queue>(*this), detail::After(wait_list), offset, source.size(),
      source.data()));
}

void Queue::ReadBytes(const AnyBuffer& buffer, std::span<std::byte> target, size_t offset,
                      const Progress& progress) const {
  CheckFits(buffer, offset, target.size());
  if (progress) {
    const auto start = [&](ByteRange piece) {
      return ReadBytesAsync(buffer, target.subspan(piece.offset, piece.size), offset + piece.offset,
                            {});
    };
    MoveInPieces(*this, target.size(), progress, start, [](ByteRange) {});
  } else if (!target.empty()) {
    detail::Take(detail::Unwrap<core::Buffer>(buffer).Read(detail::Unwrap<core::Queue>(*this),
                                                           {.blocking = true}, offset,
                                                           target.size(), target.data()));
  }
}

void Queue::WriteBytes(const AnyBuffer& buffer, std::span<const std::byte> source, size_t offset,
                       const Progress& progress) const {
  CheckFits(buffer, offset, source.size());
  if (progress) {
    const auto start = [&](ByteRange piece) {
      return WriteBytesAsync(buffer, source.subspan(piece.offset, piece.size),
                             offset + piece.offset, {});
    };
    MoveInPieces(*this, source.size(), progress, start, [](ByteRange) {});
  } else if (!source.empty()) {
    detail::Take(detail::Unwrap<core::Buffer>(buffer).Write(detail::Unwrap<core::Queue>(*this),
                                                            {.blocking = true}, offset,
                                                            source.size(), source.data()));
  }
}

void Queue::ReadElementsToFile(const AnyBuffer& buffer, size_t element_size,
                               const std::filesystem::path& file, Slice slice,
                               const Progress& progress) const {
  const ByteRange range = detail::Resolve(buffer, element_size, slice);
  File stream(std::fopen(file.c_str(), "wbe"));
  if (stream == nullptr) ThrowFileError("write", file);
  PieceRoom room(range.size);
  const auto start = [&](ByteRange piece) {
    return ReadBytesAsync(buffer, room.For(piece), range.offset + piece.offset, {});
  };
  const auto finish = [&](ByteRange piece) {
    if (std::fwrite(room.For(piece).data(), 1, piece.size, stream.get()) != piece.size) {
      ThrowFileError("write", file);
    }
  };
  MoveInPieces(*this, range.size, progress, start, finish);
  if (std::fclose(stream.release()) != 0) ThrowFileError("write", file);
}

size_t Queue::WriteElementsFromFile(const AnyBuffer& buffer, size_t element_size,
                                    const std::filesystem::path& file, size_t offset,
                                    const Progress& progress) const {
  std::error_code error;
  const size_t size = std::filesystem::file_size(file, error);
  if (error) ThrowFileError("read", file, error.message());
  if (size % element_size != 0) {
    ThrowFileError("read", file,
                   absl::StrCat("its ", size, " bytes are no multiple of ", element_size));
  }
  const ByteRange range = detail::Resolve(buffer, element_size, {offset, size / element_size});
  const File stream(std::fopen(file.c_str(), "rbe"));
  if (stream == nullptr) ThrowFileError("read", file);
  PieceRoom room(size);
  const auto start = [&](ByteRange piece) {
    if (std::fread(room.For(piece).data(), 1, piece.size, stream.get()) != piece.size) {
      if (std::ferror(stream.get()) != 0) ThrowFileError("read", file);
      ThrowFileError("read", file, "it has shrunk");
    }
    return WriteBytesAsync(buffer, room.For(piece), range.offset + piece.offset, {});
  };
  MoveInPieces(*this, size, progress, start, [](ByteRange) {});
  return size / element_size;
}

}  // namespace yonder
