add_executable(gocore-operands operands.c)
target_link_libraries(gocore-operands PRIVATE gocore_internal)
