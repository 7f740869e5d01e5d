"""Reads each export as its format prescribes."""
import gzip
import json
import re
from collections import Counter, defaultdict
from xml.etree import ElementTree


def varints(data):
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            yield value
            value = shift = 0


def fields(data):
    """A protocol buffer's values by field number."""
    found, rest = defaultdict(list), iter(data)
    for tag in varints(rest):
        value = next(varints(rest))
        found[tag >> 3].append(bytes(next(rest) for _ in range(value)) if tag & 7 == 2 else value)
    return found


# These give {(thread, root, ..., leaf): weight}.

def folded_stacks(raw):
    stacks = Counter()
    for line in raw.decode().splitlines():
        stack, weight = line.rsplit(" ", 1)
        stacks[tuple(stack.split(";"))] += int(weight)
    return stacks


def pprof_stacks(raw):
    profile, stacks = fields(gzip.decompress(raw)), Counter()
    strings = [text.decode() for text in profile[6]]
    names = {function[1][0]: strings[function[2][0]] for function in map(fields, profile[5])}
    frames = {place[1][0]: [names[fields(line)[1][0]] for line in place[4]] for place in map(fields, profile[4])}
    for sample in map(fields, profile[2]):
        labels = {strings[label[1][0]]: strings[label[2][0]] for label in map(fields, sample[3])}
        stack = [name for place in varints(sample[1][0]) for name in frames[place]]
        stacks[(labels["thread"], *reversed(stack))] += list(varints(sample[2][0]))[-1]
    return stacks


def speedscope_stacks(raw):
    file, stacks = json.loads(raw), Counter()
    for profile in file["profiles"]:
        assert profile["endValue"] == sum(profile["weights"])
        for stack, weight in zip(profile["samples"], profile["weights"]):
            stacks[(profile["name"].split()[0], *(file["shared"]["frames"][at]["name"] for at in stack))] += weight
    return stacks


def trace_stacks(raw):
    events, stacks, around = json.loads(raw)["traceEvents"], Counter(), defaultdict(list)
    threads = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    for event in events:
        if event["ph"] != "X":
            continue
        start, length = round(event["ts"] * 1000), round(event["dur"] * 1000)
        callers = around[event["tid"]] = [(name, end) for name, end in around[event["tid"]] if end > start]
        stack = (threads[event["tid"]], *(name for name, _ in callers))
        stacks[(*stack, event["name"])] += length
        stacks[stack] -= length if callers else 0
        callers.append((event["name"], start + length))
    return stacks


def svg_stacks(raw):
    """The weights are shares of the picture's width."""
    boxes = [(group[0].text.split(" (")[0].split(" in ")[0].removesuffix(", inlined"), int(group[1].get("y")),
              float(group[1].get("width"))) for group in ElementTree.fromstring(raw).findall("{*}g")]
    whole = sum(width for _, y, width in boxes if y == boxes[0][1])
    stacks, below = Counter(), []
    for name, y, width in boxes:
        below = [box for box in below if box[1] > y] + [(name, y)]
        stack = tuple(name for name, _ in below)
        stacks[stack] += width / whole
        if stack[1:]:
            stacks[stack[:-1]] -= width / whole
    return stacks


def callgrind_self(raw):
    """{function: self cost}, and the total that the file states."""
    names, costs, function = {}, Counter(), None
    lines = raw.decode().splitlines()
    for before, line in zip(lines, lines[1:]):
        if found := re.fullmatch(r"(c?)fn=\((\d+)\) ?(.*)", line):
            names.setdefault(found[2], found[3])
            function = function if found[1] else names[found[2]]
        elif line[:1].isdigit() and not before.startswith("calls="):
            costs[function] += int(line.split()[1])
    return costs, int(lines[-1].removeprefix("totals: "))
