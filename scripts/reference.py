"""Write the generated pages of docs/reference/. With --check, fail if any has drifted.

The page of commands is made from their --help, so build first.
"""

import sys

from reference_pages import c_interface, commands, configs, ods, python_interface, rewrites
from reference_pages.markdown import ROOT

PAGES = {
    "c.md": c_interface.page,
    "commands.md": commands.page,
    "configs.md": configs.keys_page,
    "devices.md": configs.built_ins_page,
    "ops.md": ods.ops_page,
    "passes.md": ods.passes_page,
    "python.md": python_interface.page,
    "rewrites.md": rewrites.page,
}


def main(only_checks: bool) -> None:
    stale = []
    for name, page in PAGES.items():
        path, text = ROOT / "docs/reference" / name, "\n\n".join(page()) + "\n"
        if not only_checks:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            stale.append(str(path.relative_to(ROOT)))
    if stale:
        sys.exit(f"error: the sources of {', '.join(stale)} have changed; run scripts/lint --fix")


if __name__ == "__main__":
    main("--check" in sys.argv)
