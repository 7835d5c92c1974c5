# The include bundler. It needs no server and no Protobuf, so it can be tested and fuzzed alone.
add_library(yonder_includes STATIC
  bundle.cc
  directives.cc
  expander.cc
  macros.cc
  options.cc
  references.cc
  rewrite.cc
  search.cc
  tokens.cc)
target_link_libraries(yonder_includes PUBLIC yonder_base PRIVATE absl::strings)
# With a sanitizer, GCC 12 takes an empty std::optional's storage for an uninitialized read.
if(YONDER_SANITIZER)
  target_compile_options(yonder_includes PRIVATE -Wno-maybe-uninitialized)
endif()
