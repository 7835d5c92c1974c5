# Benchmarks are built with the tests, but their times decide nothing, so CTest does not run them.
pkg_check_modules(clblast REQUIRED IMPORTED_TARGET clblast)
add_executable(yonder_workloads workloads.cc)
target_compile_options(yonder_workloads PRIVATE -O2)
target_link_libraries(yonder_workloads PRIVATE OpenCL::OpenCL PkgConfig::clblast)
