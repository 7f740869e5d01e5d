"""Runs the unit tests and the end-to-end tests, several at a time.

    run.py BUILD [NAME...]      a NAME is a unit test's, or a prefix of module.Class.test; -NAME leaves those out
"""
import os
import subprocess
import sys
import time
import unittest
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parent
sys.path.insert(0, str(TESTS / "e2e"))
sys.dont_write_bytecode = True


def run_unit(program):
    done = subprocess.run([program], capture_output=True, text=True, errors="replace",
                          env=os.environ | {"CMOCKA_MESSAGE_OUTPUT": "TAP"})
    lines = done.stdout.splitlines()
    failed = max(sum(line.startswith("not ok") for line in lines), done.returncode != 0)
    counts = Counter(passed=sum(line.startswith("ok ") for line in lines), failed=failed)
    return counts, f"FAIL {program}\n{done.stdout}{done.stderr}" if failed else ""


def run_class(names):
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromNames(names).run(result)
    faults = result.failures + result.errors
    report = [f"FAIL {test.id()}\n{trace}" for test, trace in faults]
    report += [f"SKIP {test.id()}: {reason}\n" for test, reason in result.skipped]
    failed = {getattr(test, "test_case", test).id() for test, _ in faults}
    passed = max(result.testsRun - len(failed) - len(result.skipped), 0)
    return Counter(passed=passed, failed=len(failed), skipped=len(result.skipped)), "".join(report)


def timed(function, argument):
    start = time.monotonic()
    return *function(argument), time.monotonic() - start


def flatten(suite):
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def main(build, *names):
    wanted = tuple(name for name in names if not name.startswith("-"))
    left_out = tuple(name[1:] for name in names if name.startswith("-"))

    def is_wanted(name):
        return (not wanted or name.startswith(wanted)) and not name.startswith(left_out)

    os.environ["FIELDPROF"] = str(Path(build, "fieldprof").resolve())
    loader = unittest.TestLoader()
    classes = defaultdict(list)
    for test in flatten(loader.discover(str(TESTS / "e2e"))):
        if is_wanted(test.id()):
            classes[test.id().rpartition(".")[0]].append(test.id())
    if loader.errors:
        sys.exit("\n".join(loader.errors))
    jobs = {unit.stem: (run_unit, str(Path(build, "tests/unit", unit.stem)))
            for unit in sorted(TESTS.glob("unit/*.c")) if is_wanted(unit.stem)}
    jobs |= {name: (run_class, tests) for name, tests in classes.items()}

    total = Counter()
    with ProcessPoolExecutor() as pool:
        for name, job in [(name, pool.submit(timed, *job)) for name, job in jobs.items()]:
            counts, report, seconds = job.result()
            total += counts
            print(f"{report}{'FAILED' if counts['failed'] else 'ok':6} {name} ({seconds:.1f} s)", flush=True)
    print(f"{total['passed']} passed, {total['failed']} failed"
          + (f", {total['skipped']} skipped" if total["skipped"] else ""))
    return 1 if total["failed"] or not total["passed"] else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
