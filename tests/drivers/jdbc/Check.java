// Run by test_drivers.py, with the server's port and a result format.
import java.math.BigDecimal;
import java.nio.file.*;
import java.sql.*;
import java.util.*;
import java.util.zip.GZIPInputStream;

public class Check {
  static void same(Object found, Object expected) {
    if (!Objects.deepEquals(found, expected)) throw new AssertionError(found + " is not " + expected);
  }

  static List<String> column(ResultSet rows, String name) throws SQLException {
    List<String> values = new ArrayList<>();
    while (rows.next()) values.add(rows.getString(name));
    return values;
  }

  static void types(Connection connection) throws SQLException {
    connection.createStatement().executeUpdate(
        "CREATE TABLE kinds (n NUMBER(38,2), f FLOAT, s TEXT, b BINARY, y BOOLEAN, d DATE, t TIME,"
            + " ntz TIMESTAMP_NTZ, ltz TIMESTAMP_LTZ, tz TIMESTAMP_TZ)");
    Timestamp moment = Timestamp.valueOf("2026-03-04 05:06:07.123456");
    Object[] values = {
      new BigDecimal("-123456789012345678901234567890.12"), 0.5, "ø'", new byte[] {0, -1}, true,
      java.sql.Date.valueOf("1969-12-31"), Time.valueOf("01:02:03"), moment, moment, moment
    };
    PreparedStatement insert = connection.prepareStatement("INSERT INTO kinds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    same(insert.getParameterMetaData().getParameterCount(), values.length);
    for (int i = 0; i < values.length; i++) insert.setObject(i + 1, values[i]);
    same(insert.executeUpdate(), 1);
    for (int i = 0; i < values.length; i++) insert.setNull(i + 1, Types.VARCHAR);
    same(insert.executeUpdate(), 1);

    ResultSet rows = connection.createStatement().executeQuery(
        "SELECT *, [1] AS v, '1969-12-31 23:59:59.75'::TIMESTAMP AS early FROM kinds ORDER BY n");
    rows.next();
    for (int i = 0; i < values.length; i++) same(values[i], rows.getObject(i + 1));
    same(rows.getTimestamp("EARLY").getTime(), -250L);
    same(rows.getString("V"), "[\n  1\n]");
    rows.next();
    for (int i = 0; i < values.length; i++) same(rows.getObject(i + 1), null);
  }

  static void pipeline(Connection connection) throws SQLException {
    Statement statement = connection.createStatement();
    statement.executeUpdate("CREATE TABLE shops (name TEXT PRIMARY KEY)");
    statement.executeUpdate("CREATE TABLE sales (shop TEXT REFERENCES shops, amount INT)");
    statement.executeUpdate("CREATE DYNAMIC TABLE totals TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh"
        + " AS SELECT shop, SUM(amount) AS total FROM sales GROUP BY shop");
    connection.setAutoCommit(false);
    PreparedStatement insert = connection.prepareStatement("INSERT INTO sales VALUES ('a', ?)");
    for (int amount = 1; amount <= 3; amount++) {
      insert.setInt(1, amount);
      insert.addBatch();
    }
    same(insert.executeBatch(), new int[] {1, 1, 1});
    connection.commit();
    same(statement.executeUpdate("DELETE FROM sales"), 3);
    connection.rollback();
    statement.execute("ALTER DYNAMIC TABLE totals REFRESH");
    same(column(statement.executeQuery("SELECT total FROM totals"), "TOTAL"), List.of("6"));
    String many = "SELECT REPEAT('é', 300) AS s FROM TABLE(GENERATOR(ROWCOUNT => 20000))";
    same(column(statement.executeQuery(many), "S"), Collections.nCopies(20000, "é".repeat(300)));
  }

  static void files(Connection connection) throws Exception {
    Statement statement = connection.createStatement();
    Path here = Path.of("").toAbsolutePath();
    for (int n = 1; n <= 2; n++) Files.writeString(here.resolve("part" + n + ".csv"), n + "\n");
    ResultSet sent = statement.executeQuery("PUT file://" + here + "/part*.csv @~/parts");
    same(column(sent, "status"), List.of("UPLOADED", "UPLOADED"));
    same(column(statement.executeQuery("SELECT SUM($1::INT) AS n FROM @~/parts"), "N"), List.of("3"));
    statement.execute("GET @~/parts file://" + here + "/back");
    same(new String(new GZIPInputStream(Files.newInputStream(here.resolve("back/part2.csv.gz"))).readAllBytes()), "2\n");
    Files.writeString(here.resolve("part1.csv"), "10\n");
    try {
      statement.execute("PUT file://" + here + "/part1.csv @~/parts");
      throw new AssertionError("A changed file was reported as uploaded.");
    } catch (SQLException refusal) {
      same(refusal.getMessage().contains("stage upload"), true);
    }
    same(column(statement.executeQuery("SELECT SUM($1::INT) AS n FROM @~/parts"), "N"), List.of("3"));

    statement.execute("ALTER SESSION SET CLIENT_STAGE_ARRAY_BINDING_THRESHOLD = 1");
    statement.execute("CREATE TEMPORARY TABLE staged (s TEXT, day DATE)");
    PreparedStatement insert = statement.getConnection().prepareStatement("INSERT INTO staged VALUES (?, ?)");
    for (String day : List.of("1970-03-01", "9999-12-31")) {
      insert.setString(1, "\"" + day + ",");
      insert.setDate(2, java.sql.Date.valueOf(day));
      insert.addBatch();
    }
    same(insert.executeBatch(), new int[] {1, 1});
    String agreeing = "SELECT COUNT(*) AS n FROM staged WHERE s = '\"' || day || ','";
    same(column(statement.executeQuery(agreeing), "N"), List.of("2"));
    statement.execute("DROP TABLE staged");
  }

  /** What a database browser such as DBeaver asks. */
  static void metadata(Connection connection) throws SQLException {
    DatabaseMetaData meta = connection.getMetaData();
    same(column(meta.getCatalogs(), "TABLE_CAT"), List.of("FIRN", "SNOWFLAKE"));
    same(column(meta.getSchemas("FIRN", "PUBLIC"), "TABLE_SCHEM"), List.of("PUBLIC"));
    same(column(meta.getTables("FIRN", "PUBLIC", "%", null), "TABLE_NAME"), List.of("KINDS", "SALES", "SHOPS", "TOTALS"));
    same(column(meta.getColumns("FIRN", "PUBLIC", "TOTALS", "%"), "TYPE_NAME"), List.of("VARCHAR", "NUMBER"));
    same(column(meta.getPrimaryKeys("FIRN", "PUBLIC", "SHOPS"), "COLUMN_NAME"), List.of("NAME"));
    same(column(meta.getImportedKeys("FIRN", "PUBLIC", "SALES"), "PKCOLUMN_NAME"), List.of("NAME"));
    same(column(meta.getExportedKeys("FIRN", "PUBLIC", "SHOPS"), "FKTABLE_NAME"), List.of("SALES"));
    same(column(meta.getProcedures("FIRN", "PUBLIC", "%"), "PROCEDURE_NAME"), List.of());
    same(column(meta.getTables("MISSING", "PUBLIC", "%", null), "TABLE_NAME"), List.of());
    same(column(meta.getTablePrivileges("FIRN", "PUBLIC", "SHOPS"), "PRIVILEGE"), List.of("OWNERSHIP"));
    Statement statement = connection.createStatement();
    statement.executeUpdate("CREATE FUNCTION twice(n INT) RETURNS INT AS 'n * 2'");
    same(column(meta.getFunctions("FIRN", "PUBLIC", "TWICE"), "FUNCTION_NAME"), List.of("TWICE"));
    same(column(statement.executeQuery("SELECT GET_DDL('TABLE', 'shops', TRUE) AS d"), "D").size(), 1);
    statement.executeUpdate("USE SCHEMA information_schema");
    same(connection.getSchema(), "INFORMATION_SCHEMA");
  }

  public static void main(String[] args) throws Exception {
    TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
    String url = "jdbc:snowflake://127.0.0.1:" + args[0] + "/?ssl=off&account=firn&disableOCSPChecks=true"
        + "&disablePlatformDetection=true&JDBC_QUERY_RESULT_FORMAT=" + args[1];
    try (Connection connection = DriverManager.getConnection(url, "tester", "unchecked")) {
      types(connection);
      pipeline(connection);
      files(connection);
      metadata(connection);
    }
    System.out.println("passed");
  }
}
