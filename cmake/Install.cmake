# Installs bin/firn with its libraries in lib/firn, so that the folder can move, and be packed as a wheel or an archive.
# The C and C++ runtimes, OpenSSL, libcurl, libpq and zlib stay the system's.
set_target_properties(firn PROPERTIES INSTALL_RPATH $ORIGIN/../lib/firn)
# Unlike a RUNPATH, an RPATH also serves the libraries' own libraries.
target_link_options(firn PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--disable-new-dtags>)

install(TARGETS firn RUNTIME_DEPENDENCY_SET libraries RUNTIME DESTINATION bin)
install(RUNTIME_DEPENDENCY_SET libraries
  PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|stdc[+][+]|ssl|crypto|curl|pq|z)[.]so"
  LIBRARY DESTINATION lib/firn)

install(FILES LICENSE README.md DESTINATION share/doc/firn)
get_filename_component(duckdb_folder ${DuckDB_LIBRARY} DIRECTORY)
install(FILES ${duckdb_folder}/LICENSE DESTINATION share/doc/firn/licences RENAME duckdb OPTIONAL)
foreach(package IN ITEMS libboost-dev libbsd0 libbz2-dev libcctz-dev libcli11-dev libcpp-jwt-dev libedit-dev
    libexpat1-dev libfmt-dev libmd0 libmimalloc-dev librdkafka-dev libre2-dev libseccomp-dev
    libsnappy-dev libsodium-dev libtinfo6 libutf8proc-dev
    libxxhash-dev libzip-dev libzstd-dev nlohmann-json3-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION share/doc/firn/licences RENAME ${package} OPTIONAL)
endforeach()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME firn-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
