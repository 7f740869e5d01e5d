"""Callgrind's, perf script's and pprof's formats, written by construction."""


def callgrind(parse=30, header="pid: 7\npart: 1\n"):
    """main calls walk twice; walk calls itself 6 times and parse 8 times. Some of parse's code is inlined."""
    return f"""# callgrind format
version: 1
creator: callgrind-3.19.0
cmd:  /opt/app --fast
{header}desc: Trigger: Program termination
positions: line
events: Ir Dr
summary: 9999

ob=(1) /opt/app
fl=(1) app.c
fn=(1) main
20 5 1
cfn=(2) walk
calls=2 10
+1 {17 + parse} 4
* 3

fn=(2)
10 7
jcnd=1/2 +5
*
cfn=(3) walk'2
calls=6 10
+1 {10 + parse} 4

fn=(3)
-1 10
cob=(2) /opt/libparse.so
cfi=(2) parse.c
cfn=(4) parse(Text<'a>)
calls=8 3
+2 {parse} 4

ob=(2)
fl=(2)
fn=(4)
3 {parse - 3} 4
fi=(3) text.h
40 3

totals: {25 + parse} 5
"""


CACHEGRIND = "desc: I1 cache: 1 B\ncmd: /opt/app\nevents: Ir D1mr\nfl=app.c\nfn=main\n3 10 .\n" \
             "fl=???\nfn=???\n0 90 2\nsummary: 100 2\n"

XTREE = "# callgrind format\nversion: 1\ncreator: xtree-1\npid: 7\ncmd: /opt/app\npositions: line\n" \
        "events: RB  DB  RBk  DBk\n" + "".join(
            f"fl=app.c\nfn=main\n9\ncfi=app.c\ncfn={site}\ncalls=0 3\n9 {costs}\nfl=app.c\nfn={site}\n3\ncfn=malloc\n"
            f"calls=0 0\n3 {costs}\nfn=malloc\n0 {costs} 0\n\n"
            for site, costs in (("keep", "64 0 2 0"), ("lose", "0 48 0 3"))) + "totals: 64 48 2 3\n"

# thread, tid, stack from the leaf
SAMPLES = [("io 7 [2] 1.5: x", 8, ["Box<int, 2>::operator()", "main"]), ("worker 1", 9, ["draw(int (*)())", "main"]),
           ("worker 1", 9, ["main"]), ("cc1", 12345, ["main"]), ("Mar 3", 11, ["main"])]
ALL_FIELDS = "comm pid tid cpu time period event ip sym symoff dso".split()


def perf_script(fields=ALL_FIELDS, has_stacks=True):
    """In the widths of perf 6.1."""
    def frame(name):
        return (f"{0x1100 + len(name):16x}" + f" {name}" * ("sym" in fields) + "+0x1f" * ("symoff" in fields) +
                " (/opt/my app (new))" * ("dso" in fields))
    text = ""
    for number, (comm, tid, stack) in enumerate(SAMPLES):
        parts = {"comm": f"{comm} " if has_stacks else f"{comm:>16} ",
                 "tid": f"{7:5}/{tid:<5} " if "pid" in fields else f"{tid:5} ", "cpu": "[001] ",
                 "time": f"{1234:5}.{number:06}: ", "period": f"{250:10} ", "event": "cpu/cycles,period=250/u: "}
        text += "".join(part for field, part in parts.items() if field in fields)
        text += "\n" + "".join(f"\t{frame(name)}\n" for name in stack) + "\n" if has_stacks else f" {frame(stack[0])}\n"
    return text


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Each field is (number, an integer or bytes)."""
    return b"".join(varint(number << 3) + varint(value) if isinstance(value, int) else
                    varint(number << 3 | 2) + varint(len(value)) + value for number, value in fields)


def pprof(types, samples, is_packed=True, offset=0x1100):
    """`samples` are (location ids, values, labels). Location 1 is `inner`, inlined in `outer`; 2 is `main`; 3 has only
    an address, at that offset in /opt/app."""
    strings = [""]

    def text(value):
        strings.extend([value] * (value not in strings))
        return strings.index(value)

    def numbers(field, values):
        return [(field, b"".join(map(varint, values)))] if is_packed else [(field, value) for value in values]
    fields = [(1, message((1, text(name)), (2, text(unit)))) for name, unit in types]
    for locations, values, labels in samples:
        fields.append((2, message(*numbers(1, locations), *numbers(2, values),
                                  *((3, message((1, text(key)), (2, text(value)))) for key, value in labels.items()))))
    fields.append((3, message((1, 1), (2, 0x401000), (3, 0x409000), (4, 0x1000), (5, text("/opt/app")))))
    for number, lines in (1, [(1, 4), (2, 8)]), (2, [(3, 20)]), (3, []):
        fields.append((4, message((1, number), (2, 1), (3, 0x400000 + offset + 3 - number),
                                  *((4, message((1, function), (2, line))) for function, line in lines))))
    fields += [(5, message((1, number), (2, text(name)), (4, text("app.go"))))
               for number, name in enumerate(["inner", "outer", "main"], 1)]
    return message(*fields, *((6, value.encode()) for value in strings))


CPU_TYPES = [("samples", "count"), ("cpu", "microseconds")]
CPU_SAMPLES = [([1, 2], [3, 30], {"stage": "sort"}), ([2], [1, 10], {"thread": "ui", "stage": "draw"})]
