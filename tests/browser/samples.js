// Inputs, each with the options that it needs. Those without a path are written by inputs.py.
import {fieldprof, inTree} from "./harness.js";

const leakySymbols = ["--symbols", inTree("samples/leaky-dbg"), "--source", inTree("samples/leaky")];

export const SLOW = [inTree("samples/slow.tar.gz"), "--symbols", inTree("samples/rootfs-dbg")];
export const LEAKY = [inTree("samples/leaky.tar.gz"), ...leakySymbols];
export const GROWING = [inTree("samples/leaky-heap.tar.gz"), ...leakySymbols];
export const SYSROOT = ["--sysroot", "root"];
// In tests/e2e/scenario.py's proportions: main;walk;walk;parse 50%, main;walk 10%, main;draw 30%, main;draw;parse 10%.
export const KNOWN = ["old.tar", ...SYSROOT];
export const MIXED = ["mixed.data", ...SYSROOT, "--kallsyms", "kallsyms"];

export const COST_VIEWS = ["functions", "top-down", "bottom-up", "calls", "source", "symbols"];

/** The middle of a flame graph's row. */
export const flameRow = depth => depth * 22 + 11;

/** An index whose runs are, in this order, those of GROWING, LEAKY and SLOW. */
export function threeRuns() {
	fieldprof("import", GROWING.slice(0, 3), LEAKY[0], SLOW, "-o", "all.db");
	return ["all.db", "--source", inTree("samples/leaky"), "--source", inTree("samples/rootfs-dbg")];
}
