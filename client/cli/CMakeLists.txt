# Links neither the OpenCL loader, which a thin client may lack, nor gRPC.
add_executable(yonder_cli
  bench/bench.cc
  bench/device_rows.cc
  bench/measure.cc
  bench/opencl_loader.cc
  bench/raw_tcp.cc
  bench/report.cc
  bench/sampling.cc
  bench/socket.cc
  bench/targets.cc
  bench/workbench.cc
  devices.cc
  installation.cc
  main.cc
  posix.cc
  private_daemon.cc
  process.cc
  run.cc
  temp_folder.cc)
set_target_properties(yonder_cli PROPERTIES OUTPUT_NAME yonder)
target_link_libraries(yonder_cli PRIVATE
  yonder_base absl::str_format absl::strings CLI11::CLI11 nlohmann_json::nlohmann_json
  ${CMAKE_DL_LIBS})
# Parsing a command line takes no time, but optimising CLI11 takes a lot.
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O0)

add_library(yonder_devices MODULE device_list.cc)
set_target_properties(yonder_devices PROPERTIES OUTPUT_NAME yonder-devices)
target_link_libraries(yonder_devices PRIVATE
  yonder_sdk absl::str_format absl::strings nlohmann_json::nlohmann_json)
add_dependencies(yonder_cli yonder_devices)
