# The command sees only the public header.
file(GLOB sources CONFIGURE_DEPENDS *.c servers/*.c shell/*.c)
add_library(gocore_command OBJECT ${sources})
target_include_directories(gocore_command PRIVATE . ${PROJECT_SOURCE_DIR}/analyzer/api/include)
pkg_check_modules(EDITOR REQUIRED IMPORTED_TARGET libedit)
target_link_libraries(gocore_command PRIVATE PkgConfig::EDITOR)

# Sets `out` to the static archives that this system has of the named libraries.
function(find_archives out)
  set(found "")
  foreach(name IN LISTS ARGN)
    find_library(ARCHIVE_${name} NAMES lib${name}.a lib${name}_s.a)
    mark_as_advanced(ARCHIVE_${name})
    if(ARCHIVE_${name})
      list(APPEND found ${ARCHIVE_${name}})
    endif()
  endforeach()
  set(${out} ${found} PARENT_SCOPE)
endfunction()
find_archives(permissive_archives capstone jansson pcre2-8 deflate zstd lz4 bz2 protobuf-c edit tinfo bsd)
find_archives(elfutils_archives dw elf z lzma bz2)

add_executable(gocore $<TARGET_OBJECTS:gocore_command>)
target_link_libraries(gocore PRIVATE gocore_internal)
if(GOCORE_FAST_START AND NOT GOCORE_SANITIZE)
  # Loading libraries and relocating capstone's tables would take a quarter of the time of a small analysis.
  target_link_libraries(gocore PRIVATE ${permissive_archives})
  target_link_options(gocore PRIVATE -no-pie LINKER:--as-needed)
endif()
target_link_libraries(gocore PRIVATE PkgConfig::EDITOR)

add_executable(gocore-static EXCLUDE_FROM_ALL $<TARGET_OBJECTS:gocore_command> static/no_dlopen.c)
add_dependencies(gocore-static gocore_internal)
target_link_libraries(gocore-static PRIVATE $<TARGET_FILE:gocore_internal> ${elfutils_archives} ${permissive_archives}
                                            Threads::Threads m)
target_link_options(gocore-static PRIVATE -static -s LINKER:--wrap=dlopen)
set_property(TARGET gocore-static PROPERTY LINK_DEPENDS $<TARGET_FILE:gocore_internal>)
