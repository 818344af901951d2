"""Adding our entries to an agent's settings, and taking them out again, with every other character left as it was."""

from afterwit.agents.settings.file import OwnFile, SettingsFile
from afterwit.agents.settings.json_file import JsonFile
from afterwit.agents.settings.toml_file import TomlFile

__all__ = ["JsonFile", "OwnFile", "SettingsFile", "TomlFile"]
