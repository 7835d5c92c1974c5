add_subdirectory(includes)

add_library(yonder_link STATIC
  link/connection.cc link/dial.cc link/grpc_endpoint.cc link/grpc_lanes.cc link/grpc_transport.cc
  link/process.cc link/server_address.cc link/shared_memory_transport.cc link/thread_pool.cc)
target_link_libraries(yonder_link PUBLIC yonder_grpc yonder_client_grpc protobuf::libprotobuf-lite)

add_library(yonder_core STATIC
  address_space.cc buffer.cc context.cc device.cc event.cc host_transfer.cc image.cc kernel.cc
  kernel_arguments.cc kernel_launch.cc memory.cc object.cc pipe.cc program.cc queue.cc sampler.cc
  session.cc svm.cc)
target_link_libraries(yonder_core PUBLIC yonder_link yonder_includes absl::flat_hash_set)

yonder_precompile(yonder_link <grpcpp/generic/generic_stub.h>)
yonder_precompile(yonder_core <absl/container/flat_hash_set.h> <absl/container/inlined_vector.h>)
if(YONDER_PRIVATE_GRPC)
  set_source_files_properties(link/dial.cc PROPERTIES COMPILE_DEFINITIONS YONDER_PRIVATE_GRPC)
endif()
