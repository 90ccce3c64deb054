# Optional libraries, which are not linked but loaded on first use: see src/core/base/shared_library.h.
include_guard()

# What to give dlopen: the SONAME, with its folder if the system would not look there. A wheel, which links its
# codecs, runs on other systems and so names no folder.
function(h5quill_loadable_name library result)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers ERROR_QUIET)
  get_filename_component(folder ${library} DIRECTORY)
  if(NOT headers MATCHES "SONAME +([^\n]+)")
    set(${result} ${library} PARENT_SCOPE)
  elseif(folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES OR H5QUILL_LINK_CODECS)
    set(${result} ${CMAKE_MATCH_1} PARENT_SCOPE)
  else()
    set(${result} ${folder}/${CMAKE_MATCH_1} PARENT_SCOPE)
  endif()
endfunction()

# If libNAME and its header are found, define H5Q_LIBNAME, as the file to load, for the sources of `target`
# and as a variable. The global property H5QUILL_LOADED_LIBRARIES collects the paths, for packaging.
function(h5quill_load_on_demand target name header)
  string(TOUPPER LIB${name} key)
  option(H5QUILL_${key} "Use lib${name} if it is found" ON)
  if(NOT H5QUILL_OPTIONAL OR NOT H5QUILL_${key})
    return()
  endif()
  set(CMAKE_FIND_LIBRARY_SUFFIXES ${CMAKE_SHARED_LIBRARY_SUFFIX})
  find_library(H5QUILL_${key}_FILE ${name})
  find_path(H5QUILL_${key}_INCLUDE ${header} PATH_SUFFIXES lib${name})
  if(NOT H5QUILL_${key}_FILE OR NOT H5QUILL_${key}_INCLUDE)
    message(STATUS "Building without lib${name}, which was not found")
    return()
  endif()
  h5quill_loadable_name(${H5QUILL_${key}_FILE} loadable)
  target_compile_definitions(${target} PRIVATE H5Q_${key}="${loadable}")
  target_include_directories(${target} SYSTEM PRIVATE ${H5QUILL_${key}_INCLUDE})
  set_property(GLOBAL APPEND PROPERTY H5QUILL_LOADED_LIBRARIES ${H5QUILL_${key}_FILE})
  set(H5Q_${key} ${loadable} PARENT_SCOPE)
endfunction()
