# Most of a file's compile time goes on templates that its neighbours instantiate too, so the files of these folders are
# compiled a few at a time. That halves a clean build and the lint. The price is that no two files of one folder may have
# private names that clash.
set(unity_folders
  access
  bind bind/dml bind/from bind/functions
  cli cli/operate
  connectors connectors/kafka connectors/postgres
  delta delta/prepare delta/rules
  engine/duckdb engine/trino engine/trino/lake engine/trino/scalar
  execution execution/binds execution/statements
  files
  ingest ingest/loader
  introspection introspection/health introspection/logs introspection/views
  link
  log
  objects objects/grants objects/kinds objects/listings
  refresh refresh/explain refresh/history refresh/scheduling
  runtime
  script
  server server/console server/drivers server/http server/sessions
  session
  storage
  tasks
  workers)
set(unity_size 10)

foreach(folder IN LISTS unity_folders)
  file(GLOB members CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp)
  # These bring in the names of another enumeration than their neighbours do.
  list(FILTER members EXCLUDE REGEX "scalar/(aggregates|time_text)[.]cpp")
  set(count 0)
  foreach(member IN LISTS members)
    math(EXPR batch "${count} / ${unity_size}")
    math(EXPR count "${count} + 1")
    string(MAKE_C_IDENTIFIER ${folder}_${batch} group)
    set_source_files_properties(${member} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endforeach()
set_target_properties(firn_core firn PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
