foreach(name operands lookup)
  add_executable(gocore-${name} ${name}.c)
  target_link_libraries(gocore-${name} PRIVATE gocore_internal)
endforeach()
