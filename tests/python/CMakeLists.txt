# Each test_*.py is a unittest module for the Python package.
if(NOT TARGET h5quill_python)
  return()
endif()

set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python:${test_support})
if(H5QUILL_SANITIZE MATCHES "address")
  # Python itself is not instrumented, so the runtime has to come first. Python frees little when it exits;
  # test_leaks.py looks for leaks in its own way.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE runtime
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND environment LD_PRELOAD=${runtime} PYTHONMALLOC=malloc
       ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1)
endif()

file(GLOB python_tests CONFIGURE_DEPENDS test_*.py)
if(H5QUILL_SANITIZE MATCHES "thread")
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libtsan.so OUTPUT_VARIABLE runtime
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND environment LD_PRELOAD=${runtime})
  set(python_tests test_writing_threads.py)
endif()
foreach(source IN LISTS python_tests)
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME python/${name} COMMAND ${H5QUILL_PYTHON} -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(python/${name} PROPERTIES ENVIRONMENT "${environment};H5QUILL=$<TARGET_FILE:h5quill>")
endforeach()
