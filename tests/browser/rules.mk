# Checks of the HTML report. Only these need Node; building fieldprof does not.
.PHONY: test-browser lint-js

NODE_TOOLS := tests/browser/node_modules

$(NODE_TOOLS)/.package-lock.json: tests/browser/package-lock.json | $(AFTER_SETUP)
	@cd tests/browser && npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

test-browser: $(AFTER_SETUP) $(NODE_TOOLS)/.package-lock.json
	@$(MAKE) $(PARALLEL) all
	@FIELDPROF=$(abspath $(BUILD))/fieldprof PYTHON=$(PYTHON) node tests/browser/run.js

lint-js: $(AFTER_SETUP) $(NODE_TOOLS)/.package-lock.json
	@echo "  eslint, tsc"
	@$(NODE_TOOLS)/.bin/eslint --config tests/browser/eslint.config.js exporters/html/page tests/browser tests/bench
	@$(NODE_TOOLS)/.bin/tsc --project tests/browser/tsconfig.json
