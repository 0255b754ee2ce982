# What `cmake --install` and the Debian package hold.
if(GOCORE_SANITIZE)
  return()
endif()
include(GNUInstallDirs)

add_library(libgocore SHARED $<TARGET_OBJECTS:gocore_api> $<TARGET_OBJECTS:gocore_frontend>)
target_link_libraries(libgocore PRIVATE gocore_internal)
target_link_options(libgocore PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/gocore.map)
set_target_properties(libgocore PROPERTIES OUTPUT_NAME gocore VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Relative to the .pc file, so that the prefix may be chosen at install time.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(gocore.pc.in gocore.pc @ONLY)

add_custom_command(
  OUTPUT gocore.1 gocore.bash _gocore
  COMMAND gocore help man > gocore.1
  COMMAND gocore help bash > gocore.bash
  COMMAND gocore help zsh > _gocore
  DEPENDS gocore)
add_custom_target(gocore_manuals ALL DEPENDS gocore.1 gocore.bash _gocore)

set(made ${CMAKE_CURRENT_BINARY_DIR})
install(TARGETS gocore libgocore)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/analyzer/api/include/ TYPE INCLUDE)
install(FILES ${made}/gocore.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${made}/gocore.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${made}/gocore.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME gocore)
install(FILES ${made}/_gocore DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
# Under /usr, Debian's zsh looks only here.
install(FILES ${made}/_gocore DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES ${PROJECT_SOURCE_DIR}/docs/schema/report.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/gocore)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

# The libraries that are linked into the command ask that their notices go with it.
foreach(library capstone jansson pcre2 deflate zstd lz4 protobuf-c edit ncurses bsd)
  file(REAL_PATH /usr/share/doc/lib${library}-dev/copyright notice)
  install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/notices RENAME ${library} OPTIONAL)
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The gocore authors")
set(CPACK_PACKAGE_DESCRIPTION "Tells why a Go program crashed, why it hangs and what holds its memory,
from a core or from the running process.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libarchive13 | libarchive13t64")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libdebuginfod1)
include(CPack)
