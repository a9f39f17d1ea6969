package ledger

import (
	"context"
	"encoding/json"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
)

// ReportRan takes a host's word that it has carried out an action that was left to it in one of an agent's runs. The
// newest such decision gets the outcome done, and its id is returned; if there is none, nothing happens. The agent can
// forge the report, so it approves nothing, counts toward no tier, and changes no mark or charge.
func (l *Ledger) ReportRan(ctx context.Context, agent, run string, a action.Action) (id string, err error) {
	proposed, err := json.Marshal(a)
	if err != nil {
		return "", err
	}
	return within(ctx, l.State(agent, nil).write, func(t *store.Tx) (string, error) {
		return t.SettleDelegated(agent, run, proposed), nil
	})
}

const (
	folderPrefix = "folder/" // of the keys in an agent's state
	folderKept   = 90 * 24 * time.Hour
)

// FixFolder returns the folder that one of an agent's runs works on: the first that was offered for it. An empty offer
// only asks. A run's folder is forgotten once nobody has asked for it in 90 days.
func (l *Ledger) FixFolder(ctx context.Context, agent, run, offer string) (folder string, err error) {
	key := folderPrefix + store.Digest([]byte(run))
	look := func(t *store.Tx) (current bool, err error) {
		var value []byte
		var used time.Time
		if !t.Row(`SELECT value, at FROM state WHERE agent = ? AND key = ?`, agent, key).Scan(&value, &used) {
			folder = offer
			return offer == "", nil
		}
		return t.Now.Sub(used) < 24*time.Hour, json.Unmarshal(value, &folder)
	}
	if current, err := within(ctx, l.db().Read, look); current || err != nil { // most calls need no lock
		return folder, err
	}
	err = l.db().WriteAs(ctx, store.For(agent), func(t *store.Tx) error {
		if current, err := look(t); current || err != nil {
			return err
		}
		value, err := json.Marshal(folder)
		t.Exec(`INSERT INTO state VALUES (?, ?, ?, ?) ON CONFLICT (agent, key) DO UPDATE SET at = excluded.at`,
			agent, key, string(value), t.Now)
		t.Exec(`DELETE FROM state WHERE agent = ? AND at < ? AND key LIKE ?`, agent, t.Now.Add(-folderKept), folderPrefix+"%")
		return err
	})
	return folder, err
}
