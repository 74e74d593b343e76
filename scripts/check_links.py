"""Fails if a Markdown file links to a local file or heading that does not exist."""

import re
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token


def tokens(page: Path) -> list[Token]:
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page: Path) -> Iterator[str]:
    for block in tokens(page):
        for token in block.children or []:
            if target := token.attrGet("href") or token.attrGet("src"):
                yield str(target)


def anchors(page: Path) -> Iterator[str]:
    """The headings' anchors, as GitHub spells them."""
    for opening, heading in pairwise(tokens(page)):
        if opening.type == "heading_open":
            text = "".join(token.content for token in heading.children or [])
            yield re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")


def resolves(page: Path, link: str) -> bool:
    url = urlsplit(link)
    if url.scheme or url.netloc:
        return True
    target = page.parent / unquote(url.path) if url.path else page
    if url.fragment and target.suffix == ".md" and target.exists():
        return unquote(url.fragment) in anchors(target)
    return target.exists()


def main() -> int:
    pages = map(Path, sys.argv[1:])
    broken = [(page, link) for page in pages for link in links(page) if not resolves(page, link)]
    for page, link in broken:
        print(f"{page}: broken link: {link}", file=sys.stderr)
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
