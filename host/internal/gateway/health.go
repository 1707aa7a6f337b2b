package gateway

import (
	"net/http"
	"path"
	"time"

	"github.com/reef/reef/host/internal/daemon"
	"github.com/reef/reef/proto/stored/sqlfile"
)

// health answers anyone, but only a client learns why a component failed, and at which address one runs.
func (c *call) health() error {
	clients, err := Clients(c.config, c.Journal)
	if err != nil && !sqlfile.IsDamaged(err) { // That is among the components.
		return err
	}
	host, err := c.Host.GetDaemon(c.r.Context(), nil)
	if err != nil {
		return err
	}
	now := float64(time.Now().Unix())
	_, stranger := c.identify(c.bearer())
	code, status, components := http.StatusOK, "ok", object{}
	for _, part := range host.GetComponents() {
		state := object{
			"status": part.GetStatus(), "updated_at": timestamp(part.GetUpdatedAt()), "last_ok": timestamp(part.GetLastOk()),
			"last_error": nil, "restart_count": part.GetRestartCount(),
		}
		if stranger == nil {
			state["detail"] = part.GetDetail()
			if part.GetLastError() != "" {
				state["last_error"] = part.GetLastError()
			}
		}
		components[part.GetName()] = state
		if path.Base(part.GetName()) == daemon.Journal { // The others are tried again, but this needs the owner.
			code, status = http.StatusServiceUnavailable, "error"
		}
	}
	c.reply(code, object{
		"status": status, "paired": len(clients) > 0, "require_pairing": c.config.Gateway.RequirePairing,
		"runtime": object{
			"pid": host.GetPid(), "updated_at": timestamp(now), "uptime_seconds": int64(now - host.GetStartedAt()), "components": components,
		},
	})
	return nil
}

// timestamp is RFC 3339, or null for never.
func timestamp(unix float64) any {
	if unix == 0 {
		return nil
	}
	return time.Unix(int64(unix), 0).UTC()
}
