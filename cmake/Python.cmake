# The Python package. It is laid out in python/ of the build folder, which PYTHONPATH can name, and pip
# installs it through scikit-build-core, which sets SKBUILD. Without Python's headers it is left out.
option(H5QUILL_PYTHON_PACKAGE "Build the Python package if Python's headers are found" ON)
if(NOT H5QUILL_PYTHON_PACKAGE OR CMAKE_CROSSCOMPILING OR H5QUILL_SANITIZE MATCHES "fuzzer")
  return()
endif()

if(SKBUILD)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
else()
  # The system's Python comes first, as it does for the tests. What is built works in any later one.
  find_program(Python_EXECUTABLE python3 HINTS /usr/bin)
  find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
endif()
if(NOT Python_Development.Module_FOUND)
  message(STATUS "Building without the Python package, as the headers of Python 3.11 or later were not found")
  return()
endif()

set(package_source ${PROJECT_SOURCE_DIR}/python/h5quill)
set(package_build ${PROJECT_BINARY_DIR}/python/h5quill)

file(GLOB extension_sources CONFIGURE_DEPENDS python/extension/*.c)
add_library(h5quill_python MODULE ${extension_sources})
set_target_properties(h5quill_python PROPERTIES PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so
                                                LIBRARY_OUTPUT_DIRECTORY ${package_build})
# Free-threaded Python has no stable ABI, so there the module is built for that one version.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import sysconfig as s; print(s.get_config_var('Py_GIL_DISABLED') or 0)"
                OUTPUT_VARIABLE is_free_threaded OUTPUT_STRIP_TRAILING_WHITESPACE)
if(is_free_threaded)
  set_target_properties(h5quill_python PROPERTIES SUFFIX .${Python_SOABI}.so)
else()
  target_compile_definitions(h5quill_python PRIVATE Py_LIMITED_API=0x030B0000)
endif()
# Python's tables of slots hold functions as void *.
target_compile_options(h5quill_python PRIVATE -Wno-pedantic)
target_include_directories(h5quill_python PRIVATE src)
target_link_libraries(h5quill_python PRIVATE h5quill_static Python::Module)
if(NOT APPLE)
  # Keep the library's symbols inside, so that another libh5quill in the process cannot take their place.
  target_link_options(h5quill_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

if(SKBUILD)
  install(TARGETS h5quill_python DESTINATION h5quill)
  install(TARGETS h5quill DESTINATION ${SKBUILD_SCRIPTS_DIR})
  # `python -m h5quill` has its own copy, as an installer may put scripts where the package cannot find them.
  install(PROGRAMS $<TARGET_FILE:h5quill> DESTINATION h5quill RENAME _program)
  return()
endif()

file(GLOB package_files CONFIGURE_DEPENDS RELATIVE ${package_source} ${package_source}/*.py*
     ${package_source}/py.typed ${package_source}/_stand_in)
file(MAKE_DIRECTORY ${package_build})
foreach(file IN LISTS package_files)
  file(CREATE_LINK ${package_source}/${file} ${package_build}/${file} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/h5quill ${package_build}/_program SYMBOLIC)

# xarray finds its engines in the metadata of installed packages, so the build folder gets some too.
file(STRINGS pyproject.toml engine REGEX "^h5quill = \"h5quill._xarray:")
string(REPLACE "\"" "" engine "${engine}")
file(WRITE ${package_build}.dist-info/entry_points.txt "[xarray.backends]\n${engine}\n")
file(WRITE ${package_build}.dist-info/METADATA "Metadata-Version: 2.1\nName: h5quill\nVersion: ${PROJECT_VERSION}\n")
