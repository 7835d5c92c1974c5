find_library(GRPC_REFLECTION grpc++_reflection HINTS ${grpc_LIBRARY_DIRS} REQUIRED)

add_executable(yonderd
  addresses.cc bulk_calls.cc command_stream.cc errors.cc grpc_server.cc main.cc options.cc
  polled_reader.cc relay.cc schema.cc service.cc session.cc session_table.cc staging.cc unary_calls.cc unix_acceptor.cc
  worker.cc worker_pool.cc)
target_link_libraries(yonderd PRIVATE
  yonder_grpc ${GRPC_REFLECTION} PkgConfig::grpc protobuf::libprotobuf CLI11::CLI11 spdlog::spdlog)
yonder_precompile(yonderd <grpcpp/grpcpp.h> <spdlog/spdlog.h> <grpcpp/support/sync_stream.h>
                  <yonder/internal/v1/internal.pb.h>)
add_dependencies(yonderd yonder-worker)

set(schema ${PROJECT_BINARY_DIR}/proto/yonder.desc)
set_source_files_properties(schema.cc PROPERTIES
  COMPILE_DEFINITIONS YONDER_SCHEMA_FILE="${schema}" OBJECT_DEPENDS ${schema}
  SKIP_PRECOMPILE_HEADERS ON)
# Parsing a command line takes no time, but optimising CLI11 takes a lot.
set_source_files_properties(options.cc PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
