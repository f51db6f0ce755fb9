# Makes a .venv that also has the packages and programs of the active Python environment.
import sys
sys.path = [entry for entry in sys.path if entry]  # A module of the project must not replace a standard one.
import importlib.metadata, importlib.util, pathlib, site, subprocess, venv

root = pathlib.Path(".venv")
if (root / "pyvenv.cfg").exists():
    # Another project made it, perhaps with a tool that leaves pip out.
    python = [str(root / "bin" / "python"), "-m"]
    sys.exit(subprocess.call(python + ["pip", "-V"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) and subprocess.call(python + ["ensurepip"]))
venv.create(root, symlinks=True, with_pip=not importlib.util.find_spec("pip"))
(root / ".gitignore").write_text("*\n")
outer = [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE) + site.getsitepackages()
packages = next(root.glob("lib/*/site-packages"))
(packages / "zz-outer.pth").write_text(f"import site; list(map(site.addsitedir, {outer!a}))\n")

# A program such as pytest would start the outer Python, and miss what is installed here.
for distribution in importlib.metadata.distributions():
    for entry in distribution.entry_points:
        program = root / "bin" / entry.name
        if entry.group == "console_scripts" and entry.name != "conda" and not program.exists():
            module, _, function = entry.value.split("[")[0].replace(" ", "").partition(":")
            name = function.split(".")[0]
            program.write_text(f"#!/usr/bin/env python3\nimport sys\nfrom {module} import {name}\nif __name__ == \"__main__\":\n    sys.exit({function}())\n")
            program.chmod(0o755)
