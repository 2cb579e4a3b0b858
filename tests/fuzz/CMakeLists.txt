set(FIRN_FUZZ_CORE "" CACHE FILEPATH "A built libfirn_core.a. If given, the fuzz targets are built with libFuzzer.")

set(src ${PROJECT_SOURCE_DIR}/src)
file(GLOB survey_sources CONFIGURE_DEPENDS ${src}/ingest/loader/*.cpp)
list(FILTER survey_sources INCLUDE REGEX "/ingest/loader/(survey|table_)")

if(FIRN_FUZZ_CORE)
  # Only the parsers are built again, with instruments. What else they call comes from the ordinary build.
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=fuzzer,address,undefined)
  file(GLOB parser_sources CONFIGURE_DEPENDS ${src}/base/*.cpp ${src}/types/*.cpp ${src}/sql/*.cpp ${src}/files/*.cpp)
  list(FILTER parser_sources EXCLUDE REGEX "/(folder|forward_clock|writer).cpp")
  add_library(fuzz_base STATIC EXCLUDE_FROM_ALL ${parser_sources} ${survey_sources}
    ${src}/execution/binds/bind_array.cpp ${src}/execution/binds/values.cpp
    ${src}/server/http/gzip.cpp ${src}/server/http/http_parser.cpp ${src}/server/http/messages.cpp)
  get_target_property(core_libraries firn_core LINK_LIBRARIES)
  target_include_directories(fuzz_base PUBLIC ${src})
  target_link_libraries(fuzz_base PUBLIC ${FIRN_FUZZ_CORE} ${core_libraries})
  # The two archives call each other.
  set(fuzz_libraries -Wl,--start-group $<TARGET_FILE:fuzz_base> ${FIRN_FUZZ_CORE} -Wl,--end-group fuzz_base)
else()
  add_compile_options(-O0)
  add_library(fuzz_base STATIC EXCLUDE_FROM_ALL driver.cpp)
  target_link_libraries(fuzz_base PUBLIC firn_core)
  set(fuzz_libraries fuzz_base)
endif()

add_custom_target(firn_fuzzers)
foreach(name files formats json protocol sql)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${fuzz_libraries})
  add_dependencies(firn_fuzzers fuzz_${name})
endforeach()
