"""Reports as the kernel's format strings word them, with names and numbers of our own."""
X86_OOPS = """\
BUG: kernel NULL pointer dereference, address: 0000000000000018
#PF: supervisor write access in kernel mode
Oops: 0002 [#1] PREEMPT SMP
CPU: 1 UID: 0 PID: 77 Comm: wheel driver Tainted: G           O       6.12.0 #1
RIP: 0010:wheel_irq+0x4/0x20 [wheel]
RAX: 0000000000000000 RBX: 0000000000000001 RCX: 0000000000000002
Call Trace:
 <TASK>
 ? __die+0x20/0x70
 handle_irq+0x10/0x40
 irq_thread+0x8/0x80
 </TASK>
---[ end trace 0000000000000000 ]---
RIP: 0010:wheel_irq+0x4/0x20 [wheel]
Kernel panic - not syncing: Fatal exception
"""
ARM64_OOPS = """\
Unable to handle kernel NULL pointer dereference at virtual address 0000000000000018
  CM = 0, WnR = 1
Internal error: Oops: 0000000096000044 [#1] SMP
CPU: 1 PID: 77 Comm: wheel driver Not tainted 6.1.0 #1
pc : wheel_irq+0x4/0x20 [wheel]
lr : handle_irq+0x10/0x40
Call trace:
 wheel_irq+0x4/0x20 [wheel]
 handle_irq+0x10/0x40
 irq_thread+0x8/0x80
Code: d503201f d503233f (b9001801)
---[ end trace 0000000000000000 ]---
"""
ARM_OOPS = """\
Unable to handle kernel NULL pointer dereference at virtual address 00000018
Internal error: Oops: 817 [#1] SMP ARM
CPU: 1 PID: 77 Comm: wheel driver Not tainted 5.10.0 #1
PC is at wheel_irq+0x4/0x20 [wheel]
LR is at handle_irq+0x10/0x40
pc : [<bf000004>]    lr : [<c0100010>]    psr: 60000013
[<bf000004>] (wheel_irq [wheel]) from [<c0100010>] (handle_irq+0x10/0x40)
[<c0100010>] (handle_irq) from [<c0100048>] (irq_thread+0x8/0x80)
---[ end trace 0000000000000000 ]---
"""
PPC_OOPS = """\
BUG: Kernel NULL pointer dereference on write at 0x00000018
Oops: Kernel access of bad area, sig: 11 [#1]
CPU: 1 PID: 77 Comm: wheel driver Not tainted 5.10.0 #1
NIP [c9000004] wheel_irq+0x4/0x20 [wheel]
LR [c0100010] handle_irq+0x10/0x40
Call Trace:
[c1001e00] [c0200000] stale+0x4/0x10 (unreliable)
[c1001e20] [c0100010] handle_irq+0x10/0x40
[c1001e40] [c0100048] irq_thread+0x8/0x80
---[ end trace 0000000000000000 ]---
"""
OOPSES = [X86_OOPS, ARM64_OOPS, ARM_OOPS, PPC_OOPS]
WARNING = """\
------------[ cut here ]------------
WARNING: CPU: 0 PID: 9 at drivers/wheel.c:3 wheel_probe+0x4/0x20
Call Trace:
 wheel_probe+0x4/0x20
---[ end trace 0000000000000000 ]---
"""
HUNG_TASK = """\
INFO: task flush:worker:55 blocked for more than 120 seconds.
Call Trace:
 __schedule+0x10/0x400
 schedule+0x10/0x80
 wait_for_flash+0x10/0x40
"""
# The lines, and then the tid, signal, address and the start of the title that they give.
FAULTS = [
    ("app[7]: segfault at 8 ip 00000000004011c7 sp 00007ffc00001000 error 4 in app[401000+1000]",
     7, 11, "0x8", "null pointer read"),
    ("app[7]: segfault at 7ffc00000ff8 ip 00000000004011c7 sp 00007ffc00001000 error 6 in app[401000+1000]",
     7, 11, "0x7ffc00000ff8", "stack overflow"),
    ("traps: app[7] trap divide error ip:4011c7 sp:7ffc00001000 error:0 in app[401000+1000]",
     7, 8, None, "integer division by zero"),
    ("traps: app[7] general protection fault ip:4011c7 sp:7ffc00001000 error:0 in app[401000+1000]",
     7, 11, None, "invalid memory access"),
    ("app[7]: unhandled level 2 translation fault (11) at 0x00000008, esr 0x92000046", 7, 11, "0x8",
     "null pointer write"),
    ("app: unhandled page fault (11) at 0x00000008, code 0x817\nCPU: 0 PID: 7 Comm: app Not tainted 6.1.0 #1",
     7, 11, "0x8", "null pointer write"),
    ("app[7]: unhandled signal 11 code 0x1 at 0x0000000000000008 in app[10000+1000]\nepc : 0000000000010100 ra : 0\n"
     "status: 0000000200004020 badaddr: 0000000000000008 cause: 000000000000000d", 7, 11, "0x8", "null pointer read"),
    ("app[7]: segfault (11) at 8 nip 10000100 lr 10000200 code 1 in app[10000000+1000]", 7, 11, "0x8",
     "null pointer access"),
    ("do_page_fault(): sending SIGSEGV to app for invalid write access to 00000008\nepc = 00400100 in app[400000+1000]",
     None, 11, "0x8", "null pointer write"),
    ("Out of memory: Killed process 7 (app) total-vm:9000kB, anon-rss:8000kB", 7, 9, None, "out of memory"),
]


def stamped(text, prefix="[{:5}.000001] "):
    return "".join(prefix.format(number + 1) + line + "\n" for number, line in enumerate(text.splitlines()))
