# Finds librdkafka's header and shared library, and defines RdKafka::RdKafka. Set RdKafka_ROOT to use your own copy.
find_path(RdKafka_INCLUDE_DIR librdkafka/rdkafka.h)
find_library(RdKafka_LIBRARY rdkafka HINTS ${PROJECT_SOURCE_DIR}/.deps/librdkafka/lib)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(RdKafka REQUIRED_VARS RdKafka_LIBRARY RdKafka_INCLUDE_DIR
  REASON_FAILURE_MESSAGE "Run `make`, which fetches librdkafka, or set RdKafka_ROOT.")

if(RdKafka_FOUND AND NOT TARGET RdKafka::RdKafka)
  add_library(RdKafka::RdKafka SHARED IMPORTED)
  set_target_properties(RdKafka::RdKafka PROPERTIES
    IMPORTED_LOCATION ${RdKafka_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${RdKafka_INCLUDE_DIR})
endif()
