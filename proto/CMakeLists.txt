# The code is generated for Protobuf's lite runtime, which registers nothing by name. A process can
# therefore hold the ICD, the SDK and its own copy of these files at once. The daemon, which needs
# descriptors for reflection, loads them from yonder.desc.
set(protos
    yonder/v1/types.proto
    yonder/v1/objects.proto
    yonder/v1/memory.proto
    yonder/v1/programs.proto
    yonder/v1/commands.proto
    yonder/v1/service.proto
    yonder/internal/v1/internal.proto)
list(TRANSFORM protos REPLACE "\\.proto$" ".pb.cc" OUTPUT_VARIABLE sources)
list(TRANSFORM protos REPLACE "\\.proto$" ".pb.h" OUTPUT_VARIABLE headers)

add_custom_command(
  OUTPUT ${sources} ${headers} yonder.desc
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=lite:. ${protos}
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --include_imports
          --descriptor_set_out=yonder.desc yonder/v1/service.proto
  DEPENDS ${protos})
add_custom_target(yonder_proto_sources DEPENDS ${sources} ${headers} yonder.desc)

add_library(yonder_proto STATIC ${sources})
add_dependencies(yonder_proto yonder_proto_sources)
target_include_directories(yonder_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(yonder_proto PRIVATE -w)
# Each program adds protobuf::libprotobuf-lite or, if it needs descriptors, protobuf::libprotobuf.
target_include_directories(yonder_proto SYSTEM PUBLIC
                           $<TARGET_PROPERTY:protobuf::libprotobuf,INTERFACE_INCLUDE_DIRECTORIES>)
