# Puts wheels of what a project requires into the cache. It reads the manifests when it runs, as a change may have edited them.
# Arguments: "wheels", "build" or "backends", then requirement files, or the project as in ".[test]".
# Only "build" builds packages, which runs their code. "backends" fetches just what building the project takes.
import sys
sys.path = [entry for entry in sys.path if entry]  # A module of the project must not replace a standard one.
import ast, configparser, importlib.util, os, re, subprocess, tempfile, venv

build = sys.argv[1] == "build"
cache = os.path.join(os.environ["XDG_CACHE_HOME"], "wheels")
os.environ.setdefault("PIP_RETRIES", "1")
os.makedirs(cache, exist_ok=True)
requirements, backends, projects, pins, options, seen = [], [], [], [], [], set()


def read(*parts):
    path = os.path.join(*parts)
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        data = file.read()
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")


def is_named(requirement):
    """Tells a name and versions from a path, an archive or a URL, which pip would build."""
    spec = requirement.split(";")[0].strip()
    return re.fullmatch(r"\w[\w.-]*\s*(\[[\w\s,.-]*\])?[\w\s<>=!~.,*+()-]*", spec) and not re.search(r"\.(zip|t?[gblx]z2?|tbz|tar|lzma|whl)\s*(\[|$)", spec, re.I)


def add(requirement):
    local = re.match(r"(?:[\w.-]+\s*@\s*)?(?:file:(?://)?)?([./][^\[;\s]*)(?:\[(.*?)\])?", requirement)
    if local:
        add_project(local[1], (local[2] or "").replace(" ", "").split(","))
    elif is_named(requirement):
        requirements.append(requirement)


def add_file(path, constraints=False):
    if os.path.abspath(path) in seen:
        return
    seen.add(os.path.abspath(path))
    for line in re.sub(r"\\\r?\n", " ", read(path)).splitlines():
        line = re.sub(r"(^|\s)#.*|\s--hash[=\s]\S+", "", os.path.expandvars(line)).strip()
        flag, value = re.match(r"(--[\w-]+|-\w)?[\s=]*(.*)", line).groups()
        if flag in ("-r", "--requirement", "-c", "--constraint"):
            add_file(os.path.join(os.path.dirname(path), value), constraints or flag in ("-c", "--constraint"))
        elif flag in ("-i", "--index-url", "--extra-index-url", "-f", "--find-links", "--trusted-host"):
            options.append(flag + " " + value)
        elif constraints and not flag and is_named(value):
            pins.append(value)
        elif flag in (None, "-e", "--editable"):
            add(value)


def add_project(directory, extras):
    if (os.path.abspath(directory), *extras) in seen or not os.path.isdir(directory):
        return
    seen.add((os.path.abspath(directory), *extras))
    toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "pip._vendor.tomli")
    manifest = toml.loads(read(directory, "pyproject.toml"))
    system, project = manifest.get("build-system", {}), manifest.get("project", {})
    backend = system.get("build-backend", "setuptools")
    late = {"hatchling": ["editables"], "setuptools": ["wheel"], "pdm": ["editables"]}  # A backend asks for these only once it runs.
    backends.extend(filter(is_named, system.get("requires", ["setuptools"]) + late.get(backend.split(".")[0], [])))
    listed = project.get("dependencies", [])
    for extra in extras:
        listed = listed + project.get("optional-dependencies", {}).get(extra, [])
    config = configparser.ConfigParser(interpolation=None, strict=False)
    config.read_string(read(directory, "setup.cfg"))
    for section, key in [("options", "install_requires")] + [("options.extras_require", extra) for extra in extras]:
        listed = listed + config.get(section, key, fallback="").splitlines()
    for node in ast.walk(ast.parse(read(directory, "setup.py"))):
        if isinstance(node, ast.keyword) and node.arg == "install_requires":
            listed = listed + [item.value for item in getattr(node.value, "elts", []) if isinstance(item, ast.Constant)]
    for requirement in listed:
        own = re.fullmatch(re.escape(project.get("name", "?")) + r"\[(.*)\]", requirement.strip())
        add(f"{os.path.abspath(directory)}[{own[1]}]" if own else requirement.strip())
    # Only setuptools is asked for the rest, since the settings of other backends can hold code.
    dynamic = not project or "dependencies" in project.get("dynamic", [])
    if build and dynamic and backend.startswith("setuptools") and "backend-path" not in system:
        projects.append(os.path.abspath(directory) + ("[" + ",".join(extras) + "]" if any(extras) else ""))


def is_installed(pins_file, lines_file):
    """Asks pip whether the active environment, which pip's .venv sees, and the cache leave nothing to fetch."""
    settings = {"PIP_CONFIG_FILE": os.devnull, "PIP_FIND_LINKS": "", "PIP_BREAK_SYSTEM_PACKAGES": "1"}
    command = [python, "-m", "pip", "install", "--dry-run", "--no-index", "--only-binary", ":all:", "--disable-pip-version-check"]
    command += ["-f", cache, "-c", pins_file, "-r", lines_file]
    return subprocess.call(command, env={**os.environ, **settings}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) == 0


def fetch(lines):
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in ("pins", pins), ("lines", lines), ("wanted", options + lines):
            with open(os.path.join(scratch, name), "w", encoding="utf-8") as file:
                file.write("\n".join(content))
        # The tools that ask only for backends do not see the active environment.
        sees_active = sys.argv[1] != "backends" and python == sys.executable
        if sees_active and all(map(is_named, lines)) and is_installed(os.path.join(scratch, "pins"), os.path.join(scratch, "lines")):
            return True
        verb = ["wheel", "-w", cache] if build else ["download", "--only-binary", ":all:", "-d", cache]
        command = [python, "-m", "pip", *verb, "-q", "--no-input", "--disable-pip-version-check", "-f", cache]
        command += ["-c", os.path.join(scratch, "pins"), "-r", os.path.join(scratch, "wanted")]
        return subprocess.call(command + ["--no-index"], stderr=subprocess.DEVNULL) == 0 or subprocess.call(command) == 0


python = sys.executable
for argument in sys.argv[2:]:
    (add_file if argument.endswith(".txt") else add)(argument)
if not importlib.util.find_spec("pip"):
    home = tempfile.mkdtemp()
    venv.create(home, with_pip=True)
    python = os.path.join(home, "bin", "python")
failed = False
for group in filter(None, [backends] if sys.argv[1] == "backends" else [backends, requirements, projects]):
    # One requirement that cannot be had must not keep the others away.
    if not fetch(group):
        failed = True
        for line in group if len(group) > 1 else []:
            fetch([line])
sys.exit(failed)
