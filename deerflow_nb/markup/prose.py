"""A model's Markdown as HTML or as safe Markdown: no raw HTML, no remote images, and prices stay prices."""

import functools
import re
from collections.abc import Callable, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from deerflow_nb.events import Claim
from deerflow_nb.markup import citations

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

UNTRACED, UNVERIFIED = "not traced", "citation not verified"

# Private-use characters carry a claim's place through the Markdown parser.
_OPEN, _CLOSE, _DIGITS = "\ue000", "\ue001", 0xE010
_MARKED = re.compile(f"{_OPEN}([\ue010-\ue019]+)(.*?){_CLOSE}", re.DOTALL)
_CODE = r"^ {0,3}(`{3,}(?=[^`\n]*$)|~{3,}).*?(?:^ {0,3}\1|\Z)|(?<!`)(`+)(?!`)[^\n]*?(?<!`)\2(?!`)"
_MATHS = r"\$\$[^$]{1,4000}\$\$|(?<![\w\\$])\$(?=[^\s$])[^$\n]{1,400}?(?<=[^\s\\])\$(?![\w$])"
_SPECIAL = re.compile(
    rf"(?:{_CODE})|(?P<maths>{_MATHS})|(?P<loose>\\?\$|<(?!https?://\S+>))", re.M | re.S | re.A
)
_FILE_LINK = re.compile(rf'(?:{_CODE})|\]\((?P<target>(?:\./)?outputs/[^()"\n]{{1,300}})\)', re.M | re.S)
_TEX = re.compile(r"\\\((?P<inline>[^\n]{1,400}?)\\\)|\\\[(?P<block>[^\]]{1,4000}?)\\\]|`[^`\n]*`")
_ACTIVE_TAG = re.compile(
    r"<(?=(script|img|image|video|audio|source|iframe|style|link|object|embed|svg|input)\b"
    r"|[a-z]+[\s/][^>]{0,2000}?\b(on\w+|href|src|style|background)\s*=)",
    re.IGNORECASE,
)
_TEX_LINKS = re.compile(r"\\(href|url|style|class|cssId|data|require|includegraphics|bbox|unicode)\b")


def plain_html(text: str) -> str:
    """MathJax does not look for a closing dollar sign across elements."""
    return escape(text).replace("$", "<span>$</span>")


def plain_markdown(text: str) -> str:
    """After a backslash, an opening bracket would begin a formula."""
    return re.sub(r"([\\`*_\]$#|!~])", r"\\\1", text).replace("<", "&lt;").replace("[", "&#91;")


def prose_html(
    text: str, claims: Sequence[Claim] = (), link: Callable[[Claim], str | None] | None = None
) -> str:
    """`link` gives the anchor of a claim's step, if it is on the page."""

    def shown(match: re.Match[str]) -> str:
        claim, inner = claims[_number(match[1])], match[2]
        if not claim.supported:
            why = escape(claim.reason or "No step, profile or source gave this.")
            return f'<mark class="df-untraced" title="{why}">{inner} <sup>{flag_for(claim)}</sup></mark>'
        if claim.kind == "citation" and claim.evidence:
            number, href = f"[{numbers[claim.start]}]", citations.address(claim.evidence.step)
            target = f' href="{escape(href)}"' if href else ""
            return f'<sup><a{target} title="{escape(claim.evidence.excerpt)}">{number}</a></sup>'
        title = escape(f"From the {claim.evidence.kind}: {claim.evidence.excerpt}") if claim.evidence else ""
        if anchor := link and link(claim):
            return f'<a class="df-traced" tabindex="0" href="#{anchor}" title="{title}">{inner}</a>'
        return f'<span class="df-traced" title="{title}">{inner}</span>'

    numbers = citations.numbered(claims)
    html = _parser().render(_dollar_maths(_with_marks(text, claims)), {"claims": claims})
    html = re.sub(r"<[^>]*>", lambda tag: _MARKED.sub(r"\2", tag[0]), html)  # never inside an attribute
    return _MARKED.sub(shown, html)


def safe_markdown(text: str, claims: Sequence[Claim] = ()) -> str:
    def neutral(match: re.Match[str]) -> str:
        if match["loose"]:
            return "&lt;" if match["loose"] == "<" else "\\$"
        whole = match[0]
        if match["maths"]:
            whole = _TEX_LINKS.sub("", whole).replace("<", r"\lt ")
        flagged = any(not claims[_number(mark[1])].supported for mark in _MARKED.finditer(whole))
        return _MARKED.sub(r"\2", whole) + f" **[{UNTRACED}]**" * flagged

    def shown(match: re.Match[str]) -> str:
        claim = claims[_number(match[1])]
        if not claim.supported:
            return f"{match[2]} \\[{flag_for(claim)}\\]"
        return f" \\[{numbers[claim.start]}\\]" if claim.kind == "citation" else match[2]

    numbers = citations.numbered(claims)
    safe = _MARKED.sub(shown, _SPECIAL.sub(neutral, _dollar_maths(_with_marks(text, claims))))
    # Renderers disagree on where code ends, so what loads by itself is broken up inside code as well.
    return _ACTIVE_TAG.sub("<\u2060", safe).replace("![", "!\u2060[")


def flag_for(claim: Claim) -> str:
    return UNVERIFIED if claim.kind == "citation" else UNTRACED


def _with_marks(text: str, claims: Sequence[Claim]) -> str:
    """A number is wrapped in its mark. A citation stops being a link: its words stay, and its mark follows."""
    text = re.sub("[\ue000-\ue019]", "\ufffd", text)
    edits: list[tuple[int, int, str]] = []
    for index, claim in enumerate(claims):
        if not text.startswith(claim.text, claim.start):
            continue
        mark = _OPEN + "".join(chr(_DIGITS + int(digit)) for digit in str(index))
        start, end = claim.start, claim.start + len(claim.text)
        if claim.kind == "number":
            # A currency sign stays outside, where the rules for maths can still see the digit after it.
            start += len(claim.text) - len(claim.text.lstrip("\\$"))
            edits.append((start, end, mark + text[start:end] + _CLOSE))
        elif label := citations.label_of(claim.text):
            edits += [(start, start + label[0], ""), (start + label[1], end, mark + _CLOSE)]
        else:
            edits.append((start, end, f"`{claim.text.strip('<>').replace('`', '')}`{mark}{_CLOSE}"))
    parts, done = [], 0
    for start, end, replacement in sorted(edits):
        if start >= done:
            parts += [text[done:start], replacement]
            done = end
    return _FILE_LINK.sub(_without_spaces, "".join([*parts, text[done:]]))


def _without_spaces(match: re.Match[str]) -> str:
    """Markdown ends a link's target at a space, but a model copies a file's name as it is."""
    return _MARKED.sub(r"\2", match[0]).replace(" ", "%20") if match["target"] else match[0]


def _number(digits: str) -> int:
    return int("".join(str(ord(digit) - _DIGITS) for digit in digits))


def _dollar_maths(text: str) -> str:
    """Decide here, once, which dollar signs are maths; the rest are escaped."""

    def from_tex(match: re.Match[str]) -> str:
        if match["block"]:
            return f"$${match['block'].strip()}$$"
        return f"${match['inline'].strip()}$" if match["inline"] else match[0]

    def escaped(match: re.Match[str]) -> str:
        priced = match["maths"] and text.startswith(_OPEN, match.end())  # "$5-$10", with its numbers marked
        return match[0].replace("$", "\\$") if priced or match["loose"] == "$" else match[0]

    text = _TEX.sub(from_tex, text)
    return _SPECIAL.sub(escaped, text)


@functools.cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True)

    def text(self: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
        return plain_html(tokens[index].content)

    def image(self: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
        return f"<em>{plain_html(tokens[index].content)}</em>"

    def maths(self: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
        token = tokens[index]
        formula = escape(_TEX_LINKS.sub("", _MARKED.sub(r"\2", token.content)))
        untraced = [
            m[0] for m in _MARKED.finditer(token.content) if not env["claims"][_number(m[1])].supported
        ]
        return " ".join(
            [f"\\({formula}\\)" if token.type == "math_inline" else f"\\[{formula}\\]", *untraced]
        )

    parser.add_render_rule("text", text)
    parser.add_render_rule("image", image)
    for name in ("math_inline", "math_inline_double", "math_block"):
        parser.add_render_rule(name, maths)
    parser.validateLink = lambda url: bool(re.match(r"https?://|mailto:|[\w./%-]*$", url))  # type: ignore[method-assign]
    return parser
