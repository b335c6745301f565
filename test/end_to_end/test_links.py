"""Every link between the docs, and every mention of a doc in another file, leads somewhere."""

import re

import pytest
from conftest import ROOT

PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))]
SOURCE_SUFFIXES = {
    "",
    ".cmake",
    ".cpp",
    ".h",
    ".json",
    ".mlir",
    ".py",
    ".td",
    ".toml",
    ".txt",
    ".yml",
}


def prose_of(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.S | re.M)


def anchors_of(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    links = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    return [link for link in links if "://" not in link]


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    assert [link for link in links_of(page) if not resolves(link, page)] == []


def test_the_readme_lists_every_page():
    readme = ROOT / "README.md"
    listed = {ROOT / link.partition("#")[0] for link in links_of(readme)}
    assert sorted(set(PAGES) - listed - {readme}) == []


def test_sources_mention_only_docs_that_exist():
    folders = [p for p in ROOT.iterdir() if p.is_dir() and not re.match(r"\.|build|dist", p.name)]
    files = [*ROOT.iterdir(), *(path for folder in folders for path in folder.rglob("*"))]
    mentions = {
        (str(path.relative_to(ROOT)), mention)
        for path in files
        if path.is_file() and path.suffix in SOURCE_SUFFIXES
        for mention in re.findall(
            r"(?<![\w/])docs/[\w/-]+\.md(?:#[\w-]+)?", path.read_text(errors="replace")
        )
    }
    assert mentions
    assert sorted(m for m in mentions if not resolves(m[1], ROOT / "README.md")) == []
