// The run that the reader has chosen, when the report holds several.
import {data} from "./data.js";
import {chosen} from "./state.js";
import {counted} from "./words.js";

const MOST_BOARDS_NAMED = 3;

const runsById = new Map(data.runs.map(run => [run.id, run]));

/** Undefined stands for all runs. */
export const chosenRun = () => data.runs.length > 1 ? runsById.get(Number(chosen("run"))) : undefined;

/** @param {number} id */
export const isRunShown = id => (chosenRun()?.id ?? id) === id;

/** @param {number[]} ids */
export const runsOf = ids => ids.flatMap(id => runsById.get(id) ?? []);

/** @param {Run} run */
export function runTitle({id, tool, facts, release}) {
	return [data.runs.length > 1 && `Run ${id}`, facts.board ? `${tool} on ${facts.board}` : tool, facts.arch, release, facts.time]
		.filter(Boolean).join(" · ");
}

/** Says which tools, boards and dates these are. @param {Run[]} runs */
export function runsTitle(runs) {
	if (runs.length === 1)
		return runTitle(runs[0]);
	const distinct = (/** @type {(run: Run) => string | undefined} */ of) => [...new Set(runs.map(of))].filter(Boolean).sort();
	const boards = distinct(run => run.facts.board), dates = distinct(run => run.facts.time?.slice(0, "YYYY-MM-DD".length));
	return [counted(runs.length, "run"), distinct(run => run.tool).join(", "),
		boards.length > MOST_BOARDS_NAMED ? counted(boards.length, "board") : boards.join(", "),
		dates.length > 1 ? `${dates[0]} to ${dates.at(-1)}` : dates[0]].filter(Boolean).join(" · ");
}
