# Compiler, linker and layout settings that every target shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_SANITIZED "-O1 -g1 -DNDEBUG -fno-omit-frame-pointer")

# The build tree has the layout of an installation, so programs find each other by relative path.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")

option(YONDER_WERROR "Treat compiler warnings as errors" ON)
set(YONDER_SANITIZER "" CACHE STRING "Value for -fsanitize=")

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${YONDER_WERROR}>:-Werror>)
# GCC 12 reports overlapping copies inside std::string's operator+ (GCC bug 105329).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
add_link_options(LINKER:--as-needed)
if(YONDER_SANITIZER)
  add_compile_options(-fsanitize=${YONDER_SANITIZER})
  add_link_options(-fsanitize=${YONDER_SANITIZER})
endif()

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(
  CL_TARGET_OPENCL_VERSION=300
  CL_USE_DEPRECATED_OPENCL_1_0_APIS
  CL_USE_DEPRECATED_OPENCL_1_1_APIS
  CL_USE_DEPRECATED_OPENCL_1_2_APIS
  CL_USE_DEPRECATED_OPENCL_2_2_APIS
  YONDER_VERSION="${PROJECT_VERSION}")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()

# Protobuf's headers take most of the time of compiling a file that uses them.
function(yonder_precompile target)
  target_precompile_headers(${target} PRIVATE <yonder/v1/service.pb.h> <functional> <memory>
                            <absl/container/flat_hash_map.h> <absl/strings/str_cat.h> ${ARGN})
endfunction()
