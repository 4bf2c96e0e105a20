"""What a shell command shows that the model typed itself."""

import re
import shlex

from deerflow_nb.evidence.flow import Flow
from deerflow_nb.evidence.origins import REAL, Origin, Scope, file_key, merged, typed_file

_HEREDOC = re.compile(r"^(.*)<<-? *['\"]?(\w+)['\"]?(.*)\n((?s:.*?))^\s*\2$", re.M)
_SUBSTITUTION = re.compile(r"\$\(\(?[^()]*\)?\)|`[^`]*`")
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_VIEWERS = frozenset(["cat", "head", "tail", "grep", "sed", "sort", "less", "more", "column", "cut", "jq"])
_SEPARATORS = frozenset([";", "&&", "||", "|", "&", "\n"])


class ShellFlow:
    def __init__(self, files: dict[str, Origin]) -> None:
        self.files = files
        self.shown: list[Origin] = []
        self.scripts: list[str] = []  # the Python that it ran
        self._variables: dict[str, str] = {}

    def run(self, command: str) -> "ShellFlow":
        bodies: dict[str, str] = {}

        def set_aside(heredoc: re.Match[str]) -> str:
            name = f"heredoc@{len(bodies)}"
            bodies[name] = heredoc[4]
            return f"{heredoc[1]} {name} {heredoc[3]}"

        for words in _commands(_SUBSTITUTION.sub("…", _HEREDOC.sub(set_aside, command))):
            body = next((bodies[word] for word in words if word in bodies), "")
            expanded = [_VARIABLE.sub(lambda name: self._variables.get(name[1], "…"), word) for word in words]
            self._run_one(expanded, body)
        return self

    def _run_one(self, words: list[str], heredoc: str) -> None:
        target = ""
        for at, word in enumerate(words[:-1]):
            if word in (">", ">>") and words[at - 1] != "2":
                words, target = words[:at] + words[at + 2 :], file_key(words[at + 1])
                break
        output = self._output(words, heredoc) if words else []
        if target:
            self.files[target] = merged(output)
        else:
            self.shown += output

    def _output(self, words: list[str], heredoc: str) -> list[Origin]:
        program, *arguments = words
        written = [self.files[file_key(word)] for word in arguments if file_key(word) in self.files]
        if assignment := re.fullmatch(r"(\w+)=(.*)", words[-1] if program == "export" else program):
            self._variables[assignment[1]] = assignment[2]
            return []
        if program in ("echo", "printf"):
            pieces = [piece for word in arguments for piece in re.split(r"…|\\n|%[-.0-9]*[sdf]", word)]
            return [Origin(texts=frozenset(pieces), real=any("…" in word for word in arguments))]
        if file_key(program).startswith("python"):
            inline = arguments[arguments.index("-c") + 1 :][:1] if "-c" in arguments else []
            scripts = inline or (
                [heredoc] if heredoc else [text for file in written[:1] for text in file.texts]
            )
            self.scripts += scripts
            return [shown for script in scripts for shown in Flow(Scope(self.files)).run(script).shown] or [
                REAL
            ]
        if program in _VIEWERS and (heredoc or written):
            return [typed_file(heredoc)] if heredoc else written
        return [REAL]


def _commands(command: str) -> list[list[str]]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=";&|>\n")
    lexer.whitespace, lexer.whitespace_split = " \t\r", True
    try:
        words = list(lexer)
    except ValueError:  # an unclosed quote
        words = command.split()
    commands: list[list[str]] = [[]]
    for word in words:
        if word in _SEPARATORS or (word and not word.strip(";&\n")):
            commands.append([])
        else:
            commands[-1].append(word)
    return [words for words in commands if words]
