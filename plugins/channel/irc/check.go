package irc

import (
	"context"
	"slices"

	"github.com/reef/reef/proto/reefv1"
)

// Check uses this process's connection if it has one. Otherwise it signs on under a spare nick, and joins nothing.
func (b *bot) Check(ctx context.Context) (_ *reefv1.Account, err error) {
	var s *session
	if b.dialing.take(ctx) {
		s = b.current
		b.dialing.release()
	}
	account := &reefv1.Account{Name: b.settings.Nickname}
	if s.isAlive() {
		account.Name = s.ownNick()
		_, err = s.ask(ctx)
	} else if s, err = b.connect(ctx, spareNick(b.settings.Nickname), newQueue()); err == nil {
		defer s.quit()
	}
	if err != nil {
		return nil, err
	}
	account.Warnings = slices.Clone(s.warnings)
	if !s.caps[capAccount] && !b.settings.TrustHosts {
		account.Warnings = append(account.Warnings, "the server doesn't name senders' accounts, so nobody can be the owner here; set trust_hosts if nobody else can take your nick!user@host")
	}
	if !s.caps[capAccount] && !b.settings.TrustNicks {
		account.Warnings = append(account.Warnings, "without accounts, a bare nick in allowed_users admits nobody; list nick!user@host, or set trust_nicks")
	}
	if !b.settings.TLS || !b.settings.VerifyTLS {
		account.Warnings = append(account.Warnings, "without tls and verify_tls, anyone on the way can read passwords and pose as any sender")
	}
	return account, nil
}
