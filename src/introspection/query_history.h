#pragma once

#include "bind/environment.h"
#include "execution/session_state.h"
#include "introspection/logs/query_log.h"

// QUERY_HISTORY, as table functions and as a view.
namespace firn::introspection {

/// The view and the functions have the same columns. Those that Firn does not measure are NULL.
inline constexpr std::string_view kQueryColumns =
    "QUERY_ID QUERY_TEXT DATABASE_ID:number DATABASE_NAME SCHEMA_ID:number SCHEMA_NAME QUERY_TYPE "
    "SESSION_ID:number AUTHN_EVENT_ID:number USER_NAME ROLE_NAME WAREHOUSE_ID:number WAREHOUSE_NAME "
    "WAREHOUSE_SIZE WAREHOUSE_TYPE CLUSTER_NUMBER:number QUERY_TAG EXECUTION_STATUS ERROR_CODE "
    "ERROR_MESSAGE START_TIME:time END_TIME:time TOTAL_ELAPSED_TIME:number BYTES_SCANNED:number "
    "PERCENTAGE_SCANNED_FROM_CACHE:float BYTES_WRITTEN:number BYTES_WRITTEN_TO_RESULT:number "
    "BYTES_READ_FROM_RESULT:number ROWS_PRODUCED:number ROWS_INSERTED:number ROWS_UPDATED:number "
    "ROWS_DELETED:number ROWS_UNLOADED:number BYTES_DELETED:number PARTITIONS_SCANNED:number "
    "PARTITIONS_TOTAL:number BYTES_SPILLED_TO_LOCAL_STORAGE:number BYTES_SPILLED_TO_REMOTE_STORAGE:number "
    "BYTES_SENT_OVER_THE_NETWORK:number COMPILATION_TIME:number EXECUTION_TIME:number "
    "QUEUED_PROVISIONING_TIME:number QUEUED_REPAIR_TIME:number QUEUED_OVERLOAD_TIME:number "
    "TRANSACTION_BLOCKED_TIME:number OUTBOUND_DATA_TRANSFER_CLOUD OUTBOUND_DATA_TRANSFER_REGION "
    "OUTBOUND_DATA_TRANSFER_BYTES:number INBOUND_DATA_TRANSFER_CLOUD INBOUND_DATA_TRANSFER_REGION "
    "INBOUND_DATA_TRANSFER_BYTES:number LIST_EXTERNAL_FILES_TIME:number "
    "CREDITS_USED_CLOUD_SERVICES:number RELEASE_VERSION EXTERNAL_FUNCTION_TOTAL_INVOCATIONS:number "
    "EXTERNAL_FUNCTION_TOTAL_SENT_ROWS:number EXTERNAL_FUNCTION_TOTAL_RECEIVED_ROWS:number "
    "EXTERNAL_FUNCTION_TOTAL_SENT_BYTES:number EXTERNAL_FUNCTION_TOTAL_RECEIVED_BYTES:number "
    "QUERY_LOAD_PERCENT:number IS_CLIENT_GENERATED_STATEMENT:boolean "
    "QUERY_ACCELERATION_BYTES_SCANNED:number QUERY_ACCELERATION_PARTITIONS_SCANNED:number "
    "QUERY_ACCELERATION_UPPER_LIMIT_SCALE_FACTOR:number TRANSACTION_ID:number "
    "CHILD_QUERIES_WAIT_TIME:number ROLE_TYPE QUERY_HASH QUERY_HASH_VERSION:number "
    "QUERY_PARAMETERIZED_HASH QUERY_PARAMETERIZED_HASH_VERSION:number SECONDARY_ROLE_STATS "
    "ROWS_WRITTEN_TO_RESULT:number QUERY_RETRY_TIME:number QUERY_RETRY_CAUSE FAULT_HANDLING_TIME:number "
    "USER_TYPE USER_DATABASE_NAME USER_DATABASE_ID USER_SCHEMA_NAME USER_SCHEMA_ID BIND_VALUES:array "
    "AGENT_TYPE LIST_EXTERNAL_FILE_TIME:number";

/// Returns the logged statements and the refreshes that ran in a warehouse, newest first.
std::vector<QueryRecord> logged_queries(const execution::SessionState& state, const QueryLog& log);

/// Returns the table function QUERY_HISTORY or one of its _BY_ variants, or nothing for any other name. The function
/// must not outlive `state`.
std::optional<bind::TableFunction> query_history_function(const execution::SessionState& state, const QueryLog& log,
                                                          std::string_view name);

/// Returns the rows of SNOWFLAKE.ACCOUNT_USAGE.QUERY_HISTORY.
bind::Table all_queries(const execution::SessionState& state, const QueryLog& log);

}  // namespace firn::introspection
