# Needs no Protobuf, so that the command line and small tests stay quick to build.
add_library(yonder_base STATIC
  channel.cc file_descriptor.cc image_shape.cc region.cc result.cc shared_memory.cc shortcuts.cc
  spinner.cc)
target_include_directories(yonder_base SYSTEM PUBLIC ${OpenCL_INCLUDE_DIRS})
target_link_libraries(yonder_base PUBLIC absl::strings absl::inlined_vector Threads::Threads)

add_library(yonder_common STATIC info_table.cc info_value.cc messages.cc parameters.cc)
target_link_libraries(yonder_common PUBLIC yonder_base yonder_proto absl::flat_hash_map)

add_library(yonder_grpc STATIC compression.cc grpc_bytes.cc)
# Each program adds PkgConfig::grpc or yonder_client_grpc.
target_link_libraries(yonder_grpc PUBLIC yonder_common absl::synchronization PRIVATE PkgConfig::lz4)
target_include_directories(yonder_grpc SYSTEM PUBLIC ${grpc_INCLUDE_DIRS})
