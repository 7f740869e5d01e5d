"""Times the first command on other tools' files beside each tool's own reader.

    readers.py FIELDPROF FOLDER [PART...]

The parts are the functions in PARTS; the default is all. FOLDER keeps the inputs.
"""
import os
import subprocess
import sys
from pathlib import Path

from recordings import recording
from speed import compare, perf_without_inlines

HERE = Path(__file__).resolve().parent
HEAPTRACK = Path("/usr/lib/heaptrack")


def run(*command, **options):
    subprocess.run([str(word) for word in command], check=True, **{"stdout": subprocess.DEVNULL} | options)


def heaptrack(fieldprof, folder):
    program = folder / "allocations"
    run("gcc", "-O1", "-g", "-o", program, HERE / "allocations.c")
    for millions in 2, 20:
        raw = folder / f"heaptrack-{millions}.raw"
        if not raw.exists():
            run(program, millions * 10**6,
                env=os.environ | {"LD_PRELOAD": HEAPTRACK / "libheaptrack_preload.so", "DUMP_HEAPTRACK_OUTPUT": raw})
        both = f'ulimit -v 4000000; {HEAPTRACK}/libexec/heaptrack_interpret <"$0" >out && heaptrack_print out'
        compare(f"{millions} million allocations", {
            "fieldprof summary": [fieldprof, "summary", raw, "--symbols", program],
            "heaptrack_interpret, heaptrack_print": ["sh", "-c", both, raw],
        })


def callgrind(fieldprof, folder):
    """Both inputs are of a compiler, which runs much distinct code."""
    compiler = subprocess.check_output(["gcc", "-print-prog-name=cc1plus"], text=True).strip()
    source = folder / "workload.ii"
    for tool, reader, options in (("callgrind", "callgrind_annotate", ["--dump-instr=yes"]),
                                  ("cachegrind", "cg_annotate", ["--branch-sim=yes"])):
        output = folder / f"{tool}.out"
        if not output.exists():
            source.write_text("template <int N> int f() { return N + f<N - 1>(); }\n"
                              "template <> int f<0>() { return 0; }\nint g() { return f<30>(); }\n")
            run("valgrind", "-q", f"--tool={tool}", f"--{tool}-out-file={output}", *options, compiler, "-quiet", "-O2",
                source, "-o", os.devnull)
        compare(tool, {"fieldprof top": [fieldprof, "top", output], reader: [reader, "--auto=no", output]})


def perf_script(fieldprof, folder):
    """perf cannot read its own text, so the peers write it, or report on the same samples."""
    data, text = recording(folder, "fp"), folder / "fp.txt"
    if not text.exists():
        with text.open("w") as output:
            run("perf", "script", "--no-inline", "-i", data, stdout=output)
    compare("perf script", {"fieldprof top": [fieldprof, "top", text],
                            "perf script --no-inline": ["perf", "script", "--no-inline", "-i", data]}
            | perf_without_inlines(data))


def pprof(fieldprof, folder):
    profile = folder / "fp.pb.gz"
    run(fieldprof, "export", recording(folder, "fp"), "--format", "pprof", "-o", profile, stderr=subprocess.DEVNULL)
    compare("pprof", {"fieldprof top": [fieldprof, "top", profile],
                      "go tool pprof -top": ["go", "tool", "pprof", "-top", profile]})


PARTS = {part.__name__: part for part in (heaptrack, callgrind, perf_script, pprof)}


def main(fieldprof, folder, *wanted):
    folder = Path(folder).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    print("| Input | Command | Seconds | Peak MB | Times the first |\n|---|---|--:|--:|--:|")
    for name in wanted or PARTS:
        PARTS[name](Path(fieldprof).resolve(), folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
