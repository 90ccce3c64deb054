# Files on HTTP and S3 need libcurl, which is loaded when the first URL is opened.
include(cmake/OnDemand.cmake)
pkg_check_modules(old_curl QUIET libcurl<7.66)
if(NOT old_curl_FOUND)
  h5quill_load_on_demand(h5quill_core curl curl/curl.h)
endif()
