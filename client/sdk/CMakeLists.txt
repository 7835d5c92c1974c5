add_library(yonder_sdk SHARED
  client.cc context.cc enumerators.cc error.cc event.cc handle.cc image.cc image_commands.cc
  launch.cc mapped_view.cc memory.cc program.cc queue.cc transfers.cc)
add_library(Yonder::yonder ALIAS yonder_sdk)
# The sources are small and core's headers are not, so they compile as one.
set_target_properties(yonder_sdk PROPERTIES
  OUTPUT_NAME yonder EXPORT_NAME yonder VERSION ${PROJECT_VERSION} SOVERSION 0
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/sdk.map UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_features(yonder_sdk PUBLIC cxx_std_20)
target_include_directories(yonder_sdk PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(yonder_sdk PRIVATE yonder_core)
# It may not be unloaded: threads keep running in it.
target_link_options(yonder_sdk PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/sdk.map LINKER:-z,nodelete)
