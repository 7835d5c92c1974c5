set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
# Test code spends its time in the product, so optimising it would only slow the build.
add_compile_options(-O0)
# Debian's Python modules are installed for Debian's own interpreter.
set(YONDER_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with grpcio, protobuf and PyOpenCL")

add_subdirectory(unit)
add_subdirectory(api)
add_subdirectory(sdk)
add_subdirectory(e2e)
add_subdirectory(bench)
