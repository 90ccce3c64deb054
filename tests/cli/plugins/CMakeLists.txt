# A filter plugin of our own, in a folder by itself, and the tests that load it.
add_library(negating_plugin MODULE negating_plugin.c)
set_target_properties(negating_plugin PROPERTIES C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY plugins)

# The same, calling a function that nothing defines.
add_library(unresolved_plugin MODULE negating_plugin.c)
target_compile_definitions(unresolved_plugin PRIVATE nanosleep=missing_function)
set_target_properties(unresolved_plugin PROPERTIES C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY unresolved)
if(APPLE)
  target_link_options(unresolved_plugin PRIVATE -undefined dynamic_lookup)
endif()

add_test(NAME filters/test_plugins COMMAND ${H5QUILL_PYTHON} -B -m unittest test_plugins
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_property(TEST filters/test_plugins PROPERTY ENVIRONMENT ${test_environment}
             PLUGIN_FOLDER=$<TARGET_FILE_DIR:negating_plugin> UNRESOLVED_FOLDER=$<TARGET_FILE_DIR:unresolved_plugin>)
