// Inputs, each with the options that it needs. Those without a path are written by inputs.py.
import {inTree} from "./harness.js";

const leakySymbols = ["--symbols", inTree("samples/leaky-dbg"), "--source", inTree("samples/leaky")];

export const SLOW = [inTree("samples/slow.tar.gz"), "--symbols", inTree("samples/rootfs-dbg")];
export const LEAKY = [inTree("samples/leaky.tar.gz"), ...leakySymbols];
export const GROWING = [inTree("samples/leaky-heap.tar.gz"), ...leakySymbols];
export const SYSROOT = ["--sysroot", "root"];
// In tests/e2e/scenario.py's proportions: main;walk;walk;parse 50%, main;walk 10%, main;draw 30%, main;draw;parse 10%.
export const KNOWN = ["old.tar", ...SYSROOT];

export const COST_VIEWS = ["functions", "top-down", "bottom-up", "calls", "source", "symbols"];

/** The middle of a flame graph's row. */
export const flameRow = depth => depth * 22 + 11;
