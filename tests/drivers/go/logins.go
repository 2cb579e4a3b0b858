package main

import (
	"crypto/rsa"
	"crypto/x509"
	"database/sql"
	"encoding/pem"
	"errors"
	"fmt"
	"os"

	snowflake "github.com/snowflakedb/gosnowflake/v2"
)

func privateKey(path string) *rsa.PrivateKey {
	block, _ := pem.Decode(must(os.ReadFile(path)))
	return must(x509.ParsePKCS8PrivateKey(block.Bytes)).(*rsa.PrivateKey)
}

// logins is run by test_driver_logins.py. It prints the user of each login, or the code of its refusal.
func logins(port, rightKey, wrongKey, token string) {
	for _, credential := range []snowflake.Config{
		{Authenticator: snowflake.AuthTypeJwt, PrivateKey: privateKey(rightKey)},
		{Authenticator: snowflake.AuthTypeJwt, PrivateKey: privateKey(wrongKey)},
		{Authenticator: snowflake.AuthTypePat, Token: token},
		{Authenticator: snowflake.AuthTypeSnowflake, Password: token},
	} {
		config := must(snowflake.ParseDSN("etl:none@127.0.0.1:" + port + "/?account=firn&protocol=http&disableOCSPChecks=true"))
		config.Authenticator, config.PrivateKey = credential.Authenticator, credential.PrivateKey
		config.Token, config.Password = credential.Token, credential.Password
		db := sql.OpenDB(snowflake.NewConnector(snowflake.SnowflakeDriver{}, *config))
		var user string
		var refusal *snowflake.SnowflakeError
		if err := db.QueryRow("SELECT CURRENT_USER()").Scan(&user); errors.As(err, &refusal) {
			fmt.Println(refusal.Number)
		} else {
			fmt.Println(must(user, err))
		}
		same(db.Close(), nil)
	}
}
