// What fieldprof writes into the page, and the types that the modules share. This file is not part of the page.
// Times are nanoseconds after a run's first sample. Functions, modules, files, sites and nodes count from 1.

/**
 * @typedef {[offset: number, count: number]} Column LEB128 values among the packed numbers
 * @typedef {[before: number, after: number]} Pair
 * @typedef {[before: ?number, after: ?number]} Measured an amount that a side cannot show is null
 * @typedef {"count" | "nanoseconds" | "bytes"} Unit
 * @typedef {Node | string | null | undefined | false} Child
 *
 * @typedef {{name: string, brief: string, module: string, hasName: boolean, isCutMark: boolean}} Fn
 * @typedef {{path: string, buildId: ?string, status: string, isVerified: boolean, isCode: boolean, file: ?string,
 *     lacks: ?string, fix: ?string}} Module
 * @typedef {{path: string, hasChanged?: boolean, lines?: Record<number, string>}} SourceFile
 * @typedef {{fn: number, module: number, file: number, line: number, isInlined: boolean, isOwn: boolean}} Site
 *
 * @typedef {{id: number, tool: string, release: ?string, duration: number, facts: Record<string, string>}} Run
 * @typedef {{id: number, run: number, tid: number, name: ?string}} Thread
 * @typedef {{thread: number, kind: string, name: string, time: number, duration: number}} Marker
 * @typedef {{severity: "note" | "loss" | "incomplete", matters: boolean, what: string, fix: ?string}} Caveat
 * @typedef {{namedShare: number, cutShare: number, caveats: Caveat[]}} Trust
 * @typedef {{kind: string, headline: string, path: ?string, fleet: ?string, nextRecording: ?string, site: number, event: ?string,
 *     fingerprint: ?string, run: number, stall?: {thread: number, start: number}}} Conclusion `site` and `run` are 0 if it has none
 *
 * @typedef {Record<"runs" | "threads" | "cpus" | "nodes" | "samples" | "weights" | "timeSteps", Column>} PackedRows
 * @typedef {{name: string, unit: Unit, isSpan: boolean, isDerived: boolean, hasStacks: boolean, runs: number[],
 *     hasCalls: boolean,
 *     weightPerCpuTime: number, trust: Trust, trustByRun: Record<number, Trust>, rows: PackedRows, arcs: PackedRows}} Measure
 *
 * @typedef {{site: number, address: ?string, remarks?: string[]}} Frame
 * @typedef {{kind: string, level: string, message: string, fingerprint: string, count: number, bytes: number,
 *     isLeak: boolean, frame: Frame, occurrences: {run: number, thread: number}[],
 *     stacks: {title: ?string, frames: Frame[]}[], fate?: string, bytesBySide?: Measured,
 *     countBySide?: Measured}} Finding
 * @typedef {{hasLeakCheck: boolean, lost: number, possiblyLost: number, reachable: number, all: Finding[]}} Findings
 *
 * @typedef {{title: string, ending: ?string, frames: Frame[]}} CrashStack
 * @typedef {{run: number, headline: string, circumstances: string, message: ?string, blamed: CrashStack[],
 *     others: CrashStack[]}} Crash
 * @typedef {{fingerprint: string, isNamed: boolean, title: string, members: {run: number, time: ?string}[],
 *     examples: Crash[], fate?: string, countBySide?: Pair}} CrashGroup each example is of another run
 *
 * @typedef {{number: number, time: number, heap: number, extra: number, stacks: number, isDetailed: boolean,
 *     isPeak: boolean, allocations: Column}} Snapshot `allocations` are triples of node, function and bytes
 * @typedef {{run: number, timeUnit: ?string, snapshots: Snapshot[]}} Heap
 * @typedef {{run: number, site: number, rate: string, first: number, last: number}} GrowingSite
 * @typedef {{judgedRuns: number[], sites: GrowingSite[]}} Growth
 * @typedef {{run: number, thread: number, owner: string, name: string, whole: ?string, unit: Unit, hourlyRate: ?string,
 *     milliseconds: Column, values: Column}} Gauge `hourlyRate` is null unless it keeps growing
 * @typedef {{overview: string, gauges: Gauge[], growing: {gauge: number, headline: string, nextRecording: ?string}[]}} Watch
 *
 * @typedef {{fn: number, self: Measured, total: Measured, isFlagged: boolean, status: ?string,
 *     isWholeModule: boolean}} FunctionChange
 * @typedef {{event: string, unit: Unit, scale: number, tested: number, weight: Measured, stacks: Column[],
 *     isNormalised: boolean, hasSpread: boolean, functions: FunctionChange[], ownFunctions?: FunctionChange[]}} CostChanges
 *     each side's `stacks` are pairs of node and unscaled weight
 * @typedef {{peak: Measured, sites: {fn: number, bytes: Measured}[]}} HeapChanges
 * @typedef {{verdict: string, sides: [string, string], failedGates: string[], costs?: CostChanges,
 *     findings?: {lost: Measured, all: Finding[]}, heap?: HeapChanges, crashes?: CrashGroup[]}} Comparison
 *
 * @typedef {{title: string, hasFullNames: boolean, hasSource: boolean, trust: Trust, filters: string[], runs: Run[],
 *     trustByRun: Record<number, Trust>, summary: {overview: ?string, conclusions: Conclusion[]},
 *     threads: Thread[], markers: Marker[], events: Measure[], heaps: Heap[], findings?: Findings,
 *     comparison?: Comparison, functions: Fn[], modules: Module[], files: SourceFile[], sites: Column,
 *     nodeParents: Column, nodeSites: Column, growth?: Growth, watch?: Watch, trace?: Trace, crashes?: CrashGroup[]}} Payload
 */

/**
 * @typedef {object} Rows An event's costs. The first `untimed` are sums; the others are samples with times.
 * @property {Uint32Array} runs
 * @property {Uint32Array} threads
 * @property {Uint32Array} cpus the CPU plus 1, or 0
 * @property {Uint32Array} nodes
 * @property {Float64Array} samples
 * @property {Float64Array} weights
 * @property {Float64Array} times
 * @property {number} untimed
 */

/**
 * @typedef {object} MergedTree All stacks merged by some key, in depth-first order. Entry 0 is the root.
 * @property {Uint32Array} parents
 * @property {Uint32Array} keys
 * @property {Uint32Array} ends where each entry's subtree ends
 * @property {Uint32Array} entryOfNode by recorded node; 0 if the frame filters drop it
 * @property {Uint8Array} isInlined wherever it occurred
 */

/** @typedef {{mergedTree: MergedTree, self: Float64Array, total: Float64Array}} Aggregated by entry of the mergedTree */

/**
 * @typedef {object} Branch A node of a call tree. Its children, the heaviest first, are worked out when asked for.
 * @property {number} fn 0 for the root
 * @property {?Branch} parent
 * @property {number} self
 * @property {number} total
 * @property {number} other the total on the other side of a comparison
 * @property {boolean} isInlined
 * @property {() => Branch[]} children
 */

/** @typedef {{count: number, parents: Uint32Array, sites: Uint32Array}} Nodes A parent's number is lower than its children's. */

/**
 * @typedef {object} View
 * @property {string} id
 * @property {string} title
 * @property {() => number | undefined} [count] shown on its tab; undefined if the chosen run has nothing to count
 * @property {boolean} [isFiltered] the filter bar stands above it, and all that it shows heeds that
 * @property {() => Child[]} [lead] what stands above the filter bar, because no filter changes it
 * @property {() => Child[]} render
 * @property {(conclusion: Conclusion) => import("./state.js").Changes | false} [evidence] the choices with which it
 *     shows the evidence for a conclusion, if it can
 */

/**
 * A scheduling trace. Times are nanoseconds after its run's start, and threads and labels are the index's ids.
 * @typedef {{thread: number, start: number, end: number, what: string, cause: string, culpritSite: ?string,
 *     wallClock: ?string, isSecondary: boolean, involved: number[]}} Stall
 * @typedef {{stallCount: number, stalls: Stall[], threads: Record<number, {run: number, tid: number, name: string}>,
 *     labels: Record<number, string>, runs: {id: number, length: number, binWidth: number}[],
 *     bins: {run: number, thread: number, cpu: number, percents: Column}[],
 *     spans: Record<"threads" | "kinds" | "endSteps" | "lengths" | "cpus" | "names" | "others", Column>}} Trace `bins` have
 *     the running time of the spans that a long trace leaves out
 */
