function(yonder_example name source)
  add_executable(yonder-example-${name} ${source})
  target_link_libraries(yonder-example-${name} PRIVATE Yonder::yonder ${ARGN})
  add_dependencies(yonder_product yonder-example-${name})
endfunction()

yonder_example(nbody nbody.cc)
yonder_example(vector-add vector_add.cc)
