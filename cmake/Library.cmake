# libh5quill: the core and the toolkit, each compiled once for the static and the shared library.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)

foreach(tier core toolkit)
  file(GLOB_RECURSE tier_sources CONFIGURE_DEPENDS src/${tier}/*.c)
  add_library(h5quill_${tier} OBJECT ${tier_sources})
  set_target_properties(h5quill_${tier} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(h5quill_${tier} PRIVATE include src ${deflate_INCLUDE_DIRS})
endforeach()
if(CMAKE_LIBRARY_ARCHITECTURE)
  set_property(SOURCE src/core/filter/plugin.c PROPERTY COMPILE_DEFINITIONS H5Q_MULTIARCH="${CMAKE_LIBRARY_ARCHITECTURE}")
endif()

set(system_libraries -pthread m ${CMAKE_DL_LIBS})
include(cmake/Filters.cmake)
include(cmake/Remote.cmake)

add_library(h5quill_static STATIC $<TARGET_OBJECTS:h5quill_core> $<TARGET_OBJECTS:h5quill_toolkit>)
add_library(h5quill_shared SHARED $<TARGET_OBJECTS:h5quill_core> $<TARGET_OBJECTS:h5quill_toolkit>)
# The soname changes only when the ABI breaks, so it does not follow the release.
set_target_properties(h5quill_shared PROPERTIES VERSION 1.${PROJECT_VERSION} SOVERSION 1)
foreach(library h5quill_static h5quill_shared)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME h5quill)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  # Once installed, libdeflate goes by its name and not its path, so that a static link can take libdeflate.a.
  target_link_libraries(${library} PRIVATE "$<BUILD_INTERFACE:${deflate_LINK_LIBRARIES}>"
                        "$<INSTALL_INTERFACE:${deflate_LDFLAGS}>" ${system_libraries})
endforeach()

# The same names as find_package(h5quill) gives.
set_target_properties(h5quill_shared PROPERTIES EXPORT_NAME h5quill)
set_target_properties(h5quill_static PROPERTIES EXPORT_NAME static)
add_library(h5quill::h5quill ALIAS h5quill_shared)
add_library(h5quill::static ALIAS h5quill_static)
