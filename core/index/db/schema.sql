-- The index. Tables have singular names and may change with the format version. Views have plural names, are what
-- `fieldprof sql` users rely on, and only ever gain columns.
-- A column that format 1 lacks must have a default, because migrate.c copies the other columns by name.
-- Addresses and weights are unsigned 64-bit numbers stored in SQLite's signed ones. Times are nanoseconds.

-- One imported input: a bundle, or a tool's own output.
CREATE TABLE bundle (
	id INTEGER PRIMARY KEY,
	path TEXT NOT NULL,
	identity TEXT NOT NULL UNIQUE, -- a hash of the content, so that importing it again adds nothing
	is_bundle INTEGER NOT NULL,    -- made by the collector
	origin TEXT                    -- a hash that all copies of one bundle share, damaged or not
);

-- One recording.
CREATE TABLE run (
	id INTEGER PRIMARY KEY,
	bundle_id INTEGER NOT NULL REFERENCES bundle,
	importer TEXT NOT NULL,
	source TEXT NOT NULL, -- the file or folder within the input
	first_time INTEGER,   -- of its samples, on the run's own clock
	last_time INTEGER
);

-- The manifest's keys (board, arch, note, tag.NAME, ...) and what the importer learnt.
CREATE TABLE fact (
	run_id INTEGER NOT NULL REFERENCES run,
	key TEXT NOT NULL,
	value TEXT NOT NULL,
	PRIMARY KEY (run_id, key)
) WITHOUT ROWID;

-- Whatever was skipped, lost or guessed.
CREATE TABLE loss (
	bundle_id INTEGER NOT NULL REFERENCES bundle,
	run_id INTEGER REFERENCES run, -- NULL if it concerns the whole input
	kind TEXT NOT NULL,
	severity INTEGER NOT NULL, -- enum fp_severity
	count INTEGER NOT NULL,
	what TEXT NOT NULL,
	fix TEXT
);

CREATE TABLE event (
	id INTEGER PRIMARY KEY,
	run_id INTEGER NOT NULL REFERENCES run,
	name TEXT NOT NULL,
	unit INTEGER NOT NULL,                 -- enum fp_unit
	flags INTEGER NOT NULL DEFAULT 0,      -- of enum fp_event_flag
	has_totals INTEGER NOT NULL DEFAULT 0,
	has_cpus INTEGER NOT NULL DEFAULT 0    -- some total says which CPU it came from
);

-- A thread under one name: renaming it, or an exec, starts another row. A traced thread has one row, with its last name.
CREATE TABLE thread (
	id INTEGER PRIMARY KEY,
	run_id INTEGER NOT NULL REFERENCES run,
	pid INTEGER,
	tid INTEGER,
	process TEXT,
	name TEXT,
	is_traced INTEGER NOT NULL DEFAULT 0 -- spans refer to it
);

-- One build of a binary at one path, shared by all runs that can show they had that build.
CREATE TABLE module (
	id INTEGER PRIMARY KEY,
	identity TEXT UNIQUE, -- NULL if nothing identifies it beyond its run
	-- Which build it was, for finding symbols later (struct module_identity).
	path TEXT NOT NULL,
	kind INTEGER NOT NULL, -- enum fp_module_kind
	build_id TEXT,
	mtime INTEGER,
	arch TEXT,
	anchor TEXT,
	anchor_address INTEGER,
	segments TEXT,
	code_maps TEXT,
	binary_build_id TEXT,
	debuglink TEXT,
	debuglink_crc INTEGER,
	binary_verified INTEGER,
	-- The best that was found.
	status INTEGER NOT NULL DEFAULT 0, -- enum symbol_status
	verified INTEGER NOT NULL DEFAULT 0,
	file TEXT,
	reason TEXT,                               -- why nothing better was found, for people
	file_arch INTEGER NOT NULL DEFAULT 0,      -- enum fp_arch of `file`, which may be narrower than the board's
	reason_code INTEGER NOT NULL DEFAULT 0,    -- enum module_reason
	is_tool_runtime INTEGER NOT NULL DEFAULT 0 -- the profiling tool loaded it into the program
);

-- Each file that was considered for a module.
CREATE TABLE candidate (
	module_id INTEGER NOT NULL REFERENCES module,
	number INTEGER NOT NULL,
	file TEXT NOT NULL,
	used INTEGER NOT NULL,
	why TEXT NOT NULL,
	PRIMARY KEY (module_id, number)
) WITHOUT ROWID;

-- What there was to unwind with when an input's stacks went through a module.
CREATE TABLE unwinding (
	bundle_id INTEGER NOT NULL REFERENCES bundle,
	module_id INTEGER NOT NULL REFERENCES module,
	tables INTEGER NOT NULL, -- ELF_HAS_CODE for the binary's own, ELF_HAS_DEBUG_FRAME
	PRIMARY KEY (module_id, bundle_id)
) WITHOUT ROWID;

-- In a persistent index only (index_checksums.h). With no rows here, the index is read unchecked.
CREATE TABLE index_checksum (
	name TEXT NOT NULL, -- of a table, or '' for the file's bytes
	checksum INTEGER NOT NULL
);

-- In a cached index only: the host's files that it depends on (struct cache_dependency).
CREATE TABLE cache_dependency (
	kind INTEGER NOT NULL,
	root TEXT,
	path TEXT NOT NULL,
	signature TEXT NOT NULL
);

-- A place in a module, as the tool gave it.
CREATE TABLE location (
	id INTEGER PRIMARY KEY,
	module_id INTEGER REFERENCES module,
	kind INTEGER NOT NULL,      -- enum fp_address_kind
	address INTEGER NOT NULL,   -- for a caller, the return address minus 1
	is_caller INTEGER NOT NULL,
	elf_address INTEGER,        -- once it is known
	symbol_status INTEGER NOT NULL DEFAULT 0, -- of the files that gave its frames
	tool_name INTEGER NOT NULL DEFAULT 0,     -- enum tool_name: its frames are the tool's own instead
	range_start INTEGER                       -- of code without a name: where its entry in the unwind table starts
);
CREATE INDEX location_by_module ON location (module_id);

CREATE TABLE function (
	id INTEGER PRIMARY KEY,
	symbol TEXT NOT NULL,
	demangled TEXT -- NULL if the symbol is not mangled
);

CREATE TABLE source_file (
	id INTEGER PRIMARY KEY,
	path TEXT NOT NULL
);

-- What a source file held when a module was compiled from it, where DWARF 5 says.
CREATE TABLE source_checksum (
	module_id INTEGER NOT NULL REFERENCES module,
	file_id INTEGER NOT NULL REFERENCES source_file,
	md5 TEXT NOT NULL,
	PRIMARY KEY (module_id, file_id)
) WITHOUT ROWID;

-- The names of a location: depth 0 is the innermost inlined function, the greatest depth the physical one.
CREATE TABLE frame (
	location_id INTEGER NOT NULL REFERENCES location,
	depth INTEGER NOT NULL,
	function_id INTEGER REFERENCES function,
	file_id INTEGER REFERENCES source_file,
	line INTEGER,
	PRIMARY KEY (location_id, depth)
) WITHOUT ROWID;

-- A stack is its leaf's location on top of its callers' stack, which always has a lower id.
CREATE TABLE stack (
	id INTEGER PRIMARY KEY,
	parent_id INTEGER REFERENCES stack,
	location_id INTEGER NOT NULL REFERENCES location
);

-- A copy of consecutive rows of `stack`, which loads many times faster. Any of these may be deleted.
CREATE TABLE stack_batch (
	first_id INTEGER PRIMARY KEY,
	links BLOB NOT NULL -- parent_id and location_id of each, as 32-bit little-endian numbers; 0 for no id
);

-- All weight, summed by context and stack at import. Reports without a time filter read nothing larger.
CREATE TABLE total (
	event_id INTEGER NOT NULL REFERENCES event,
	thread_id INTEGER REFERENCES thread,
	cpu INTEGER,
	stack_id INTEGER REFERENCES stack,
	samples INTEGER NOT NULL,
	weight INTEGER NOT NULL
);

-- The same weight again, sample by sample, where the tool gave times.
CREATE TABLE sample (
	event_id INTEGER NOT NULL REFERENCES event,
	thread_id INTEGER REFERENCES thread,
	cpu INTEGER,
	stack_id INTEGER REFERENCES stack,
	time INTEGER NOT NULL, -- on the run's own clock
	count INTEGER NOT NULL,
	weight INTEGER NOT NULL
);

-- Caller and callee pairs, from tools that keep no whole stacks.
CREATE TABLE arc (
	event_id INTEGER NOT NULL REFERENCES event,
	thread_id INTEGER REFERENCES thread,
	cpu INTEGER,
	caller_id INTEGER REFERENCES location,
	callee_id INTEGER REFERENCES location,
	samples INTEGER NOT NULL,
	weight INTEGER NOT NULL
);

-- A kind of finding, as an importer declares it (struct fp_finding_kind).
CREATE TABLE finding_kind (
	id INTEGER PRIMARY KEY,
	importer TEXT NOT NULL,
	name TEXT NOT NULL,
	level INTEGER NOT NULL, -- enum fp_level
	leak INTEGER NOT NULL,  -- enum fp_leak
	rank INTEGER NOT NULL,
	tool TEXT,
	summary TEXT,
	UNIQUE (importer, name)
);

CREATE TABLE finding (
	id INTEGER PRIMARY KEY,
	run_id INTEGER NOT NULL REFERENCES run,
	thread_id INTEGER REFERENCES thread,
	kind TEXT NOT NULL,
	what TEXT NOT NULL,
	count INTEGER,
	bytes INTEGER NOT NULL, -- with the indirect ones
	indirect_bytes INTEGER NOT NULL,
	blocks INTEGER NOT NULL,
	kind_id INTEGER REFERENCES finding_kind,
	-- The importer's details (struct fp_finding_details).
	level INTEGER NOT NULL DEFAULT 2,
	message TEXT,
	fingerprint_key TEXT,
	suppression_type TEXT,
	suppression_detail TEXT
);

CREATE TABLE finding_stack (
	finding_id INTEGER NOT NULL REFERENCES finding,
	number INTEGER NOT NULL,
	title TEXT,
	stack_id INTEGER REFERENCES stack,
	PRIMARY KEY (finding_id, number)
) WITHOUT ROWID;

CREATE TABLE snapshot (
	id INTEGER PRIMARY KEY,
	run_id INTEGER NOT NULL REFERENCES run,
	thread_id INTEGER REFERENCES thread,
	number INTEGER NOT NULL,
	time INTEGER NOT NULL, -- in the run's time_unit
	heap INTEGER NOT NULL,
	extra INTEGER NOT NULL,
	stacks INTEGER NOT NULL,
	is_peak INTEGER NOT NULL,
	is_detailed INTEGER NOT NULL
);
CREATE INDEX snapshot_by_run ON snapshot (run_id);

CREATE TABLE allocation (
	snapshot_id INTEGER NOT NULL REFERENCES snapshot,
	stack_id INTEGER REFERENCES stack,
	bytes INTEGER NOT NULL
);
CREATE INDEX allocation_by_snapshot ON allocation (snapshot_id);

-- A level that was read again and again (struct fp_gauge).
CREATE TABLE gauge (
	id INTEGER PRIMARY KEY,
	run_id INTEGER NOT NULL REFERENCES run,
	thread_id INTEGER REFERENCES thread, -- NULL for the whole system
	name TEXT NOT NULL,
	whole TEXT,
	unit INTEGER NOT NULL, -- enum fp_unit
	least_growth INTEGER NOT NULL,
	is_secondary INTEGER NOT NULL,
	limit_value INTEGER,
	limit_name TEXT,
	next_recording TEXT
);

CREATE TABLE reading (
	gauge_id INTEGER NOT NULL REFERENCES gauge,
	time INTEGER NOT NULL, -- from the run's start
	value INTEGER NOT NULL
);
CREATE INDEX reading_by_gauge ON reading (gauge_id);

CREATE TABLE marker (
	run_id INTEGER NOT NULL REFERENCES run,
	thread_id INTEGER REFERENCES thread,
	kind TEXT NOT NULL,
	name TEXT NOT NULL,
	time INTEGER NOT NULL,
	duration INTEGER NOT NULL
);

-- A crash, or a look at a process that may hang (struct fp_crash).
CREATE TABLE crash (
	id INTEGER PRIMARY KEY,
	run_id INTEGER NOT NULL REFERENCES run,
	kind INTEGER NOT NULL, -- enum fp_crash_kind
	signal INTEGER,
	signal_name TEXT,
	signal_code INTEGER,
	sender INTEGER,
	address INTEGER,
	access INTEGER NOT NULL, -- enum fp_access
	region INTEGER NOT NULL, -- enum fp_region
	message TEXT,
	time INTEGER, -- in seconds since 1970
	log_line INTEGER
);

-- Its threads (struct fp_crash_thread). Number 0 crashed.
CREATE TABLE crash_thread (
	crash_id INTEGER NOT NULL REFERENCES crash,
	number INTEGER NOT NULL,
	thread_id INTEGER REFERENCES thread,
	stack_id INTEGER REFERENCES stack,
	kernel_stack_id INTEGER REFERENCES stack,
	guessed_frames INTEGER NOT NULL, -- a bit for each location of the stack, from its leaf
	wait INTEGER NOT NULL,           -- enum fp_wait
	waits_for INTEGER,               -- a tid
	state TEXT,
	wait_channel TEXT,
	registers TEXT,
	PRIMARY KEY (crash_id, number)
) WITHOUT ROWID;

-- The name of a trace's marker or interrupt.
CREATE TABLE label (
	id INTEGER PRIMARY KEY,
	run_id INTEGER NOT NULL REFERENCES run,
	kind INTEGER NOT NULL, -- enum fp_label_kind
	number INTEGER,
	name TEXT NOT NULL
);

-- A thread's state, an interrupt or a marker of a scheduling trace (struct span). A run's rows are in the order of their ends.
CREATE TABLE span (
	thread_id INTEGER NOT NULL REFERENCES thread,
	kind INTEGER NOT NULL,  -- enum span_kind
	flags INTEGER NOT NULL, -- of enum span_flag
	time INTEGER NOT NULL,
	duration INTEGER NOT NULL,
	cpu INTEGER,
	priority INTEGER,
	label_id INTEGER REFERENCES label,
	interrupt_id INTEGER REFERENCES label,
	other_id INTEGER REFERENCES thread,
	stack_id INTEGER REFERENCES stack,
	value INTEGER
);

CREATE VIEW runs AS
SELECT run.id AS run, bundle.path AS bundle, importer, source,
	(SELECT value FROM fact WHERE run_id = run.id AND key = 'board') AS board,
	(SELECT value FROM fact WHERE run_id = run.id AND key = 'arch') AS arch,
	(SELECT value FROM fact WHERE run_id = run.id AND key = 'os') AS os,
	(SELECT value FROM fact WHERE run_id = run.id AND key = 'time') AS time,
	(SELECT value FROM fact WHERE run_id = run.id AND key = 'command') AS command,
	(SELECT value FROM fact WHERE run_id = run.id AND key = 'note') AS note,
	(SELECT value FROM fact WHERE run_id = run.id AND key IN ('tag.release', 'tag.version', 'os')
		ORDER BY key = 'os', key LIMIT 1) AS release,
	(last_time - first_time) / 1e9 AS seconds
FROM run JOIN bundle ON bundle.id = bundle_id;

CREATE VIEW facts AS SELECT run_id AS run, key, value FROM fact;

CREATE VIEW losses AS
SELECT run_id AS run, bundle.path AS bundle, kind,
	CASE severity WHEN 0 THEN 'note' WHEN 1 THEN 'loss' ELSE 'incomplete' END AS severity, count, what, fix
FROM loss JOIN bundle ON bundle.id = bundle_id;

CREATE VIEW modules AS
SELECT path, build_id,
	CASE status WHEN 4 THEN 'debug' WHEN 3 THEN 'symtab' WHEN 2 THEN 'dynsym' WHEN 1 THEN 'mismatch' ELSE 'missing' END
		AS status,
	verified, file, reason
FROM module;

-- A row per frame of each location, and one with no names for a location that has none.
CREATE VIEW frames AS
SELECT location.id AS location, coalesce(depth, 0) AS inline_depth, coalesce(demangled, symbol) AS function, symbol,
	source_file.path AS file, line, module.path AS module,
	printf('0x%x', coalesce(elf_address, address)) AS address,
	EXISTS (SELECT 1 FROM frame AS host WHERE host.location_id = location.id AND host.depth = frame.depth + 1) AS inlined
FROM location
	LEFT JOIN frame ON location_id = location.id
	LEFT JOIN function ON function.id = function_id
	LEFT JOIN source_file ON source_file.id = file_id
	LEFT JOIN module ON module.id = module_id;

-- Each stack's innermost frame. Follow `caller` for the rest.
CREATE VIEW stacks AS
SELECT stack.id AS stack, parent_id AS caller, stack.location_id AS location,
	coalesce(demangled, symbol) AS function, source_file.path AS file, line, module.path AS module
FROM stack
	JOIN location ON location.id = stack.location_id
	LEFT JOIN frame ON frame.location_id = stack.location_id AND depth = 0
	LEFT JOIN function ON function.id = function_id
	LEFT JOIN source_file ON source_file.id = file_id
	LEFT JOIN module ON module.id = module_id;

-- Self cost by ids.
CREATE VIEW totals AS SELECT event_id, thread_id, cpu, stack_id, samples, weight FROM total;

-- Self cost with its context. Weights of different events must not be added.
-- This and `samples` repeat the joins of `stacks`, because SQLite would compute all of that view for a LEFT JOIN.
CREATE VIEW costs AS
SELECT event.run_id AS run, event.name AS event, pid, tid, process, thread.name AS thread, cpu,
	coalesce(demangled, symbol) AS function, source_file.path AS file, line, module.path AS module, stack.id AS stack,
	samples, weight
FROM total
	CROSS JOIN event ON event.id = event_id
	LEFT JOIN thread ON thread.id = thread_id
	LEFT JOIN stack ON stack.id = stack_id
	LEFT JOIN location ON location.id = stack.location_id
	LEFT JOIN frame ON frame.location_id = stack.location_id AND depth = 0
	LEFT JOIN function ON function.id = function_id
	LEFT JOIN source_file ON source_file.id = file_id
	LEFT JOIN module ON module.id = module_id;

-- `seconds` counts from the run's first sample.
CREATE VIEW samples AS
SELECT run.id AS run, event.name AS event, (time - first_time) / 1e9 AS seconds, pid, tid, process,
	thread.name AS thread, cpu,
	coalesce(demangled, symbol) AS function, source_file.path AS file, line, module.path AS module, stack.id AS stack,
	weight
FROM sample
	CROSS JOIN event ON event.id = event_id
	CROSS JOIN run ON run.id = event.run_id
	LEFT JOIN thread ON thread.id = thread_id
	LEFT JOIN stack ON stack.id = stack_id
	LEFT JOIN location ON location.id = stack.location_id
	LEFT JOIN frame ON frame.location_id = stack.location_id AND depth = 0
	LEFT JOIN function ON function.id = function_id
	LEFT JOIN source_file ON source_file.id = file_id
	LEFT JOIN module ON module.id = module_id;

-- `samples` without the names of the leaf, which SQLite would look up even for a query that only counts.
CREATE VIEW sample_times AS
SELECT run.id AS run, event.name AS event, (time - first_time) / 1e9 AS seconds, pid, tid, process,
	thread.name AS thread, cpu, stack_id AS stack, weight
FROM sample
	CROSS JOIN event ON event.id = event_id
	CROSS JOIN run ON run.id = event.run_id
	LEFT JOIN thread ON thread.id = thread_id;

-- Names are joined once per location, not once per stack.
CREATE VIEW functions AS
SELECT event.name AS event, function, module, sum(samples) AS samples, sum(weight) AS self
FROM (
	SELECT event_id, location_id, sum(samples) AS samples, sum(weight) AS weight
	FROM total LEFT JOIN stack ON stack.id = stack_id GROUP BY location_id, event_id
)
	CROSS JOIN event ON event.id = event_id
	LEFT JOIN frames ON location = location_id AND inline_depth = 0
GROUP BY event, function, module ORDER BY event, self DESC;

-- Every frame of every stack that has cost: `depth` 0 is the leaf. Inlined frames share their host's depth.
-- Each stack is walked by a subquery of its own, so that a query for a few stacks walks no others.
CREATE VIEW stack_frames AS
SELECT leaf.id AS stack, path.key AS depth, inline_depth, function, file, line, module, inlined
FROM stack AS leaf
	CROSS JOIN json_each((
		WITH RECURSIVE walk (node, parent, location) AS (
			SELECT leaf.id, leaf.parent_id, leaf.location_id
			UNION ALL
			SELECT id, parent_id, location_id FROM walk JOIN stack ON id = parent WHERE parent < node
		)
		SELECT json_group_array(location) FROM walk
	)) AS path
	CROSS JOIN frames ON location = path.value
WHERE leaf.id IN (SELECT stack_id FROM total);

CREATE VIEW arcs AS
SELECT event.run_id AS run, event.name AS event, pid, tid, cpu, caller.function AS caller, caller.module AS caller_module,
	callee.function AS callee, callee.module AS callee_module, samples, weight
FROM arc
	JOIN event ON event.id = event_id
	LEFT JOIN thread ON thread.id = thread_id
	LEFT JOIN frames AS caller ON caller.location = caller_id AND NOT caller.inlined
	LEFT JOIN frames AS callee ON callee.location = callee_id AND NOT callee.inlined;

CREATE VIEW findings AS
SELECT finding.id AS finding, finding.run_id AS run, pid, kind, what, count, bytes, indirect_bytes, blocks,
	function, file, line, module, stack
FROM finding
	LEFT JOIN thread ON thread.id = thread_id
	LEFT JOIN finding_stack ON finding_id = finding.id AND number = 0
	LEFT JOIN stacks ON stack = stack_id;

CREATE VIEW snapshots AS
SELECT run_id AS run, number AS snapshot, time, heap, extra, stacks, is_peak, is_detailed FROM snapshot;

CREATE VIEW readings AS
SELECT gauge.run_id AS run, pid, process, gauge.name AS gauge, whole, time / 1e9 AS seconds, value
FROM reading JOIN gauge ON gauge.id = gauge_id LEFT JOIN thread ON thread.id = thread_id;

CREATE VIEW markers AS
SELECT run.id AS run, pid, tid, thread.name AS thread, kind, marker.name, (time - first_time) / 1e9 AS seconds, duration,
	NULL AS value
FROM marker JOIN run ON run.id = marker.run_id LEFT JOIN thread ON thread.id = thread_id
UNION ALL
SELECT run.id, pid, tid, thread.name,
	CASE span.kind WHEN 5 THEN 'slice' WHEN 6 THEN 'async' WHEN 7 THEN 'counter' ELSE 'message' END,
	label.name, (time - first_time) / 1e9, duration, value
FROM span
	CROSS JOIN thread ON thread.id = thread_id
	CROSS JOIN run ON run.id = thread.run_id
	CROSS JOIN label ON label.id = label_id
WHERE span.kind >= 5;

-- `time` is on the run's own clock. Thread 0 runs while a CPU is idle.
CREATE VIEW thread_states AS
SELECT run.id AS run, thread.pid, thread.tid, thread.name AS thread,
	CASE span.kind WHEN 0 THEN 'running' WHEN 1 THEN 'runnable' WHEN 2 THEN 'sleeping' ELSE 'blocked' END AS state,
	(time - first_time) / 1e9 AS seconds, time, duration, cpu, priority, flags & 2 != 0 AS is_latency,
	CASE WHEN span.kind > 1 THEN waker.tid END AS waker_tid, interrupt.name AS waker_interrupt, slice.name AS slice,
	stack_id AS stack
FROM span
	CROSS JOIN thread ON thread.id = thread_id
	CROSS JOIN run ON run.id = thread.run_id
	LEFT JOIN thread AS waker ON waker.id = other_id
	LEFT JOIN label AS interrupt ON interrupt.id = interrupt_id
	LEFT JOIN label AS slice ON slice.id = label_id
WHERE span.kind < 4;

CREATE VIEW interrupts AS
SELECT run.id AS run, cpu, CASE label.kind WHEN 1 THEN 'hardirq' ELSE 'softirq' END AS kind, number, name,
	(time - first_time) / 1e9 AS seconds, time, duration
FROM span CROSS JOIN label ON label.id = interrupt_id CROSS JOIN run ON run.id = label.run_id
WHERE span.kind = 4;

-- Each thread of each crash, with its innermost frame.
CREATE VIEW crash_threads AS
SELECT crash_id AS crash, number = 0 AS crashed, pid, tid, process, thread.name AS thread, state, wait_channel,
	iif(wait = 1, waits_for, NULL) AS waits_for, iif(wait = 2, waits_for, NULL) AS joins,
	function, file, line, module, stack
FROM crash_thread LEFT JOIN thread ON thread.id = thread_id LEFT JOIN stacks ON stack = stack_id;

CREATE VIEW crashes AS
SELECT crash.id AS crash, run, board, release,
	CASE kind WHEN 0 THEN 'signal' WHEN 1 THEN 'snapshot' WHEN 2 THEN 'oops' WHEN 3 THEN 'panic' WHEN 4 THEN 'lockup'
		ELSE 'out-of-memory' END AS kind,
	strftime('%Y-%m-%dT%H:%M:%SZ', crash.time, 'unixepoch') AS time, pid, tid, process, thread, signal, signal_name,
	iif(address ISNULL, NULL, printf('0x%x', address)) AS address, message, function, file, line, module, stack
FROM crash JOIN runs ON run = run_id JOIN crash_threads ON crash_threads.crash = crash.id AND crashed;

-- Every frame of every thread of a crash, as in stack_frames.
CREATE VIEW crash_frames AS
WITH RECURSIVE walk (crash, number, thread_id, depth, node) AS (
	SELECT crash_id, number, thread_id, 0, stack_id FROM crash_thread
	UNION ALL
	SELECT crash, number, thread_id, depth + 1, parent_id FROM walk JOIN stack ON stack.id = node WHERE parent_id < node
)
SELECT crash, number = 0 AS crashed, tid, depth, inline_depth, function, file, line, module, inlined
FROM walk JOIN stack ON stack.id = node JOIN frames ON location = location_id LEFT JOIN thread ON thread.id = thread_id;
