// Run by test_drivers.py, with the server's port.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { promisify } = require("node:util");

assert.equal(process.env.SNOWFLAKE_DISABLE_PLATFORM_DETECTION, "true", "the driver probes cloud metadata when imported");
const snowflake = require("snowflake-sdk");

snowflake.configure({ disableOCSPChecks: true, logLevel: "OFF" });
const connection = snowflake.createConnection({
  account: "firn",
  username: "tester",
  password: "unchecked",
  accessUrl: `http://127.0.0.1:${process.argv[2]}`,
});
const run = (sqlText, binds) =>
  new Promise((resolve, reject) =>
    connection.execute({ sqlText, binds, complete: (error, _, rows) => (error ? reject(error) : resolve(rows)) }),
  );

async function main() {
  await promisify(connection.connect.bind(connection))();

  assert.deepEqual(await run("SELECT ? AS a, ? AS b, ? AS c, ? AS d", [1.5, "ø'", true, null]), [
    { A: 1.5, B: "ø'", C: true, D: null },
  ]);

  const [row] = await run(`SELECT 12.34 AS n, 0.5::FLOAT AS f, X'CAFE' AS b, '1969-12-31'::DATE AS d,
    '01:02:03'::TIME AS t, '1969-12-31 23:59:59.75'::TIMESTAMP_NTZ AS ntz, '2026-01-01 00:00 +01:00'::TIMESTAMP_LTZ AS ltz,
    '2026-01-01 00:00 +05:30'::TIMESTAMP_TZ AS tz, PARSE_JSON('{"a": [1]}') AS v, {'k': 1} AS o, [1, 'x'] AS l`);
  assert.deepEqual([row.N, row.F, row.B.toString("hex"), String(row.T)], [12.34, 0.5, "cafe", "01:02:03"]);
  assert.deepEqual([row.V, row.O, row.L], [{ a: [1] }, { k: 1 }, [1, "x"]]);
  assert.deepEqual(
    [row.D, row.NTZ, row.LTZ, row.TZ].map((time) => time.getTime()),
    [-86400000, -250, Date.UTC(2025, 11, 31, 23), Date.UTC(2025, 11, 31, 18, 30)],
  );

  await run("CREATE TABLE sales (shop TEXT, amount NUMBER(5,1))");
  await run(`CREATE DYNAMIC TABLE totals TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh
    AS SELECT shop, SUM(amount) AS total FROM sales GROUP BY shop`);
  const inserted = await run("INSERT INTO sales VALUES (?, ?)", [["a", 1], ["a", 2.5], ["b", null]]);
  assert.deepEqual(inserted, [{ "number of rows inserted": 3 }]);
  await run("ALTER DYNAMIC TABLE totals REFRESH");
  assert.deepEqual(await run("SELECT * FROM totals ORDER BY shop"), [{ SHOP: "a", TOTAL: 3.5 }, { SHOP: "b", TOTAL: null }]);

  const many = await run("SELECT SEQ8() AS n, REPEAT('é', 300) FROM TABLE(GENERATOR(ROWCOUNT => 20000)) ORDER BY n");
  assert.deepEqual(many.map((each) => each.N), [...Array(20000).keys()]);

  fs.mkdirSync("back");
  for (const n of [1, 2]) fs.writeFileSync(`part${n}.csv`, `c,${n}\n`);
  const sent = await run(`PUT file://${process.cwd()}/part*.csv @~/parts`);
  assert.deepEqual(sent.map((file) => file.status), ["UPLOADED", "UPLOADED"]);
  assert.deepEqual(await run("SELECT SUM($2::INT) AS n FROM @~/parts"), [{ N: 3 }]);
  await run(`GET @~/parts file://${process.cwd()}/back`);
  assert.deepEqual(fs.readdirSync("back"), ["part1.csv.gz", "part2.csv.gz"]);
  assert.equal(String(require("node:zlib").gunzipSync(fs.readFileSync("back/part2.csv.gz"))), "c,2\n");

  fs.writeFileSync("part1.csv", "c,10\n");
  const put = async (name, rest) => (await run(`PUT file://${process.cwd()}/${name} ${rest}`)).map((file) => file.status);
  assert.deepEqual(await put("part1.csv", "@~/parts"), ["SKIPPED"]);
  await assert.rejects(put("part*.csv", "@~/parts"));
  assert.deepEqual(await run("SELECT SUM($2::INT) AS n FROM @~/parts"), [{ N: 3 }]);
  assert.deepEqual(await put("part1.csv", "@~/parts OVERWRITE = TRUE"), ["UPLOADED"]);
  assert.deepEqual(await run("SELECT SUM($2::INT) AS n FROM @~/parts"), [{ N: 12 }]);

  await run("ALTER SESSION SET CLIENT_STAGE_ARRAY_BINDING_THRESHOLD = 1");
  await run("INSERT OVERWRITE INTO sales VALUES (?, ?)", [['a,"b"', 1.5], ["", null]]);
  assert.deepEqual(await run("SELECT * FROM sales ORDER BY shop"), [{ SHOP: "", AMOUNT: null }, { SHOP: 'a,"b"', AMOUNT: 1.5 }]);

  await assert.rejects(run("SELECT * FROM missing"), { code: "002003", sqlState: "42S02" });
  await promisify(connection.destroy.bind(connection))();
}

main().then(() => console.log("passed"));
