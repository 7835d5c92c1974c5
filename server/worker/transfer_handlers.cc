// Reads, writes, copies, fills and migrations.
#include "server/worker/handlers.h"

namespace yonder::worker {
namespace {

constexpr Triple kZero{};

// The checked part of a buffer or an SVM allocation that a command covers.
struct Area {
  cl_mem handle() const { return memory->handle.get(); }
  std::byte* svm() const { return memory->svm != nullptr ? memory->svm + offset : nullptr; }
  // Some drivers check each coordinate on its own, so the offset is spread over all three.
  Triple origin() const {
    const size_t in_slice = offset % layout.slice_pitch;
    return {in_slice % layout.row_pitch, in_slice / layout.row_pitch, offset / layout.slice_pitch};
  }

  std::shared_ptr<LinearMemory> memory;
  size_t offset;
  Layout layout;
};

Result<Area> FindArea(const Submission& submission, uint64_t id, size_t offset, size_t size,
                      const v1::Rectangle& rectangle) {
  YONDER_LET(memory, submission.Find<LinearMemory>(id));
  Layout layout = Layout::Linear(size);
  if (rectangle.has_region()) {
    if (memory->svm != nullptr) return Status(CL_INVALID_MEM_OBJECT, "SVM has no rectangles");
    YONDER_LET(pitched, Layout::Make(ToTriple(rectangle.region()), rectangle.row_pitch(),
                                     rectangle.slice_pitch()));
    layout = pitched;
  }
  YONDER_TRY(CheckRange(offset, layout.Extent(), memory->size));
  return Area{std::move(memory), offset, layout};
}

struct ImageArea {
  cl_mem handle() const { return image->handle.get(); }
  size_t size() const { return Volume(image->shape.InBytes(region)); }

  std::shared_ptr<Image> image;
  Triple origin;
  Triple region;
};

Result<ImageArea> FindImageArea(const Submission& submission, uint64_t id, const v1::Box& origin,
                                const v1::Box& region) {
  YONDER_LET(image, submission.Find<Image>(id));
  YONDER_TRY(image->shape.CheckBox(ToTriple(origin), ToTriple(region)));
  return ImageArea{std::move(image), ToTriple(origin), ToTriple(region)};
}

}  // namespace

Status Submit(Submission& submission, const v1::ReadBufferRequest& request) {
  YONDER_LET(area, FindArea(submission, request.buffer(), request.offset(), request.size(),
                            request.rectangle()));
  const size_t size = area.layout.PackedSize();
  YONDER_LET(target, submission.Target(request.slot(), size));
  if (area.svm() != nullptr) {
    return submission.Enqueue(clEnqueueSVMMemcpy, CL_FALSE, target, area.svm(), size);
  }
  if (area.layout.IsPacked()) {
    return submission.Enqueue(clEnqueueReadBuffer, area.handle(), CL_FALSE, area.offset, size,
                              target);
  }
  return submission.Enqueue(clEnqueueReadBufferRect, area.handle(), CL_FALSE, area.origin().data(),
                            kZero.data(), area.layout.region.data(), area.layout.row_pitch,
                            area.layout.slice_pitch, 0, 0, target);
}

Status Submit(Submission& submission, const v1::WriteBufferRequest& request) {
  YONDER_LET(area, FindArea(submission, request.buffer(), request.offset(),
                            request.size() != 0 ? request.size() : request.data().size(),
                            request.rectangle()));
  const size_t size = area.layout.PackedSize();
  YONDER_LET(source, submission.Source(request.slot(), request.data(), size));
  if (area.svm() != nullptr) {
    return submission.Enqueue(clEnqueueSVMMemcpy, CL_FALSE, area.svm(), source, size);
  }
  if (area.layout.IsPacked()) {
    return submission.Enqueue(clEnqueueWriteBuffer, area.handle(), CL_FALSE, area.offset, size,
                              source);
  }
  return submission.Enqueue(clEnqueueWriteBufferRect, area.handle(), CL_FALSE, area.origin().data(),
                            kZero.data(), area.layout.region.data(), area.layout.row_pitch,
                            area.layout.slice_pitch, 0, 0, source);
}

Status Submit(Submission& submission, const v1::CopyBufferRequest& request) {
  YONDER_LET(source, FindArea(submission, request.source(), request.source_offset(), request.size(),
                              request.source_rectangle()));
  YONDER_LET(target, FindArea(submission, request.target(), request.target_offset(), request.size(),
                              request.target_rectangle()));
  if (source.layout.region != target.layout.region) {
    return {CL_INVALID_VALUE, "the source and target regions differ"};
  }
  if ((source.svm() == nullptr) != (target.svm() == nullptr)) {
    return {CL_INVALID_MEM_OBJECT, "a copy cannot mix a buffer and SVM"};
  }
  const size_t size = source.layout.PackedSize();
  if (source.svm() != nullptr) {
    return submission.Enqueue(clEnqueueSVMMemcpy, CL_FALSE, target.svm(), source.svm(), size);
  }
  if (source.layout.IsPacked() && target.layout.IsPacked()) {
    return submission.Enqueue(clEnqueueCopyBuffer, source.handle(), target.handle(), source.offset,
                              target.offset, size);
  }
  return submission.Enqueue(
      clEnqueueCopyBufferRect, source.handle(), target.handle(), source.origin().data(),
      target.origin().data(), source.layout.region.data(), source.layout.row_pitch,
      source.layout.slice_pitch, target.layout.row_pitch, target.layout.slice_pitch);
}

Status Submit(Submission& submission, const v1::FillBufferRequest& request) {
  YONDER_LET(area, FindArea(submission, request.buffer(), request.offset(), request.size(), {}));
  const std::string& pattern = request.pattern();
  YONDER_TRY(CheckFillPattern(pattern.size(), request.offset(), request.size()));
  if (area.svm() != nullptr) {
    return submission.Enqueue(clEnqueueSVMMemFill, area.svm(), pattern.data(), pattern.size(),
                              request.size());
  }
  return submission.Enqueue(clEnqueueFillBuffer, area.handle(), pattern.data(), pattern.size(),
                            request.offset(), request.size());
}

Status Submit(Submission& submission, const v1::ReadImageRequest& request) {
  YONDER_LET(area, FindImageArea(submission, request.image(), request.origin(), request.region()));
  YONDER_LET(target, submission.Target(request.slot(), area.size()));
  return submission.Enqueue(clEnqueueReadImage, area.handle(), CL_FALSE, area.origin.data(),
                            area.region.data(), 0, 0, target);
}

Status Submit(Submission& submission, const v1::WriteImageRequest& request) {
  YONDER_LET(area, FindImageArea(submission, request.image(), request.origin(), request.region()));
  YONDER_LET(source, submission.Source(request.slot(), request.data(), area.size()));
  return submission.Enqueue(clEnqueueWriteImage, area.handle(), CL_FALSE, area.origin.data(),
                            area.region.data(), 0, 0, source);
}

Status Submit(Submission& submission, const v1::CopyImageRequest& request) {
  const auto source_buffer = submission.Find<Buffer>(request.source());
  const auto target_buffer = submission.Find<Buffer>(request.target());
  const auto source =
      FindImageArea(submission, request.source(), request.source_origin(), request.region());
  const auto target =
      FindImageArea(submission, request.target(), request.target_origin(), request.region());
  if (source_buffer.ok()) {
    YONDER_TRY(target);
    const size_t offset = request.source_origin().x();
    YONDER_TRY(CheckRange(offset, target->size(), (*source_buffer)->size));
    return submission.Enqueue(clEnqueueCopyBufferToImage, (*source_buffer)->handle.get(),
                              target->handle(), offset, target->origin.data(),
                              target->region.data());
  }
  YONDER_TRY(source);
  if (target_buffer.ok()) {
    const size_t offset = request.target_origin().x();
    YONDER_TRY(CheckRange(offset, source->size(), (*target_buffer)->size));
    return submission.Enqueue(clEnqueueCopyImageToBuffer, source->handle(),
                              (*target_buffer)->handle.get(), source->origin.data(),
                              source->region.data(), offset);
  }
  YONDER_TRY(target);
  return submission.Enqueue(clEnqueueCopyImage, source->handle(), target->handle(),
                            source->origin.data(), target->origin.data(), source->region.data());
}

Status Submit(Submission& submission, const v1::FillImageRequest& request) {
  YONDER_LET(area, FindImageArea(submission, request.image(), request.origin(), request.region()));
  const size_t size = area.image->shape.FillColorSize();
  if (request.color().size() != size) {
    return {CL_INVALID_VALUE, absl::StrCat("this image's fill color has ", size, " bytes")};
  }
  cl_uint4 color{};
  request.color().copy(reinterpret_cast<char*>(&color), size);
  return submission.Enqueue(clEnqueueFillImage, area.handle(), &color, area.origin.data(),
                            area.region.data());
}

Status Submit(Submission& submission, const v1::MigrateRequest& request) {
  std::vector<cl_mem> handles;
  for (const uint64_t id : request.objects()) {
    YONDER_LET(memory, submission.Find<Memory>(id));
    if (memory->handle) handles.push_back(memory->handle.get());
  }
  // Migration is a hint, and SVM goes without it.
  if (handles.empty()) return submission.Enqueue(clEnqueueMarkerWithWaitList);
  return submission.Enqueue(clEnqueueMigrateMemObjects, handles.size(), handles.data(),
                            request.flags());
}

}  // namespace yonder::worker
