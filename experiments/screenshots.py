"""Opens a page in headless Chromium. As a command, it makes the README's picture."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import modalhpo

CHROMIUM = shutil.which("chromium")
_QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --hide-scrollbars"
)


def browse(page: Path, *flags: str) -> subprocess.CompletedProcess[str]:
    if CHROMIUM is None:
        raise SystemExit("this needs chromium on the PATH")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [CHROMIUM, *_QUIET.split(), *["--no-sandbox"] * as_root, *flags]
        command += [f"--user-data-dir={profile}", page.resolve().as_uri()]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)


def screenshot(page: Path, picture: Path, height: int, scale: float = 1) -> None:
    size = f"--window-size=1000,{height}", f"--force-device-scale-factor={scale}"
    browse(page, f"--screenshot={picture.resolve()}", *size)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch) / "audit.html"
        modalhpo.audit(
            "theories/digits.csv",
            method="optimizer",
            maximize="val_accuracy",
            params="lr,momentum,weight_decay",
            html=page,
        )
        screenshot(page, Path("docs/figures/audit.png"), height=1220, scale=1.5)


if __name__ == "__main__":
    main()
