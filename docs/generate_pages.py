"""Writes the site's pages to build/docs: those of docs/, those at the root, and the command reference."""

import argparse
import re
import shutil
from functools import partial
from importlib import import_module
from pathlib import Path

from minent.cli import COMMANDS

ROOT = Path(__file__).parent.parent
OUTPUT_DIRECTORY = ROOT / "build/docs"
PAGE_BY_ROOT_FILE = {
    "README.md": "index.md",
    "CONTRIBUTING.md": "contributing.md",
    "CHANGELOG.md": "changelog.md",
}


def format_command_reference() -> str:
    sections = ["# Commands\n\nA flag may have one dash or two. `minent COMMAND --help` prints this text.\n"]
    for name in COMMANDS:
        command = import_module(f"minent.cli.{name}")
        formatter = partial(argparse.HelpFormatter, width=80)
        parser = argparse.ArgumentParser(f"minent {name}", formatter_class=formatter, color=False)
        command.add_arguments(parser)
        sections.append(f"## minent {name}\n\n{command.__doc__}\n\n```text\n{parser.format_help()}```\n")
    return "\n".join(sections)


def rewrite_links(markdown: str) -> str:
    """Rewrite the links between the root and docs/, since the site has all their pages in one directory."""
    markdown = markdown.replace("](docs/", "](")
    return re.sub(r"\]\((?:\.\./)?([A-Z]+\.md)", lambda match: f"]({PAGE_BY_ROOT_FILE[match[1]]}", markdown)


def main() -> None:
    shutil.rmtree(OUTPUT_DIRECTORY, ignore_errors=True)
    shutil.copytree(ROOT / "docs", OUTPUT_DIRECTORY, ignore=shutil.ignore_patterns("*.py"))
    for name, page in PAGE_BY_ROOT_FILE.items():
        shutil.copy(ROOT / name, OUTPUT_DIRECTORY / page)
    for path in OUTPUT_DIRECTORY.glob("*.md"):
        path.write_text(rewrite_links(path.read_text("utf-8")), "utf-8")
    (OUTPUT_DIRECTORY / "commands.md").write_text(format_command_reference(), "utf-8")


if __name__ == "__main__":
    main()
