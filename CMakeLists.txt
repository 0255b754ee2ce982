cmake_minimum_required(VERSION 3.20)
project(gocore VERSION 0.1.0 DESCRIPTION "Post-mortem analyzer for Go programs" LANGUAGES C)

option(GOCORE_WERROR "Treat warnings as errors" OFF)
option(GOCORE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(GOCORE_FUZZ "Build the libFuzzer targets; needs clang and GOCORE_SANITIZE" OFF)
option(GOCORE_FAST_START "Link the command at a fixed address, with the smaller libraries in it" ON)
option(BUILD_TESTING "Build the unit tests" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT GOCORE_SANITIZE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes -Wformat-security
                    -Wno-missing-field-initializers -Werror=unused-result
                    $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>)
if(GOCORE_WERROR)
  add_compile_options(-Werror)
endif()
if(GOCORE_SANITIZE)
  add_compile_definitions(GOCORE_SANITIZE)
  add_compile_options(-O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(GOCORE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBS REQUIRED IMPORTED_TARGET libdw libelf capstone jansson libpcre2-8 libdeflate libzstd liblz4 liblzma zlib)
find_package(BZip2 REQUIRED)
target_link_libraries(PkgConfig::LIBS INTERFACE BZip2::BZip2)

# All layers in one archive, for the command, the tests and the development tools.
add_library(gocore_internal STATIC)
target_include_directories(gocore_internal PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/analyzer/api/include)
target_link_libraries(gocore_internal PUBLIC PkgConfig::LIBS Threads::Threads m)

# A folder includes only those before it; .ci/checks.d/layers checks that. A subfolder that is not listed counts as
# part of its parent.
set(GOCORE_LAYERS
    corefile/base corefile/arch corefile/mem corefile/os corefile/image corefile/elf corefile/pe
    corefile/minidump corefile/input corefile/live

    analyzer/query analyzer/binary analyzer/binary/code analyzer/types analyzer/native

    analyzer/snapshot analyzer/analysis/goroutines analyzer/analysis/signature analyzer/text

    analyzer/runtime/access analyzer/runtime/data analyzer/runtime/sched analyzer/runtime/stack analyzer/runtime/sync
    analyzer/runtime/heap

    analyzer/dataflow analyzer/values/variables analyzer/values/format analyzer/values/expr

    analyzer/target analyzer/extract

    analyzer/analysis/sched analyzer/analysis/names analyzer/analysis/lookup

    analyzer/analysis/crash analyzer/analysis/locals

    analyzer/analysis/memory analyzer/analysis/heap analyzer/analysis/address

    analyzer/analysis/waits/model analyzer/analysis/waits/resources analyzer/analysis/waits/code
    analyzer/analysis/waits/owners analyzer/analysis/waits/leaks analyzer/analysis/waits/deadlock
    analyzer/analysis/waits/stuck analyzer/analysis/waits

    analyzer/analysis/requests/model analyzer/analysis/requests/libraries analyzer/analysis/requests

    analyzer/analysis/text_waits analyzer/analysis/snapshot analyzer/analysis/objects analyzer/analysis/print

    analyzer/write analyzer/export/trace analyzer/export

    analyzer/report/common analyzer/report/address analyzer/report/goroutines analyzer/report/signals analyzer/report/sched
    analyzer/report/requests
    analyzer/report/memory analyzer/report/heap analyzer/report/print analyzer/report/objects analyzer/report/waits analyzer/report/crash
    analyzer/report/text_waits analyzer/report/findings/kinds analyzer/report/findings analyzer/report/compose

    analyzer/export/sentry analyzer/shrink analyzer/triage analyzer/api)

# One object library for each folder of corefile/ and analyzer/.
list(TRANSFORM GOCORE_LAYERS REPLACE "^([^/]+/[^/]+)/.*" "\\1" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  get_filename_component(layer ${folder} NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
  if(sources)
    add_library(gocore_${layer} OBJECT ${sources})
    target_include_directories(gocore_${layer} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/analyzer/api/include)
    target_link_libraries(gocore_${layer} PRIVATE PkgConfig::LIBS)
    target_sources(gocore_internal PRIVATE $<TARGET_OBJECTS:gocore_${layer}>)
    # A layer that generates sources or needs more says so in its own file.
    include(${folder}/layer.cmake OPTIONAL)
  endif()
endforeach()

file(GLOB tool_lists CONFIGURE_DEPENDS tools/*/CMakeLists.txt)
foreach(tool_list IN LISTS tool_lists)
  get_filename_component(folder ${tool_list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

# Built here so that it is linted; the install checks build it against the installed library.
add_library(gocore_example OBJECT docs/examples/goroutines.c)
target_include_directories(gocore_example PRIVATE analyzer/api/include)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
