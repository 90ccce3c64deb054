# A project of its own, as a user of the installed library would write it:
#     cmake -S examples -B build-examples && cmake --build build-examples
cmake_minimum_required(VERSION 3.18)
project(h5quill_examples LANGUAGES C)

if(NOT TARGET h5quill::h5quill)
  find_package(h5quill REQUIRED)
endif()

foreach(example read_values read_table list_group sum_values write_file compress_file compare_files
                decode_values arrow_stream walk_links follow_writer check_file recover_file describe_dataset
                save_dataset append_rows zarr_references)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE h5quill::h5quill)
endforeach()
