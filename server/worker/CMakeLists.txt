add_library(yonder_worker_library STATIC
  binary_envelope.cc completions.cc context_handlers.cc device_mask.cc devices.cc dispatcher.cc
  event_loop.cc header_files.cc host_memory.cc info_handlers.cc jobs.cc kernel_handlers.cc
  memory_handlers.cc object_table.cc program_handlers.cc responder.cc signatures.cc submission.cc
  transfer_handlers.cc)
target_link_libraries(yonder_worker_library PUBLIC yonder_common OpenCL::OpenCL PkgConfig::xxhash)

add_executable(yonder-worker main.cc)
target_link_libraries(yonder-worker PRIVATE yonder_worker_library protobuf::libprotobuf-lite)
yonder_precompile(yonder_worker_library)
