// Command reef-postgres keeps memories in PostgreSQL, where several agents can share a database.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

const configTable = "storage.provider.config"

type settings struct {
	// Provider is the host's to read.
	Provider       string `json:"provider,omitempty" jsonschema:"When set, replaces memory.backend."`
	URL            string `json:"db_url,omitempty" secret:"true" jsonschema:"postgres://USER:PASSWORD@HOST/DATABASE"`
	Alias1         string `json:"dbURL,omitempty" secret:"true" jsonschema:"The same as db_url."`
	Alias2         string `json:"database_url,omitempty" secret:"true" jsonschema:"The same as db_url."`
	Alias3         string `json:"databaseUrl,omitempty" secret:"true" jsonschema:"The same as db_url."`
	Schema         string `json:"schema,omitempty" default:"public" jsonschema:"The schema that holds the table."`
	Table          string `json:"table,omitempty" default:"memories" jsonschema:"Starts the names of Reef's tables."`
	ConnectTimeout int    `json:"connect_timeout_secs,omitempty" min:"0" jsonschema:"When unset, the URL's, or 10."`
	CertsDir       string `json:"certs_dir,omitempty" jsonschema:"The folder of the certificates that the URL names."`
}

func main() { sdk.Main(plugin()) }

func plugin() sdk.Plugin {
	config, m := &settings{Schema: "public", Table: "memories"}, &memory{}
	return sdk.Plugin{
		Name:        "postgres",
		Kind:        manifest.Memory,
		Version:     "0.1.0",
		Description: "Keeps memories in PostgreSQL.",
		Permissions: manifest.Permissions{Network: true, Folders: []manifest.Folder{{Path: "{certs_dir}", Access: manifest.Read}}},
		Config:      config,
		ConfigTable: configTable,
		Memory:      m,
		Start: func(ctx context.Context, env sdk.Env) (err error) {
			m.database, err = open(context.WithoutCancel(ctx), config, env)
			return err
		},
	}
}

// open doesn't connect yet, so a server that is down fails calls and not the plugin.
func open(ctx context.Context, config *settings, env sdk.Env) (*database, error) {
	const longestName, longestTable = 63, 36 // PostgreSQL cuts longer names short, and Reef adds endings.
	address := strings.TrimSpace(cmp.Or(config.URL, config.Alias1, config.Alias2, config.Alias3))
	switch {
	case address == "":
		return nil, errors.New("it has no database; run `host config set " + configTable + ".db_url postgres://USER:PASSWORD@HOST/DATABASE`")
	case config.Schema == "" || len(config.Schema) > longestName:
		return nil, fmt.Errorf("%s.schema must be 1 to %d bytes long", configTable, longestName)
	case config.Table == "" || len(config.Table) > longestTable:
		return nil, fmt.Errorf("%s.table must be 1 to %d bytes long", configTable, longestTable)
	}
	pooling, err := pgxpool.ParseConfig(address)
	if err != nil { // Its text may quote the password.
		return nil, errors.New(configTable + ".db_url can't be used; write it as postgres://USER:PASSWORD@HOST/DATABASE with special characters " +
			"percent-encoded, and set certs_dir to the folder of any certificate that it names")
	}
	conn := pooling.ConnConfig
	conn.ConnectTimeout = cmp.Or(time.Duration(min(config.ConnectTimeout, 300))*time.Second, conn.ConnectTimeout, 10*time.Second)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "reef")
	conn.RuntimeParams["client_encoding"] = "UTF8"
	pool, err := pgxpool.NewWithConfig(ctx, pooling)
	return &database{pool: pool, schema: config.Schema, table: config.Table, env: env, preparing: make(chan struct{}, 1)}, err
}
