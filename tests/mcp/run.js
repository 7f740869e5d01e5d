// Drives `fieldprof mcp` with the protocol's official client, under the current revision and under `initialize`.
import assert from "node:assert/strict";
import {execFileSync, spawnSync} from "node:child_process";
import {cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync} from "node:fs";
import {tmpdir} from "node:os";
import {join} from "node:path";
import {setTimeout as sleep} from "node:timers/promises";
import {fileURLToPath} from "node:url";
import {Client} from "@modelcontextprotocol/client";
import {StdioClientTransport} from "@modelcontextprotocol/client/stdio";

const inTree = path => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const FIELDPROF = process.env.FIELDPROF ?? inTree("build/fieldprof");
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "fieldprof-mcp-"))), root = join(scratch, "root");
const env = {PATH: process.env.PATH, HOME: scratch};
const SYMBOLS = ["--symbols", join(scratch, "samples")];
const ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT";

// Each tool's call, and the command line that must give the same.
const CALLS = {
	summary: [{input: "slow.tar.gz"}, "slow.tar.gz"],
	info: [{input: "leaky.tar.gz"}, "leaky.tar.gz"],
	verify: [{input: "slow.tar.gz"}, "slow.tar.gz"],
	symbols: [{input: "slow.tar.gz"}, "slow.tar.gz"],
	inputs: [{}, "."],
	top: [{input: "slow.tar.gz", thread: ["lidar"], "own-code": true, limit: 2},
		"slow.tar.gz", "--thread=lidar", "--own-code", "-n2"],
	tree: [{input: "slow.tar.gz", min: 2.5, "bottom-up": true}, "slow.tar.gz", "--min=2.5", "--bottom-up"],
	annotate: [{input: "slow.tar.gz", function: "median"}, "slow.tar.gz", "median"],
	crashes: [{input: "crashes.tar.gz"}, "crashes.tar.gz"],
	threads: [{input: "late.tar.gz"}, "late.tar.gz"],
	stalls: [{input: "late.tar.gz"}, "late.tar.gz"],
	findings: [{input: "leaky.tar.gz", "fail-on": ["any"]}, "leaky.tar.gz", "--fail-on=any"],
	heap: [{input: "leaky-heap.tar.gz"}, "leaky-heap.tar.gz"],
	diff: [{old: "slow.tar.gz", new: "slow.tar.gz", noise: true}, "slow.tar.gz", "slow.tar.gz", "--noise"],
	sql: [{input: "slow.tar.gz", query: "SELECT count(*) FROM samples"}, "slow.tar.gz", "SELECT count(*) FROM samples"],
};

function commandLine(name, ...words) {
	const resolved = words.map(word => existsSync(join(root, word)) ? join(root, word) : word);
	const options = ["verify", "inputs"].includes(name) ? [] : SYMBOLS;
	return JSON.parse(spawnSync(FIELDPROF, [name, ...options, "--format", "json", ...resolved], {env, maxBuffer: 1e8}).stdout);
}

async function refusal(client, name, args) {
	const result = await client.callTool({name, arguments: args});
	assert.equal(result.isError, true, JSON.stringify(args));
	return result.content[0].text;
}

const answer = async (client, name, args) => (await client.callTool({name, arguments: args})).structuredContent;
const childrenOf = pid => readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim();

const TESTS = {
	async everyToolOnlyReadsAndGivesTheCommandLinesFigures(client) {
		const {tools} = await client.listTools();
		assert.equal(tools[0].name, "summary");
		assert.deepEqual(tools.map(({name}) => name).sort(), Object.keys(CALLS).sort());
		for (const {name, description, annotations, inputSchema} of tools) {
			assert.equal(annotations.readOnlyHint, true);
			assert.match(description, /^Use this to [^]*(start here|start with summary)/);
			assert.ok(!/symbols|sysroot|source|plugin|output|gdb|debuginfod/.test(Object.keys(inputSchema.properties)), name);
			const [args, ...words] = CALLS[name], result = await client.callTool({name, arguments: {...args, max_bytes: 1e6}});
			assert.deepEqual(result.structuredContent, commandLine(name, ...words), name);
			assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
			assert.equal("trust" in result.structuredContent, !["verify", "inputs"].includes(name), name);
		}
		for (const name of ["remote", "collector", "import", "store", "report", "export", "mcp"])
			await assert.rejects(client.callTool({name, arguments: {}}), /no such tool/);
	},

	async theListOfInputsHasRecordingsAndNothingElse(client) {
		const paths = (await answer(client, "inputs", {})).inputs.map(({path}) => path);
		assert.ok(paths.includes("slow.tar.gz") && !paths.includes("notes.txt") && !paths.includes("link.tar.gz"));
	},

	async aLongResultIsCutAndSaysSo(client) {
		const whole = commandLine("tree", "slow.tar.gz", "--min=0");
		const result = await client.callTool({name: "tree", arguments: {input: "slow.tar.gz", min: 0, max_bytes: 3000}});
		assert.ok(JSON.stringify(whole).length > 3000 && Buffer.byteLength(result.content[0].text) <= 3000);
		assert.ok(result.structuredContent.cut_short.items_left_out.children > 0);
		assert.match(result.structuredContent.cut_short.to_get_more, /max_bytes/);
		assert.deepEqual(result.structuredContent.trust, whole.trust);
		const {left_out: [{count}]} = await answer(client, "top", {input: "slow.tar.gz", limit: 2});
		assert.equal(count, commandLine("top", "slow.tar.gz", "-n0").rows.length - 2);
	},

	async noPathLeavesTheRoot(client) {
		for (const input of ["../samples/slow.tar.gz", join(scratch, "samples/slow.tar.gz"), "link.tar.gz", "up/slow.tar.gz",
			"../root-beside/slow.tar.gz", "split.tar.gz.001", "../absent", "-", "archive:../samples/slow.tar.gz"]) {
			assert.match(await refusal(client, "top", {input}), /no such input inside the root/);
			assert.match(await refusal(client, "diff", {old: "slow.tar.gz", new: input}), /no such input inside the root/);
		}
		assert.match(await refusal(client, "inputs", {input: ".."}), /inside the root/);
		assert.match(await refusal(client, "top", {input: "links"}), /empty|no importer|holds/);
	},

	async noCallWritesAFileOrNamesAPlaceToLook(client) {
		const target = join(scratch, "written");
		for (const [name, option] of [["top", "output"], ["top", "symbols"], ["top", "plugin"], ["top", "debuginfod"],
			["top", "format"], ["annotate", "source"], ["findings", "suppressions"], ["crashes", "gdb"], ["sql", "timeout"]])
			assert.match(await refusal(client, name, {input: "slow.tar.gz", [option]: target}), new RegExp(`takes no ${option}`));
		await client.callTool({name: "annotate", arguments: {input: "slow.tar.gz", function: `--output=${target}`}});
		await client.callTool({name: "top", arguments: {input: "slow.tar.gz", focus: [`x --output=${target}`]}});
		for (const query of [`VACUUM INTO '${target}'`, `ATTACH '${target}' AS other`, "DELETE FROM run"])
			await refusal(client, "sql", {input: "slow.tar.gz", query});
		assert.ok(!existsSync(target));
	},

	async sqlHasLimitsOnRowsAndTime(client) {
		const {rows, more_rows: more} = await answer(client, "sql", {input: "slow.tar.gz", query: `${ENDLESS} i FROM n`});
		assert.deepEqual([rows.length, Boolean(more)], [100, true]);
		const most = await answer(client, "sql", {input: "slow.tar.gz", query: `${ENDLESS} i FROM n`, limit: 0, max_bytes: 1e6});
		assert.equal(most.rows.length, 10000);
		assert.match(await refusal(client, "sql", {input: "slow.tar.gz", query: `${ENDLESS} max(i) FROM n`}), /stopped after 2 s/);
	},

	async aBadCallOrADamagedInputIsAnErrorResult(client) {
		assert.match(await refusal(client, "top", {}), /input must be given/);
		assert.match(await refusal(client, "top", {input: "slow.tar.gz", limit: true}), /limit has the wrong type/);
		assert.match(await refusal(client, "top", {input: "slow.tar.gz", event: "none"}), /cycles/);
		assert.match(await refusal(client, "summary", {input: "damaged.tar.gz"}), /damaged.tar.gz/);
		assert.equal((await answer(client, "verify", {input: "slow.tar.gz"})).whole, true);
	},

	async aLongCallCanBeCancelledWhileOthersAreAnswered(client, transport) {
		const stop = new AbortController();
		const long = client.callTool({name: "sql", arguments: {input: "slow.tar.gz", query: `${ENDLESS} max(i) FROM n`}},
			{signal: stop.signal});
		await client.listTools(undefined, {cacheMode: "bypass"});
		while (!childrenOf(transport.pid))
			await sleep(5);
		stop.abort();
		await assert.rejects(long);
		await answer(client, "inputs", {});
		assert.equal(childrenOf(transport.pid), "");
	},
};

function brokenLinesAndUnknownRevisionsAreAnsweredAndTheServerGoesOn() {
	const request = (id, method, params) => JSON.stringify({jsonrpc: "2.0", id, method, params});
	const lines = ["{", "[]", `"${"x".repeat(2e6)}"`, request(1, "resources/list"),
		request(2, "tools/list", {_meta: {"io.modelcontextprotocol/protocolVersion": "1900-01-01"}}),
		request(3, "initialize", {protocolVersion: "2024-11-05"}), request(4, "initialize", {protocolVersion: "1900-01-01"})];
	const replies = execFileSync(FIELDPROF, ["mcp", "--root", root], {env, input: lines.join("\r\n"), encoding: "utf8"});
	assert.deepEqual(replies.trim().split("\n").map(JSON.parse).map(({error, result}) => error?.code ?? result.protocolVersion),
		[-32700, -32600, -32700, -32601, -32022, "2024-11-05", "2025-11-25"]);
	assert.match(spawnSync(FIELDPROF, ["mcp", "--root", root, "--debuginfod", "http://localhost"], {env}).stderr.toString(),
		/never uses the network/);
}

function layOutFiles() {
	cpSync(inTree("samples"), join(scratch, "samples"), {recursive: true});
	cpSync(inTree("samples"), root, {recursive: true, filter: path => /samples$|\.tar\.gz$/.test(path)});
	cpSync(root, `${root}-beside`, {recursive: true});
	mkdirSync(join(root, "links"));
	for (const link of ["link.tar.gz", "split.tar.gz.002", "links/leaky.tar.gz"])
		symlinkSync(join(scratch, "samples/leaky.tar.gz"), join(root, link));
	symlinkSync("../samples", join(root, "up"));
	writeFileSync(join(root, "notes.txt"), "Recorded in the north field.\n");
	for (const name of ["damaged.tar.gz", "split.tar.gz.001"])
		writeFileSync(join(root, name), readFileSync(join(root, "slow.tar.gz")).subarray(0, 40));
}

let passed = 0, failed = 0;

async function attempt(name, test) {
	try {
		await test();
		passed++;
	} catch (error) {
		failed++;
		console.log(`FAILED ${name}\n${error.stack}`);
	}
}

process.on("exit", () => rmSync(scratch, {recursive: true}));
layOutFiles();
for (const [revision, mode] of [["2026-07-28", {pin: "2026-07-28"}], ["2025-11-25", "legacy"]]) {
	const client = new Client({name: "fieldprof-tests", version: "1"}, {versionNegotiation: {mode}});
	const args = ["mcp", "--root", root, "--sql-timeout", "2", ...SYMBOLS];
	const transport = new StdioClientTransport({command: FIELDPROF, args, env});
	await client.connect(transport);
	assert.equal(client.getNegotiatedProtocolVersion(), revision);
	for (const [name, test] of Object.entries(TESTS))
		await attempt(`${name} under ${revision}`, () => test(client, transport));
	await client.close();
}
await attempt("brokenLines", brokenLinesAndUnknownRevisionsAreAnsweredAndTheServerGoesOn);
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed ? 1 : 0;
