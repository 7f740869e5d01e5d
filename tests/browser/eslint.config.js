// Paths count from the top of the tree, where `make lint-js` runs.
import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "createContextualFragment"];

export default [
	js.configs.recommended,
	{
		languageOptions: {globals: globals.browser},
		rules: {
			eqeqeq: "error",
			"max-len": ["error", {code: 132, tabWidth: 4}],
			"no-eval": "error",
			"no-shadow": "error",
			"no-var": "error",
			"prefer-const": "error",
			"no-restricted-properties": ["error", ...MARKUP_SINKS.map(property => ({property, message: "Use el()."}))],
		},
	},
	{files: ["tests/**"], languageOptions: {globals: globals.node}},
];
