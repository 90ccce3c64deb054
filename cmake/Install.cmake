# What `cmake --install` puts in place, and the .deb that CPack makes of it.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS h5quill)
install(TARGETS h5quill_shared h5quill_static EXPORT h5quill INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES packaging/h5quill.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME h5quill)
set(H5QUILL_ZSH_DIR ${CMAKE_INSTALL_DATADIR}/zsh/site-functions CACHE STRING "Where the zsh completion goes")
install(FILES packaging/h5quill.zsh DESTINATION ${H5QUILL_ZSH_DIR} RENAME _h5quill)

# The links with the names of the HDF5 tools stay off the PATH, as in the build folder.
file(RELATIVE_PATH link_target ${CMAKE_INSTALL_FULL_LIBEXECDIR}/h5quill ${CMAKE_INSTALL_FULL_BINDIR}/h5quill)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/packaging)
foreach(name IN LISTS tool_names)
  file(CREATE_LINK ${link_target} ${PROJECT_BINARY_DIR}/packaging/${name} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/packaging/${name} DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/h5quill)
endforeach()

# The manual page is made from --help, so the two cannot disagree.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT packaging/h5quill.1 DEPENDS h5quill packaging/make-man-page VERBATIM
                     COMMAND ${PROJECT_SOURCE_DIR}/packaging/make-man-page $<TARGET_FILE:h5quill> packaging/h5quill.1)
  add_custom_target(man_page ALL DEPENDS packaging/h5quill.1)
  install(FILES ${PROJECT_BINARY_DIR}/packaging/h5quill.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/h5quill)
install(EXPORT h5quill NAMESPACE h5quill:: FILE h5quill-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(packaging/h5quill-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/packaging/h5quill-config-version.cmake DESTINATION ${package_folder})

# Paths in the pkg-config file are relative to it, so `--prefix` may still be chosen at install time.
file(RELATIVE_PATH headers_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(private_flags ${deflate_LDFLAGS} ${system_libraries})
list(TRANSFORM private_flags PREPEND -l REGEX "^[a-z0-9]+$")
list(JOIN private_flags " " private_flags)
configure_file(packaging/h5quill.pc.in packaging/h5quill.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/packaging/h5quill.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# dpkg-shlibdeps cannot see the libraries that are loaded on demand; tools/package reads them from here.
get_property(loaded_libraries GLOBAL PROPERTY H5QUILL_LOADED_LIBRARIES)
list(JOIN loaded_libraries "\n" loaded_libraries)
file(WRITE ${PROJECT_BINARY_DIR}/packaging/loaded-libraries "${loaded_libraries}\n")

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The h5quill contributors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Drop-in replacements for h5dump, h5ls, h5diff, h5repack, h5copy and h5clear;
commands to list, search, plot, export, compare, check, change and recover
HDF5 files; and the C library behind them.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
