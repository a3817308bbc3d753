"""Virtual environments for other projects' programs, whose libraries conflict with Refdesk's."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

REQUIREMENTS = Path(__file__).with_name("requirements")


def python_for(name: str, work: Path) -> Path:
    """Return the Python of an environment with the packages in requirements/NAME.txt, making it the first time.

    What that file does not pin comes from the running environment. So PyTorch is not installed twice, and both sides
    of a comparison have the same builds of it and of ONNX Runtime.
    """
    pins, folder = REQUIREMENTS / f"{name}.txt", work / f"environment-{name}"
    python, installed = folder / "bin" / "python", folder / "installed.txt"
    if not installed.exists() or installed.read_text() != pins.read_text():
        venv.create(folder, clear=True, symlinks=True)
        install = ["install", "--quiet", "--no-deps", "--no-compile", "--requirement", pins]
        subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
        # Only now, or pip would try to replace the running environment's packages.
        [own] = folder.glob("lib/python*/site-packages")
        (own / "refdesk.pth").write_text(sysconfig.get_path("purelib"))
        installed.write_text(pins.read_text())
    return python
