-- The part of the migration from format 1 that is more than copying columns by name. migrate.c has renamed each
-- table that changed to format1_NAME, and drops those afterwards.

UPDATE bundle SET identity = substr(identity, 1, 64), origin = nullif(substr(identity, 65), '');

-- Format 1 had the wording of a reason alone. The numbers are those of enum module_reason.
UPDATE module SET reason_code = CASE
	WHEN reason ISNULL THEN 0
	WHEN reason GLOB 'refused*' THEN 2
	WHEN reason GLOB 'used because of --ignore-mtime: *' THEN 3
	WHEN reason GLOB 'only the debug file was found*' THEN 4
	ELSE 1 END;

-- `named_by` was a symbol status, or 8 for a tool's name, or 9 for one with a line.
UPDATE location SET symbol_status = iif(named_by < 8, named_by, 0), tool_name = max(named_by - 7, 0)
FROM format1_location AS old WHERE old.id = location.id;

UPDATE event SET has_totals = 1, has_cpus = batches.has_cpus
FROM (SELECT event_id, max(has_cpus) AS has_cpus FROM format1_total_batch GROUP BY event_id) AS batches
WHERE event_id = event.id;
