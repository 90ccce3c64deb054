# Each unit/test_*.c is a cmocka program and each cli/test_*.py a unittest module. The other C files in
# unit/ are helpers for all of them.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
file(GLOB unit_helpers CONFIGURE_DEPENDS unit/*.c)
list(FILTER unit_helpers EXCLUDE REGEX "/test_[^/]*$")
add_library(test_helpers STATIC ${unit_helpers})
target_link_libraries(test_helpers PUBLIC h5quill_commands PkgConfig::cmocka)
target_compile_definitions(test_helpers PUBLIC FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures/")

foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_helpers)
  add_test(NAME unit/${name} COMMAND ${name})
endforeach()

# The system's Python comes first, as that is the one that packages of NumPy and h5py extend.
find_program(H5QUILL_PYTHON python3 HINTS /usr/bin REQUIRED)
set(test_support ${CMAKE_CURRENT_SOURCE_DIR}/support)
set(test_environment H5QUILL=$<TARGET_FILE:h5quill> PYTHONPATH=${test_support})
file(GLOB cli_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(source IN LISTS cli_tests)
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME cli/${name} COMMAND ${H5QUILL_PYTHON} -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cli)
  set_tests_properties(cli/${name} PROPERTIES ENVIRONMENT "${test_environment}")
endforeach()

# Tests that need more than that have a folder of their own.
file(GLOB own_lists CONFIGURE_DEPENDS */CMakeLists.txt unit/*/CMakeLists.txt cli/*/CMakeLists.txt)
foreach(list IN LISTS own_lists)
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
