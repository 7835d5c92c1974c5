# Defines yonder_client_grpc. The client's libraries live in other people's processes, and two shared
# versions of gRPC in one process share their singletons and crash. So where gRPC comes as archives,
# each library takes a hidden copy. Sanitizers need it shared, to tell its code from Yonder's.
find_library(GRPC_ARCHIVE libgrpc.a HINTS ${grpc_LIBRARY_DIRS} NO_DEFAULT_PATH PATHS ${grpc_LIBDIR})
add_library(yonder_client_grpc INTERFACE)
if(GRPC_ARCHIVE AND NOT YONDER_SANITIZER)
  set(libraries ${grpc_LINK_LIBRARIES})
  list(TRANSFORM libraries REPLACE "/lib(grpc\\+\\+|grpc|gpr|upb|address_sorting)\\.so$" "/lib\\1.a")
  # Listed twice, since pkg-config's order suits only shared libraries.
  target_link_libraries(yonder_client_grpc INTERFACE ${libraries} ${libraries})
  set(YONDER_PRIVATE_GRPC ON)
else()
  target_link_libraries(yonder_client_grpc INTERFACE PkgConfig::grpc)
endif()
