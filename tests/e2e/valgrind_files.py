"""Valgrind's formats, written by construction, and a stripped program run under the host's Valgrind."""
import re
import subprocess
from xml.sax.saxutils import escape

from support import TOP, sh, split_debug

LEAKY = TOP / "samples/leaky/leaky.c"
LOAD_MAP = ["-v", "-v", "--keep-debuginfo=yes"]
LEAKS = ["--leak-check=full", "--show-leak-kinds=all"]
PRELOAD = "/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so"


def marks(source, word):
    """[(value, line)] for each `// WORD: value` in the text."""
    return sorted((found[1], number) for number, line in enumerate(source.splitlines(), 1)
                  if (found := re.search(rf"// {word}: (\w+)", line)))


def build(folder, name, source, *flags):
    """Puts the stripped result in FOLDER/bin and its debug file in FOLDER/debug."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.c").write_text(source)
    sh("gcc", "-O2", "-g", "-pthread", *flags, "-o", folder / f"{name}.full", folder / f"{name}.c", "-ldl")
    split_debug(folder / f"{name}.full", folder / "bin" / name, folder / "debug" / f"{name}.debug")
    (folder / f"{name}.full").unlink()
    return folder / "bin" / name


def symbols_of(folder):
    return ["--symbols", folder / "bin", "--symbols", folder / "debug"]


def valgrind(output, *words):
    """Runs in the new folder `output`, where relative file names put Valgrind's files."""
    output.mkdir(parents=True)
    subprocess.run(["valgrind", "--command-line-only=yes", "--vgdb=no", *map(str, words)], cwd=output, timeout=120,
                   capture_output=True, check=False)
    return output


def frame(function, line=0, obj="/opt/app", ip=None):
    place = f"<dir>/src</dir><file>app.c</file><line>{line}</line>" if line else ""
    return f"<frame><ip>{ip or 0x1000 + line:#x}</ip><obj>{obj}</obj><fn>{escape(function)}</fn>{place}</frame>\n"


MALLOC = frame("malloc", obj=PRELOAD, ip=0x4000)


def error(unique, kind, what, *frames, extra=""):
    return (f"<error>\n<unique>{unique:#x}</unique><tid>1</tid>{extra}<kind>{kind}</kind><what>{escape(what)}</what>\n"
            f"<stack>\n{''.join(frames)}</stack>\n</error>\n")


def leak(kind, size, *frames, indirect=0):
    split = f" ({size - indirect:,} direct, {indirect:,} indirect)" if indirect else ""
    return (f"<error><unique>0xffff</unique><tid>1</tid><kind>Leak_{kind}</kind><xwhat><text>{size:,}{split} bytes in "
            f"1 blocks are lost in loss record 1 of 1</text><leakedbytes>{size}</leakedbytes>"
            f"<leakedblocks>1</leakedblocks></xwhat><stack>{''.join(frames)}</stack></error>\n")


def opening(tool="memcheck"):
    return (f'<?xml version="1.0"?>\n<valgrindoutput>\n<protocolversion>4</protocolversion><protocoltool>{tool}'
            "</protocoltool>\n<preamble><line>Command: /opt/app</line></preamble><pid>7</pid><ppid>1</ppid>\n"
            "<args><vargv><exe>valgrind</exe></vargv></args>\n")


RUNNING = "<status><state>RUNNING</state></status>\n"


def closing(counts=None):
    pairs = "".join(f"<pair><count>{n}</count><unique>{unique:#x}</unique></pair>" for unique,
                    n in (counts or {}).items())
    return f"<status><state>FINISHED</state></status>\n<errorcounts>{pairs}</errorcounts>\n</valgrindoutput>\n"


def document(*records, counts=None, tool="memcheck"):
    return opening(tool) + RUNNING + "".join(records) + closing(counts)


def as_users_save(text):
    """The same log by several routes."""
    lines = text.splitlines()
    yield "crlf", "\r\n".join(lines) + "\r\n"
    yield "byte-order mark", "\ufeff" + text
    yield "lines above", "board login: root\n# cat /tmp/log\n" + text + "# exit\n"
    yield "colour", "".join(f"\x1b[0;33m{line}\x1b[0m\n" for line in lines)
    yield "console", "".join(f"[{n * 0.37:9.3f}] {line}\r\n" for n, line in enumerate(lines))
    yield "terminal's clock", "".join(f"[2026-03-03 10:00:{n % 60:02}.123] {line}\r\n" for n, line in enumerate(lines))
    yield "journal, ISO", "".join(f"2026-03-03T10:00:01+0100 rover-7 sh[98]: {line}\n" for line in lines)
    yield "journal, monotonic", "".join(f"[  12.500000] rover-7 sh[98]: {line}\n" for line in lines)
    yield "logread", "".join(f"Tue Mar  3 10:00:01 2026 user.notice app: {line}\n" for line in lines)
    yield "terminal's date", "".join(f"[Tue Mar 03 10:00:01.123 2026] {line}\n" for line in lines)
    yield "syslog", "".join(f"Mar  3 10:00:01 rover-7 user.notice app: {line}\n" for line in lines)
    yield "journal", "".join(f"Mar 03 10:00:01 rover-7 sh[{n + 98}]: {line}".rstrip() + "\n" for n,
                             line in enumerate(lines))
