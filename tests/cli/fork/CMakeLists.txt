# A program that forks with a remote file open, and the tests that serve the file to it.
add_executable(forking_reader forking_reader.c)
target_link_libraries(forking_reader PRIVATE h5quill_static Threads::Threads)

add_test(NAME remote/test_remote_fork COMMAND ${H5QUILL_PYTHON} -B -m unittest test_remote_fork
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_property(TEST remote/test_remote_fork PROPERTY ENVIRONMENT ${test_environment}
             FORKING_READER=$<TARGET_FILE:forking_reader>)
