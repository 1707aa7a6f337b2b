package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/proto/reefv1"
)

// bringKeys stores key profiles. A provider's active one stays so, and is otherwise its first.
func (a *agent) bringKeys(ctx context.Context, all []plan.Key) (err error) {
	held := &reefv1.KeyProfileList{}
	if len(all) > 0 && !a.absent {
		if held, err = a.control.ListKeyProfiles(ctx, &reefv1.Empty{}); err != nil {
			return err
		}
	}
	for _, key := range all {
		it := thing{keys, key.Provider + ":" + cmp.Or(key.Profile, "default")}
		if err := a.bringKey(ctx, it, key, held); err != nil {
			if err := a.refused(ctx, it, err); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *agent) bringKey(ctx context.Context, it thing, key plan.Key, held *reefv1.KeyProfileList) (err error) {
	const stored = "stored" // Reef gives no key out to compare.
	request := &reefv1.SaveKeyRequest{Name: &reefv1.KeyProfileName{Provider: key.Provider, Profile: key.Profile}}
	place, mark := &reefv1.KeyProfile{}, ""
	if !a.absent {
		if place, err = a.control.SaveKeyProfile(ctx, request); err != nil { // Without a credential, this only finds its place.
			return err
		}
	}
	siblings := slices.DeleteFunc(slices.Clone(held.GetProfiles()), func(p *reefv1.KeyProfile) bool { return p.GetProvider() != place.GetProvider() })
	if slices.ContainsFunc(siblings, func(p *reefv1.KeyProfile) bool { return p.GetProfile() == place.GetProfile() }) {
		mark = cmp.Or(a.recall(it), "another")
	}
	address := a.sourceAddress(key.Provider)
	if wanted, err := a.wanted(it, stored, mark); !wanted {
		return err
	} else if address != addressOf(key.Provider, a.inForce) || address != "" && !a.report.DryRun && !sameHost(address, place.GetAddress()) {
		return fmt.Errorf("%s has another address in Reef than in the source, which would get the key; set the address, and run this again", key.Provider)
	} else if a.report.DryRun {
		return a.brought(it, stored)
	}
	request.Credential = &reefv1.Credential{Secret: key.Secret}
	saved, err := a.control.SaveKeyProfile(ctx, request)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(siblings, (*reefv1.KeyProfile).GetActive); i >= 0 {
		saved.Active = false
		_, err = a.control.UseKeyProfile(ctx, &reefv1.KeyProfileName{Provider: key.Provider, Profile: siblings[i].GetProfile()})
	}
	held.Profiles = append(held.Profiles, saved)
	return cmp.Or(a.brought(it, stored), err)
}
