"""Formulas and code for a page that runs no script."""

import re
from html import escape, unescape

import nh3

# Code and tags are matched too, so that a formula is never looked for inside them.
_FORMULA = re.compile(r"<code\b.*?</code>|<[^>]*>|\\\(([^<]*?)\\\)|\\\[([^<]*?)\\\]", re.DOTALL)
_MATHML = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom", "mfrac", "msqrt"),
    *("mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"),
}
_ATTRIBUTES = {
    *("display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent", "linethickness"),
    *("width", "minsize", "maxsize", "columnalign"),
}


def with_mathml(html: str) -> str:
    from latex2mathml.converter import convert

    def typeset(match: re.Match[str]) -> str:
        if not (tex := unescape(match[1] or match[2] or "")):
            return match[0]
        try:
            mathml = convert(tex, display="inline" if match[1] else "block")
        except Exception:  # its errors share no base class, and a model's TeX is often wrong
            return f"<code>{escape(tex)}</code>"
        # Without a maths font, a browser draws no bar at all where it is asked to stretch one.
        mathml = mathml.replace('"true">&#x000AF;', '"false">&#x000AF;')
        return nh3.clean(mathml, tags=_MATHML, attributes={"*": _ATTRIBUTES})  # \text{} is copied as it is

    return _FORMULA.sub(typeset, html)


def highlighted(source: str, language: str) -> str:
    from pygments import highlight
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import get_lexer_by_name

    spans = highlight(source, get_lexer_by_name(language), HtmlFormatter(nowrap=True))
    return f'<pre class="df-code">{spans.rstrip()}</pre>'
