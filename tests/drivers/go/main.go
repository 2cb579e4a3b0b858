// Run by test_drivers.py, with the server's port.
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	snowflake "github.com/snowflakedb/gosnowflake/v2"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func same(found, expected any) {
	if fmt.Sprint(found) != fmt.Sprint(expected) {
		log.Panicf("%v is not %v", found, expected)
	}
}

func types(db *sql.DB) {
	var (
		whole                    int64
		exact, text, document    string
		real                     float64
		bytes                    []byte
		truth                    bool
		day, clock, ntz, ltz, tz time.Time
		nothing                  sql.NullString
	)
	row := db.QueryRow(`SELECT ?, 12.34, ?, [1], ?, X'CAFE', ?, '1969-12-31'::DATE, '01:02:03'::TIME,
		'1969-12-31 23:59:59.75'::TIMESTAMP_NTZ, '2026-01-01 00:00 +01:00'::TIMESTAMP_LTZ,
		'2026-01-01 00:00 +05:30'::TIMESTAMP_TZ, ?`, int64(-1)<<63, "ø'", 0.5, true, nil)
	same(row.Scan(&whole, &exact, &text, &document, &real, &bytes, &truth, &day, &clock, &ntz, &ltz, &tz, &nothing), nil)
	same([]any{whole, exact, text, document, real, bytes, truth, nothing.Valid},
		[]any{int64(-1) << 63, "12.34", "ø'", "[\n  1\n]", 0.5, []byte{0xCA, 0xFE}, true, false})
	same([]any{day.Unix(), clock.Format(time.TimeOnly), ntz.UnixMilli(), ltz.UTC().Format(time.RFC3339), tz.Format(time.RFC3339)},
		[]any{-86400, "01:02:03", -250, "2025-12-31T23:00:00Z", "2026-01-01T00:00:00+05:30"})
}

func binds(db *sql.DB) {
	moment := time.Date(2026, 3, 4, 5, 6, 7, 123456000, time.FixedZone("", -8*3600))
	var (
		day, clock, ntz, ltz, tz time.Time
		bytes                    []byte
	)
	row := db.QueryRow("SELECT ?, ?, ?, ?, ?, ?", snowflake.DataTypeDate, moment.UTC(), snowflake.DataTypeTime, moment,
		snowflake.DataTypeTimestampNtz, moment, snowflake.DataTypeTimestampLtz, moment,
		snowflake.DataTypeTimestampTz, moment, snowflake.DataTypeBinary, []byte{0, 255})
	same(row.Scan(&day, &clock, &ntz, &ltz, &tz, &bytes), nil)
	same([]any{day.Format(time.DateOnly), clock.Format(time.TimeOnly), ntz.Equal(moment), ltz.Equal(moment), tz.Format(time.RFC3339Nano), bytes},
		[]any{"2026-03-04", "05:06:07", true, true, moment.Format(time.RFC3339Nano), []byte{0, 255}})
}

func pipeline(db *sql.DB) {
	must(db.Exec("CREATE TABLE sales (shop TEXT, amount INT)"))
	must(db.Exec(`CREATE DYNAMIC TABLE totals TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh
		AS SELECT shop, SUM(amount) AS total FROM sales GROUP BY shop`))
	shops, amounts := must(snowflake.Array([]string{"a", "a"})), must(snowflake.Array([]int{1, 2}))
	same(must(must(db.Exec("INSERT INTO sales VALUES (?, ?)", shops, amounts)).RowsAffected()), 2)
	must(db.Exec("ALTER DYNAMIC TABLE totals REFRESH"))
	var total int
	same(db.QueryRow("SELECT total FROM totals").Scan(&total), nil)
	same(total, 3)

	rows := must(db.Query("SELECT REPEAT('é', 300) FROM TABLE(GENERATOR(ROWCOUNT => 20000))"))
	count := 0
	for text := ""; rows.Next(); count++ {
		same(rows.Scan(&text), nil)
		same(text, strings.Repeat("é", 300))
	}
	same([]any{count, rows.Err()}, []any{20000, nil})
}

func files(db *sql.DB) {
	here := must(os.Getwd())
	// Larger than the parts in which the driver could download it.
	large := strings.Repeat("2\n", 4<<20)
	same(os.WriteFile("part1.csv", []byte("1\n"), 0o600), nil)
	same(os.WriteFile("part2.csv", []byte(large), 0o600), nil)
	must(db.Exec("PUT file://" + here + "/part*.csv @~/plain AUTO_COMPRESS = FALSE"))
	must(db.Exec("PUT file://" + here + "/part1.csv @~/packed"))
	var name, cell string
	same(db.QueryRow("SELECT METADATA$FILENAME, $1 FROM @~/packed").Scan(&name, &cell), nil)
	same([]string{name, cell}, []string{"packed/part1.csv.gz", "1"})
	same(os.Mkdir("back", 0o700), nil)
	must(db.Exec("GET @~/plain file://" + here + "/back"))
	same(string(must(os.ReadFile("back/part1.csv"))), "1\n")
	same(string(must(os.ReadFile("back/part2.csv"))) == large, true)

	same(os.WriteFile("part1.csv", []byte("10\n"), 0o600), nil)
	_, err := db.Exec("PUT file://" + here + "/part1.csv @~/packed")
	same(err != nil, true)
	same(db.QueryRow("SELECT $1 FROM @~/packed").Scan(&cell), nil)
	same(cell, "1")

	must(db.Exec("ALTER SESSION SET CLIENT_STAGE_ARRAY_BINDING_THRESHOLD = 1"))
	shops, amounts := must(snowflake.Array([]string{`b,"c"`, ""})), must(snowflake.Array([]int{10, 20}))
	same(must(must(db.Exec("INSERT INTO sales VALUES (?, ?)", shops, amounts)).RowsAffected()), 2)
	same(db.QueryRow("SELECT LISTAGG(shop) FROM sales WHERE amount >= 10").Scan(&cell), nil)
	same(cell, `b,"c"`)
}

func main() {
	if os.Getenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION") != "true" {
		log.Panic("the driver probes cloud metadata unless examples/offline.sh is sourced")
	}
	if os.Args[1] == "logins" {
		logins(os.Args[2], os.Args[3], os.Args[4], os.Args[5])
		return
	}
	db := must(sql.Open("snowflake", "tester:unchecked@127.0.0.1:"+os.Args[1]+"/FIRN/PUBLIC?account=firn&protocol=http&disableOCSPChecks=true"))
	same(db.Ping(), nil)
	types(db)
	binds(db)
	pipeline(db)
	files(db)
	brief, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, err := db.ExecContext(brief, "SELECT SYSTEM$WAIT(1, 'HOURS')")
	same(errors.Is(err, context.DeadlineExceeded), true)
	same(db.Close(), nil)
	fmt.Println("passed")
}
