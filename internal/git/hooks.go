package git

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
)

// Since Git 2.54 settings can define hooks, which core.hooksPath does not stop.
// Later versions can turn off all the hooks of an event. Git 2.54 can only turn off a hook by its name.
const hooksByNameMinor = 54

// hooksNeedNames says that the git on PATH is 2.54. It is set whenever git's version is read.
var hooksNeedNames atomic.Bool

// eventsOff are the settings that turn off every event of githooks(5) that a local command can cause.
var eventsOff = turnOff(strings.Fields(`applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit
	prepare-commit-msg commit-msg post-commit pre-rebase post-checkout post-merge pre-push
	reference-transaction pre-auto-gc post-rewrite post-index-change`))

func turnOff(hooks []string) (config []string) {
	for _, hook := range hooks {
		config = append(config, "hook."+hook+".enabled", "false")
	}
	return config
}

// withoutNamedHooks turns off each hook that the call's own settings define, where that takes their names.
func (c call) withoutNamedHooks(ctx context.Context) (call, error) {
	hookless := []string{"cat-file", "config", "for-each-ref", "hash-object", "ls-files", "ls-tree", "rev-parse", "var", "version"}
	if !hooksNeedNames.Load() || slices.Contains(hookless, c.args[0]) {
		return c, nil
	}
	list := call{args: []string{"config", "-z", "--name-only", "--get-regexp", `^hook\..*\.event$`}, dir: c.dir, env: c.env}
	keys, err := list.records(ctx)
	if err != nil && !saidNo(err) {
		return c, err
	}
	for i, key := range keys {
		keys[i] = strings.TrimSuffix(strings.TrimPrefix(key, "hook."), ".event")
	}
	return c.with(turnOff(keys)...), nil
}
