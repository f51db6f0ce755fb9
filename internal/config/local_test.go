package config

import "testing"

func TestLocalSettingsFollowTheRepositorysAndAddToTheUsersSandbox(t *testing.T) {
	p := newPlace(t)
	local := p.where().LocalFile()
	p.write(p.user, "[sandbox]\nports = [6379]\ndeny = ['/a']\nconfiner = 'codex'")
	p.write(p.repo, "checks = ['shared']")
	for key, values := range map[string][]string{
		"checks": {"mine"}, "profile": {"economy"}, "sandbox.ports": {"[6379, '80']"}, "sandbox.deny": {"/b"}, "sandbox.confiner": {"auto"},
	} {
		p.ok(Set(local, key, values))
	}
	t.Setenv("BELAY_PROFILE", "maximum")
	s := p.load()
	p.equal(s.Checks, []string{"mine"})
	p.equal(s.Profile, "maximum")
	p.equal(s.Sandbox, Sandbox{Ports: []int{80, 6379}, Deny: []string{"/a", "/b"}})

	for key, want := range map[string]string{"checks": local, "codex": p.user} {
		file, err := FileThatSets(p.where(), key)
		p.ok(err)
		p.equal(file, want)
	}
}

func TestBadPortsAreRefused(t *testing.T) {
	p := newPlace(t)
	for literal, want := range map[string]string{
		"[0]": "from 1 to 65535", "[65536]": "from 1 to 65535", "['redis']": "from 1 to 65535", "-1": "from 1 to 65535", "[[80]]": "whole numbers",
	} {
		p.write(p.user, "sandbox.ports = "+literal)
		p.refused(want)
	}
}

func TestARepositoryCannotOpenTheSandbox(t *testing.T) {
	p := newPlace(t)
	for _, line := range []string{"ports = [80]", "readable = ['/a']", "confiner = 'codex'"} {
		p.write(p.repo, "sandbox."+line)
		p.refused("belay config set --local sandbox.")
	}
}
