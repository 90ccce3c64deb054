# Build the examples against this tree's library, and run each on the demo file.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples built)

function(test_example name example path expected)
  add_test(NAME examples/${name} COMMAND ${example} weather.h5 ${path} ${ARGN}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/examples)
  set_tests_properties(examples/${name} PROPERTIES PASS_REGULAR_EXPRESSION "^${expected}\n$")
endfunction()

test_example(read_values read_values /forecast/temperature
             "4.5\n7.25\n12.5\n8\n3.75\n6.5\n14.25\n9.5\n-0.5\n2\n9.75\n5.25")
test_example(read_a_group read_values /forecast "weather.h5: a group has no values")
test_example(read_table read_table /network/stations "Harbour 4\nSummit 1342" name altitude)
test_example(list_group list_group /forecast "temperature 3x4 @units")
test_example(walk_links walk_links /forecast "/forecast\ntemperature")
test_example(describe_dataset describe_dataset /forecast/temperature "f[48]\nin a file of [0-9]+ bytes")
test_example(sum_values sum_values /forecast/temperature "82.75")
test_example(compare_equal_files compare_files weather.h5 "equal")
test_example(compare_objects compare_files weather.h5
             "/forecast/temperature: dataset -> group\n0 values differ" /forecast/temperature /forecast)

# These two decode a netCDF file.
add_test(NAME examples/decode_values COMMAND decode_values ${PROJECT_SOURCE_DIR}/examples/gauge.nc level)
set_tests_properties(examples/decode_values PROPERTIES PASS_REGULAR_EXPRESSION
                     "^2020-01-01T00:00:00 1.25 m\n2020-01-01T06:00:00 missing\n2020-01-01T12:00:00 2.5 m\n$")
add_test(NAME examples/arrow_stream COMMAND arrow_stream ${PROJECT_SOURCE_DIR}/examples/gauge.nc level)
set_tests_properties(examples/arrow_stream PROPERTIES PASS_REGULAR_EXPRESSION "^values: g\n3 rows, 1 null\n$")

# This one follows a writer, which h5py plays.
add_test(NAME examples/follow_writer COMMAND ${H5QUILL_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_follow_writer.py
                                             $<TARGET_FILE:follow_writer>)

# This one makes a file, which another then reads.
add_test(NAME examples/write_file
         COMMAND sh -c "rm -f sea.h5 && \"$0\" sea.h5 && \"$1\" sea.h5 /depth" $<TARGET_FILE:write_file>
                 $<TARGET_FILE:sum_values>)
set_tests_properties(examples/write_file PROPERTIES PASS_REGULAR_EXPRESSION "^7470000\n$")

# The editor's two: each runs twice on one file.
add_test(NAME examples/save_dataset
         COMMAND sh -c "rm -f saved.h5 && \"$0\" saved.h5 a && \"$0\" saved.h5 sea/b && \"$1\" saved.h5 a && \"$2\" saved.h5 sea"
                 $<TARGET_FILE:save_dataset> $<TARGET_FILE:sum_values> $<TARGET_FILE:list_group>)
set_tests_properties(examples/save_dataset PROPERTIES PASS_REGULAR_EXPRESSION "^7470000\nb 200x300 @units\n$")
add_test(NAME examples/append_rows
         COMMAND sh -c "rm -f log.h5 && echo 1 2 3 | \"$0\" log.h5 && echo 4 5 6.5 | \"$0\" log.h5 && \"$1\" log.h5 readings"
                 $<TARGET_FILE:append_rows> $<TARGET_FILE:read_values>)
set_tests_properties(examples/append_rows PROPERTIES PASS_REGULAR_EXPRESSION "^1\n2\n3\n4\n5\n6.5\n$")
add_test(NAME examples/append_rows_beside_libhdf5
         COMMAND ${H5QUILL_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_append_rows.py $<TARGET_FILE:append_rows>)

# A file that lacks its last bytes is recovered, and the new one is then checked.
add_test(NAME examples/recover_file
         COMMAND sh -c "rm -f cut.h5 whole.h5; head -c $(($(wc -c < \"$2\") - 8)) \"$2\" > cut.h5; \"$0\" cut.h5 whole.h5; \"$1\" whole.h5"
                 $<TARGET_FILE:recover_file> $<TARGET_FILE:check_file> ${PROJECT_SOURCE_DIR}/examples/weather.h5)
set_tests_properties(examples/recover_file PROPERTIES PASS_REGULAR_EXPRESSION "(lost|intact).* objects written\n.*sound\n$" FAIL_REGULAR_EXPRESSION "not sound")

# The copy keeps the values, and lacks what the glob names.
add_test(NAME examples/compress_file
         COMMAND sh -c "rm -f small.h5 && \"$0\" \"$3\" small.h5 'net*' && \"$1\" small.h5 /forecast/temperature && \"$2\" small.h5 /network"
                 $<TARGET_FILE:compress_file> $<TARGET_FILE:sum_values> $<TARGET_FILE:list_group>
                 ${PROJECT_SOURCE_DIR}/examples/weather.h5)
set_tests_properties(examples/compress_file PROPERTIES PASS_REGULAR_EXPRESSION "^82.75\n.*no object named \"network\"")

add_test(NAME examples/zarr_references
         COMMAND zarr_references ${PROJECT_SOURCE_DIR}/examples/sea.nc s3://bucket/sea.nc)
set_tests_properties(examples/zarr_references PROPERTIES
                     PASS_REGULAR_EXPRESSION "\"sst/.zarray\".*\"s3://bucket/sea.nc\", ?[0-9]+, ?[0-9]+")

# The fragments of C in the manual compile, run, and print no error.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
set(generator ${CMAKE_CURRENT_SOURCE_DIR}/manual_fragments.py)
add_custom_command(OUTPUT manual_fragments.c COMMAND ${H5QUILL_PYTHON} -B ${generator} manual_fragments.c ${pages}
                   DEPENDS ${generator} ${pages})
add_executable(manual_fragments ${CMAKE_CURRENT_BINARY_DIR}/manual_fragments.c)
target_link_libraries(manual_fragments PRIVATE h5quill::h5quill)
target_compile_options(manual_fragments PRIVATE -Wno-shadow -Wno-unused -Wno-unused-parameter)

function(test_page page expected)
  add_test(NAME examples/manual_${page}
           COMMAND sh -c "rm -rf $2 && cp -R \"$1\" $2 && cd $2 && tee cut.h5 old.h5 <run.h5 >new.h5 && \"$0\" $2"
                   $<TARGET_FILE:manual_fragments> ${PROJECT_SOURCE_DIR}/examples ${page})
  set_tests_properties(examples/manual_${page} PROPERTIES PASS_REGULAR_EXPRESSION "^${expected}end\n$")
endfunction()

test_page(editing "")
test_page(library "")
test_page(toolkit "1.25 m\n")
test_page(writing "")
