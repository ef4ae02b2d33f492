"""Stops a build that would ship without the grammar or the theories."""

from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LinksHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, object]) -> None:
        for folder in ("grammars", "theories"):
            if not Path(self.root, "modalhpo", folder).is_dir():
                raise RuntimeError(
                    f"modalhpo/{folder} must be a symbolic link to ../{folder}. "
                    "Clone again with `git clone -c core.symlinks=true`."
                )
