package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/fsutil"
)

// systemDirs hold the machine's programs, libraries and settings.
var systemDirs = strings.Fields(`/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /nix /gnu /snap
	/run/current-system /var/lib/snapd/snap /var/lib/dpkg /var/cache/fontconfig /etc/resolv.conf /etc/localtime
	/System /Library /Applications`)

// toolchainVariables name installations, libraries or certificates, each as a list of paths.
var toolchainVariables = strings.Fields(`JAVA_HOME GOROOT RUSTUP_HOME CONDA_PREFIX VIRTUAL_ENV PYTHONHOME PYTHONUSERBASE
	PYENV_ROOT RBENV_ROOT NVM_DIR VOLTA_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR GEM_HOME GEM_PATH DOTNET_ROOT
	ANDROID_HOME ANDROID_SDK_ROOT LD_LIBRARY_PATH LIBRARY_PATH CPATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH CLASSPATH
	PYTHONPATH NODE_PATH PERL5LIB PIP_FIND_LINKS UV_FIND_LINKS PLAYWRIGHT_BROWSERS_PATH
	SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT`)

// homeToolchains are what programs on PATH load from HOME, with no link that leads there.
var homeToolchains = strings.Fields(`.rustup .volta .nvm .asdf .asdfrc .ghcup .opam .mix .gem .local/share/gem .local/lib
	.local/share/mise .local/state/mise/trusted-configs .local/share/direnv/allow .m2/repository
	.cache/ms-playwright .cache/pre-commit Library/Caches/ms-playwright`)

// versionFiles choose a toolchain for every directory below them.
var versionFiles = strings.Fields(`.tool-versions .python-version .ruby-version .nvmrc .node-version rust-toolchain.toml`)

// toolchains is the part of the host that every sandbox may read.
type toolchains struct {
	paths []string // real locations
	links []link

	checkout, home string
	scanned        map[string]bool
	files          resolver
}

// findToolchains follows PATH and the usual variables to the user's installed
// programs. It takes what a program needs, and not the directories around it.
func findToolchains(checkout string) toolchains {
	t := toolchains{checkout: checkout, home: realPath(userHome()), scanned: map[string]bool{}, files: resolver{}}
	for _, dir := range systemDirs {
		t.add(dir)
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		t.addProgramDir(dir)
		t.addProgramsIn(dir)
	}
	for _, name := range toolchainVariables {
		for _, path := range filepath.SplitList(os.Getenv(name)) {
			t.add(strings.TrimPrefix(path, "file://"))
		}
	}
	for _, rel := range homeToolchains {
		t.add(inUserHome(rel))
	}
	for _, program := range goToolchains() {
		t.addProgram(program)
	}
	for dir := checkout; dir != filepath.Dir(dir) && checkout != ""; {
		dir = filepath.Dir(dir)
		for _, name := range versionFiles {
			t.add(filepath.Join(dir, name))
		}
	}
	// The user may reach the checkout through a link, and so may their variables.
	_, links := resolve(os.Getenv("PWD"))
	t.addLinks(links)
	return t
}

// with gives a copy that also has the installation of one more program.
func (t toolchains) with(program string) toolchains {
	t.paths, t.links, t.scanned, t.files = slices.Clip(t.paths), slices.Clip(t.links), map[string]bool{}, resolver{}
	if fsutil.Within(t.checkout, realPath(program)) {
		t.checkout = "" // Belay chose this program, so it is needed even from there.
	}
	t.addProgram(program)
	return t
}

// tooBroad reports a directory that holds much more than a toolchain.
func (t *toolchains) tooBroad(dir string) bool {
	if fsutil.Within(dir, t.home) || fsutil.Within(dir, t.checkout) {
		return !slices.Contains(systemDirs, dir)
	}
	rel, _ := strings.CutPrefix(dir, t.home+"/")
	return slices.Contains([]string{".local", ".local/share", ".config", ".cache", "/tmp", "/var", "/run", "/home"}, rel)
}

// add makes a path readable, unless the worktree takes its place. It gives the real location.
func (t *toolchains) add(path string) string {
	location, links := t.files.resolve(path)
	t.addLinks(links)
	if location != "" && !withinAny(t.paths, location) && !fsutil.Within(t.checkout, location) && !t.tooBroad(location) {
		t.paths = append(t.paths, location)
	}
	return location
}

func (t *toolchains) addLinks(links []link) {
	for _, l := range links {
		if !withinAny(t.paths, l.path) && !slices.Contains(t.links, l) {
			t.links = append(t.links, l)
		}
	}
}

// addProgramDir adds a directory of programs, and the installation that it is a part of.
func (t *toolchains) addProgramDir(dir string) {
	dir, links := t.files.resolve(dir)
	t.addLinks(links)
	if dir == "" || t.scanned[dir] {
		return
	}
	t.scanned[dir] = true
	prefix, name := filepath.Dir(dir), filepath.Base(dir)
	isProject := func(dir string) bool { return hasAny(dir, ".git") }
	if packages, _, found := strings.Cut(dir, "/node_modules/"); found && !hasAny(prefix, "codex-package.json") {
		t.add(packages + "/node_modules")
		return
	}
	switch {
	case name == "shims": // A version manager keeps its versions beside them.
		t.add(prefix)
	case name != "bin" && name != "sbin":
	case !t.tooBroad(prefix) && !isProject(prefix) && hasAny(prefix, "lib", "libexec", "pyvenv.cfg", "conda-meta", "codex-package.json"):
		t.add(prefix)
	default:
		for _, sibling := range []string{"lib", "lib64", "libexec", "include"} {
			t.add(filepath.Join(prefix, sibling))
		}
	}
	if !isProject(dir) {
		t.add(dir)
	}
	if base := assignments(filepath.Join(prefix, "pyvenv.cfg"))["home"]; base != "" {
		t.addProgramDir(base)
	}
}

// addProgramsIn follows the links and the #! lines of the programs in a directory on PATH.
func (t *toolchains) addProgramsIn(dir string) {
	dir, _ = t.files.resolve(dir)
	if dir == "" || withinAny(systemDirs, dir) && !fsutil.Within("/usr/local", dir) {
		return // The system's own packages lead only to each other.
	}
	entries, _ := os.ReadDir(dir) // A directory that cannot be read has no programs.
	for _, entry := range entries {
		if !entry.IsDir() {
			t.addProgram(filepath.Join(dir, entry.Name()))
		}
	}
}

// addProgram adds a program's installation, and its interpreter's.
func (t *toolchains) addProgram(path string) {
	if t.scanned[path] {
		return
	}
	t.scanned[path] = true
	program, links := t.files.resolve(path)
	if mode := t.files.entry(program).mode; !mode.IsRegular() || mode&0o111 == 0 {
		return
	}
	// A virtual environment's python is a link, and needs the directory that the link is in.
	for _, l := range links {
		if dir := filepath.Dir(l.path); filepath.Base(dir) == "bin" {
			t.addProgramDir(dir)
		}
	}
	t.addProgramDir(filepath.Dir(program))
	t.add(path)
	if interpreter := interpreterOf(program); interpreter != "" {
		t.addProgram(interpreter)
	}
}

// interpreterOf gives the program that a script's #! line names, or "".
func interpreterOf(script string) string {
	f, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer f.Close()
	start := make([]byte, 256)
	n, _ := f.Read(start)
	line, isScript := bytes.CutPrefix(start[:n], []byte("#!"))
	if words := bytes.Fields(line); isScript && len(words) > 0 {
		return string(words[0])
	}
	return ""
}

// LocalEnvironments lists the Python and conda environments on PATH that are
// inside the checkout, relative to it. A worktree lacks them, as git ignores them.
func LocalEnvironments(checkout string) (dirs []string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		prefix := filepath.Dir(realPath(dir))
		if prefix != checkout && fsutil.Within(checkout, prefix) && hasAny(prefix, "pyvenv.cfg", "conda-meta") {
			dirs = append(dirs, filepath.ToSlash(prefix[len(checkout)+1:]))
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}
