"""Reading the manual's pages."""

import re

from markdown_it import MarkdownIt

MARKDOWN = MarkdownIt().enable("table")


def anchors(page):
    """As GitHub makes them."""
    blocks = MARKDOWN.parse(page.read_text(encoding="utf-8"))
    headings = (blocks[i + 1].content for i, b in enumerate(blocks) if b.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
