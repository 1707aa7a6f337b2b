package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/settings"
)

func serve(ctx context.Context, in *invocation) error {
	s, _, err := in.load(ctx, nil)
	if err != nil {
		return err
	}
	if s.WorkingDir, err = settings.Folder(s.WorkingDir); err != nil {
		return err
	}
	home, _ := os.UserHomeDir()
	self, _ := os.Executable()
	a, err := app.New(ctx, app.Options{Settings: s, Log: slog.Default(), Home: home, Control: in.control, Host: filepath.Join(self, "..", "..", "..", "host")})
	if err != nil {
		return err
	}
	fmt.Println(a.URL)
	return a.Run()
}
