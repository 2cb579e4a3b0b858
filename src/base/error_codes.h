// Every error code, in order of number. The list in docs/errors.md is made from the comments here. "Unconfirmed" marks
// a number that Snowflake is not known to use for the same situation.
#pragma once

#include <string>

namespace firn {

/// Snowflake's number and SQLSTATE for a kind of failure.
struct ErrorCode {
  int number = 0;
  const char* sqlstate = "XX000";

  bool operator==(const ErrorCode& other) const { return number == other.number; }
  /// Whether a value or a file is at fault, and not the statement.
  [[nodiscard]] bool is_about_a_value() const { return number / 100'000 == 1; }
  /// Whether an expression failed on the values that it met, which the SQL standard gives class 22.
  [[nodiscard]] bool is_data_exception() const { return sqlstate[0] == '2' && sqlstate[1] == '2'; }
  /// Whether the message may quote rows, or the text of a view or function. Not every reader of a log or a history may
  /// see those.
  [[nodiscard]] bool may_quote_data() const;
  /// The number as six digits.
  [[nodiscard]] std::string text() const;
};

namespace errc {

/// The statement needs a feature that Firn lacks. (Unconfirmed.)
inline constexpr ErrorCode kUnsupported{2, "0A000"};
/// The statement cannot be described before it has its bind values. JDBC relies on this number.
inline constexpr ErrorCode kNeedsValue{7, "0A000"};
/// The request has another number of statements than was expected.
inline constexpr ErrorCode kStatementCount{8, "0A000"};
/// Firn has broken one of its own rules. This is always a fault in Firn.
inline constexpr ErrorCode kInternal{603, "XX000"};
/// The statement was cancelled.
inline constexpr ErrorCode kCancelled{604, "57014"};
/// The statement that was to be cancelled is not running.
inline constexpr ErrorCode kNotRunning{605, "55000"};
/// The session has no warehouse that it can use.
inline constexpr ErrorCode kNoWarehouse{606, "57P03"};
/// A lock was not granted in time, or waiting for it would have caused a deadlock.
inline constexpr ErrorCode kLockConflict{625, "57014"};
/// The transaction was aborted from another session.
inline constexpr ErrorCode kAbortedTransaction{626, "25000"};
/// The statement ran for longer than its timeout.
inline constexpr ErrorCode kTimedOut{630, "57014"};
/// Time Travel has no data for that time.
inline constexpr ErrorCode kHistoryExpired{707, "02000"};
/// Time Travel was asked for a time in the future.
inline constexpr ErrorCode kFutureData{708, "02000"};
/// No statement has that query id, or its result is no longer kept.
inline constexpr ErrorCode kNoSuchStatement{709, "02000"};
/// The statement is empty.
inline constexpr ErrorCode kEmptyStatement{900, "42000"};
/// A name is malformed, or no column has it.
inline constexpr ErrorCode kInvalidIdentifier{904, "42000"};
/// A function has too few arguments.
inline constexpr ErrorCode kTooFewArguments{938, "22023"};
/// A function has too many arguments, or ones that do not go together.
inline constexpr ErrorCode kWrongArguments{939, "22023"};
/// A column is neither aggregated nor in GROUP BY.
inline constexpr ErrorCode kNotGrouped{979, "42601"};
/// The statement has a syntax error.
inline constexpr ErrorCode kSyntax{1003, "42000"};
/// No value of the type can be converted in that way.
inline constexpr ErrorCode kBadCast{1007, "22023"};
/// An option, a parameter or RESULT_LIMIT has an invalid value. (Unconfirmed.)
inline constexpr ErrorCode kInvalidValue{1008, "22023"};
/// An argument must be a constant.
inline constexpr ErrorCode kNotConstant{1015, "22023"};
/// The place that COPY is to unload to already has files.
inline constexpr ErrorCode kFilesExist{1030, "22000"};
/// An expression cannot be converted to the type that its place needs.
inline constexpr ErrorCode kCannotConvert{1038, "22023"};
/// A function does not take arguments of those types.
inline constexpr ErrorCode kWrongArgumentTypes{1044, "42P13"};
/// The body of a SQL function does not give the type that it declares.
inline constexpr ErrorCode kWrongResult{1044, "42601"};
/// TRY_CAST was given something other than text.
inline constexpr ErrorCode kTryCastOfNonText{1065, "22023"};
/// A star stands for no column.
inline constexpr ErrorCode kNoColumns{1080, "42601"};
/// A row fails a CHECK constraint.
inline constexpr ErrorCode kCheckViolated{1185, "23514"};
/// The kind of object has no such property. (Unconfirmed.)
inline constexpr ErrorCode kInvalidProperty{1420, "22023"};
/// Two properties exclude one another.
inline constexpr ErrorCode kInvalidCombination{1425, "22023"};
/// Two lists of columns differ in length.
inline constexpr ErrorCode kColumnCount{1789, "42601"};
/// An object of that name already exists.
inline constexpr ErrorCode kAlreadyExists{2002, "42710"};
/// Another kind of object does not exist, or the role may not see it.
inline constexpr ErrorCode kNoSuchObject{2003, "02000"};
/// The table, view or stream does not exist, or the role may not see it.
inline constexpr ErrorCode kNoSuchRelation{2003, "42S02"};
/// A refresh names one dynamic table twice.
inline constexpr ErrorCode kDuplicateTable{2008, "42601"};
/// The target of DML is a view or a stream.
inline constexpr ErrorCode kDmlOnView{2011, "42809"};
/// A file format that gives one column was loaded into several.
inline constexpr ErrorCode kOneColumn{2019, "0A000"};
/// INSERT has another number of values than of columns.
inline constexpr ErrorCode kInsertArity{2020, "21S01"};
/// A column of a new table or view has no name.
inline constexpr ErrorCode kMissingColumnName{2022, "42601"};
/// A value cannot be converted to the type of its column.
inline constexpr ErrorCode kColumnTypeMismatch{2023, "22000"};
/// ORDER BY has an expression that the query cannot be sorted by.
inline constexpr ErrorCode kBadOrderBy{2024, "42601"};
/// Two columns have one name.
inline constexpr ErrorCode kDuplicateColumn{2025, "42S21"};
/// A column list does not fit its query.
inline constexpr ErrorCode kBadColumnList{2026, "42601"};
/// Two tables in a query have one alias.
inline constexpr ErrorCode kDuplicateAlias{2027, "42601"};
/// A name fits several columns.
inline constexpr ErrorCode kAmbiguousColumn{2028, "42601"};
/// A required option is missing. (Unconfirmed.)
inline constexpr ErrorCode kMissingOption{2029, "42601"};
/// A subquery of that form cannot be evaluated.
inline constexpr ErrorCode kUnsupportedSubquery{2031, "42601"};
/// An aggregate, a window function or another construct is in a place that does not allow it.
inline constexpr ErrorCode kMisplaced{2035, "42601"};
/// The definition of a view or function is no longer valid.
inline constexpr ErrorCode kViewExpansion{2037, "42601"};
/// Firn lacks the data type.
inline constexpr ErrorCode kUnsupportedType{2040, "42601"};
/// The object that USE or SHOW names does not exist.
inline constexpr ErrorCode kCannotPerform{2043, "02000"};
/// A bind variable has no value. (Unconfirmed.)
inline constexpr ErrorCode kUnboundVariable{2049, "42601"};
/// A window or its frame is invalid.
inline constexpr ErrorCode kBadWindow{2061, "42601"};
/// A bind value cannot be read. (Unconfirmed.)
inline constexpr ErrorCode kBadBinding{2086, "22000"};
/// COPY INTO has a transformation that is more than a select list.
inline constexpr ErrorCode kNotSimple{2098, "0A000"};
/// A column does not allow the change. (Unconfirmed.)
inline constexpr ErrorCode kCannotAlter{2108, "22000"};
/// A file format has an option of another type of file.
inline constexpr ErrorCode kOptionOfOtherType{2135, "22023"};
/// No function has that name.
inline constexpr ErrorCode kUnknownFunction{2140, "42601"};
/// A function does not take that date or time part.
inline constexpr ErrorCode kBadDatePart{2151, "22023"};
/// The name belongs to another kind of object.
inline constexpr ErrorCode kWrongKind{2203, "42601"};
/// No session variable has that name.
inline constexpr ErrorCode kNoSuchVariable{2211, "02000"};
/// DML may not change those rows of a dynamic table.
inline constexpr ErrorCode kDmlOnDynamicTable{2706, "23001"};
/// A dynamic table has no base table, is in a cycle, or reads what it may not. (Unconfirmed.)
inline constexpr ErrorCode kInvalidDynamicTable{2710, "0A000"};
/// The query cannot be refreshed incrementally, and REFRESH_MODE asks for that.
inline constexpr ErrorCode kNotIncremental{2711, "0A000"};
/// The warehouse of a dynamic table no longer exists.
inline constexpr ErrorCode kWarehouseMissing{2725, "55000"};
/// The dynamic table has not been refreshed yet.
inline constexpr ErrorCode kNotInitialized{2741, "55000"};
/// The refresh of the dynamic table failed.
inline constexpr ErrorCode kRefreshFailed{2742, "55000"};
/// A dynamic table cannot be refreshed inside a transaction.
inline constexpr ErrorCode kRefreshInTransaction{2743, "25000"};
/// The refresh of an upstream dynamic table failed.
inline constexpr ErrorCode kUpstreamFailed{2753, "55000"};
/// A target lag is too short, or shorter than that of an upstream table. (Unconfirmed.)
inline constexpr ErrorCode kInvalidLag{2755, "22023"};
/// An input has changed so that the query can no longer be refreshed incrementally.
inline constexpr ErrorCode kNoLongerIncremental{2766, "0A000"};
/// The role lacks a privilege.
inline constexpr ErrorCode kNotAuthorized{3001, "42501"};
/// The kind of object has no such privilege. (Unconfirmed.)
inline constexpr ErrorCode kInvalidPrivilege{3008, "42601"};
/// The grant would make a cycle of roles. (Unconfirmed.)
inline constexpr ErrorCode kCyclicGrant{3013, "22000"};
/// Other grants depend on the privilege or the ownership. (Unconfirmed.)
inline constexpr ErrorCode kDependentGrant{3036, "23001"};
/// A policy, or a tag that has one, cannot be dropped or replaced while it is in use.
inline constexpr ErrorCode kPolicyInUse{3531, "23001"};
/// A column, table or tag has a policy already, or the policy does not fit it. (Unconfirmed.)
inline constexpr ErrorCode kPolicyConflict{3549, "42601"};
/// A task was skipped because its WHEN condition was false. Only the task history shows this.
inline constexpr ErrorCode kConditionFalse{40003, "00000"};
/// A procedure or block ended with its own transaction open, or tried to end that of its caller. (Unconfirmed.)
inline constexpr ErrorCode kScopedTransaction{90016, "25000"};
/// DROP ... RESTRICT names something that a foreign key refers to. (Unconfirmed.)
inline constexpr ErrorCode kStillReferenced{90024, "2BP01"};
/// The warehouse is not running, so it cannot be suspended.
inline constexpr ErrorCode kInvalidState{90064, "22000"};
/// A resource monitor has suspended the warehouse.
inline constexpr ErrorCode kQuotaExceeded{90073, "22000"};
/// The session has no current database.
inline constexpr ErrorCode kNoCurrentDatabase{90105, "22000"};
/// The session has no current schema.
inline constexpr ErrorCode kNoCurrentSchema{90106, "22000"};
/// A subquery that must give one row gives more.
inline constexpr ErrorCode kTooManyRows{90150, "22000"};
/// PUT and GET cannot use an external stage.
inline constexpr ErrorCode kExternalTransfer{91003, "0A000"};
/// A cloud URL is not mapped to a folder. (Unconfirmed.)
inline constexpr ErrorCode kUnmappedUrl{91003, "22000"};
/// The stream is stale. (Unconfirmed.)
inline constexpr ErrorCode kStaleStream{91111, "55000"};
/// A task cannot be resumed, because nothing would start it. (Unconfirmed.)
inline constexpr ErrorCode kNothingStartsIt{91405, "22000"};
/// A task's schedule is invalid. (Unconfirmed.)
inline constexpr ErrorCode kInvalidSchedule{91408, "22023"};
/// The tasks do not form a valid graph. (Unconfirmed.)
inline constexpr ErrorCode kInvalidGraph{91413, "22000"};
/// A graph of tasks cannot be changed while its root is started. (Unconfirmed.)
inline constexpr ErrorCode kRootNotSuspended{91421, "22000"};
/// The task is already running. (Unconfirmed.)
inline constexpr ErrorCode kAlreadyRunning{91459, "55000"};
/// An incremental refresh cannot use a function whose result may differ between runs.
inline constexpr ErrorCode kNotDeterministic{91912, "0A000"};
/// Change tracking is off for a table whose changes are needed.
inline constexpr ErrorCode kChangeTrackingOff{91930, "55000"};
/// An incremental dynamic table cannot read one that is refreshed in full.
inline constexpr ErrorCode kFullUpstream{91941, "0A000"};
/// A script used a cursor or result set that has no rows to give, or nested too deeply. (Unconfirmed.)
inline constexpr ErrorCode kScriptFailed{92230, "P0000"};
/// A text is not a timestamp.
inline constexpr ErrorCode kBadTimestamp{100035, "22007"};
/// A text is not a boolean.
inline constexpr ErrorCode kBadBoolean{100037, "22018"};
/// A text is not a number.
inline constexpr ErrorCode kBadNumber{100038, "22018"};
/// A number does not fit its type.
inline constexpr ErrorCode kNumberTooLarge{100039, "22003"};
/// A text is not a date.
inline constexpr ErrorCode kBadDate{100040, "22007"};
/// A function is not defined for the value.
inline constexpr ErrorCode kInvalidOperation{100044, "22000"};
/// A result is out of range.
inline constexpr ErrorCode kOutOfRange{100046, "22003"};
/// A regular expression is invalid.
inline constexpr ErrorCode kBadRegexp{100048, "2201B"};
/// A regular expression function has an invalid parameter.
inline constexpr ErrorCode kBadParameter{100050, "22023"};
/// A divisor is zero.
inline constexpr ErrorCode kDivisionByZero{100051, "22012"};
/// A quoted field in a file goes on after its closing quote.
inline constexpr ErrorCode kTextAfterQuote{100065, "22000"};
/// A quoted field in a file has no closing quote. (Unconfirmed.)
inline constexpr ErrorCode kUnclosedQuote{100067, "22000"};
/// A record in a file ends before all its fields.
inline constexpr ErrorCode kShortRecord{100068, "22000"};
/// A text is not JSON.
inline constexpr ErrorCode kBadJson{100069, "22P02"};
/// A VARIANT cannot be converted to the type.
inline constexpr ErrorCode kBadVariant{100071, "22000"};
/// A NOT NULL column would hold NULL.
inline constexpr ErrorCode kNullNotAllowed{100072, "22000"};
/// A path into a VARIANT is invalid.
inline constexpr ErrorCode kBadPath{100073, "22000"};
/// A field in a file is longer than its column allows.
inline constexpr ErrorCode kFieldTooLong{100074, "54000"};
/// A text or binary is longer than its type allows.
inline constexpr ErrorCode kTooLong{100078, "22000"};
/// A file cannot be read, or a record has the wrong number of fields. (Unconfirmed.)
inline constexpr ErrorCode kBadFile{100080, "22000"};
/// Several source rows would change one row of the target.
inline constexpr ErrorCode kDuplicateRow{100090, "42P18"};
/// An unloaded file would be larger than MAX_FILE_SIZE. (Unconfirmed.)
inline constexpr ErrorCode kFileTooLarge{100094, "22000"};
/// A text does not match its date or time format.
inline constexpr ErrorCode kFormatMismatch{100096, "22007"};
/// No time zone has that name.
inline constexpr ErrorCode kUnknownTimeZone{100098, "22023"};
/// A text is not XML.
inline constexpr ErrorCode kBadXml{100100, "22P02"};
/// An object would have one key twice.
inline constexpr ErrorCode kDuplicateKey{100103, "22000"};
/// A value that must be an array is not one.
inline constexpr ErrorCode kNotAnArray{100107, "22000"};
/// A text is not a time.
inline constexpr ErrorCode kBadTime{100108, "22007"};
/// A file that COPY names is not in the stage.
inline constexpr ErrorCode kFileNotFound{100112, "22000"};
/// A text is not valid hexadecimal, Base64 or UTF-8.
inline constexpr ErrorCode kBadEncoding{100115, "22000"};
/// A function or procedure in JavaScript failed, or its worker did.
inline constexpr ErrorCode kJavaScriptFailed{100132, "P0000"};
/// A text is not an IP address or a URL.
inline constexpr ErrorCode kBadAddress{100139, "22000"};
/// A text does not match its number format.
inline constexpr ErrorCode kNumberFormatMismatch{100140, "22007"};
/// A file has bytes that are not text in its encoding.
inline constexpr ErrorCode kInvalidCharacters{100144, "22000"};
/// A number is not a Unicode code point.
inline constexpr ErrorCode kBadCodePoint{100168, "22000"};
/// A value cannot be written in the file format. (Unconfirmed.)
inline constexpr ErrorCode kCannotUnload{100171, "22000"};
/// A function or procedure in Python failed, or its worker did.
inline constexpr ErrorCode kPythonFailed{100357, "P0000"};
/// Two BINARY values of different lengths were combined bit by bit.
inline constexpr ErrorCode kUnequalLengths{100544, "22026"};
/// The arrays of keys and of values differ in length.
inline constexpr ErrorCode kUnequalArrays{215001, "22000"};
/// A key of an object is not a string.
inline constexpr ErrorCode kKeyIsNoString{215002, "22000"};
/// PUT or GET found no file. (Unconfirmed.)
inline constexpr ErrorCode kNoLocalFile{253006, "22000"};
/// The machine failed the statement: the disk is full, memory is short, or the data directory is unusable.
inline constexpr ErrorCode kResource{300005, "58030"};
/// The system that a source or sink connects to cannot be reached, or has refused a request. (Unconfirmed.)
inline constexpr ErrorCode kConnectorFailed{300101, "08006"};
/// A source or sink cannot go on until the cause is mended. The message says how. (Unconfirmed.)
inline constexpr ErrorCode kConnectorStopped{300102, "55000"};
/// The server refused an HTTP request. The HTTP status is added to this number. (Unconfirmed.)
inline constexpr ErrorCode kRefusedRequest{390000, "08P01"};
/// The user name or the password is wrong.
inline constexpr ErrorCode kWrongPassword{390100, "08004"};
/// The password is right, but must be changed.
inline constexpr ErrorCode kPasswordExpired{390106, "08004"};
/// The session no longer exists. Drivers and connection pools log in again on this number.
inline constexpr ErrorCode kSessionGone{390111, "08001"};
/// The session token has expired, and must be renewed.
inline constexpr ErrorCode kTokenExpired{390112, "08001"};
/// The master token has expired, so the client must log in again.
inline constexpr ErrorCode kMasterExpired{390114, "08001"};
/// The token of a key-pair login is invalid.
inline constexpr ErrorCode kInvalidJwt{390144, "08004"};
/// A login names a database, schema, warehouse or role that it cannot use. (Unconfirmed.)
inline constexpr ErrorCode kCannotEnter{390201, "08004"};
/// The programmatic access token is invalid.
inline constexpr ErrorCode kInvalidAccessToken{394400, "08004"};
/// A column on Trino must be widened. Firn does that and retries, so no client sees this.
inline constexpr ErrorCode kNoRoomForNanoseconds{999999, "XX000"};

}  // namespace errc
}  // namespace firn
