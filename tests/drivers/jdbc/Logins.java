// Run by test_driver_logins.py. Prints the user of each login, or the code of its refusal.
import java.sql.*;
import java.util.*;

public class Logins {
  static Connection connect(String port, Map<String, String> credential) throws SQLException {
    Properties properties = new Properties();
    properties.putAll(Map.of("user", "etl", "JDBC_QUERY_RESULT_FORMAT", "JSON"));
    properties.putAll(credential);
    return DriverManager.getConnection(
        "jdbc:snowflake://127.0.0.1:" + port
            + "/?ssl=off&account=firn&disableOCSPChecks=true&disablePlatformDetection=true",
        properties);
  }

  public static void main(String[] args) throws Exception {
    // Closing a session that the server has ended is no error.
    try (Connection lost = connect(args[0], Map.of("private_key_file", args[1]));
        Connection other = connect(args[0], Map.of("private_key_file", args[1]))) {
      other.createStatement().execute("ALTER USER UNSET PASSWORD");
      if (lost.isValid(10)) throw new AssertionError("The other session was not ended.");
    }
    for (Map<String, String> credential :
        List.of(
            Map.of("private_key_file", args[1]),
            Map.of("private_key_file", args[2]),
            Map.of("authenticator", "PROGRAMMATIC_ACCESS_TOKEN", "token", args[3]),
            Map.of("password", args[3]))) {
      try (Connection connection = connect(args[0], credential)) {
        ResultSet rows = connection.createStatement().executeQuery("SELECT CURRENT_USER()");
        rows.next();
        System.out.println(rows.getString(1));
      } catch (SQLException refusal) {
        System.out.println(refusal.getErrorCode());
      }
    }
  }
}
