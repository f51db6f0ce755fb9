package git

import (
	"fmt"
	"slices"
	"strings"
)

// NamedHook is a hook that settings define, as hook.NAME.command.
type NamedHook struct{ Name, Command string }

// namedHooks collects the settings under "hook.", in the order in which git reads them.
type namedHooks struct {
	byEvent  map[string][]string
	commands map[string]string
	off      map[string]bool // by a hook's name or an event's
}

func newNamedHooks() namedHooks {
	return namedHooks{byEvent: map[string][]string{}, commands: map[string]string{}, off: map[string]bool{}}
}

// set takes a key without its "hook.". isTrue is its value as a boolean.
func (h namedHooks) set(key, value string, isTrue bool) {
	dot := strings.LastIndexByte(key, '.')
	switch name := key[:max(dot, 0)]; key[dot+1:] {
	case "command":
		h.commands[name] = value
	case "enabled":
		h.off[name] = !isTrue
	case "event":
		// An empty value clears the hook's events, and a repeated one moves the hook to the end.
		for event, names := range h.byEvent {
			if value == "" || value == event {
				h.byEvent[event] = slices.DeleteFunc(names, func(n string) bool { return n == name })
			}
		}
		if value != "" {
			h.byEvent[value] = append(h.byEvent[value], name)
		}
	}
}

// enabled gives, by event, the hooks that a version of git would run.
func (h namedHooks) enabled(version string) map[string][]NamedHook {
	var major, minor int
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor) // The version has been vetted.
	if major == 2 && minor < hooksByNameMinor {
		return nil
	}
	hooks := map[string][]NamedHook{}
	for event, names := range h.byEvent {
		if h.off[event] && (major > 2 || minor > hooksByNameMinor) {
			continue
		}
		for _, name := range names {
			if command := h.commands[name]; command != "" && !h.off[name] {
				hooks[event] = append(hooks[event], NamedHook{name, command})
			}
		}
	}
	return hooks
}
