"""Reads a profile's .ini file as plain tables."""

import configparser
from pathlib import Path

from browser_crawler.errors import UsageError
from browser_crawler.files import read_text


def read_ini(path: Path) -> dict[str, dict[str, str]]:
    """Reads the file, with section and key names in lower case. No error quotes a line, which may hold a password."""
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(read_text(path))
    except configparser.MissingSectionHeaderError as error:
        raise UsageError(f"{path}, line {error.lineno}: put [proxy] or [pool] on a line above it.") from None
    except configparser.ParsingError as error:
        hint = "write `key = value`, and indent each further line of a list"
        raise UsageError(f"{path}, line {error.errors[0][0]}: {hint}.") from None
    except (configparser.DuplicateSectionError, configparser.DuplicateOptionError) as error:
        hint = "Keep one, or indent the line if it belongs to a list"
        raise UsageError(f"{path}, line {error.lineno}: this section or key is given twice. {hint}.") from None
    sections = {name.strip().lower(): dict(parser[name]) for name in parser.sections()}
    if len(sections) < len(parser.sections()):
        raise UsageError(f"{path}: a section is given twice. Keep one.")
    return sections
