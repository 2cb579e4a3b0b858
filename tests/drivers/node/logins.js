// Run by test_driver_logins.py. Prints the user of each login, or the code of its refusal.
const assert = require("node:assert/strict");
const { promisify } = require("node:util");

assert.equal(process.env.SNOWFLAKE_DISABLE_PLATFORM_DETECTION, "true", "the driver probes cloud metadata when imported");
const snowflake = require("snowflake-sdk");

snowflake.configure({ disableOCSPChecks: true, logLevel: "OFF" });
const [port, rightKey, wrongKey, token] = process.argv.slice(2);

async function whoami(credential) {
  const accessUrl = `http://127.0.0.1:${port}`;
  const connection = snowflake.createConnection({ account: "firn", username: "etl", accessUrl, ...credential });
  await promisify(connection.connect.bind(connection))();
  const rows = await new Promise((resolve, reject) =>
    connection.execute({
      sqlText: "SELECT CURRENT_USER() AS name",
      complete: (error, _, found) => (error ? reject(error) : resolve(found)),
    }),
  );
  await promisify(connection.destroy.bind(connection))();
  return rows[0].NAME;
}

async function main() {
  for (const credential of [
    { authenticator: "SNOWFLAKE_JWT", privateKeyPath: rightKey },
    { authenticator: "SNOWFLAKE_JWT", privateKeyPath: wrongKey },
    { authenticator: "PROGRAMMATIC_ACCESS_TOKEN", token },
    { password: token },
  ]) {
    console.log(await whoami(credential).catch((error) => error.code));
  }
}

main();
